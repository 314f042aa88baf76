"""Terms at a point, by Fraction where that is exact and by mpmath elsewhere."""

from fractions import Fraction
from math import factorial, prod
from operator import eq, ge, gt, le, lt, ne

from mpmath import MPContext

mp = MPContext()
mp.dps = 60
TINY = mp.mpf(10) ** -30
RELATIONS = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


class NoValue(Exception):
    """The term is undefined at the point."""


class Unclear(Exception):
    """Rounding hides the answer, or the numbers are too large."""


def real(x):
    return mp.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else x


def sign(x):
    if not isinstance(x, Fraction) and abs(x) < TINY:
        raise Unclear
    return (x > 0) - (x < 0)


def are_close(x, y):
    return abs(real(x) - real(y)) <= mp.mpf(10) ** -20 * (1 + abs(real(x)))


def _is_whole(x):
    if isinstance(x, Fraction):
        return x.denominator == 1
    sign(x - mp.nint(x))
    return False


def _alike(xs):
    return xs if all(isinstance(x, Fraction) for x in xs) else [real(x) for x in xs]


def _add(*xs):
    return sum(_alike((Fraction(0), *xs)))


def _mul(*xs):
    exact_zero = any(isinstance(x, Fraction) and not x for x in xs)
    return Fraction(0) if exact_zero else prod(_alike((Fraction(1), *xs)))


def _pow(x, y):
    if abs(y) > 60:
        raise Unclear
    if not sign(x):
        if sign(y) < 0:
            raise NoValue
        return Fraction(not sign(y))
    if _is_whole(y):
        return x ** int(y) if y else Fraction(1)
    if x < 0:
        raise NoValue
    return Fraction(1) if isinstance(x, Fraction) and x == 1 else real(x) ** real(y)


def _no_pole(x):
    if abs(x) > 60:
        raise Unclear
    if x < 0.5 and _is_whole(x):
        raise NoValue
    return real(x)


def _gamma(x):
    value = mp.gamma(_no_pole(x))
    return Fraction(factorial(int(x) - 1)) if isinstance(x, Fraction) and _is_whole(x) else value


def _log(x):
    if sign(x) <= 0:
        raise NoValue
    return Fraction(0) if isinstance(x, Fraction) and x == 1 else mp.log(real(x))


def _rising(a, n):
    if n < 0 or not _is_whole(n):
        raise NoValue
    return _mul(*[_add(a, Fraction(i)) for i in range(int(n))])


def _betainc(x, a, b):
    if not 0 <= x <= 1 or a <= 0 or b <= 0:
        raise NoValue
    return mp.betainc(real(a), real(b), 0, real(x), regularized=True)


_FUNCTIONS = {
    "add": _add,
    "mul": _mul,
    "pow": _pow,
    "log": _log,
    "abs": abs,
    "factorial": lambda x: _gamma(_add(x, Fraction(1))),
    "beta": lambda a, b: _mul(_gamma(a), _gamma(b), 1 / _gamma(_add(a, b))),
    "gamma": _gamma,
    "rising": _rising,
    "betainc": _betainc,
    "gammainc": lambda a, x: mp.gammainc(real(a), 0, real(x), regularized=True),
    "polygamma": lambda n, x: mp.psi(int(n), _no_pole(x)),
    "pi": lambda: +mp.pi,
    "e": lambda: +mp.e,
    "euler": lambda: +mp.euler,
}


def value(term, point):
    """A point gives a Fraction to each symbol, and a function of the index to each family."""
    op, args = term.op, term.args
    if op == "num":
        return Fraction(args[0])
    if op == "sym":
        return point[term]
    if op == "member":
        return point[args[0]](value(args[1], point))
    if op == "indicator":
        relation, left, right = args[0].args
        gap = _add(value(left, point), -value(right, point))
        return Fraction(RELATIONS[relation](sign(gap), 0))
    if op in ("sum", "prod"):
        low, high = (int(value(end, point)) for end in args[2:])
        parts = [value(args[0], point | {args[1]: Fraction(j)}) for j in range(low, high + 1)]
        return _add(*parts) if op == "sum" else _mul(*parts)
    return _FUNCTIONS[op](*[value(arg, point) for arg in args])
