"""The functions of the language, on arrays."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from dpexact.simulate.special import betainc, gammainc, log_gamma, polygamma
from dpexact.simulate.wide import Array, Wide, product, where

_ONE = Wide(1.0)
RELATIONS: dict[str, Callable[[Array, Array], Array]] = {
    "=": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def _is_pole(x: Array) -> Array:
    return (x <= 0) & (x % 1 == 0)


def gamma(x: Wide) -> Wide:
    sign = np.where(x.floats < 0, (-1.0) ** np.floor(x.floats), 1.0)
    return Wide.from_log(np.where(_is_pole(x.floats), np.nan, log_gamma(x.floats)), sign)


def rising(a: Wide, n: Wide) -> Wide:
    """At a = 0, -1, ... the product is (-1)^n (1 - a - n) ... (-a), and 0 once it passes 0."""
    mirrored = Wide(-1.0) ** n.floats * gamma(_ONE - a) / gamma(_ONE - a - n)
    at_pole = where((a + n).floats > 0, Wide(0.0), mirrored)
    return where(_is_pole(a.floats), at_pole, gamma(a + n) / gamma(a))


def binomial(n: Wide, k: Wide) -> Wide:
    return where(_is_pole(k.floats + 1), Wide(0.0), rising(n - k + _ONE, k) / gamma(k + _ONE))


def _larger(x: Wide, y: Wide) -> Wide:
    return where(((x - y).mantissa > 0) | np.isnan(x.mantissa), x, y)


def _cases(value: Wide, event: Wide, *others: Wide) -> Wide:
    return where(event.floats == 1, value, _cases(*others) if others else Wide(math.nan))


def distinct(*points: Wide) -> Wide:
    if not points:
        return Wide(0.0)
    keys = np.broadcast_arrays(*[point.exponent + 1j * point.mantissa for point in points])
    ordered = np.sort(keys, axis=0)
    return Wide(1 + (ordered[1:] != ordered[:-1]).sum(axis=0))


FUNCTIONS: dict[str, Callable[..., Wide]] = {
    "pi": lambda: Wide(math.pi),
    "e": lambda: Wide(math.e),
    "euler": lambda: Wide(np.euler_gamma),
    "oo": lambda: Wide(math.inf),
    "log": Wide.log,
    "exp": lambda x: Wide.from_log(x.floats),
    "sqrt": lambda x: x**0.5,
    "abs": abs,
    "indicator": lambda event: event,
    "not": lambda event: _ONE - event,
    "or": lambda *events: _ONE - product([_ONE - event for event in events]),
    "cases": _cases,
    "nonnegative": lambda x: Wide(np.where(np.isnan(x.mantissa), np.nan, x.mantissa >= 0)),
    "max": lambda *items: reduce(_larger, items),
    "min": lambda *items: -reduce(_larger, [-item for item in items]),
    "gamma": gamma,
    "factorial": lambda n: gamma(n + _ONE),
    "beta": lambda a, b: gamma(a) * gamma(b) / gamma(a + b),
    "rising": rising,
    "binomial": binomial,
    "polygamma": lambda order, x: Wide(polygamma(int(order.floats), x.floats)),
    "gammainc": lambda a, x: Wide(gammainc(a.floats, x.floats)),
    "betainc": lambda x, a, b: Wide(betainc(x.floats, a.floats, b.floats)),
}
