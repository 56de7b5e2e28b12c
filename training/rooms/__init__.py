"""Training the room models."""
