"""Linear arithmetic on indices, lengths and positions in a vector."""

from collections.abc import Mapping

from dpexact.model import algebra
from dpexact.model.terms import ARITHMETIC, INFINITY, ONE, ZERO, Rational, Term

Ranges = Mapping[Term, tuple[Term, Term]]  # the lowest and highest value of bound variables


def linear(term: Term) -> Term:
    """The term without names or range guards, its like summands gathered."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node.op in ("named", "within"):
            return visit(node.args[0])
        if node.op not in ARITHMETIC:
            return node
        if node not in done:
            args = [*map(visit, node.args)]
            done[node] = (algebra.build if _is_cheap(node.op, args) else Term)(node.op, *args)
        return done[node]

    return visit(term)


def _is_cheap(op: str, args: list[Term]) -> bool:
    if op == "pow":
        base, exponent = algebra.value_of(args[0]), algebra.int_of(args[1])
        if base is None or exponent is None or not base and exponent < 0:
            return False
        return algebra.bits_of(base) * abs(exponent) <= 20_000
    return op != "div" or bool(algebra.value_of(args[1]))


def constant(term: Term) -> Rational | None:
    """The value of arithmetic on numbers."""
    return None if term.free or term.names else algebra.value_of(linear(term))


def gap(low: Term, high: Term) -> Term:
    return algebra.sub(linear(high), linear(low))


def count(low: Term, high: Term) -> Term:
    """How many integers low..high holds; a symbolic range is taken not to be reversed."""
    if high is INFINITY:
        return INFINITY
    size = algebra.add(gap(low, high), 1)
    return ZERO if (algebra.value_of(size) or 0) < 0 else size


def surely_ordered(
    low: Term, high: Term, strictly: bool = False, ranges: Ranges | None = None
) -> bool:
    """Whether the ranges, outermost first, and the symbols' own bounds show that low <= high."""
    if INFINITY in (low, high):
        return low is not INFINITY
    if low.op == high.op == "num":
        return low.args[0] < high.args[0] if strictly else low.args[0] <= high.args[0]
    difference = gap(low, high)
    for variable, ends in reversed(list((ranges or {}).items())):
        difference = _at_worst(difference, variable, *ends)
    least, rest = algebra.split_constant(difference)
    for coefficient, atom in algebra.multiples_in(rest):
        if coefficient < 0 or atom.op != "sym" or atom.args[0].low is None:
            return False
        least += coefficient * atom.args[0].low
    return least > 0 if strictly else least >= 0


def guarded(position: Term, size: Term) -> Term:
    """The position, undefined where a vector of this size has no such part."""
    if surely_ordered(ONE, position) and surely_ordered(position, size):
        return position
    return Term("within", position, position, ONE, size)


def _at_worst(total: Term, variable: Term, low: Term, high: Term) -> Term:
    for coefficient, atom in algebra.multiples_in(total):
        if atom is variable:
            end = low if coefficient > 0 else high
            return algebra.add(total, algebra.mul(coefficient, gap(variable, end)))
    return total
