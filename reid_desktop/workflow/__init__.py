"""`Session` and the collaborators behind it."""
