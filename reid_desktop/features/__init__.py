"""From image files to feature vectors and thumbnails."""
