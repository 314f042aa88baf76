"""Numbers that hold SymPy symbols. A sign is read only if it is the same for all their values.

Only SymPy's algebra is used: expanding, cancelling and factoring, but never `simplify`.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cache, lru_cache
from math import prod
from typing import Any

import sympy

from dpexact.recheck.numbers import Number
from dpexact.recheck.trial import Unknown, current, spend

_ANY = frozenset({-1, 0, 1})


class Symbolic:
    __slots__ = ("expression",)

    def __init__(self, expression: Any) -> None:
        self.expression = expression

    def __add__(self, other: Any) -> Any:
        y = _expression(other)
        return NotImplemented if y is None else _number(self.expression + y)

    def __mul__(self, other: Any) -> Any:
        y = _expression(other)
        return NotImplemented if y is None else _number(self.expression * y)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Symbolic:
        return Symbolic(-self.expression)

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __eq__(self, other: object) -> bool:
        return type(other) is Symbolic and self.expression == other.expression

    def __hash__(self) -> int:
        return hash(self.expression)

    def signs(self) -> frozenset[int]:
        if (key := ("signs", self)) not in current().memo:
            current().memo[key] = _signs(self.expression)
        return current().memo[key]


def _expression(x: Any) -> Any:
    if type(x) in (int, Fraction):
        return sympy.Rational(x.numerator, x.denominator)
    return x.expression if type(x) is Symbolic else None


def _number(expression: Any) -> Number:
    spend(10 + len(expression.args))
    if not expression.is_Rational:
        return Symbolic(expression)
    return int(expression) if expression.is_Integer else Fraction(expression.p, expression.q)


class _Ranged(sympy.Dummy):
    """A parameter. `inside` runs over its open range as a positive symbol runs over (0, oo)."""

    inside: Any


def parameter(name: str, low: Number | None, high: Number | None, *index: int) -> Symbolic:
    symbol, t = _Ranged(name + "".join(map(str, index)), real=True), sympy.Dummy("t", positive=True)
    first, last = (end if end is None else _inside(_expression(end)) for end in (low, high))
    if first is None:
        symbol.inside = sympy.Dummy("x", real=True) if last is None else last - t
    else:
        symbol.inside = first + t if last is None else (first + last * t) / (1 + t)
    return Symbolic(symbol)


def _inside(expression: Any) -> Any:
    return expression.xreplace({symbol: symbol.inside for symbol in expression.atoms(_Ranged)})


def _factors(expression: Any) -> list[tuple[Any, Any]]:
    """Bases and exponents, once the expression is one fraction."""
    spend(8 * sum(1 for _ in zip(range(10**5), sympy.preorder_traversal(expression), strict=False)))
    return [factor.as_base_exp() for factor in sympy.Mul.make_args(sympy.together(expression))]


def _signs(expression: Any, is_inside: bool = False) -> frozenset[int]:
    found = {1}
    for base, exponent in _factors(expression):
        of_factor = _signs_of_sum(_multiplied_out(base), is_inside) if exponent.is_Integer else {1}
        of_factor = {abs(s) if exponent % 2 == 0 else s for s in of_factor if s or exponent > 0}
        if (found := {s * t for s in found for t in of_factor}) == {0}:
            break
    return frozenset(found)


def _signs_of_sum(polynomial: Any, is_inside: bool) -> frozenset[int]:
    if not is_inside and polynomial.has(_Ranged):
        return _signs(_inside(polynomial), is_inside=True)
    terms = sympy.Add.make_args(polynomial)
    spend(20 * len(terms))
    found = frozenset[int]().union(*map(_signs_of_term, terms))
    if {-1, 1} <= found:
        return _ANY
    return found - {0} if any(0 not in _signs_of_term(term) for term in terms) else found


def _signs_of_term(term: Any) -> frozenset[int]:
    facts = {-1: term.is_negative, 0: term.is_zero, 1: term.is_positive}
    return frozenset(sign for sign, fact in facts.items() if fact is not False)


def _is_arithmetic(node: Any) -> bool:
    return node.is_Add or node.is_Mul or node.is_Pow and node.exp.is_Integer and node.exp > 0


def _multiplied_out(expression: Any) -> Any:
    """As `expand` does, but in SymPy's sparse polynomials, and paying for each product first."""
    if not expression.is_Add:
        return expression
    leaves, stack = set(), [expression]
    while stack:
        if _is_arithmetic(node := stack.pop()):
            stack += node.args
        elif not node.is_Rational:
            leaves.add(node)
    ordered = list(sympy.ordered(leaves))
    ring, *generators = sympy.ring(f"x:{len(ordered)}", sympy.QQ)

    @cache
    def polynomial(node: Any) -> Any:
        if not _is_arithmetic(node):
            return ring(node) if node.is_Rational else generators[ordered.index(node)]
        if node.is_Add:
            return sum(map(polynomial, node.args), ring.zero)
        spend(int(node.exp) if node.is_Pow else 1)
        result = ring.one
        for factor in map(polynomial, [node.base] * node.exp if node.is_Pow else node.args):
            spend(len(result) * len(factor) // 2)
            result *= factor
        return result

    result = polynomial(expression)
    spend(20 * len(result))
    written = result.as_expr(*ordered)
    # The square of a root is a sum again.
    has_roots = any(leaf.is_Pow and leaf.base.is_Add and leaf.exp > 0 for leaf in ordered)
    return sympy.expand(written) if has_roots else written


def _small(expression: Any) -> Any:
    """An argument in a canonical form."""
    if sympy.count_ops(expression) > 80 or any(
        abs(p.exp) > 12 for p in expression.atoms(sympy.Pow)
    ):
        raise Unknown("a function of a long formula")
    spend(300)
    return sympy.expand(sympy.cancel(expression))


def _log(x: Any) -> Any:
    """log(x y) = log|x| + log|y|, for factors that keep their signs."""
    coefficient, rest = sympy.factor(_small(x)).as_coeff_Mul()
    if max(abs(coefficient.p), coefficient.q) > 10**18:
        raise Unknown("the logarithm of a long number")
    logs = [power * sympy.log(prime) for prime, power in sympy.factorrat(abs(coefficient)).items()]
    for base, exponent in (factor.as_base_exp() for factor in sympy.Mul.make_args(rest)):
        if (signs := _signs(base)) not in ({1}, {-1}):
            raise Unknown("the logarithm of a product")
        logs.append(exponent * getattr(base, "logarithm", sympy.log(min(signs) * base)))
    return sympy.Add(*logs)


class _Exponential(sympy.Dummy):
    """exp(logarithm) as a symbol, so that SymPy does not merge it with other powers."""

    logarithm: Any


@lru_cache(maxsize=1024)
def _exponential(term: Any) -> Any:
    if isinstance(term, sympy.log):
        return term.args[0]
    symbol = _Exponential("e", positive=True)
    symbol.logarithm = term
    return symbol


def _exp(x: Any) -> Any:
    pairs = [term.as_coeff_Mul() for term in sympy.Add.make_args(_small(x))]
    return prod(_power(_exponential(term), times) for times, term in pairs)


def _power(x: Any, y: Any) -> Any:
    if abs(y) > 200:
        raise Unknown("a high power")
    return x**y


def _special(function: Any, *arguments: Any) -> Any:
    """SymPy shifts the arguments of Gamma and polygamma to one representative."""
    arguments = tuple(map(_small, arguments))
    if any(max(abs(n.p), n.q) > 40 for x in arguments for n in x.atoms(sympy.Rational)):
        raise Unknown("a special function at a large argument")
    return sympy.expand_func(function(*arguments))


def _betainc(x: Any, a: Any, b: Any) -> Any:
    """I(x, a, b) = 1 - I(1 - x, b, a) is written one way."""
    one, other = (x, a, b), (sympy.expand(1 - x), b, a)
    if one == other:
        return sympy.S.Half
    named = sympy.Function("I", positive=True)
    return named(*one) if one == next(iter(sympy.ordered([one, other]))) else 1 - named(*other)


_FUNCTIONS: dict[str, Any] = {
    "pi": lambda: sympy.pi,
    "euler": lambda: sympy.EulerGamma,
    "inverse": lambda x: 1 / x,
    "power": lambda x, y: _power(x, y) if y.is_Integer else _exp(y * _log(x)),
    "log": _log,
    "exp": _exp,
    "gamma": lambda x: _special(sympy.gamma, x),
    "polygamma": lambda order, x: _special(sympy.polygamma, order, x),
    "betainc": lambda *arguments: _special(_betainc, *arguments),
    "gammainc": lambda *arguments: _special(sympy.Function("P", positive=True), *arguments),
    "normal_cdf": lambda x: _special(sympy.Function("Phi", positive=True), x),
}


def evaluate(name: str, *arguments: Number) -> Number:
    """A function at arguments that are inside its domain."""
    if name not in _FUNCTIONS:
        raise Unknown("a very long number")
    return _number(_FUNCTIONS[name](*map(_expression, arguments)))
