"""Figures as Matplotlib axes. Each function draws on `ax`, or on a new pyplot figure."""

from dpexact.report.extra import require

require("matplotlib")

from dpexact.report.figures.checks import audit, simulation  # noqa: E402
from dpexact.report.figures.laws import coins, self_similarity, triangle  # noqa: E402
from dpexact.report.figures.sticks import draws, new_atom, stick, truncation  # noqa: E402

__all__ = [
    "audit",
    "coins",
    "draws",
    "new_atom",
    "self_similarity",
    "simulation",
    "stick",
    "triangle",
    "truncation",
]
