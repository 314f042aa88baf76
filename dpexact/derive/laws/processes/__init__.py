"""Random measures."""
