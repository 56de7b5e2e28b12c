"""Retrieval Zoo."""
