"""Ranking by all the evidence: looks, neighbours and transit times, with learned weights."""
