"""Joining colleagues' sessions."""
