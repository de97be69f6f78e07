"""The plugin protocol and the three systems."""
