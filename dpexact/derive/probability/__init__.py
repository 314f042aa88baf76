"""Evaluation, expectation, conditioning, families and equality in law."""
