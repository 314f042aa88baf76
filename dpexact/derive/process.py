"""Integrals over a Dirichlet process, and over a draw from a measure."""

from __future__ import annotations

from functools import partial

from dpexact.derive import evaluate, measures, partitions, shares
from dpexact.derive.expansion import expansion, termwise
from dpexact.derive.outcomes import apart, assign, holding, new_draw, random_nodes
from dpexact.derive.polynomials import joint_moment
from dpexact.derive.rules import is_on, use
from dpexact.kernel import atoms
from dpexact.kernel.budget import spend
from dpexact.kernel.facts import NIL, NONNEG, law_name
from dpexact.kernel.normal import is_zero, normal
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import (
    add,
    base_and_exponent,
    div,
    factors,
    mul,
    natural_of,
    power,
    put,
    sub,
    vector,
)
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.sorts import sort_of
from dpexact.model.terms import ONE, ZERO, Term, num, walk


def integrate_point(term: Term, draw: Term, scope: Scope) -> Term:
    """Over x ~ measure. An observed value leaves its likelihood for the measure's own turn."""
    measure = draw.args[1]
    rest, pins = apart(term, lambda factor: factor.op == "pin")
    if pins is ONE:
        y = measures.point_in(measure, scope)
        function = assign(term, {draw: y})
        if measure.op == "draw":
            return measures.average(function, y, measure)
        return measures.integral(evaluate.settle(function, scope), y, measure, scope)
    if pins.op != "pin" or pins.args[0] is not draw or measure.names and law_name(measure) != "DP":
        raise Undecided("there is no rule for observing this draw")
    likelihood = Term("seen", measure, pins.args[1]) if measure.names else ONE
    return mul(likelihood, shares.integrated(rest, {draw: pins.args[1]}, [], scope))


def integrate(term: Term, draw: Term, scope: Scope) -> Term:
    """Over F ~ DP(alpha)."""
    term, seen = apart(
        term, lambda f: is_observation(f) and "pin" not in {t.op for t in random_nodes(f)}
    )
    alpha = posterior(draw.args[1].args[1], seen) if seen is not ONE else draw.args[1].args[1]
    if any(node.op == "seen" for node in random_nodes(term)):
        raise Undecided("there is no rule for this use of an observed draw")
    if is_on("urn"):
        found = expansion(term, holding(draw))
        if found == {term: ONE} and _is_product_of_averages(term, draw):
            return _by_urn(term, draw, alpha, scope)
        if all(_is_product_of_averages(monomial, draw) for monomial in found):
            means = {m: termwise(_by_urn, m, draw, alpha, scope) for m in found}
            return add(*[mul(c, means[m]) for m, c in found.items()])
    elif (base := _single_average(term, draw)) is not None:
        return _mean_of_one(base, draw, alpha, scope)
    return _on_cells(term, draw, alpha, scope)


def is_observation(factor: Term) -> bool:
    base = base_and_exponent(factor)[0]
    return is_observation(base.args[0]) if base.op == "prod" else base.op in ("seen", "pin")


def posterior(alpha: Term, seen: Term) -> Term:
    """The likelihood of the values is left out: it is not random, so it cancels in Bayes' rule."""
    if alpha.names:
        raise Undecided("draws are observed from a process whose own parameters are random")
    use("posterior")
    return add(alpha, _point_masses(seen))


def _point_masses(seen: Term) -> Term:
    if seen.op == "mul" or seen is ONE:
        return add(*map(_point_masses, factors(seen)))
    if seen.op == "pow":
        return mul(seen.args[1], _point_masses(seen.args[0]))
    if seen.op == "prod":
        return Term("sum", _point_masses(seen.args[0]), *seen.args[1:])
    return Term("delta", seen.args[1])


def _is_product_of_averages(monomial: Term, draw: Term) -> bool:
    powers = [base_and_exponent(factor) for factor in factors(monomial)]
    return all(b.op == "against" and b.args[2] is draw and natural_of(n) for b, n in powers)


def _single_average(term: Term, draw: Term) -> Term | None:
    alone = term.op == "against" and term.args[2] is draw and not holding(draw)(term.args[0])
    return term if alone else None


def _mean_of_one(average: Term, draw: Term, alpha: Term, scope: Scope) -> Term:
    """E F(A) = alpha(A)/alpha(all) is the mean of a Beta variable, and integrals follow."""
    use("definition", "moments", "linearity")
    y = measures.point_in(alpha, scope)
    function = put(average.args[0], {average.args[1]: y})
    return div(measures.integral(function, y, alpha, scope), measures.total(alpha, scope))


def _by_urn(monomial: Term, draw: Term, alpha: Term, scope: Scope) -> Term:
    powers = [base_and_exponent(factor) for factor in factors(monomial)]
    if not powers:
        return ONE
    total = measures.total(alpha, scope)
    if any(holding(draw)(average.args[0]) for average, _ in powers):
        return termwise(_draw_by_draw, monomial, draw, alpha, total, scope)
    y = _point_of(draw, alpha, scope)
    functions = [put(average.args[0], {average.args[1]: y}) for average, _ in powers]

    def base_moment(block: tuple[int, ...]) -> Term:
        return measures.integral(mul(*map(power, functions, block)), y, alpha, scope)

    counts = tuple(n.args[0] for _, n in powers)
    try:
        return joint_moment(counts, base_moment, total)
    except Undefined as error:
        if not alpha.names and all(scope.holds(function, NONNEG) for function in functions):
            raise  # no seating's term is negative, so none can cancel the one that diverges
        raise Undecided(f"in one of its terms, {error}") from None


