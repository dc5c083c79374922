"""Training the ensemble, and matching by it."""
