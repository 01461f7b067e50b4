"""Timing on the user's own machine and pictures."""
