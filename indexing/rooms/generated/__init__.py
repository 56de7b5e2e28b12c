"""The built-in gallery: furnished rooms generated from a seed."""
