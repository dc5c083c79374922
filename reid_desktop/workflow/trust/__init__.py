"""Erasing, verifying, and keeping track of the originals."""
