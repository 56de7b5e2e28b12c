"""Training Pic2Word and KEDs from images and captions, with no triplet."""
