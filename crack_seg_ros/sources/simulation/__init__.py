"""A simulated road, for demos and tests. It is no evidence of accuracy on real ones."""
