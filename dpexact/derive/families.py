"""Independent families: u[1], u[2], ..., singly and in products over symbolic ranges."""

from __future__ import annotations

from itertools import combinations

from dpexact.derive import cases, evaluate, expectation, tails
from dpexact.derive.expansion import expansion, termwise
from dpexact.derive.outcomes import apart, assign, draws_of, new_draw, random_nodes
from dpexact.derive.rules import use
from dpexact.derive.segments import Run, Segments
from dpexact.kernel.facts import NIL, NONNEG, POS, fact_of, is_integer
from dpexact.kernel.normal import expanded, is_zero, linear_in
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import (
    add,
    base_and_exponent,
    div,
    factors,
    mul,
    neg,
    power,
    put,
    sub,
    summands,
)
from dpexact.model.errors import Undecided
from dpexact.model.mentions import mention_family
from dpexact.model.terms import EULER_E, INFINITY, ZERO, Name, Term, fresh


def without_family(name: Name, term: Term, scope: Scope) -> Term:
    """E[term], by first integrating out the members of one family."""

    def is_running(node: Term) -> bool:
        return name in node.names and any(
            not draw.args[2].free <= node.free for draw in _members(node, name)
        )

    if not is_running(term):
        term, members = _identified(term, name, scope)
        if not members:  # they were one, and cancelled
            return expectation.expect(term, scope)
        return expectation.without_draws(members, term, scope)
    if (pooled := _pooled(term, name, scope)) is not None:
        return expectation.expect(pooled, scope)
    found = expansion(term, is_running)
    if found.keys() != {apart(term, is_running)[1]}:
        return termwise(
            lambda: add(*[expectation.expect(mul(c, m), scope) for m, c in found.items()])
        )
    rest, inner = apart(term, is_running)
    for factor in factors(inner):
        if (simpler := _simpler(factor, name, scope)) is not None:
            return expectation.expect(assign(term, {factor: simpler}), scope)
    if not tails.has_all_moments(rest) and not _runs_have_one_sign(inner, scope):
        raise Undecided("a product could not be shown to converge absolutely")
    runs = [run for factor in factors(inner) for run in _runs(factor, name, scope)]
    return expectation.expect(_by_segments(runs, rest, name, scope), scope)


def _pooled(term: Term, name: Name, scope: Scope) -> Term | None:
    """A sum of like Binomial counts is one, if the term holds them in no other way."""
    runs = [t for t in random_nodes(term) if t.op == "sum" and name in t.names]
    if len(runs) != 1 or not runs[0].free <= term.free or runs[0].args[0].op != "part":
        return None
    part, index, low, high = runs[0].args
    member, position = part.args
    law, count = member.args[1], ZERO if high is INFINITY else add(high, 1, neg(low))
    if (
        member.args[0] is not name
        or member.args[2:] != (index,)
        or index in law.free | position.free
    ):
        return None
    if (
        law.args[0] != "Multinomial"
        or count is ZERO
        or count.names
        or not scope.decide(count, NONNEG)
    ):
        return None
    total = new_draw("N", "Multinomial", mul(count, law.args[1]), law.args[2])
    pooled = assign(term, {runs[0]: Term("part", total, position)})
    return None if name in pooled.names else evaluate.settle(pooled, scope)


def _runs_have_one_sign(products: Term, scope: Scope) -> bool:
    bases = [base_and_exponent(factor)[0] for factor in factors(products)]
    opened = [scope.enter(base) for base in bases if base.op == "prod"]
    return all(expectation.has_one_sign(body, inner) for body, _, inner in opened)


def _members(term: Term, name: Name) -> list[Term]:
    return sorted((d for d in draws_of(term) if d.args[0] is name), key=lambda draw: draw.order)


def _identified(term: Term, name: Name, scope: Scope) -> tuple[Term, list[Term]]:
    """The term with equal members made one, and the different members that are left."""
    members = _members(term, name)
    if len({member.args[2] for member in members if member.args[2].op == "num"}) < len(members):
        for first, second in combinations(members, 2):
            if scope.decide(sub(first.args[2], second.args[2]), NIL):
                return _identified(assign(term, {second: first}), name, scope)
    return term, members


def _simpler(factor: Term, name: Name, scope: Scope) -> Term | None:
    """Rewrite a factor towards products: z^(sum f) is prod z^f, and the like."""
    base, exponent = base_and_exponent(factor)
    if name in exponent.names:
        return _power_of_sum(base, exponent, scope)
    if base.op == "indicator" and base.args[0].op == "rel" and base.args[0].args[0] == "=":
        product = _none_or_all(fact_of(base.args[0])[0], scope)
        return product and power(product, exponent)
    if base.op == "log" and base.args[0].op in ("prod", "mul"):
        parts = factors(base.args[0])
        logs = [log for part in parts if (log := _log_of(part, scope))]
        return power(add(*logs), exponent) if len(logs) == len(parts) else None
    return None


