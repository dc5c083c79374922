"""The rules of review: candidates, verdicts, identities and their history."""
