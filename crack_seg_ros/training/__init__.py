"""Recipes, augmentation, losses, the training loop and its metrics."""
