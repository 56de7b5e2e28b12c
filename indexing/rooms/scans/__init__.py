"""Reads scans as people have them, and brings each into metres with z up."""
