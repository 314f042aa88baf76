"""Expectations, by integrating out one variable at a time, children before parents."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from dpexact.derive import (
    cases,
    clusters,
    counts,
    dirichlet,
    evaluate,
    families,
    measures,
    polynomials,
    powers,
    process,
    scalars,
    shares,
    symmetry,
    tails,
)
from dpexact.derive.expansion import expansion, pulled, termwise
from dpexact.derive.outcomes import (
    apart,
    assign,
    draws_of,
    holding,
    random_nodes,
    scaled,
    share_nothing,
)
from dpexact.derive.rules import use
from dpexact.kernel.budget import spend
from dpexact.kernel.facts import NONNEG, NONPOS, NONZERO, POS, Split, law_name
from dpexact.kernel.normal import normal
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, base_and_exponent, factors, mul, natural_of, power, put
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.mentions import mention
from dpexact.model.terms import INFINITY, ONE, Name, Term

LONG = 20  # factors, which are taken in a loop and not one inside another
_DISCRETE = ("Multinomial", "Categorical")


def expectation(term: Term, scope: Scope) -> Term:
    """E[term], for a derived term. Raises Undefined when it is certain to diverge."""
    for node in random_nodes(term):
        if node.op in ("abs", "indicator") and _holds_series(node):
            raise Undecided("there is no rule for the sign of an infinite sum of random terms")
    try:
        if (mean := clusters.for_any_size(term, scope)) is not None:
            return mean
        return _with_symmetry(clusters.without_distinct(term, scope), scope)
    except Split as split:
        if not split.term.names:
            raise
        if (mean := counts.given_each_outcome(term, split.term, scope)) is None:
            raise cases.unsettled(split) from None
        return mean


def _with_symmetry(term: Term, scope: Scope) -> Term:
    try:
        return expect(term, scope)
    except Undecided:
        if (mean := symmetry.constant_average(term, scope.without_outcomes())) is None:
            raise
        return mean


def expect(term: Term, scope: Scope) -> Term:
    if not term.names:
        return term
    scope, key = scope.widest(term), ("expect", term)
    if key not in scope.memo:
        spend(60)
        scope.memo[key] = _expect(term, scope)
    return scope.memo[key]


def _expect(term: Term, scope: Scope) -> Term:
    if term.op == "add" and not is_polynomial_in_one_vector(term):
        return _of_sum(term, list(term.args), scope)
    constant, random = apart(term, lambda factor: bool(factor.names))
    if constant is not ONE:
        return scaled(constant, lambda: expect(random, scope), scope)
    for rule in (_by_independent_factors, _through_sum, counts.by_generating_function):
        if (result := rule(term, scope)) is not None:
            return result
    return _by_elimination(term, scope)


def is_polynomial_in_one_vector(term: Term) -> bool:
    """Whether a term is a long or high polynomial in one vector, which FLINT takes whole."""
    draws = [node for node in random_nodes(term) if node.op in ("draw", "E")]
    if len(draws) != 1 or law_name(draws[0]) != "Dirichlet":
        return False
    degree = polynomials.degree(term, holding(draws[0]))
    return degree is not None and (degree > 5 or len(term.args) > 30)


def _of_sum(whole: Term, parts: list[Term], scope: Scope) -> Term:
    """Linearity. A divergent part makes the whole diverge, unless another depends on it."""
    use("linearity")
    values, errors = [], {}
    for part in parts:
        try:
            values.append(expect(part, scope))
        except Undefined as error:
            errors[part] = error
    if not errors:
        return add(*values)
    first, *others = errors
    if (
        not others
        or share_nothing(first, add(*others), scope)
        or any(all(scope.holds(p, s) for p in parts) for s in (NONNEG, NONPOS))
    ):
        raise errors[first]
    factored = normal(whole, scope)
    if factored is whole or ("factored", factored) in scope.memo:
        raise Undecided("its terms diverge one by one, and may or may not cancel")
    scope.memo["factored", factored] = True
    return expect(factored, scope)


def _by_independent_factors(term: Term, scope: Scope) -> Term | None:
    """A long product whose factors share no variable, in a loop and not one inside another."""
    parts = factors(term)
    if len(parts) < LONG or sum(len(part.names) for part in parts) > len(term.names):
        return None
    use("independence")
    return mul(*[termwise(expect, part, scope) for part in parts])


def _is_random_sum(term: Term) -> bool:
    return term.op == "sum" and bool(term.names) and not any(end.names for end in term.args[2:])


def _through_sum(term: Term, scope: Scope) -> Term | None:
    """E[rest * sum f(j)] = sum E[rest * f(j)]."""
    found = pulled(term, _is_random_sum)
    if found is None:
        return None
    use("linearity")
    if found[0].args[3] is INFINITY and not has_one_sign(term, scope):
        check_dominated(term, scope)
    try:
        return sum_of(*found, expect, scope)
    except Undefined as error:
        if has_one_sign(term, scope):
            raise
        raise Undecided(f"in one of its terms, {error}") from None


def sum_of(run: Term, rest: Term, rule: Callable[[Term, Scope], Term], scope: Scope) -> Term:
    body, variable, low, high = run.args

    def at(index: Term, inner: Scope) -> Term:
        return rule(mul(rest, evaluate.settle(put(body, {variable: index}), inner)), inner)

    return cases.over_range("sum", at, low, high, scope)


def has_one_sign(term: Term, scope: Scope) -> bool:
    parts = [factor for factor in factors(term) if not _is_likelihood(factor)]
    bases = [base_and_exponent(f)[0] if _holds_series(f) else f for f in parts]
    return all(scope.holds(base, NONNEG) or scope.holds(base, NONPOS) for base in bases)


def _holds_series(term: Term) -> bool:
    return any(t.op == "sum" and t.args[3] is INFINITY for t in random_nodes(term))


def _is_likelihood(term: Term) -> bool:
    return _is_likelihood(term.args[0]) if term.op == "prod" else term.op in ("pin", "seen")


def majorant(term: Term, scope: Scope) -> Term:
    """A term that is not negative, and is at least |term|."""
    base, exponent = base_and_exponent(term)
    if term.op in ("mul", "add"):
        parts = [majorant(arg, scope) for arg in term.args]
        if term.op == "mul" or _holds_series(term) or not scope.holds(term, NONNEG):
            return mul(*parts) if term.op == "mul" else add(*parts)
    if base.op == "sum" and natural_of(exponent):
        body, index, inner = scope.enter(base)
        return power(Term("sum", majorant(body, inner), index, *base.args[2:]), exponent)
    if _is_likelihood(term) or scope.holds(term, NONNEG):
        return term
    if scope.holds(term, NONPOS):
        return mul(-1, term)
    if natural_of(exponent) and not tails.has_all_moments(base):  # its square may have no mean
        if base.op == "against":
            return power(Term("against", Term("abs", base.args[0]), *base.args[1:]), exponent)
        if base.op == "draw" and law_name(base) is None:
            return power(Term("abs", base), exponent)
    return add(1, power(term, 2))


def check_dominated(term: Term, scope: Scope) -> None:
    """Fubini's theorem needs E|term| to be finite."""
    if not tails.is_integrable(term) and ("dominated", term) not in scope.memo:
        scope.memo["dominated", term] = True
        try:
            expect(majorant(term, scope), scope)
        except Undefined:
            del scope.memo["dominated", term]
            raise Undecided("it could not be shown to converge absolutely") from None
        except BaseException:
            del scope.memo["dominated", term]
            raise


