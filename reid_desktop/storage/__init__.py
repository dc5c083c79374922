"""The files of a session, written so that a kill at any moment leaves them whole."""
