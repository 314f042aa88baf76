"""Irrational numbers as mpmath intervals. A sign is read only where the interval settles it."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache
from typing import Any

import mpmath
from mpmath import libmp

from dpexact.recheck.trial import Unknown, spend

BITS = 128
TRUSTED_BITS = 96  # of a special function
mp = mpmath.MPContext()
mp.prec = BITS


class Ball:
    __slots__ = ("ends",)

    def __init__(self, ends: tuple[Any, Any]) -> None:
        self.ends = ends

    def __add__(self, other: Any) -> Any:
        return self if other == 0 else self._with(libmp.mpi_add, other)

    def __mul__(self, other: Any) -> Any:
        return 0 if other == 0 else self._with(libmp.mpi_mul, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Ball:
        return Ball(libmp.mpi_neg(self.ends))

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __eq__(self, other: object) -> bool:
        return type(other) is Ball and self.ends == other.ends

    def __hash__(self) -> int:
        return hash(self.ends)

    def __str__(self) -> str:
        """The digits that are sure, up to 15."""
        spelt = ({mp.nstr(mp.make_mpf(end), n) for end in self.ends} for n in range(15, 0, -1))
        return "about " + next((min(both) for both in spelt if len(both) == 1), "0")

    def _with(self, operation: Any, other: Any) -> Any:
        if type(other) not in (int, Fraction, Ball):
            return NotImplemented
        spend(2)
        return Ball(operation(self.ends, _ends(other), BITS))

    def signs(self) -> frozenset[int]:
        low, high = map(libmp.mpf_sign, self.ends)
        return frozenset(range(low, high + 1))


def _ends(x: Any) -> tuple[Any, Any]:
    if type(x) is Ball:
        return x.ends
    top, bottom = x.numerator, x.denominator
    if max(top.bit_length(), bottom.bit_length()) > 8 * BITS:  # mpmath would take too long
        return libmp.mpi_div(_leading(top), _leading(bottom), BITS)
    low, high = (libmp.from_rational(top, bottom, BITS, way) for way in "fc")
    return low, high


def _leading(n: int) -> tuple[Any, Any]:
    """An interval around a whole number, from its first bits."""
    shift = max(0, n.bit_length() - 2 * BITS)
    return libmp.from_man_exp(n >> shift, shift), libmp.from_man_exp(-(-n >> shift), shift)


def middle(x: Any) -> Any:
    return mp.make_mpf(libmp.mpi_mid(_ends(x), BITS))


def width(x: Any) -> Any:
    return mp.make_mpf(libmp.mpi_delta(x.ends, BITS)) if type(x) is Ball else mp.zero


def around(centre: Any, radius: Any) -> Ball:
    radius += mp.ldexp(abs(centre), -TRUSTED_BITS)
    return Ball(((centre - radius)._mpf_, (centre + radius)._mpf_))


_ELEMENTARY = {"exp": libmp.mpi_exp, "log": libmp.mpi_log, "power": libmp.mpi_pow}
# Each special function with its cost, and the size of argument up to which that cost holds.
_SPECIAL: dict[str, tuple[Any, int, float]] = {
    "pi": (lambda: +mp.pi, 1, 0),
    "euler": (lambda: +mp.euler, 1, 0),
    "gamma": (mp.gamma, 15, 1e40),
    "polygamma": (lambda order, x: mp.psi(int(order), x), 60, 1e40),
    "betainc": (lambda x, a, b: mp.betainc(a, b, 0, x, regularized=True), 150, 300),
    "gammainc": (lambda a, x: mp.gammainc(a, 0, x, regularized=True), 100, 1e4),
    "normal_cdf": (mp.ncdf, 30, 1e4),
}


def evaluate(name: str, *arguments: Any) -> Ball:
    """A function at arguments that are inside its domain."""
    spend(_SPECIAL[name][1] if name in _SPECIAL else 12)
    if name == "rounded":
        return Ball(_ends(*arguments))
    if name == "inverse":
        return Ball(libmp.mpi_div(_ends(1), _ends(*arguments), BITS))
    if name in _SPECIAL:
        return _special(name, *arguments)
    spans = [_ends(x) for x in arguments]
    orders = [abs(end[2] + end[3]) for span in spans for end in span]  # log2 of their sizes
    if max(orders) > 2**400 or name != "log" and middle(arguments[-1]) ** 2 > 1e200:
        raise Unknown("a huge power")
    return Ball(_ELEMENTARY[name](*spans, BITS))


@lru_cache(maxsize=4096)
def _special(name: str, *arguments: Any) -> Ball:
    """The radius is twice the change that the width of each argument makes."""
    function, _, largest = _SPECIAL[name]
    centre = [middle(x) for x in arguments]
    if any(abs(x) > largest for x in centre):
        raise Unknown(f"{name} at a large argument")
    if name.endswith("inc") and any(0 < abs(x) < 1e-100 for x in centre):
        raise Unknown(f"{name} at a tiny argument")
    mp.prec = BITS
    value, radius = function(*centre), mp.zero
    for i, x in enumerate(arguments):
        if type(x) is Ball or max(abs(x.numerator), x.denominator) > 2**24:
            low, high = map(mp.make_mpf, _ends(x))
            if high - low > 1e-4 * min(1, abs(centre[i])):
                raise Unknown(f"{name} at a rough argument")
            for end in {low, high} - {centre[i]}:
                radius += 2 * abs(function(*centre[:i], end, *centre[i + 1 :]) - value)
    return around(value, radius)
