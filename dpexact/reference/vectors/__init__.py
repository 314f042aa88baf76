"""Test vectors for other implementations, and their scores."""

from dpexact.reference.vectors.building import cases
from dpexact.reference.vectors.case import Case
from dpexact.reference.vectors.scoring import Score, score
from dpexact.reference.vectors.storage import load, write

__all__ = ["Case", "Score", "cases", "load", "score", "write"]
