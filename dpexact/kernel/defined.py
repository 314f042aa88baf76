"""Side conditions: what each operation needs of its arguments."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dpexact.kernel.facts import NIL, NONNEG, NONZERO, POS, Split, is_integer
from dpexact.model.algebra import add, natural_of, sub, value_of
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.mentions import mention
from dpexact.model.terms import INFINITY, Term

if TYPE_CHECKING:
    from dpexact.kernel.scope import Scope


class Unmet(Undefined):
    """A side condition fails. It would hold if the sign of `term` were among `signs`."""

    def __init__(self, cause: str, term: Term, signs: int) -> None:
        super().__init__(cause)
        self.term, self.signs = term, signs


def demand(term: Term, signs: int, scope: Scope, cause: str) -> None:
    if not scope.decide(term, signs):
        raise Unmet(cause, term, signs)


def demand_integer(term: Term, role: str) -> None:
    if value_of(term) is not None and not is_integer(term):
        raise Undefined(f"{role} is not a whole number")
    if not is_integer(term):
        raise Undecided(f"{role}, {mention(term)}, may not be a whole number")


def demand_defined(node: Term, scope: Scope) -> None:
    """Check the outermost operation of a term whose arguments are defined."""
    op, args = node.op, node.args
    if op == "pow":
        _demand_power(args[0], args[1], scope)
    elif op == "log":
        demand(args[0], POS, scope, "it takes the logarithm of a number that is not positive")
    elif op in ("gamma", "polygamma"):
        _demand_no_pole(args[-1], scope)
    elif op == "rising":
        demand_integer(args[1], "the length of a rising factorial")
        demand(args[1], NONNEG, scope, "a rising factorial has a negative length")
    elif op == "betainc":
        for shape in args[1:]:
            demand(shape, POS, scope, "a shape of the incomplete beta function is not positive")
        for end in (args[0], sub(1, args[0])):
            demand(end, NONNEG, scope, "the incomplete beta function is taken outside [0, 1]")
    elif op == "gammainc":
        demand(args[0], POS, scope, "the shape of the incomplete gamma function is not positive")
        demand(args[1], NONNEG, scope, "the incomplete gamma function is taken below 0")
    elif op == "draw":
        for index in args[2:]:
            demand_integer(index, "an index")
            demand(index, POS, scope, f"{args[0].text} has no member before {args[0].text}[1]")


def _demand_power(base: Term, exponent: Term, scope: Scope) -> None:
    if natural_of(exponent) is not None:
        return
    if not is_integer(exponent) and not scope.decide(base, NONNEG):
        if value_of(exponent) is None:
            raise Undecided("a negative number is raised to a power that may not be whole")
        raise Unmet("it takes a root of a negative number", base, NONNEG)
    if scope.holds(exponent, NONNEG) or scope.holds(base, NONZERO):
        return
    if scope.decide(base, NIL) and not scope.decide(exponent, NONNEG):
        raise Unmet("it divides by 0", base, NONZERO)


def _demand_no_pole(x: Term, scope: Scope) -> None:
    if scope.decide(x, POS) or value_of(x) is not None and not is_integer(x):
        return
    if is_integer(x) or scope.holds(x, NIL):
        raise Unmet("it meets a pole of the Gamma function", x, POS)
    if scope.decide(x, NIL) or not scope.holds(add(x, 1), POS):
        raise Undecided(f"{mention(x)} may be a pole of the Gamma function")


def is_defined(term: Term, scope: Scope) -> bool:
    """Whether a derived term is evidently defined throughout the scope."""
    try:
        demand_all(term, scope)
    except (Split, Undefined, Undecided):
        return False
    return True


def demand_all(term: Term, scope: Scope) -> None:
    scope = scope.widest(term)
    if ("defined", term) in scope.memo or term.op in ("num", "sym", "E", "against", "normaliser"):
        return
    if term.op in ("sum", "prod", "each"):
        body, _, inner = scope.enter(term)
        if term.args[3] is INFINITY or not scope.at_most(add(term.args[3], 1), term.args[2]):
            demand_all(body, inner)
    else:
        for child in term.args[2:] if term.op == "draw" else term.children:
            demand_all(child, scope)
        demand_defined(term, scope)
    scope.memo["defined", term] = True
