"""The Ensemble tab."""
