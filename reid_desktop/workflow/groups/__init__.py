"""Labelling a whole pool: the questions, their order, and what is left to do."""
