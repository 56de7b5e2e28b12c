"""Rooms: labelled objects, unlabelled scans and generated rooms, and how each is drawn."""
