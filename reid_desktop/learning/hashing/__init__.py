"""GTH, the index of its codes, and search through that index."""
