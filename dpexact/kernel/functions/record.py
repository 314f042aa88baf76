"""What the kernel must know of a function. Nothing has a default."""

from collections.abc import Callable
from typing import NamedTuple

from flint import arb

from dpexact.kernel.facts import Fact
from dpexact.model.terms import Term


class Function(NamedTuple):
    """Each field takes the function's arguments and, if it says so, then a scope."""

    demand: Callable[..., None]  # and a scope: raises Unmet outside the domain
    signs: Callable[..., int]  # and a scope: those of the value
    bounds: Callable[..., list[Fact]]  # after the value itself, and a scope: by its definition
    canonical: Callable[..., Term]  # and a scope: the value, through the atoms of the normal form
    partials: Callable[..., list[Term | None]]  # None where no formula is known
    ball: Callable[..., arb]  # of balls
    pace: int  # the work of a ball is about (bits/pace)^2


LARGE = 10_000  # a shape or an order past which Arb may stall
