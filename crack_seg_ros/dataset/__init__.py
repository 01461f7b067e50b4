"""Labelled photographs: reading, recording and exchanging them."""
