"""`crack_recorder`."""
