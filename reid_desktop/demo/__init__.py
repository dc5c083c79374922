"""Synthetic pedestrians to try the program on. No real person is shown."""
