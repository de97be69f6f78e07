"""Word vectors and Brown clusters, indexed once and memory-mapped."""