def _by_elimination(term: Term, scope: Scope) -> Term:
    """Integrate out a variable on which no other depends; over a region, try each in turn."""
    use("definition")
    draws = draws_of(term)
    parents = frozenset().union(*[draw.args[1].names for draw in draws])
    ready = sorted((d for d in draws if d.args[0] not in parents), key=_priority)
    names = list(dict.fromkeys(draw.args[0] for draw in ready))
    if any(t.op in ("indicator", "abs") for t in random_nodes(term)):
        for name in names[:3][:-1]:
            try:
                return _without(name, term, scope)
            except Undecided:
                names.remove(name)
    return _without(names[0], term, scope)


def _priority(draw: Term) -> tuple[bool, bool, int]:
    """Counts and points go first, since the rules for the others need to know their values."""
    return law_name(draw) not in _DISCRETE, law_name(draw) is not None, -draw.args[0].serial


def _without(name: Name, term: Term, scope: Scope) -> Term:
    use(*["tower"] * any(draw.args[1].names for draw in draws_of(term)))
    draws = sorted((d for d in draws_of(term) if d.args[0] is name), key=lambda d: d.order)
    if law_name(draws[0]) == "Gamma" and (shared := shares.gathered(term, draws[0], scope)):
        return expect(shared, scope)
    if len(draws[0].args) > 2:
        return families.without_family(name, term, scope)
    term = assign(term, dict.fromkeys(draws[1:], draws[0]))
    return without_draws(draws[:1], term, scope)


def without_draws(draws: list[Term], term: Term, scope: Scope) -> Term:
    """E[term], by first integrating out some independent draws."""
    if (result := powers.over_mixtures(term, draws[0], scope)) is not None:
        return result
    if len(draws) > 1:
        use("independence")
    if len(draws) > LONG and (result := _one_by_one(draws, term, scope)) is not None:
        return expect(result, scope)
    for draw in draws:
        rest, inner = _involving(draw, term, scope)
        if not tails.is_integrable(term):
            return _carefully(draw, rest, inner, scope)
        term = mul(rest, integrate(inner, draw, scope))
    return expect(term, scope)


def _one_by_one(draws: list[Term], term: Term, scope: Scope) -> Term | None:
    """Integrate many draws in a loop, where each stands in its own likelihood alone."""
    own: dict[Term | None, list[Term]] = {draw: [] for draw in (*draws, None)}
    for factor in factors(term):
        held = [draw for draw in draws_of(factor) if draw in own]
        if len(held) > 1 or held and not _is_likelihood(factor):
            return None
        own[held[0] if held else None].append(factor)
    return mul(*own[None], *[integrate(mul(*own[draw]), draw, scope) for draw in draws])


