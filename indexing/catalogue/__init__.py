"""A table as a gallery: its columns, and the files, links or embedded pictures that its rows name."""
