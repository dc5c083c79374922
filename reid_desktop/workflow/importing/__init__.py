"""Taking a source into a session."""
