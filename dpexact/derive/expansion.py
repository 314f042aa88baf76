"""Expanding a term in the parts of it that matter, with everything else left as it is."""

from collections.abc import Callable
from typing import Any, TypeVar

from dpexact.kernel.budget import spend
from dpexact.model.algebra import (
    add,
    base_and_exponent,
    div,
    factors,
    gamma,
    mul,
    natural_of,
    neg,
    power,
    sub,
)
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.mentions import kind_of
from dpexact.model.terms import EULER_E, ONE, ZERO, Term, num

T = TypeVar("T")
Test = Callable[[Term], bool]
Expansion = dict[Term, Term]  # monomial -> coefficient


def expansion(term: Term, involved: Test, keep: Test = lambda _: False) -> Expansion:
    """Multiply out sums, except those to `keep`. The coefficients are not involved."""
    done: dict[Term, Expansion] = {}

    def visit(node: Term) -> Expansion:
        if node not in done:
            spend(5 + 2 * len(node.args))
            done[node] = expand(node)
        return done[node]

    def expand(node: Term) -> Expansion:
        if not involved(node):
            return {ONE: node}
        base, exponent = base_and_exponent(node)
        if node.op == "mul":
            return _product([visit(arg) for arg in node.args])
        if base.op != "add" or natural_of(exponent) is None or keep(base):
            return {node: ONE}
        if node.op == "add":
            return _collected([pair for arg in node.args for pair in visit(arg).items()])
        spend(exponent.args[0])
        return _product([visit(base)] * exponent.args[0])

    return visit(term)


def _collected(pairs: list[tuple[Term, Term]]) -> Expansion:
    spend(sum(2 + len(coefficient.args) for _, coefficient in pairs))
    groups: dict[Term, list[Term]] = {}
    for monomial, coefficient in pairs:
        groups.setdefault(monomial, []).append(coefficient)
    sums = {monomial: add(*group) for monomial, group in groups.items()}
    return {monomial: total for monomial, total in sums.items() if total is not ZERO}


def _product(expansions: list[Expansion]) -> Expansion:
    single = [next(iter(each.items())) for each in expansions if len(each) == 1]
    result = {mul(*[pair[0] for pair in single]): mul(*[pair[1] for pair in single])}
    for other in expansions:
        if len(other) != 1:
            spend(60 * len(result) * len(other))
            pairs = [(mul(m, n), mul(c, d)) for m, c in result.items() for n, d in other.items()]
            result = _collected(pairs)
    return result


def termwise(compute: Callable[..., T], *args: Any) -> T:
    """Run a computation on the terms of a sum, where one that diverges proves nothing."""
    try:
        return compute(*args)
    except Undefined as error:
        raise Undecided(f"in one of its terms, {error}") from None


def pulled(term: Term, wanted: Test) -> tuple[Term, Term] | None:
    """One wanted factor, and the product without it. A whole power gives up one copy."""
    parts = factors(term)
    for i, factor in enumerate(parts):
        base, exponent = base_and_exponent(factor)
        if natural_of(exponent) and wanted(base):
            return base, mul(*parts[:i], *parts[i + 1 :], power(base, sub(exponent, 1)))
    return None


def derivative(term: Term, x: Term) -> Term:
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if x not in node.free:
            return ZERO
        if node not in done:
            spend()
            done[node] = ONE if node is x else _derivative(node, visit)
        return done[node]

    return visit(term)


def _derivative(node: Term, of: Callable[[Term], Term]) -> Term:
    op, args = node.op, node.args
    if op == "add":
        return add(*map(of, args))
    if op == "mul":
        return add(*[mul(of(arg), *args[:i], *args[i + 1 :]) for i, arg in enumerate(args)])
    if op == "pow":
        base, exponent = args
        through_base = mul(exponent, of(base), power(base, sub(exponent, 1)))
        return add(through_base, mul(of(exponent), node, Term("log", base)))
    if op == "gamma":
        return mul(of(args[0]), node, Term("polygamma", ZERO, args[0]))
    if op == "polygamma":
        return mul(of(args[1]), Term("polygamma", num(args[0].args[0] + 1), args[1]))
    if op == "betainc" and of(args[1]) is of(args[2]) is ZERO:
        x, a, b = args
        kernel = mul(power(x, sub(a, 1)), power(sub(1, x), sub(b, 1)), gamma(add(a, b)))
        return div(mul(of(x), kernel), mul(gamma(a), gamma(b)))
    if op == "gammainc" and of(args[0]) is ZERO:
        a, x = args
        return div(mul(of(x), power(x, sub(a, 1)), power(EULER_E, neg(x))), gamma(a))
    if op == "log":
        return mul(of(args[0]), power(args[0], -1))
    raise Undecided(f"there is no rule for the derivative of {kind_of(node)}")
