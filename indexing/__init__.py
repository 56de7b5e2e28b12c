"""Readers, galleries, the vector store and search. Knows no model."""
