"""Certified, correctly rounded values."""
