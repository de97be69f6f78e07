"""A small reader for each corpus format, into the one document model."""

from nerbench.corpus.formats.readers import FORMATS, read, read_pair
from nerbench.corpus.formats.reading import Place, Reading, ReadOptions, Repair

__all__ = ["FORMATS", "Place", "ReadOptions", "Reading", "Repair", "read", "read_pair"]
