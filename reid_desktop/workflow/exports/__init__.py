"""Taking results out of a session."""
