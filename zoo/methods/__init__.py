"""One folder per method. Each exposes METHOD and imports nothing heavy."""
