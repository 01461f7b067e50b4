"""`crack_player`."""
