"""The value of a term, given the parameters. `World` adds whatever is random."""

from fractions import Fraction

from soundness import algebra, scalars
from soundness.algebra import add, div, is_random, mul, sub
from soundness.scalars import Divergent, Undefined, Unknown, mp, natural, real, whole

SERIES_TERMS, LONGEST_RANGE = 28, 1200
SIGNS = {"=": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
CONSTANTS = {"pi": mp.pi + 0, "e": mp.e + 0, "euler": mp.euler + 0, "oo": mp.inf}
LINEAR = {"add": add, "mul": mul, "neg": lambda x: mul(-1, x)}
NONLINEAR = {
    "log": algebra.log,
    "exp": algebra.exp,
    "sqrt": lambda x: algebra.power(x, Fraction(1, 2)),
}
SPECIAL = {
    "gamma": scalars.gamma,
    "factorial": lambda n: scalars.gamma(scalars.plus(n, 1)),
    "beta": scalars.beta,
    "polygamma": scalars.polygamma,
    "rising": scalars.rising,
    "binomial": scalars.binomial,
    "betainc": scalars.betainc,
    "gammainc": scalars.gammainc,
}


def partwise(function, *values):
    lengths = {len(value) for value in values if type(value) is list}
    if len(lengths) > 1:
        raise Undefined("vectors of two lengths")
    if not lengths:
        return function(*values)
    return [function(*[v[i] if type(v) is list else v for v in values]) for i in range(*lengths)]


def listed(value):
    return value if type(value) is list else [value]


def fixed(value):
    if is_random(value):
        raise Unknown("a special function of a continuous variable")
    return value


class Formulas:
    """`point` maps symbols to numbers, families to functions, and measures and sets to terms.

    `rough` gets an entry when a series, a limit or a density leaves only about 12 digits.
    """

    def __init__(self, point, rough):
        self.point, self.rough, self.replicas = dict(point), rough, 0

    def value(self, term):
        op, args = term.op, term.args
        if op in CONSTANTS:
            return CONSTANTS[op]
        if op in LINEAR:
            return partwise(LINEAR[op], *map(self.value, args))
        if op in NONLINEAR:
            return partwise(NONLINEAR[op], *map(self.itself, args))
        if op in SPECIAL:
            return partwise(SPECIAL[op], *[fixed(self.itself(arg)) for arg in args])
        if not hasattr(self, f"_{op}"):
            raise Unknown(op)
        return getattr(self, f"_{op}")(*args)

    def itself(self, term):
        """The value, where an unbiased replica of it would not do."""
        before = self.replicas
        value = self.value(term)
        if self.replicas != before:
            raise Unknown("a function of a random mean")
        return value

    def bound(self, variable, value, body, evaluate=None):
        outer = self.point
        self.point = {**outer, variable: value}
        try:
            return (evaluate or self.value)(body)
        finally:
            self.point = outer

    def indices(self, low, high):
        low, high = fixed(self.value(low)), fixed(self.value(high))
        if not (whole(low) and whole(high)) or high - low > LONGEST_RANGE:
            raise Unknown("a long or fractional range")
        return range(int(low), int(high) + 1)

    def sign(self, x):
        return (fixed(x) > 0) - (x < 0)

    def _num(self, value):
        return value

    def _sym(self, symbol):
        return next(value for key, value in self.point.items() if key.args[0] == symbol)

    def _member(self, family, index):
        return self.point[family](self.value(index))

    def _named(self, value, *_):
        return self.value(value)

    def _within(self, value, index, low, high):
        if not real(self.value(low)) <= real(self.value(index)) <= real(self.value(high)):
            raise Undefined("an index")
        return self.value(value)

    def _div(self, top, bottom):
        return partwise(div, self.value(top), self.itself(bottom))

    def _pow(self, base, exponent):
        before, n = self.replicas, self.itself(exponent)
        value = self.value(base)
        if self.replicas == before:
            return partwise(algebra.power, value, n)
        if not natural(n) or n > 6:
            raise Unknown("a function of a random mean")
        return mul(value, *[self.value(base) for _ in range(int(n) - 1)]) if n else 1

    def _abs(self, x):
        return partwise(lambda value: mul(self.sign(value), value), self.itself(x))

    def _extreme(self, direction, items):
        best, *others = [value for item in items for value in listed(self.itself(item))]
        for value in others:
            best = value if self.sign(sub(value, best)) == direction else best
        return best

    def _max(self, *items):
        return self._extreme(1, items)

    def _min(self, *items):
        return self._extreme(-1, items)

    def _vec(self, *items):
        return [value for item in items for value in listed(self.value(item))]

    def _each(self, body, variable, low, high):
        return [self.bound(variable, j, body) for j in self.indices(low, high)]

    def _prod(self, body, variable, low, high):
        return partwise(mul, *self._each(body, variable, low, high))

    def _sum(self, body, variable, low, high):
        if high.op != "oo":
            return partwise(add, *self._each(body, variable, low, high))
        if body.names:
            raise Unknown("a random series")
        self.rough.append("series")
        first = self.value(low)
        return scalars.series([self.bound(variable, first + j, body) for j in range(SERIES_TERMS)])

    def _limit(self, body, variable, target, *domain):
        partial = body.op == "sum" and body.args[3] is variable and not domain
        if partial and variable not in body.args[0].free:
            return self._sum(*body.args[:3], target)
        self.rough.append("limit")
        end, values = self.value(target), []
        for far in (10**14, 10**28, 10**28 + 1):
            near = [end + Fraction(1, far), end - Fraction(1, far)]
            for place in [far if end > 0 else -far] if mp.isinf(real(end)) else near:
                if allows(variable.args[0], place) and all(
                    self.bound(variable, place, event) for event in domain
                ):
                    values.append(real(fixed(self.bound(variable, place, body))))
        if len(values) >= 3 and abs(values[-1]) > 1e6 * (1 + abs(values[0])):
            raise Divergent("a limit")
        if len(values) < 3 or max(values) - min(values) > 1e-6:
            raise Unknown("a slow limit")
        return values[-1]

    def _indicator(self, event):
        return int(self.value(event))

    def _cases(self, *pairs):
        for value, event in zip(pairs[::2], pairs[1::2], strict=True):
            if self.value(event):
                return self.value(value)
        raise Undefined("no case holds")

    def _and(self, *events):
        return all([self.value(event) for event in events])  # noqa: C419 (each must be defined)

    def _or(self, *events):
        return any([self.value(event) for event in events])  # noqa: C419

    def _not(self, event):
        return not self.value(event)

    def _rel(self, sign, left, right):
        gaps = listed(partwise(sub, self.itself(left), self.itself(right)))
        if sign in ("=", "!="):
            return (not any(gaps)) == (sign == "=")
        return self.sign(*gaps) in SIGNS[sign]

    def _distinct(self, vector):
        values = listed(self.itself(vector))
        return sum(value not in values[:i] for i, value in enumerate(values))

    def _in(self, x, where):
        return self.holds_point(where, self.itself(x))

    def holds_point(self, where, x):
        return self.in_set(where, lambda basic: self._in_basic(basic, x))

    def in_set(self, where, in_basic):
        """Membership of a set, from that of the intervals and finite sets that make it."""
        if where.op in ("sym", "named"):
            return self.in_set(self.point[where] if where.op == "sym" else where.args[0], in_basic)
        if where.op in ("interval", "points"):
            return in_basic(where)
        inside = [self.in_set(part, in_basic) for part in where.args]
        return {"meet": all, "union": any, "complement": lambda x: not x[0]}[where.op](inside)

    def _in_basic(self, where, x):
        if where.op == "points":
            return any(not sub(x, self.value(point)) for point in where.args)
        low, high = map(self.value, where.args[:2])
        above = low == -mp.inf or self.sign(sub(x, low)) + where.args[2] > 0
        return above and (high == mp.inf or self.sign(sub(high, x)) + where.args[3] > 0)


def allows(symbol, x):
    """Whether x is within the numeric bounds of a symbol."""
    low = symbol.low is None or x > symbol.low or (x == symbol.low and not symbol.low_open)
    high = symbol.high is None or x < symbol.high or (x == symbol.high and not symbol.high_open)
    return low and high and (symbol.kind != "integer" or whole(x))
