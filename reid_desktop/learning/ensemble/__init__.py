"""RMEL, its weak models, and how they are compared."""
