"""Triplet generation, losses, recipes and the one training loop."""