def _involving(draw: Term, term: Term, scope: Scope) -> tuple[Term, Term]:
    """A product as what is free of a draw, and what is not; z^(M + N) is z^M z^N."""
    involved = holding(draw)
    rest, inner = apart(term, involved)
    for factor in factors(inner):
        base, exponent = base_and_exponent(factor)
        if exponent.op == "add" and not involved(base) and scope.holds(base, POS):
            free = add(*[part for part in exponent.args if not involved(part)])
            rest, inner = mul(rest, power(base, free)), mul(inner, power(base, mul(-1, free)))
    return rest, inner


def _carefully(draw: Term, rest: Term, inner: Term, scope: Scope) -> Term:
    """Where moments may be infinite, no cancellation may hide that, so go term by term."""
    whole = mul(rest, inner)
    found = {inner: ONE} if counts.is_listed(draw) else monomials(inner, draw, scope)
    if found != {inner: ONE}:
        return _of_sum(whole, [mul(rest, c, monomial) for monomial, c in found.items()], scope)
    if (whole.names != {draw.args[0]} or rest.names) and not has_one_sign(inner, scope):
        try:
            check_dominated(whole, scope)
        except Undecided:
            _check_independent_factors(whole, scope)
            raise
    try:
        value = integrate(inner, draw, scope)
    except Undefined as error:
        if scope.holds(rest, NONZERO):
            raise
        raise Undecided(f"{error}, but it has a factor that may be 0") from None
    # digamma(M + 1) - digamma(M) has no rule of its own, but 1/M has.
    has_digammas = any(node.op == "polygamma" for node in random_nodes(value))
    return expect(mul(rest, normal(value, scope) if has_digammas else value), scope)


def _check_independent_factors(term: Term, scope: Scope) -> None:
    """E|f g| = E|f| E|g| for independent f and g, so it diverges with E|f| unless g is 0."""
    for factor in factors(term):
        rest = mul(*[other for other in factors(term) if other is not factor])
        is_apart = rest.names and tails.has_all_moments(rest) and share_nothing(factor, rest, scope)
        if is_apart and scope.holds(expect(power(rest, 2), scope), POS):
            expect(factor, scope)


def monomials(term: Term, draw: Term, scope: Scope) -> dict[Term, Term]:
    """Multiply out a term, but keep the sums of parts that a Dirichlet vector takes whole."""
    if law_name(draw) == "Dirichlet":
        return expansion(term, holding(draw), lambda base: dirichlet.is_group(base, draw, scope))
    return expansion(term, holding(draw))


def integrate(term: Term, draw: Term, scope: Scope) -> Term:
    """The integral over one draw, with all other variables held fixed."""
    rest, inner = _involving(draw, term, scope)
    if inner is ONE:
        return rest
    key = ("integrate", inner, draw)
    compute = partial(_integrate, inner, draw, scope)
    return scaled(rest, lambda: scope.remembered(key, compute), scope)


def _integrate(term: Term, draw: Term, scope: Scope) -> Term:
    spend(60)
    if any(draw in draws_of(other.args[1]) for other in draws_of(term)):
        raise Undecided("a variable of integration is a parameter of a random variable")
    found = pulled(term, lambda base: base.op == "sum" and draw not in _draws_of_ends(base))
    if found and found[0].args[3] is not INFINITY:
        return termwise(sum_of, *found, lambda t, s: integrate(t, draw, s), scope)
    found = pulled(term, lambda base: base.op == "against" and draw not in draws_of(base.args[2]))
    if found and tails.is_integrable(term):
        return _inside_integral(*found, draw, scope)
    name = law_name(draw)
    if name in _DISCRETE:
        return counts.integrate(term, draw, scope)
    if name in (None, "DP"):
        return (process.integrate if name else process.integrate_point)(term, draw, scope)
    try:
        return (dirichlet if name == "Dirichlet" else scalars).integrate(term, draw, scope)
    except Undecided:
        # The normal form shifts Gamma(x + 1) to Gamma(x), and a pole that this brings is no cause.
        for node in random_nodes(term):
            if node.op in ("gamma", "polygamma") and holding(draw)(node):
                shown = mention(node)
                raise Undecided(f"there is no rule for the mean of {shown}") from None
        raise


def _inside_integral(average: Term, rest: Term, draw: Term, scope: Scope) -> Term:
    """Fubini: a mean passes inside an integral against a measure that does not move with it."""
    body, variable, measure = average.args
    y = measures.point_in(measure, scope)
    inner = integrate(mul(rest, put(body, {variable: y})), draw, scope)
    return measures.integral(evaluate.settle(inner, scope), y, measure, scope)


def _draws_of_ends(run: Term) -> frozenset[Term]:
    return draws_of(run.args[2]) | draws_of(run.args[3])


def integrate_terms(found: dict[Term, Term], draw: Term, scope: Scope) -> Term:
    return termwise(lambda: add(*[mul(c, integrate(m, draw, scope)) for m, c in found.items()]))