def _point_of(draw: Term, alpha: Term, scope: Scope) -> Term:
    return measures.point_in(draw if alpha is draw.args[1].args[1] else alpha, scope)


def _draw_by_draw(monomial: Term, draw: Term, alpha: Term, total: Term, scope: Scope) -> Term:
    """Each integral is a new draw, which comes from alpha or repeats one of those before it."""
    use("urn")
    result = []
    for function, points in _opened(monomial, [], draw, alpha, scope):
        while points:
            y = points.pop()
            spend(200 * len(points))
            repeats = [evaluate.settle(put(function, {y: earlier}), scope) for earlier in points]
            function = add(measures.integral(function, y, alpha, scope), *repeats)
            found = expansion(function, partial(_mentions, frozenset(points)))
            function = div(add(*[mul(c, m) for m, c in found.items()]), add(total, len(points)))
        result.append(function)
    return add(*result)


def _mentions(points: frozenset[Term], term: Term) -> bool:
    return not points.isdisjoint(term.free)


def _opened(
    term: Term, points: list[Term], draw: Term, alpha: Term, scope: Scope
) -> list[tuple[Term, list[Term]]]:
    """Nested integrals against F as functions of independent draws from it."""
    opened = []
    for monomial, coefficient in expansion(term, holding(draw)).items():
        if monomial is ONE:
            opened.append((coefficient, list(points)))
            continue
        if not _is_product_of_averages(monomial, draw):
            raise Undecided("there is no rule for this function of nested integrals")
        first = base_and_exponent(factors(monomial)[0])[0]
        y = _point_of(draw, alpha, scope)
        body = put(first.args[0], {first.args[1]: y})
        inner = mul(coefficient, div(monomial, first), body)
        opened += _opened(inner, [*points, y], draw, alpha, scope)
    return opened


def _on_cells(term: Term, draw: Term, alpha: Term, scope: Scope) -> Term:
    use("definition")
    values, masses = in_cells(term, draw, alpha, scope)
    result = shares.integrated(term, values, [masses], scope)
    if holding(draw)(result):
        raise Undecided("there is no rule for this function of a Dirichlet process")
    return result


def in_cells(term: Term, draw: Term, alpha: Term, scope: Scope) -> tuple[dict[Term, Term], Term]:
    """A term's masses through the cells that its sets cut out, and the cells' Dirichlet vector."""
    averages = [t for t in random_nodes(term) if t.op == "against" and t.args[2] is draw]
    y = _point_of(draw, alpha, scope)
    functions = {t: put(t.args[0], {t.args[1]: y}) for t in averages}
    tests = {
        i: None
        for f in functions.values()
        for i in walk(f, _is_outside_test)
        if i.op == "indicator" and y in i.free
    }
    if any(not t.free <= term.free or t.args[0].names for t in averages):
        raise Undecided("there is no rule for this function of a Dirichlet process")
    if points := partitions.finite_support([alpha]):
        at_points = [atoms.indicator(sub(y, point), NIL, scope) for point in points]
        cells = [
            ({y: p}, measures.integral(at, y, alpha, scope))
            for p, at in zip(points, at_points, strict=True)
        ]
    else:
        cells = _cells(list(tests), {}, y, alpha, scope)
    masses = new_draw("F", "Dirichlet", vector(shape for _, shape in cells))
    values = {}
    for average, function in functions.items():
        heights = [evaluate.settle(put(function, cell), scope) for cell, _ in cells]
        if any(y in height.free for height in heights):
            raise Undecided("only whole powers of a random mean have a closed form")
        values[average] = add(
            *[mul(h, Term("part", masses, num(i))) for i, h in enumerate(heights, 1)]
        )
    return values, masses


def on_its_atoms(term: Term, scope: Scope) -> Term:
    """A term with the same law: DP(sum a[i] delta(s[i])) is sum W[i] delta(s[i]), W Dirichlet."""
    draws = {node for node in walk(term) if node.op == "draw"}
    for draw in sorted(draws, key=lambda d: d.order):
        is_alone = all(other.args[0] is not draw.args[0] for other in draws - {draw})
        if law_name(draw) != "DP" or not is_alone or not draw.free <= term.free:
            continue
        alpha = expansion(draw.args[1].args[1], lambda t: sort_of(t) == "measure")
        if all(leaf.op == "delta" for leaf in alpha):
            use("definition")
            weights = new_draw("W", "Dirichlet", vector(alpha.values()))
            parts = [mul(Term("part", weights, num(i)), x) for i, x in enumerate(alpha, 1)]
            if (changed := assign(term, {draw: add(*parts)})) is not term:
                return on_its_atoms(evaluate.settle(changed, scope), scope)
    return term


def _is_outside_test(node: Term) -> bool:
    return node.op != "indicator"


def _cells(
    tests: list[Term], chosen: dict[Term, Term], y: Term, alpha: Term, scope: Scope
) -> list[tuple[dict[Term, Term], Term]]:
    """Each way for the tests to come out, with its mass; those of mass 0 are left out."""
    spend(200)
    inside = mul(*[test if value is ONE else sub(1, test) for test, value in chosen.items()])
    shape = measures.integral(inside, y, alpha, scope)
    if is_zero(shape, scope):
        return []
    if not tests:
        return [(chosen, normal(shape, scope))]
    options = [chosen | {tests[0]: value} for value in (ONE, ZERO)]
    return [cell for option in options for cell in _cells(tests[1:], option, y, alpha, scope)]
