"""Assertions and Hypothesis strategies for other people's test suites."""
