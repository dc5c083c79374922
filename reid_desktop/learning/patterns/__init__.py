"""Telling individuals apart by their markings, through matched local points."""
