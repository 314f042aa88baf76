"""What to declare, when a statement needs moments that its measures lack."""

from collections.abc import Callable
from dataclasses import replace

from dpexact.derive.laws.tails import Undeclared
from dpexact.model.errors import InputError, Undecided
from dpexact.model.terms import Term

SINGLY = 8  # low orders are tried one by one, since a bound on a mean may ask for too many


def in_full(error: Undeclared, derive: Callable[[dict[Term, Term]], object]) -> Undeclared:
    """All that is lacking. `derive` starts again with some measures exchanged for others."""
    richer: dict[Term, Term] = {}
    while True:
        for measure, order in error.orders.items():
            typed = next((key for key, value in richer.items() if value is measure), measure)
            symbol = measure.symbol
            order = symbol.moments + 1 if order <= SINGLY else order
            richer[typed] = Term("sym", replace(symbol, moments=order))
        try:
            derive(richer)
        except Undeclared as further:
            error = further
            continue
        except (Undecided, InputError):
            pass
        return Undeclared({typed: value.symbol.moments for typed, value in richer.items()})
