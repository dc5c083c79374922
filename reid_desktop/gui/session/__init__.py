"""The window's side of a session: its threads, and the bridge to it."""
