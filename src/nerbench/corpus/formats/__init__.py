"""One reader for each file format, all into the same documents."""
