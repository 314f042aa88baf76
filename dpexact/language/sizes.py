"""The values of constants, and the limits on how large a formula may grow."""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import wraps
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from dpexact.language.grammar import Node
from dpexact.model.algebra import MAX_BITS
from dpexact.model.terms import Rational, Term, num

MAX_DEPTH = 200  # of a formula, with its names and laws written out
MAX_NODES = 2_000_000  # of a formula, with its names written out
MAX_DIGITS = 100_000  # of a typed number, and of its power of ten
_EXACT_BITS = 20_000  # a larger constant is only estimated
_GAMMAS = ("gamma", "factorial", "rising", "binomial")
_Fact = TypeVar("_Fact")


def remembered(fact: Callable[[Term], _Fact]) -> Callable[[Term], _Fact]:
    """Keep a fact about a term for as long as the term lives."""
    known: WeakKeyDictionary[Term, _Fact] = WeakKeyDictionary()

    @wraps(fact)
    def recall(term: Term) -> _Fact:
        if term not in known:
            known[term] = fact(term)
        return known[term]

    return recall


def literal(node: Node) -> Term:
    text = node.first.text
    digits, _, exponent = text.lower().partition("e")
    if len(digits) > MAX_DIGITS or abs(float(exponent or 0)) > MAX_DIGITS:
        raise node.error(f"`{node}` has over {MAX_DIGITS:,} digits; use a parameter in its place")
    return num(int(text) if len(text) < 20 and text.isdigit() else Fraction(Decimal(text)))


def bounded(term: Term, node: Node) -> Term:
    """The term, unless it is past a limit."""
    depth, nodes, bits, _ = _size(term)
    if bits > MAX_BITS:
        raise node.error(f"`{node}` has over {MAX_BITS:,} bits; use a parameter in its place")
    if depth > MAX_DEPTH:
        raise node.error(
            f"`{node}` is over {MAX_DEPTH} levels deep when written out; use sum or prod"
        )
    if nodes > MAX_NODES:
        raise node.error(f"`{node}` has over {MAX_NODES:,} parts when written out; shorten it")
    return term


def rational(term: Term) -> Rational | None:
    """The value of a constant made of numbers and arithmetic."""
    value = _size(term).value
    if value is None or isinstance(value, float):
        return None
    return value.numerator if value.denominator == 1 else value


class _Size(NamedTuple):
    depth: int
    nodes: int
    bits: float  # about how long a constant is when written exactly; -1 for other terms
    value: Rational | float | None  # of a constant, if known; a float is approximate


@remembered
def _size(term: Term) -> _Size:
    if term.op == "num":
        return _Size(1, 1, _bits(term.args[0]), term.args[0])
    if term.op in ("pi", "e"):
        return _Size(1, 1, 1.5, getattr(math, term.op))
    below = [_size(child) for child in term.children]
    depth = 1 + max((size.depth for size in below), default=0)
    nodes = 1 if term.op in ("draw", "part") else 1 + sum(size.nodes for size in below)
    if term.op == "named":
        return below[0]._replace(depth=depth)
    if term.op not in _VALUES or any(size.bits < 0 for size in below):
        return _Size(depth, nodes, -1, None)
    bits, values = _estimate(term.op, below), [size.value for size in below]
    if term.op in _GAMMAS and bits > MAX_BITS:
        return _Size(depth, nodes, -1, None)  # it stays a symbol, and is never written out
    try:
        value = None if None in values or bits > _EXACT_BITS else _VALUES[term.op](*values)
    except (ArithmeticError, ValueError):
        value = None
    return _Size(depth, nodes, _bits(value) if isinstance(value, int | Fraction) else bits, value)


def _bits(value: Rational) -> float:
    return math.log2(max(abs(value.numerator), value.denominator))


def _magnitude(size: _Size) -> float:
    value: Any = 2.0 ** min(size.bits, 64) if size.value is None else size.value
    return float(min(abs(value), 2**64))


def _estimate(op: str, below: list[_Size]) -> float:
    first, last = below[0], below[-1]
    if op in ("pow", "exp"):
        return (first.bits if op == "pow" else 1.5) * _magnitude(last)
    if op in ("factorial", "gamma", "rising"):
        return _magnitude(last) * max(first.bits, math.log2(_magnitude(last) + 1))
    if op == "binomial":
        return min(_magnitude(last) * first.bits, _magnitude(first))
    if op == "add":
        return max(size.bits for size in below) + math.log2(len(below))
    return sum(size.bits for size in below)


def _power(base: Rational | float, exponent: Rational | float) -> Rational | float:
    if isinstance(base, float) or exponent != int(exponent) or isinstance(exponent, float):
        return math.pow(base, exponent)
    return Fraction(base) ** int(exponent)


def _total(*values: Rational | float) -> Rational | float | None:
    """None where the common denominator would be too long."""
    denominators = {value.denominator for value in values if isinstance(value, Fraction)}
    return sum(values) if sum(map(int.bit_length, denominators)) <= _EXACT_BITS else None


_VALUES: dict[str, Any] = {
    "add": _total,
    "mul": lambda *values: math.prod(values),
    "neg": lambda x: -x,
    "div": lambda x, y: x / (y if isinstance(y, float) else Fraction(y)),
    "pow": _power,
    "abs": abs,
    "exp": math.exp,
    "log": math.log,
    "sqrt": math.sqrt,
    "factorial": lambda n: math.gamma(n + 1),
    "gamma": math.gamma,
    "rising": lambda a, n: math.gamma(a + n) / math.gamma(a),
    "binomial": lambda n, k: math.gamma(n + 1) / math.gamma(k + 1) / math.gamma(n - k + 1),
}
