"""Stored and exported models, and tagging raw text with them."""
