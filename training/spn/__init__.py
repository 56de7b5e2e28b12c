"""SPN: in-batch training, then the query side against a bank of every image."""
