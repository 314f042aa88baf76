"""Constructors that simplify lightly. A result equals its input wherever the input is defined."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from operator import attrgetter
from typing import Any

from dpexact.model.errors import Undecided, Undefined
from dpexact.model.terms import MINUS_ONE, ONE, ZERO, Rational, Term, num, substitute
from dpexact.model.work import spend

MAX_BITS = 4_000_000  # of any one exact number
LONG = 1000  # bits, past which arithmetic counts as work
Operand = Term | Rational
by_order = attrgetter("order")


def as_term(value: Operand) -> Term:
    return value if isinstance(value, Term) else num(value)


def value_of(term: Term) -> Rational | None:
    return term.args[0] if term.op == "num" else None


def int_of(term: Term) -> int | None:
    return term.args[0] if term.op == "num" and type(term.args[0]) is int else None


def natural_of(term: Term) -> int | None:
    value = int_of(term)
    return value if value is not None and value >= 0 else None


def summands(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "add" else () if term is ZERO else (term,)


def factors(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "mul" else () if term is ONE else (term,)


def base_and_exponent(term: Term) -> tuple[Term, Term]:
    return (term.args[0], term.args[1]) if term.op == "pow" else (term, ONE)


def powers_in(term: Term) -> list[tuple[Term, Term]]:
    return [base_and_exponent(factor) for factor in factors(term)]


def split_coefficient(term: Term) -> tuple[Rational, Term]:
    """3 x y as (3, x y)."""
    if term.op == "num":
        return term.args[0], ONE
    if term.op == "mul" and term.args[0].op == "num":
        rest = term.args[1:]
        return term.args[0].args[0], rest[0] if len(rest) == 1 else Term("mul", *rest)
    return 1, term


def multiples_in(term: Term) -> list[tuple[Rational, Term]]:
    return [split_coefficient(summand) for summand in summands(term)]


def split_constant(term: Term) -> tuple[Rational, Term]:
    """3 + x + y as (3, x + y)."""
    if term.op == "num":
        return term.args[0], ZERO
    if term.op == "add" and term.args[0].op == "num":
        rest = term.args[1:]
        return term.args[0].args[0], rest[0] if len(rest) == 1 else Term("add", *rest)
    return 0, term


def _scaled(coefficient: Rational, term: Term) -> Term:
    if term is ONE:
        return num(coefficient)
    return term if coefficient == 1 else Term("mul", num(coefficient), *factors(term))


def bits_of(value: Rational) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


def _pay_for(x: Rational, y: Rational) -> None:
    """Long numbers take quadratic time to multiply, and longer still to put in lowest terms."""
    left, right = bits_of(x), bits_of(y)
    if left + right > LONG:
        lowering = left * y.denominator.bit_length() + right * x.denominator.bit_length()
        spend((left + right) / 500 + left * right / 3e6 + lowering / 8e5)


def _sum(x: Rational, y: Rational) -> Rational:
    if type(x) is not int or type(y) is not int:
        _pay_for(x, y)
    return x + y


def _product(x: Rational, y: Rational) -> Rational:
    _pay_for(x, y)
    return x * y


def add(*operands: Operand) -> Term:
    constant: Rational = 0
    collected: dict[Term, Rational] = {}
    alone: dict[Term, Term] = {}  # the summands that meet no other, and so need not be rebuilt
    for operand in operands:
        if not isinstance(operand, Term):
            constant = _sum(constant, operand) if constant else operand
            continue
        for term in summands(operand):
            coefficient, rest = split_coefficient(term)
            if rest is ONE:
                constant = _sum(constant, coefficient) if constant else coefficient
            elif rest in collected:
                collected[rest] = _sum(collected[rest], coefficient)
                alone.pop(rest, None)
            else:
                collected[rest] = coefficient
                if coefficient != 1 and (rest.op != "mul" or len(term.args) > 2):
                    alone[rest] = term
    spend(2 + len(operands) + 2 * len(collected))
    terms = [num(constant)] if constant else []
    for rest in sorted(collected, key=by_order):
        if collected[rest]:
            terms.append(alone.get(rest) or _scaled(collected[rest], rest))
    return Term("add", *terms) if len(terms) > 1 else terms[0] if terms else ZERO


def mul(*operands: Operand) -> Term:
    coefficient: Rational = 1
    by_base: dict[Term, list[Term]] = {}
    for operand in operands:
        if not isinstance(operand, Term):
            coefficient = operand if coefficient == 1 else _product(coefficient, operand)
            continue
        for term in factors(operand):
            if term.op == "num":
                value = term.args[0]
                coefficient = value if coefficient == 1 else _product(coefficient, value)
            else:
                by_base.setdefault(term.args[0] if term.op == "pow" else term, []).append(term)
    spend(2 + len(operands) + len(by_base))
    if not coefficient:
        return ZERO
    terms, is_flat = [], True
    for base in sorted(by_base, key=by_order):
        powers = by_base[base]
        terms.append(powers[0] if len(powers) == 1 else _merged(base, powers))
        is_flat = is_flat and terms[-1].op not in ("num", "mul")
    if not is_flat:
        return mul(coefficient, *terms)
    if len(terms) == 1 and terms[0].op == "add" and coefficient != 1:
        return add(*[mul(coefficient, term) for term in terms[0].args])
    return _scaled(coefficient, Term("mul", *terms) if len(terms) > 1 else (terms or [ONE])[0])


def _merged(base: Term, powers: list[Term]) -> Term:
    return power(base, add(*[base_and_exponent(term)[1] for term in powers]))


def power(base: Operand, exponent: Operand) -> Term:
    base, exponent = as_term(base), as_term(exponent)
    if exponent is ONE or base is ONE:
        return base
    if exponent is ZERO:
        return ONE
    value = value_of(exponent)
    if value is not None and base is ZERO:
        if value < 0:
            raise Undefined("it divides by 0")
        return ZERO
    if base.op == "indicator" and value is not None and value > 0:
        return base
    if type(value) is int:
        if base.op == "num":
            return num(_rational_power(base.args[0], value))
        if base.op == "abs" and value % 2 == 0:
            return power(base.args[0], exponent)
        if base.op == "mul":
            return mul(*[power(factor, exponent) for factor in base.args])
        if base.op == "pow":
            return power(base.args[0], mul(base.args[1], exponent))
    return Term("pow", base, exponent)


def _rational_power(base: Rational, exponent: int) -> Rational:
    bits = (max(abs(base.numerator), base.denominator).bit_length() - 1) * abs(exponent)
    if bits > MAX_BITS:
        raise Undecided(f"a power has more than {MAX_BITS:,} bits")
    if abs(exponent) > 1:
        spend(bits**1.6 / 50_000 * (1 + (base.denominator > 1)))
    return base**exponent if exponent >= 0 else Fraction(base) ** exponent


def neg(term: Operand) -> Term:
    return mul(MINUS_ONE, term)


def sub(left: Operand, right: Operand) -> Term:
    return add(left, neg(right))


def div(top: Operand, bottom: Operand) -> Term:
    return mul(top, power(bottom, MINUS_ONE))


Term.__add__ = Term.__radd__ = add
Term.__mul__ = Term.__rmul__ = mul
Term.__sub__, Term.__truediv__, Term.__pow__, Term.__neg__ = sub, div, power, neg
Term.__rsub__ = lambda term, number: sub(number, term)
Term.__rtruediv__ = lambda term, number: div(number, term)


def gamma(argument: Operand) -> Term:
    return Term("gamma", as_term(argument))


def factorial(n: Operand) -> Term:
    return gamma(add(n, 1))


def vector(items: Iterable[Term]) -> Term:
    return Term("vec", *items)


_ARITHMETIC: dict[str, Any] = {"add": add, "mul": mul, "pow": power, "neg": neg, "div": div}


def build(op: str, *args: Any) -> Term:
    """A node, simplified if it is arithmetic."""
    return _ARITHMETIC[op](*args) if op in _ARITHMETIC else Term(op, *args)


def put(term: Term, values: Mapping[Term, Term]) -> Term:
    """Substitute, and simplify the arithmetic that changes."""
    return substitute(term, values, build)


def rebuilt(node: Term, change: Callable[[Term], Term], make: Callable[..., Term] = build) -> Term:
    """A node with each of its children changed."""
    args = tuple([change(arg) if type(arg) is Term else arg for arg in node.args])
    return node if args == node.args else make(node.op, *args)
