"""`crack_segmenter`."""
