"""The Review tab: a probe, its candidates, and the verdicts on them."""
