"""Means of the polynomials in `algebra`.

Where the sums of Gamma variables in a monomial are nested or disjoint, each sum is independent of
the shares of its parts, so the mean is a product of Gamma ratios, one for each sum.
"""

from functools import reduce
from itertools import combinations
from math import prod

from soundness import scalars
from soundness.algebra import add, div, is_positive, is_random, mul, spread, terms, total
from soundness.scalars import Divergent, Unknown, natural, plus, raised, times


class Gammas:
    """Independent variables: Gamma shapes by id, standard normals, and windows on shares.

    `windows[A, B] = (low, high)` confines sum(A)/(sum(A) + sum(B)). `nested` lists the Dirichlet
    vectors whose shapes are random, parents first. Atoms of other ids are left as they are.
    """

    def __init__(self):
        self.shapes, self.normals, self.windows, self.nested = {}, set(), {}, []

    def mean(self, x):
        for ids in reversed(self.nested):
            x = total(mul(c, self._given_shapes(m, ids)) for m, c in terms(x).items())
        means, infinite = [], []
        for monomial, coefficient in self._nestable(x):
            try:
                means.append(mul(coefficient, self._monomial(monomial)))
            except Divergent:
                infinite.append((coefficient > 0, is_positive(monomial)))
        if len(infinite) > 1 and set(infinite) not in ({(True, True)}, {(False, True)}):
            raise Unknown("infinite terms that may cancel")
        if infinite:
            raise Divergent("an expectation")
        return add(*means)

    def _given_shapes(self, monomial, ids):
        """E prod X[i]^n[i] = prod rising(shape[i], n[i])/rising(total, n)."""
        own = {base: p for base, p in monomial if base[1] & ids and base != ("sum", ids)}
        if any(kind != "sum" or not natural(p) for (kind, _), p in own.items()) or self.windows:
            raise Unknown("random shapes")
        for base in own:
            if len(base[1]) > 1:
                pieces = spread(monomial, base).items()
                return total(mul(c, self._given_shapes(m, ids)) for m, c in pieces)
        size = add(*[self.shapes[id] for id in ids])
        tops = [add(self.shapes[min(base[1])], i) for base, p in own.items() for i in range(int(p))]
        rest = {frozenset(item for item in monomial if not item[0][1] & ids): 1}
        return mul(rest, *[div(top, add(size, i)) for i, top in enumerate(tops)])

    def _nestable(self, x):
        """The terms of x, with natural powers of overlapping sums multiplied out."""
        fenced = [ids for pair in self.windows for ids in (*pair, pair[0] | pair[1])]
        for monomial, coefficient in terms(x).items():
            sets = {ids for (_, ids), _ in monomial if min(ids) in self.shapes} | {*fenced}
            wide = [ids for ids in sets if len(ids) > 1]
            crossing = [(s, t) for s, t in combinations(wide, 2) if s & t and s - t and t - s]
            if not crossing:
                yield monomial, coefficient
                continue
            bases = [("sum", ids) for ids in crossing[0]]
            loose = [base for base, p in monomial if base in bases and natural(p)]
            if not loose:
                raise Unknown("overlapping sums")
            yield from self._nestable(mul(coefficient, spread(monomial, loose[0])))

    def _monomial(self, monomial):
        found, foreign = {"sum": {}, "log": {}, "exp": {}, "normal": {}}, set()
        for (kind, ids), exponent in monomial:
            own = [id in self.shapes or id in self.normals for id in ids]
            if all(own):
                found[kind][ids] = exponent
            elif any(own):
                raise Unknown("a sum of given and free variables")
            else:
                foreign.add(((kind, ids), exponent))
        normal = prod(0 if n % 2 else prod(range(1, int(n), 2)) for n in found["normal"].values())
        value = self._mellin(found["sum"], found["log"], found["exp"])
        return mul({frozenset(foreign): 1}, normal, value)

    def _weight(self, ids, powers):
        inner = [p for inside, p in powers.items() if inside <= ids]
        shapes = [self.shapes[id] for id in ids]
        if any(map(is_random, shapes)):
            raise Unknown("random shapes")
        return reduce(plus, shapes + inner)

    def _mellin(self, powers, logs, tilts):
        nodes = {*powers, *logs, *tilts}
        nodes |= {frozenset([id]) for ids in nodes for id in ids if len(ids) == 1}
        weights = {ids: self._weight(ids, powers) for ids in nodes}
        if (logs or tilts) and self.windows or logs and tilts:
            raise Unknown("logarithms, exponentials and events together")
        if any(ids < other for ids in tilts for other in nodes):
            raise Unknown("an exponential of a part")
        if any(weight <= 0 for weight in weights.values()) or any(t >= 1 for t in tilts.values()):
            raise Unknown("a pole") if self.windows else Divergent()
        value = 1
        for ids, p in powers.items():
            value = times(value, scalars.gamma_ratio(plus(weights[ids], -p), p))
        for ids, tilt in tilts.items():
            value = times(value, raised(plus(1, -tilt), -weights[ids]))
        for pair, ends in self.windows.items():
            low, high = (scalars.betainc(t, *[self._weight(s, powers) for s in pair]) for t in ends)
            value = times(value, plus(high, -low))
        factors = [ids for ids, count in logs.items() for _ in range(int(count))]
        return times(value, _log_moment(factors, weights, powers))


def _log_moment(factors, weights, powers):
    """The mean of a product of logarithms, from their joint cumulants."""
    if not factors:
        return 1
    result, (first, *rest) = 0, factors
    for size in range(len(factors)):
        for chosen in combinations(range(len(rest)), size):
            block = [first, *[rest[i] for i in chosen]]
            others = [ids for i, ids in enumerate(rest) if i not in chosen]
            moment = _log_moment(others, weights, powers)
            result = plus(result, times(_cumulant(block, weights, powers), moment))
    return result


def _cumulant(block, weights, powers):
    """A derivative of the sum of log Gamma(weight) - log Gamma(weight - power)."""
    result, order = 0, len(block) - 1
    for ids, weight in weights.items():
        if all(inside <= ids for inside in block) and (ids in block or ids in powers):
            result = plus(result, scalars.polygamma(order, weight))
            if ids not in block:
                result = plus(result, -scalars.polygamma(order, plus(weight, -powers[ids])))
    return result
