"""Sums over Categorical and Multinomial variables; Bernoulli and Binomial ones are the latter."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import comb, factorial, prod

from flint import fmpz

from dpexact.derive import cases, evaluate, events, expectation, polynomials, shares
from dpexact.derive.expansion import expansion, termwise
from dpexact.derive.outcomes import apart, assign, draws_of, holding, is_own, new_draw, random_nodes
from dpexact.derive.rules import use
from dpexact.kernel import atoms, vectors
from dpexact.kernel.budget import spend
from dpexact.kernel.facts import NIL, NONNEG, POS, fact_of, is_integer, law_name, sign_of
from dpexact.kernel.normal import expanded, linear_in, polynomial_in
from dpexact.kernel.scope import Scope
from dpexact.kernel.special import falling
from dpexact.model import algebra
from dpexact.model.algebra import (
    add,
    base_and_exponent,
    div,
    factors,
    mul,
    natural_of,
    neg,
    power,
    split_coefficient,
    split_constant,
    sub,
    summands,
    vector,
)
from dpexact.model.errors import Undecided
from dpexact.model.terms import MINUS_ONE, ONE, ZERO, Term, fresh, num, walk

MAX_LISTED = 5000  # outcomes


def _chances(draw: Term) -> Term:
    return draw.args[1].args[-1]


def is_listed(draw: Term) -> bool:
    """Whether a draw has a fixed, finite list of outcomes."""
    name = law_name(draw) if draw.op == "draw" else None
    if name not in ("Categorical", "Multinomial") or not vectors.is_concrete(_chances(draw)):
        return False
    return name == "Categorical" or natural_of(draw.args[1].args[1]) is not None


def integrate(term: Term, draw: Term, scope: Scope) -> Term:
    use("definition")
    if law_name(draw) == "Categorical":
        return _over_categories(term, draw, scope)
    if (result := _at_observed_counts(term, draw, scope)) is not None:
        return result
    in_a_sum = len(draws_of(term)) > 3 and polynomials.degree(term, holding(draw)) is not None
    if is_listed(draw) and _outcome_count(term, draw) <= 40 and not in_a_sum:
        return _listed(term, draw, scope)
    if not vectors.is_concrete(_chances(draw)) and draw.args[1].args[1] is ONE:
        return _through_a_category(term, draw, scope)
    if (result := _tail(term, draw, scope)) is not None:
        return result
    found = expansion(term, holding(draw))
    try:
        return add(*[mul(c, _moment(monomial, draw, scope)) for monomial, c in found.items()])
    except Undecided:
        if is_listed(draw) and _outcome_count(term, draw) <= MAX_LISTED:
            return _listed(term, draw, scope)
        return _over_binomial(term, draw, scope)


def _observed(factor: Term, leaf: Term, scope: Scope) -> Term | None:
    """v, if a factor is the indicator of leaf = v for a whole number v."""
    if factor.op != "indicator" or factor.args[0].args[0] != "=":
        return None
    line = linear_in(fact_of(factor.args[0])[0], leaf, scope)
    if line is None or line[1].op != "num" or line[0].names:
        return None
    value = expanded(neg(div(*line)), scope)
    return value if is_integer(value) else None


def _over_categories(term: Term, draw: Term, scope: Scope) -> Term:
    chances = _chances(draw)
    size = vectors.length(chances)

    def given(value: Term, inner: Scope) -> Term:
        return _at_outcome(term, {draw: value}, inner)

    for factor in factors(term):
        value = _observed(factor, draw, scope)
        if value is not None and is_own(value, draw):
            return mul(_chance_of(chances, value, scope), given(value, scope))

    def at(value: Term, inner: Scope) -> Term:
        chance = evaluate.entry(chances, value, inner)
        return chance if chance is ZERO else mul(chance, given(value, inner))

    return cases.over_range("sum", at, ONE, size, scope)


def _chance_of(chances: Term, value: Term, scope: Scope) -> Term:
    """p[value], as a product where it can be, so that many of them multiply well."""
    if not vectors.is_concrete(chances):
        return evaluate.entry(chances, value, scope)
    hits = [atoms.indicator(sub(value, j), NIL, scope) for j in range(1, len(chances.args) + 1)]
    return mul(*map(power, chances.args, hits))


def _through_a_category(term: Term, draw: Term, scope: Scope) -> Term:
    """One trial puts a 1 in the chosen cell."""
    chosen = new_draw("J", "Categorical", _chances(draw))

    def as_indicator(node: Term, inner: Scope) -> Term | None:
        if (
            node.op == "part"
            and node.args[0].args[0] is draw.args[0]
            and node.args[0].args[2:] == draw.args[2:]
        ):
            return atoms.indicator(sub(chosen, node.args[1]), NIL, inner)
        return None

    return expectation.integrate(evaluate.settle(term, scope, as_indicator), chosen, scope)


def _at_observed_counts(term: Term, draw: Term, scope: Scope) -> Term | None:
    """The probability of the counts that indicators fix, times the mean given them."""
    if not vectors.is_concrete(_chances(draw)):
        return _at_a_whole_vector(term, draw, scope)
    values: dict[Term, Term] = {}
    for factor in factors(term):
        parts = [t for t in random_nodes(factor) if t.op == "part" and t.args[0] is draw]
        if (
            len(parts) == 1
            and parts[0].args[1].op == "num"
            and (value := _observed(factor, parts[0], scope)) is not None
        ):
            values.setdefault(parts[0], value)
    if not values:
        return None
    trials, chances = draw.args[1].args[1], _chances(draw).args
    free = [p for p in range(1, len(chances) + 1) if Term("part", draw, num(p)) not in values]
    left, spare = sub(trials, add(*values.values())), add(*[chances[p - 1] for p in free])
    observed = all(is_own(value, part) for part, value in values.items())
    if not observed or trials.names:
        if not all(scope.decide(count, NONNEG) for count in (*values.values(), left)):
            return ZERO
        if not free and not scope.decide(left, NIL):
            return ZERO
    cells = [(chances[part.args[1].args[0] - 1], count) for part, count in values.items()]
    chance = _probability(trials, cells + ([(spare, left)] if free else []))
    rest = evaluate.settle(assign(term, values), scope)
    return mul(chance, _given_the_others(rest, draw, free, left, scope))


def _given_the_others(term: Term, draw: Term, free: list[int], left: Term, scope: Scope) -> Term:
    if not holding(draw)(term):
        return term
    shares.parts_of(draw, term)
    if len(free) == 1:
        return shares.integrated(term, {Term("part", draw, num(free[0])): left}, [], scope)
    chances = [_chances(draw).args[p - 1] for p in free]
    if not scope.decide(add(*chances), POS):
        raise Undecided("the counts that are left have no chance")
    rest = new_draw("N", "Multinomial", left, vector(div(c, add(*chances)) for c in chances))
    values = {Term("part", draw, num(p)): Term("part", rest, num(i)) for i, p in enumerate(free, 1)}
    return shares.integrated(term, values, [rest], scope)


def _probability(trials: Term, cells: list[tuple[Term, Term]]) -> Term:
    return mul(algebra.factorial(trials), *[_cell(chance, count) for chance, count in cells])


def _cell(chance: Term, count: Term) -> Term:
    return div(power(chance, count), algebra.factorial(count))


def _at_a_whole_vector(term: Term, draw: Term, scope: Scope) -> Term | None:
    """As above, when one product of indicators fixes every count of a symbolic vector."""
    size, trials = vectors.length(_chances(draw)), draw.args[1].args[1]
    for factor in factors(term):
        if factor.op != "prod" or factor.args[2:] != (ONE, size):
            continue
        body, j, inner = scope.enter(factor)
        value = _observed(body, Term("part", draw, j), inner)
        if value is None or not inner.holds(value, NONNEG):
            continue
        counts = vector([Term("each", value, j, ONE, size)])
        own = is_own(value, Term("part", draw, j)) and not trials.names
        if not own and not scope.decide(sub(events.folded("sum", counts, scope), trials), NIL):
            return ZERO

        def as_count(node: Term, at: Scope, counts: Term = counts) -> Term | None:
            here = node.op == "part" and node.args[0] is draw
            return evaluate.entry(counts, node.args[1], at) if here else None

        cells = evaluate.part_by_part(lambda _, p, n: _cell(p, n), [_chances(draw), counts], scope)
        rest = evaluate.settle(mul(*[f for f in factors(term) if f is not factor]), scope, as_count)
        if holding(draw)(rest):
            return None
        return mul(algebra.factorial(trials), events.folded("prod", cells, scope), rest)
    return None


def _outcome_count(term: Term, draw: Term) -> int:
    used = [t for t in random_nodes(term) if t.op == "part" and t.args[0] is draw]
    cells = min(len(used) + 1, len(_chances(draw).args))
    if any(part.args[1].op != "num" for part in used):
        return MAX_LISTED + 1
    return comb(min(draw.args[1].args[1].args[0], MAX_LISTED) + cells - 1, cells - 1)


def _compositions(total: int, cells: int) -> Iterator[tuple[int, ...]]:
    if cells == 1:
        yield (total,)
        return
    for first in range(total + 1):
        for rest in _compositions(total - first, cells - 1):
            yield first, *rest


def _listed(term: Term, draw: Term, scope: Scope) -> Term:
    parts, trials = shares.parts_of(draw, term), draw.args[1].args[1].args[0]
    chances = [_chances(draw).args[part.args[1].args[0] - 1] for part in parts]
    if len(parts) < len(_chances(draw).args):
        chances.append(sub(1, add(*chances)))
    terms = []
    for counts in _compositions(trials, len(chances)):
        spend(100 + trials * trials / 10_000)
        ways = factorial(trials) // prod(map(factorial, counts))
        chance = mul(ways, *map(power, chances, counts))
        if chance is not ZERO:
            terms.append(
                mul(
                    chance,
                    _at_outcome(term, dict(zip(parts, map(num, counts), strict=False)), scope),
                )
            )
    return add(*terms)


def given_each_outcome(term: Term, question: Term, scope: Scope) -> Term | None:
    """E[term] by the tower rule, where a rule has asked for the sign of a function of a count."""
    if any(map(_ties_outcomes_together, walk(term))):
        return None
    for draw in sorted((t for t in walk(question) if t.op == "draw"), key=lambda t: t.order):
        is_root = len(draw.args) == 2 and not draw.args[1].names and draw in walk(term)
        if is_root and is_listed(draw) and (outcomes := _weighted_outcomes(draw, term, scope)):
            use("tower")

            def mean(values: dict[Term, Term]) -> Term:
                return expectation.expectation(evaluate.settle(assign(term, values), scope), scope)

            return add(*[mul(chance, termwise(mean, values)) for chance, values in outcomes])
    return None


def _ties_outcomes_together(node: Term) -> bool:
    """An observed value may be impossible given the count. The likelihood of an observed point is
    known only up to a constant, which would differ between the outcomes.
    """
    is_observed_point = node.op == "pin" and None in map(law_name, draws_of(node.args[0]))
    return node.op in ("given", "seen") or is_observed_point


def _weighted_outcomes(draw: Term, term: Term, scope: Scope) -> list[tuple[Term, dict[Term, Term]]]:
    """The outcomes that a listed draw can have, each after its chance; none if they are many."""
    chances = _chances(draw).args
    if law_name(draw) == "Categorical":
        found = [(chance, {draw: num(i)}) for i, chance in enumerate(chances, 1)]
    else:
        trials = draw.args[1].args[1]
        parts = [Term("part", draw, num(i)) for i in range(1, len(chances) + 1)]
        used = {t for t in walk(term) if t.op == "part" and t.args[0] is draw}
        if (
            not used <= set(parts)
            or comb(min(trials.args[0], 40) + len(parts) - 1, len(parts) - 1) > 40
        ):
            return []
        found = []
        for counts in _compositions(trials.args[0], len(parts)):
            cells = list(zip(chances, map(num, counts), strict=True))
            values = dict(zip(parts, map(num, counts), strict=True))
            found.append((_probability(trials, cells), values))
    return [(chance, values) for chance, values in found if not scope.decide(chance, NIL)]


def _at_outcome(term: Term, outcome: dict[Term, Term], scope: Scope) -> Term:
    """A term at one outcome. Where its indicators are 0, the rest need not be defined."""
    rest, tests = apart(term, lambda factor: factor.op == "indicator")
    tests = evaluate.settle(assign(tests, outcome), scope)
    if tests is ZERO:
        return ZERO
    return mul(tests, termwise(lambda: evaluate.settle(assign(rest, outcome), scope)))


def _moment(monomial: Term, draw: Term, scope: Scope) -> Term:
    """E prod N_i^(k_i) z_i^(N_i), through the falling factorials of the N_i."""
    orders: dict[Term, int] = {}
    tilts: dict[Term, Term] = {}
    scale = ONE
    for factor in factors(monomial):
        base, exponent = base_and_exponent(factor)
        if base.op == "part" and natural_of(exponent) and not base.args[1].names:
            orders[base] = exponent.args[0]
            continue
        if holding(draw)(base) or not (scope.holds(base, POS) or exponent.op == "part"):
            raise Undecided("there is no rule for this function of a count")
        for part, c in expansion(exponent, holding(draw)).items():
            if part is ONE:
                scale = mul(scale, power(base, c))
            elif part.op == "part" and not part.args[1].names:
                tilts[part] = mul(tilts.get(part, ONE), power(base, c))
            else:
                raise Undecided("there is no rule for this function of a count")
    parts = list(orders.keys() | tilts.keys())
    for i, first in enumerate(parts):
        for second in parts[:i]:
            if scope.decide(sub(first.args[1], second.args[1]), NIL):
                return expectation.integrate(assign(monomial, {second: first}), draw, scope)
    chance = {part: evaluate.entry(_chances(draw), part.args[1], scope) for part in parts}
    return mul(scale, _falling_sum(draw.args[1].args[1], orders, tilts, chance, scope))


def _falling_sum(
    trials: Term,
    orders: dict[Term, int],
    tilts: dict[Term, Term],
    chance: dict[Term, Term],
    scope: Scope,
) -> Term:
    whole = add(1, *[mul(chance[part], sub(z, 1)) for part, z in tilts.items()])
    if orders and not scope.holds(whole, POS):
        raise Undecided("there is no rule for this function of a count")
    spend(prod(orders.values()) * (50 + sum(orders.values()) ** 2 // 100))
    terms = []
    for falls in product(*[range(1, k + 1) for k in orders.values()]):
        ways = prod(
            int(fmpz.stirling_s2(k, r)) for k, r in zip(orders.values(), falls, strict=True)
        )
        chosen = [
            power(mul(chance[p], tilts.get(p, ONE)), r) for p, r in zip(orders, falls, strict=True)
        ]
        terms.append(
            mul(ways, falling(trials, sum(falls)), *chosen, power(whole, sub(trials, sum(falls))))
        )
    return add(*terms)


def _tail(term: Term, draw: Term, scope: Scope) -> Term | None:
    """P[N >= k] = I_p(k, n - k + 1), for 1 <= k <= n."""
    parts, trials = [t for t in random_nodes(term) if t.op == "part"], draw.args[1].args[1]
    if term.op != "indicator" or term.args[0].op != "rel" or len(parts) != 1 or draw.args[1].names:
        return None
    gap, signs = fact_of(term.args[0])
    line = linear_in(gap, parts[0], scope)
    if signs == NIL or line is None or line[0].names or line[1] not in (ONE, MINUS_ONE):
        return None
    upper, edge = line[1] is ONE, expanded(neg(div(*line)), scope)
    k = edge if upper == (signs == NONNEG) else add(edge, 1)
    if not is_integer(k) or not (scope.decide(k, POS) and scope.decide(sub(trials, k), NONNEG)):
        return None
    chance = evaluate.entry(_chances(draw), parts[0].args[1], scope)
    above = Term("betainc", chance, k, add(sub(trials, k), 1))
    return above if upper else sub(1, above)


def _over_binomial(term: Term, draw: Term, scope: Scope) -> Term:
    parts, trials = shares.parts_of(draw, term), draw.args[1].args[1]
    if len(parts) != 1:
        raise Undecided("there is no rule for this function of several counts")
    chance = evaluate.entry(_chances(draw), parts[0].args[1], scope)

    def at(k: Term, inner: Scope) -> Term:
        weight = _probability(trials, [(chance, k), (sub(1, chance), sub(trials, k))])
        return mul(weight, _at_outcome(term, {parts[0]: k}, inner))

    return termwise(cases.over_range, "sum", at, ZERO, trials, scope)


def by_generating_function(term: Term, scope: Scope) -> Term | None:
    """E[rest * indicator of a total T of many counts], from the coefficients of E[rest * z^T]."""
    for factor in factors(term):
        if factor.op != "indicator" or factor.args[0].op != "rel":
            continue
        gap, signs = fact_of(factor.args[0])
        constant, total = split_constant(gap)
        counts = [split_coefficient(summand) for summand in summands(total)]
        if len(counts) < 3 or not all(_is_small_count(*count) for count in counts):
            continue
        z = fresh("z", low=0, low_open=True)
        lowest = sum(min(0, c * _most(leaf)) for c, leaf in counts)
        marked = mul(power(z, -lowest), *[power(z, mul(c, leaf)) for c, leaf in counts])
        rest = mul(*[other for other in factors(term) if other is not factor])
        found = polynomial_in(termwise(expectation.expect, mul(rest, marked), scope), z, scope)
        if found is not None:
            return add(*[c for t, c in enumerate(found) if sign_of(t + lowest + constant) & signs])
    return None


def _is_small_count(coefficient: algebra.Rational, leaf: Term) -> bool:
    draw = leaf.args[0] if leaf.op == "part" else leaf
    return type(coefficient) is int and abs(coefficient) <= 10 and is_listed(draw)


def _most(leaf: Term) -> int:
    return leaf.args[0].args[1].args[1].args[0] if leaf.op == "part" else len(_chances(leaf).args)
