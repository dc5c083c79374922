"""The Identities tab: looking over what has been matched, and putting it right."""
