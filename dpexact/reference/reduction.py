"""Exact simplification of a sum of terms, so that zeros and ties end.

Gamma-like terms whose arguments differ by integers are moved onto one argument, and logarithms
onto pairwise coprime integers, which are independent. Every step is an identity: a relation
that is missed costs an answer, never a wrong one.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from flint import fmpq, fmpz

from dpexact.reference.value import to_sympy

if TYPE_CHECKING:
    from sympy import Expr

Term = tuple[Any, str, Any]  # weight * function(argument), both rational

MOST_BITS = 1 << 18  # of the rationals that one reduction may build
MOST_BASES = 2000
SMALL_BITS, SMALL_TERMS = 40, 12  # of a form that is worth showing

_HALF = fmpq(1, 2)


class _OutOfReach(Exception):
    """The exact form is too large, or is not of the kind asked for."""


@dataclass
class _Reduced:
    """number + sum(weight * log(base)) + the atoms, which are Gamma-like terms on (0, 1]."""

    number: fmpq = field(default_factory=fmpq)
    logs: dict[fmpz, fmpq] = field(default_factory=dict)
    atoms: list[Term] = field(default_factory=list)


def _reduce(terms: list[Term], most_atoms: int) -> _Reduced:
    plain = [term for term in terms if term[1] in ("number", "log")]
    families = _families([term for term in terms if term[1] not in ("number", "log")])
    atoms = [(sum(weights.values()), *family) for family, weights in families.items()]
    atoms, known = _known_values([atom for atom in atoms if atom[0]])
    if len(atoms) > most_atoms:
        raise _OutOfReach
    steps = [step for family, weights in families.items() for step in _steps(*family, weights)]
    if sum(_cost(*step[1:]) for step in steps) > MOST_BITS:
        raise _OutOfReach
    plain += known + [_step_term(*step) for step in steps]
    number = sum((weight * at for weight, function, at in plain if function == "number"), fmpq(0))
    return _Reduced(number, _coprime_logs([term for term in plain if term[1] == "log"]), atoms)


def _families(terms: list[Term]) -> dict[tuple[str, fmpq], dict[int, fmpq]]:
    """For each function and root in (0, 1], the weight at each whole distance from the root."""
    families: dict[tuple[str, fmpq], dict[int, fmpq]] = defaultdict(lambda: defaultdict(fmpq))
    for weight, function, argument in terms:
        distance = int(fmpq(argument).ceil()) - 1
        families[function, fmpq(argument) - distance][distance] += weight
    return families


def _known_values(atoms: list[Term]) -> tuple[list[Term], list[Term]]:
    """Use log Gamma(1) = 0 and digamma(1/2) = digamma(1) - 2 log 2: (atoms left, logs made)."""
    weights = {(function, root): weight for weight, function, root in atoms}
    weights.pop(("log_gamma", fmpq(1)), None)
    half = weights.pop(("digamma", _HALF), 0)
    weights["digamma", fmpq(1)] = weights.get(("digamma", fmpq(1)), 0) + half
    return [(weight, *atom) for atom, weight in weights.items() if weight], [(-2 * half, "log", 2)]


def _steps(function: str, root: fmpq, weights: dict[int, fmpq]) -> list[Any]:
    """Summation by parts: each is weight * (f(start + count) - f(start))."""
    steps, carried = [], fmpq(0)
    distances = sorted({0, *weights}, reverse=True)
    for far, near in zip(distances, distances[1:], strict=False):
        carried += weights[far]
        if carried:
            steps.append((carried, function, root + near, far - near))
    return steps


def _cost(function: str, start: fmpq, count: int) -> int:
    """The bits of a step. Adding fractions is far slower than multiplying them."""
    return count * (start + count).height_bits() * (1 if function == "log_gamma" else 16)


def _step_term(weight: fmpq, function: str, start: fmpq, count: int) -> Term:
    points = [start + offset for offset in range(count)]
    if function == "log_gamma":
        return weight, "log", _balanced(math.prod, points)
    if function == "digamma":
        return weight, "number", _balanced(sum, [1 / point for point in points])
    return -weight, "number", _balanced(sum, [1 / point**2 for point in points])


def _balanced(join: Callable[[list[fmpq]], Any], numbers: list[fmpq]) -> fmpq:
    """Join in pairs, which keeps the operands of like size."""
    while len(numbers) > 1:
        numbers = [join(numbers[at : at + 2]) for at in range(0, len(numbers), 2)]
    return numbers[0]


def _coprime_logs(terms: list[Term]) -> dict[fmpz, fmpq]:
    """The same sum of logarithms, over pairwise coprime integers."""
    by_weight = defaultdict(list)
    for weight, _, argument in terms:
        by_weight[fmpq(abs(weight))].append(fmpq(argument) ** (1 if weight > 0 else -1))
    if len(by_weight) > MOST_BASES:
        raise _OutOfReach
    products = [(_balanced(math.prod, group), weight) for weight, group in by_weight.items()]
    waiting = [pair for q, weight in products for pair in ((q.p, weight), (q.q, -weight))]
    logs: dict[fmpz, fmpq] = {}
    while waiting:
        base, weight = waiting.pop()
        if base == 1 or not weight:
            continue
        other = next((other for other in logs if base.gcd(other) != 1), None)
        if other is None:
            logs[base] = weight
            continue
        shared, other_weight = base.gcd(other), logs.pop(other)
        (rest, times), (other_rest, other_times) = _remove(base, shared), _remove(other, shared)
        waiting += [(rest, weight), (other_rest, other_weight)]
        waiting.append((shared, times * weight + other_times * other_weight))
    return logs


def _remove(number: fmpz, factor: fmpz) -> tuple[fmpz, int]:
    """(rest, times) with number = rest * factor^times and times as large as can be."""
    if number % factor:
        return number, 0
    rest, pairs = _remove(number // factor, factor * factor)
    return (rest, 2 * pairs + 1) if rest % factor else (rest // factor, 2 * pairs + 2)


def _rational_power(base: fmpz, exponent: fmpq) -> fmpq:
    if exponent.q > base.bit_length() or abs(exponent) * base.bit_length() > MOST_BITS:
        raise _OutOfReach
    root = base.root(int(exponent.q))
    if root**exponent.q != base:
        raise _OutOfReach
    return fmpq(root) ** int(exponent.p)


def _or_none(find: Callable[[list[Term]], Any]) -> Callable[[list[Term]], Any]:
    def attempt(terms: list[Term]) -> Any:
        try:
            return find(terms)
        except _OutOfReach:
            return None

    return attempt


@_or_none
def rational_sum(terms: list[Term]) -> fmpq | None:
    reduced = _reduce(terms, most_atoms=0)
    return None if reduced.logs else reduced.number


@_or_none
def rational_exp(terms: list[Term]) -> fmpq | None:
    reduced = _reduce(terms, most_atoms=0)
    if reduced.number:
        return None
    return math.prod((_rational_power(*power) for power in reduced.logs.items()), start=fmpq(1))


def _small(terms: list[Term]) -> _Reduced:
    reduced = _reduce(terms, SMALL_TERMS)
    numbers = [*reduced.logs.values(), *(q for w, _, root in reduced.atoms for q in (w, root))]
    sizes = [number.height_bits() for number in (reduced.number, *reduced.logs)]
    if len(reduced.logs) > SMALL_TERMS or max(sizes) > 4 * SMALL_BITS:
        raise _OutOfReach
    if any(number.height_bits() > SMALL_BITS for number in numbers):
        raise _OutOfReach
    return reduced


@_or_none
def symbolic_sum(terms: list[Term]) -> Expr:
    reduced = _small(terms)
    import sympy

    functions = {
        "log_gamma": lambda root: sympy.expand_log(sympy.log(sympy.gamma(root)), force=True),
        "digamma": sympy.digamma,
        "trigamma": sympy.trigamma,
    }
    return sympy.Add(
        to_sympy(reduced.number),
        *(to_sympy(weight) * sympy.log(int(base)) for base, weight in reduced.logs.items()),
        *(to_sympy(weight) * functions[name](to_sympy(at)) for weight, name, at in reduced.atoms),
    )


@_or_none
def symbolic_exp(terms: list[Term]) -> Expr | None:
    """The product for a sum of logs and log Gammas."""
    reduced = _small(terms)
    sizes = (abs(power.p) * base.bit_length() for base, power in reduced.logs.items())
    if sum(sizes) > 50 * SMALL_BITS or any(power.q > 100 for power in reduced.logs.values()):
        return None
    import sympy

    return sympy.Mul(
        *(sympy.Integer(int(base)) ** to_sympy(power) for base, power in reduced.logs.items()),
        *(sympy.gamma(to_sympy(root)) ** to_sympy(power) for power, _, root in reduced.atoms),
    )
