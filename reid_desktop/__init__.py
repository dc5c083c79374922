"""Offline re-identification with a person in the loop."""
