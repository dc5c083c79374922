"""Building an index, and trying it out."""
