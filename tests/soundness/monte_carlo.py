"""The oracle's last resort, for events and series that it cannot integrate exactly."""

from soundness.scalars import Unknown

from dpexact.model.errors import Undecided, Undefined
from dpexact.model.terms import Term, num
from dpexact.simulate.intervals import BERNSTEIN, NORMAL
from dpexact.simulate.steps import estimate

DRAWS, MEMBERS = 20_000, 12


def simulated_sign(left, right, point):
    """The sign of left - right, or 0 if twice the simulator's interval does not settle it."""
    try:
        gap = estimate(Term("add", left, Term("neg", right)), _values(point), draws=DRAWS)
    except (Undecided, Undefined) as error:
        raise Unknown(str(error)) from None
    if gap.method not in (BERNSTEIN, NORMAL):
        raise Unknown(gap.method)
    return 0 if abs(gap.value) <= gap.high - gap.low else 1 if gap.value > 0 else -1


def _values(point):
    values = {}
    for symbol, value in point.items():
        if callable(value):
            values |= {Term("member", symbol, num(j)): num(value(j)) for j in range(1, MEMBERS)}
        else:
            values[symbol] = value if type(value) is Term else num(value)
    return values
