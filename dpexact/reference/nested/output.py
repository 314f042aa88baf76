"""A posterior as text for people and as JSON for programs."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from dpexact.reference.nested.posterior import Posterior, decimal
from dpexact.reference.value import Value

FLOAT_DIGITS = 17

_SHORT_FRACTION = 50  # characters
_MATRIX_ROWS = 12
_TIE_DIGITS = 4

Spell = Callable[[Value], str]


def as_json(posterior: Posterior, digits: int) -> str:
    spell = _remembering(lambda value: decimal(value, digits))
    fractions = _answers(posterior, _remembering(_fraction)) if posterior.is_exact else None
    return json.dumps(
        {
            **_answers(posterior, spell),
            "log_evidence": spell(posterior.log_evidence),
            "names": posterior.counts.names,
            "outcomes": posterior.counts.outcomes,
            "concentration": _fraction(posterior.concentration),
            "base": posterior.base.map(_fraction),
            "method": posterior.method,
            "exact": fractions,
            "table": posterior.counts.table and asdict(posterior.counts.table),
        }
    )


def as_text(posterior: Posterior, digits: int, fractions: bool = False) -> str:
    """Exact answers are also given as fractions, if these are short or asked for."""
    spell = _remembering(lambda value: decimal(value, digits))
    parts = [_heading(posterior), _means(posterior, "posterior mean", spell)]
    evidence = [["evidence", spell(posterior.evidence)]]
    if posterior.is_exact and (fractions or _has_short_fractions(posterior)):
        parts.append(_means(posterior, "as a fraction", _remembering(_fraction)))
        evidence[0][1] += f" = {_fraction(posterior.evidence)}"
    if len(posterior.rows) > 1:
        parts.append(_ties(posterior))
    parts.append(_aligned([*evidence, ["log evidence", spell(posterior.log_evidence)]]))
    if posterior.counts.table:
        parts.append(str(posterior.counts.table))
    return "\n\n".join(parts)


def _answers(posterior: Posterior, spell: Spell) -> dict[str, Any]:
    return {
        "rows": posterior.rows.map(spell),
        "new_row": posterior.new_row.map(spell),
        "same_cluster": posterior.same_cluster.map(spell),
        "evidence": spell(posterior.evidence),
    }


def _fraction(value: Value) -> str:
    return str(value.rational())


def _remembering(read: Callable[[Value], Any]) -> Callable[[Value], Any]:
    """Equal rows share their values, so each is read once."""
    known: dict[int, Any] = {}

    def remembered(value: Value) -> Any:
        if id(value) not in known:
            known[id(value)] = read(value)
        return known[id(value)]

    return remembered


def _heading(posterior: Posterior) -> str:
    rows, base = len(posterior.rows), posterior.base.map(_fraction)
    shown = base if len(base) <= 6 else [*base[:2], "...", base[-1]]
    return (
        f"{rows} row{'s' * (rows > 1)}, {len(base)} outcomes; concentration "
        f"{_fraction(posterior.concentration)}, base Dirichlet({', '.join(shown)})"
    )


def _has_short_fractions(posterior: Posterior) -> bool:
    return all(len(_fraction(value)) <= _SHORT_FRACTION for value in posterior.new_row)


def _means(posterior: Posterior, corner: str, spell: Spell) -> str:
    """With many outcomes, these run down the page and the rows across."""
    names, outcomes = posterior.counts.names, posterior.counts.outcomes
    table: list[Sequence[str]] = [[corner, *outcomes]]
    for name, row in zip((*names, "new row"), (*posterior.rows, posterior.new_row), strict=True):
        table.append([name, *row.map(spell)])
    is_wide = len(outcomes) > max(6, len(table))
    return _aligned(list(zip(*table, strict=True)) if is_wide else table)


def _ties(posterior: Posterior) -> str:
    names = posterior.counts.names
    spell = _remembering(lambda value: decimal(value, _TIE_DIGITS))
    if len(names) <= _MATRIX_ROWS:
        matrix = posterior.same_cluster.map(spell)
        lower = [[names[i], *matrix[i][:i]] for i in range(1, len(names))]
        return _aligned([["same cluster", *names[:-1]], *lower])
    size = _remembering(lambda value: value.enclose().mid())
    table = [["same cluster", "likeliest with", "probability"]]
    for i, row in enumerate(posterior.same_cluster):
        sizes = row.map(size)
        sizes[i] = 0
        partner = sizes.index(max(sizes))
        table.append([names[i], names[partner], spell(row[partner])])
    return _aligned(table)


def _aligned(table: Sequence[Sequence[str]]) -> str:
    """Rows may be shorter than the first. A name stays on its line and holds no control code."""
    rows = [["".join(c if c.isprintable() else " " for c in cell) for cell in row] for row in table]
    widths = [max(len(row[k]) for row in rows if k < len(row)) for k in range(len(rows[0]))]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
