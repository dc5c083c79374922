"""The dialogs that bring items into a session."""
