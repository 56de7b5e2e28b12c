"""Scaling positives: triplets generated from pictures that nobody has paired."""
