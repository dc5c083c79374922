"""The Hashing tab."""
