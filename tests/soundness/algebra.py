"""Random numbers as polynomials in sums of independent Gamma variables.

A Dirichlet part is g1/(g1 + ... + gm). A monomial is a frozenset of (atom, power), and an atom is
("sum", ids), ("log", ids) or ("exp", ids) of a sum of Gamma variables, or ("normal", ids).
Every function here takes plain numbers too, and returns one where nothing random is left.
"""

from functools import reduce

from soundness import scalars
from soundness.scalars import Undefined, Unknown, natural, plus, raised, times

ONE = frozenset()
MOST_TERMS = 3000


def is_random(x):
    return type(x) is dict


def terms(x):
    return x if is_random(x) else {ONE: x} if x else {}


def atom(kind, ids, exponent=1):
    return {frozenset({((kind, frozenset(ids)), exponent)}): 1}


def _gathered(pairs):
    total = {}
    for monomial, coefficient in pairs:
        total[monomial] = plus(total[monomial], coefficient) if monomial in total else coefficient
    total = {monomial: coefficient for monomial, coefficient in total.items() if coefficient}
    return total if total.keys() - {ONE} else total.get(ONE, 0)


def _joined(first, second):
    powers = dict(first)
    for base, exponent in second:
        powers[base] = plus(powers.get(base, 0), exponent)
    return frozenset(item for item in powers.items() if item[1])


def mul(*factors):
    return reduce(_product, factors, 1)


def _product(x, y):
    if not is_random(x) and not is_random(y):
        return times(x, y)
    x, y = terms(x), terms(y)
    if len(x) * len(y) > MOST_TERMS:
        raise Unknown("too many terms")
    return _gathered((_joined(m, n), times(c, d)) for m, c in x.items() for n, d in y.items())


def total(values):
    return _gathered(pair for value in values for pair in terms(value).items())


def add(*values):
    """The sum, as one monomial where it can be: 1 - g1/(g1 + g2) is g2/(g1 + g2)."""
    if not any(map(is_random, values)):
        return reduce(plus, values, 0)
    result = total(values)
    return collapsed(result) if 1 < len(terms(result)) <= 6 else result


def sub(x, y):
    return add(x, mul(-1, y))


def div(x, y):
    return mul(x, power(y, -1))


def collapsed(x):
    form = linear_form(x) if is_random(x) else None
    if form is None or len(set(form[1].values())) > 1:
        return x
    common, slopes = form
    return mul(common, atom("sum", slopes), next(iter(slopes.values()))) if slopes else 0


def linear_form(x):
    """x as (a monomial, {id: slope}), if it is that monomial times a linear form."""
    powers = [dict(monomial) for monomial in x]
    bases = {base for monomial in powers for base in monomial}
    if any(not scalars.exact(p) for monomial in powers for p in monomial.values()):
        return None
    least = {base: min(monomial.get(base, 0) for monomial in powers) for base in bases}
    slopes = {}
    for monomial, coefficient in zip(powers, x.values(), strict=True):
        rest = [(b, monomial.get(b, 0) - p) for b, p in least.items() if monomial.get(b, 0) != p]
        if len(rest) != 1 or rest[0][1] != 1 or rest[0][0][0] != "sum":
            return None
        for id in rest[0][0][1]:
            slopes[id] = plus(slopes.get(id, 0), coefficient)
    common = {frozenset(item for item in least.items() if item[1]): 1}
    return common, {id: slope for id, slope in slopes.items() if slope}


def is_positive(monomial):
    return all(kind in ("sum", "exp") for (kind, _), _ in monomial)


def _sole_term(x):
    (monomial, coefficient), *others = x.items()
    if others or not is_positive(monomial):
        raise Unknown("a function of a sum")
    return monomial, coefficient


def power(x, y):
    if is_random(y):
        return exp(mul(y, log(x))) if is_random(x) or x > 0 else _unknown("a random exponent")
    if not is_random(x):
        return raised(x, y)
    if natural(y) and y < 50 and not (len(x) == 1 and y):
        return mul(*[x] * int(y))
    monomial, coefficient = next(iter(x.items())) if natural(y) and len(x) == 1 else _sole_term(x)
    return {frozenset((base, times(p, y)) for base, p in monomial): raised(coefficient, y)}


def _unknown(reason):
    raise Unknown(reason)


def log(x):
    if not is_random(x):
        return scalars.logarithm(x)
    monomial, coefficient = _sole_term(x)
    if coefficient < 0:
        raise Undefined("a logarithm")
    logs = [mul(p, atom("log" if kind == "sum" else "sum", ids)) for (kind, ids), p in monomial]
    return total([scalars.logarithm(coefficient), *logs])


def exp(x):
    factors = []
    for monomial, slope in terms(x).items():
        if not monomial:
            factors.append(scalars.exponential(slope))
            continue
        ((kind, ids), exponent), *others = monomial
        if others or exponent != 1 or kind not in ("sum", "log"):
            raise Unknown("an exponential")
        if kind == "log":
            factors.append(atom("sum", ids, slope))
        else:
            factors += [atom("exp", [id], slope) for id in ids]
    return mul(*factors)


def spread(monomial, base):
    """The monomial with a natural power of one sum multiplied out."""
    exponent = dict(monomial)[base]
    parts = total(atom("sum", [id]) for id in base[1])
    return mul({monomial - {(base, exponent)}: 1}, power(parts, exponent))
