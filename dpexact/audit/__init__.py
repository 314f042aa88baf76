"""Draws to a verdict, with a bounded false-alarm rate."""

from dpexact.audit.judge import audit
from dpexact.audit.laws import CRP, Beta, Dirichlet, DirichletMultinomial, Sticks
from dpexact.audit.result import Audit, Finding, Histogram

__all__ = [
    "CRP",
    "Audit",
    "Beta",
    "Dirichlet",
    "DirichletMultinomial",
    "Finding",
    "Histogram",
    "Sticks",
    "audit",
]
