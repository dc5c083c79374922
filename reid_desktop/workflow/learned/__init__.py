"""An open session: its workspace, what it has learned, and snapshots of it."""
