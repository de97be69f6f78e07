"""The knowledge base, its sources and the linker."""
