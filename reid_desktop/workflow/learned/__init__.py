"""What a session has learned, and its one owner: the only writer of derived files."""
