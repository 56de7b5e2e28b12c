"""Rankings, metrics, comparison and export."""
