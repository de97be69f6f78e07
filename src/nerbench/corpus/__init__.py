"""Documents, label encodings, file formats, sampling and named corpora."""
