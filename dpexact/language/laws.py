"""The laws and their parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dpexact.language.vectors import bare, length
from dpexact.model.sorts import sort_of
from dpexact.model.terms import INFINITY, ONE, ZERO, Term

if TYPE_CHECKING:
    from dpexact.language.functions import Call

LAWS = {
    "Dirichlet": "a1, a2, ...",
    "Categorical": "p1, p2, ...",
    "Multinomial": "n, p1, p2, ...",
    "DP": "concentration, base",
    "Beta": "a, b",
    "Gamma": "shape, rate",
    "Exponential": "rate",
    "Uniform": "low, high",
    "Normal": "mean, sd",
    "Pareto": "shape",
    "Bernoulli": "p",
    "Binomial": "n, p",
}
_ALIASES = {"Dir": "Dirichlet", "DirichletProcess": "DP", "Γ": "Gamma"}
_SPELLINGS = {**{law: law for law in LAWS}, **_ALIASES}
_ANY_CASE = {spelling.lower(): law for spelling, law in _SPELLINGS.items()}


def law_called(name: str, law_is_due: bool) -> str | None:
    """Beta and Gamma are laws only where one is due; there, letter case does not matter."""
    if law_is_due:
        return _ANY_CASE.get(name.lower())
    law = _SPELLINGS.get(name)
    return None if law in ("Beta", "Gamma") else law


def read_law(law: str, call: Call) -> Term:
    usage, reader = LAWS[law], call.reader
    if law == "DP":
        *concentration, base = call.arguments(usage, 1, 2)
        measure = (
            reader.read(base, "measure", "law") if concentration else reader.read(base, "measure")
        )
        if sort_of(measure) == "law":
            measure = bare(measure)
            if measure.args[0] != "Dirichlet":
                raise base.error("a base is a measure or a Dirichlet law; draw a measure from this")
        return Term("law", law, *map(reader.number, concentration), measure)
    if not usage.endswith("..."):
        numbers = call.numbers(usage)
        return Term("law", *(("Gamma", ONE) if law == "Exponential" else (law,)), *numbers)
    trials = int(law == "Multinomial")
    nodes = call.arguments(usage, trials + 1, None)
    weights = reader.vector(nodes[trials:])
    if length(weights) in (ZERO, INFINITY):
        raise call.error(f"{law} needs at least one part and finitely many; fix the slice")
    return Term("law", law, *map(reader.number, nodes[:trials]), weights)
