"""CLIP-like dual encoders behind one interface."""
