"""Items, verdicts, the feedback log and identities. No files, no learning."""