def _log_of(factor: Term, scope: Scope) -> Term | None:
    body, index, inner = scope.enter(factor) if factor.op == "prod" else (factor, None, scope)
    if not inner.holds(body, NONNEG):
        return None
    log = Term("log", body)
    return log if index is None else Term("sum", log, index, *factor.args[2:])


def _power_of_sum(base: Term, exponent: Term, scope: Scope) -> Term | None:
    if not scope.holds(base, POS):
        return None
    parts = []
    for monomial, c in expansion(exponent, lambda t: bool(t.names)).items():
        if monomial.op == "sum":
            body, index, _ = scope.enter(monomial)
            parts.append(Term("prod", power(base, mul(c, body)), index, *monomial.args[2:]))
        elif monomial.op == "log" and base is EULER_E:
            parts.append(power(monomial.args[0], c))
        else:
            parts.append(power(base, mul(c, monomial)))
    return None if all(base_and_exponent(part)[0] is base for part in parts) else mul(*parts)


def _none_or_all(gap: Term, scope: Scope) -> Term | None:
    """A sum of zeros and ones is 0, or is as large as it can be, when each term is."""
    runs = [node for node in random_nodes(gap) if node.op == "sum"]
    line = linear_in(gap, runs[0], scope) if len(runs) == 1 else None
    if line is None or line[1].op != "num" or runs[0].args[3] is INFINITY:
        return None
    body, index, _ = scope.enter(runs[0])
    (low, high), target = runs[0].args[2:], expanded(neg(div(*line)), scope)
    # The normal form writes out the terms at the ends of a range; take them back in.
    while (last := put(body, {index: high})) in summands(target):
        high, target = add(high, -1), sub(target, last)
    while (first := put(body, {index: low})) in summands(target):
        low, target = add(low, 1), sub(target, first)
    while neg(after := put(body, {index: add(high, 1)})) in summands(target):
        high, target = add(high, 1), add(target, after)
    inner = scope.between(index, low, high)
    is_bit = is_integer(body) and inner.holds(body, NONNEG) and inner.holds(sub(1, body), NONNEG)
    if not is_bit or not scope.at_most(add(low, -1), high):
        return None
    if is_zero(target, scope):
        return Term("prod", sub(1, body), index, low, high)
    is_full = is_zero(add(high, 1, neg(low), neg(target)), scope)
    return Term("prod", body, index, low, high) if is_full else None


def _runs(factor: Term, name: Name, scope: Scope) -> list[Run]:
    """A power of a product, as runs that each hold one member at the index itself."""
    base, exponent = base_and_exponent(factor)
    if base.op != "prod" or base.args[3] is INFINITY or any(e.names for e in base.args[2:]):
        raise Undecided(f"there is no rule for this function of a range of {mention_family(name)}")
    if any(not member.free <= exponent.free for member in _members(exponent, name)):
        raise Undecided(f"a range of {mention_family(name)} stands in the exponent of another")
    body, index, inner = scope.enter(base)
    low, high = base.args[2:]
    if not (is_integer(exponent) or all(inner.holds(part, NONNEG) for part in factors(body))):
        raise Undecided("a product whose factors may be negative is raised to a power")
    if not scope.decide(add(high, 1, neg(low)), NONNEG):
        return []
    runs, at = [], fresh("j", "integer")
    for part in factors(body):
        shifts = {sub(member.args[2], index) for member in _members(part, name)} or {ZERO}
        shift = shifts.pop()
        if shifts or index in shift.free or not shift.free <= base.free:
            raise Undecided(
                f"a factor of a product joins several members of {mention_family(name)}"
            )
        moved = put(power(part, exponent), {index: sub(at, shift)})
        runs.append(Run(moved, at, (add(low, shift), add(high, shift))))
    return runs


def _by_segments(runs: list[Run], rest: Term, name: Name, scope: Scope) -> Term:
    """Integrate the runs, except at the members that stand alone, in `rest` or in an exponent."""
    use("independence")
    fixed = [m for run in runs for m in _members(run.body, name) if run.variable not in m.free]
    singles = [(member.args[2], member.args[2]) for member in _members(rest, name) + fixed]
    segments = Segments([run.span for run in runs] + singles, scope)
    alone = {segments.covered(span)[0] for span in singles}
    parts = [rest]
    for segment in range(len(segments)):
        here = [run for run in runs if segment in segments.covered(run.span)]
        low, high = segments.span(segment)
        if here and segment in alone:
            parts.append(evaluate.settle(mul(*[run.at(low) for run in here]), scope))
        elif here:
            parts.append(cases.over_range("prod", _member_mean(here, name), low, high, scope))
    return mul(*parts)


def _member_mean(runs: list[Run], name: Name) -> cases.Body:
    def at(index: Term, scope: Scope) -> Term:
        body = evaluate.settle(mul(*[run.at(index) for run in runs]), scope)
        body, members = _identified(body, name, scope)
        members = [member for member in members if scope.decide(sub(member.args[2], index), NIL)]
        if not members:
            return body
        if not tails.has_all_moments(body) and not expectation.has_one_sign(body, scope):
            raise Undecided("a product could not be shown to converge absolutely")
        return termwise(expectation.integrate, body, members[0], scope)

    return at
