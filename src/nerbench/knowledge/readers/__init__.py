"""Readers, each of which turns one kind of source into batches of facts."""
