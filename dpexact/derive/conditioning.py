"""E, P, Var, Cov and density, by Bayes' rule: E[f | c] = E[f L]/E[L] for c's likelihood L."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from dpexact.derive import cases, evaluate, events, expectation, guesses, measures, probes
from dpexact.derive.outcomes import draws_of, random_nodes, released
from dpexact.derive.rules import note, use
from dpexact.kernel import atoms, vectors
from dpexact.kernel.bounds import is_small
from dpexact.kernel.budget import OverBudget
from dpexact.kernel.defined import Unmet, is_defined
from dpexact.kernel.facts import ANY, NIL, NONNEG, NONZERO, POS, Split, is_integer, law_name
from dpexact.kernel.normal import normal
from dpexact.kernel.scope import Scope
from dpexact.kernel.supports import measure_support
from dpexact.model.algebra import add, mul, power, put, sub
from dpexact.model.errors import Undecided
from dpexact.model.sorts import sort_of
from dpexact.model.terms import (
    CONDITIONS_FROM,
    EVENTS,
    INFINITY,
    ONE,
    ZERO,
    Name,
    Term,
    fresh,
    walk,
)

if TYPE_CHECKING:
    from dpexact.derive.evaluate import Evaluator

IMPOSSIBLE = "it is conditioned on something that cannot happen"


def moment(run: Evaluator, term: Term) -> Term:
    if not run.checked:  # an expectation that was left without a closed form
        return term
    if term.op == "E" and sort_of(term.args[0]) == "measure":
        return probes.mean_measure(run, term)
    inner = run.within(run.scope.without_outcomes())
    start = CONDITIONS_FROM[term.op]
    try:
        given = Conditions(inner, term.args[start:])
        result = _by_observed_cases(
            lambda scope: _MOMENTS[term.op](inner.within(scope), given, *term.args[:start]),
            given,
            inner.scope,
        )
    except Split as split:
        raise cases.unsettled(split) if split.term.names else split from None
    result = released(result, given.names) if given.names else result
    note("by the rules of expectation", Term("rel", "=", term, result))
    return result


def _by_observed_cases(compute: Callable[[Scope], Term], given: Conditions, scope: Scope) -> Term:
    """Where the answer turns on the observed values, join its cases by their indicators."""
    try:
        return compute(scope)
    except Split as split:
        if released(split.term, given.names) is split.term:
            raise
        parts = []
        for signs in (split.signs, ANY ^ split.signs):
            case = scope.assume(split.term, signs)
            if case is scope or len(scope.facts) > cases.MAX_DEPTH:
                raise cases.unsettled(split) from None
            if case is not None:
                value = expectation.piecewise(partial(_by_observed_cases, compute, given, case))
                if value.op == "vec" or not is_defined(value, scope):
                    raise cases.unsettled(split) from None
                parts.append(mul(atoms.indicator(split.term, signs, scope), value))
        return add(*parts)


def given_names(conditions: tuple[Term, ...]) -> frozenset[Name]:
    return frozenset().union(*[c.names for c in conditions if not _is_event(c)])


def _is_event(term: Term) -> bool:
    return _is_event(term.args[0]) if term.op == "named" else term.op in EVENTS


def _covariance(run: Evaluator, given: Conditions, x: Term, y: Term) -> Term:
    def of(inner: Evaluator, x: Term, y: Term) -> Term:
        means = mul(given.mean(x, inner.scope), given.mean(y, inner.scope))
        return sub(given.mean(mul(x, y), inner.scope), means)

    return run.apply(of, [run(x), run(y)])


def _density(run: Evaluator, given: Conditions, x: Term, t: Term) -> Term:
    variable, point = run(x), run(t)
    if point.names:  # the density is a function, which is then taken at a random point
        if point.op == "vec" and not vectors.is_concrete(point):
            point = vectors.mapped(point, lambda p, _: Term("given", p))
        else:
            point = run.apply(lambda _, p: Term("given", p) if p.names else p, [point])
        given.names |= run(t).names
    try:
        return given.mean(_at(variable, point, run), run.scope, closed=True)
    except OverBudget:
        raise
    except Undecided:
        law = guesses.law_of(x, given.typed, run.scope)
        if law.op != "law" or law.names:
            raise
        variable = run(Term("draw", Name("X"), law))
        return expectation.expectation(_at(variable, point, run), run.scope)


def _at(variable: Term, point: Term, run: Evaluator) -> Term:
    if any(draw.args[1].op != "law" for draw in draws_of(variable)) or not variable.names:
        raise Undecided("there is no rule for this density")
    pins = run.apply(lambda inner, x, t: _likelihood(x, t, inner.scope), [variable, point])
    return events.folded("prod", pins, run.scope) if pins.op == "vec" else pins


def _likelihood(target: Term, value: Term, scope: Scope) -> Term:
    if is_integer(target) or not target.names:
        return events.comparison(sub(target, value), NIL, scope)
    return Term("pin", target, value)


_MOMENTS = {
    "E": lambda run, given, x: run.apply(lambda r, v: given.mean(v, r.scope), [run(x)]),
    "P": lambda run, given, event: given.mean(events.indicator_of(event, run), run.scope),
    "Var": lambda run, given, x: _covariance(run, given, x, x),
    "Cov": _covariance,
    "density": _density,
}


class Observation(NamedTuple):
    """target = value, at each index from low to high."""

    target: Term
    value: Term
    index: Term
    low: Term = ONE
    high: Term = ONE

    def at(self, index: Term) -> tuple[Term, Term]:
        return put(self.target, {self.index: index}), put(self.value, {self.index: index})


@dataclass(eq=False)
class Conditions:
    run: Evaluator
    typed: tuple[Term, ...]
    observations: list[Observation] = field(default_factory=list)
    indicators: list[Term] = field(default_factory=list)
    variables: list[Term] = field(default_factory=list)
    has_events: bool = False

    def __post_init__(self) -> None:
        self.names = given_names(self.typed)
        self.hook = self._observed_value
        for condition in self.typed:
            if _is_event(condition):
                self._add_event(condition)
            else:
                self.variables.append(self.run(condition))
                self.names |= self.variables[-1].names
                self._observe(self.variables[-1], None)

    def _add_event(self, event: Term) -> None:
        self.has_events = True
        if event.op in ("named", "and"):
            for part in event.args[: 1 if event.op == "named" else None]:
                self._add_event(part)
            return
        if (
            event.op == "rel"
            and event.args[0] == "="
            and "measure" not in map(sort_of, event.args[1:])
        ):
            target, value = sorted(map(self.run, event.args[1:]), key=lambda side: not side.names)
            if target.names and not value.names and not self._has_atoms(target):
                self._observe(target, value)
                return
        self.indicators.append(events.indicator_of(event, self.run))

    def _has_atoms(self, target: Term) -> bool:
        """Whether target = value is an ordinary event, to be weighed by its probability."""
        if target.op in ("vec", "each"):
            return all(map(self._has_atoms, target.args[: 1 if target.op == "each" else None]))
        if target.op == "draw" and target.args[1].op != "law":
            return _is_finite(_bottom(target.args[1]))
        leaves = [t for t in walk(target, _may_be_continuous) if t.op in ("draw", "against")]
        return is_integer(target) or all(
            law_name(t) in ("Multinomial", "Categorical") for t in leaves
        )

    def _observe(self, target: Term, value: Term | None) -> None:
        """Record a variable's observation; with no value, it is observed at whatever it is."""
        scope, index = self.run.scope, fresh("i", "integer")
        if target.op == "vec":
            if value is None and (whole := _whole_vector(target, scope)) is not None:
                self.observations.append(Observation(whole, Term("given", whole), index))
                return
            sides = [target] if value is None else [target, value]
            pairs = evaluate.part_by_part(lambda _, *xs: Term("pair", *xs), sides, scope)
            for item in pairs.args:
                pair, *span = item.args if item.op == "each" else (item, index)
                self._record(pair.args[0], pair.args[1] if value else None, *span)
        else:
            self._record(target, value, index)

    def _record(self, target: Term, value: Term | None, index: Term, *span: Term) -> None:
        if value is None and not target.names:
            return
        if value is not None and target.op == "draw" and target.args[1].op != "law":
            inner = self.run.scope.between(index, *span) if span else self.run.scope
            _demand_in_support(value, _bottom(target.args[1]), inner)
        if value is None and target.op == "part" and _is_scalar(target):
            target = target.args[0]
        value = Term("given", target) if value is None else value
        if not any(target is other.target for other in self.observations if value.op == "given"):
            self.observations.append(Observation(target, value, index, *span))

    def _observed_value(self, node: Term, scope: Scope) -> Term | None:
        """What an observed draw is replaced by, in the integrand and in other laws."""
        draw = node.args[0] if node.op == "part" else node
        for seen in self.observations:
            if (
                draw.op == "draw"
                and seen.target.op == "draw"
                and seen.target.args[0] is draw.args[0]
            ):
                at = _index_of(draw, seen, scope)
                if at is not None:
                    value = seen.at(at)[1]
                    whole = node.op == "part"
                    return (
                        Term("given", Term("part", value.args[0], node.args[1])) if whole else value
                    )
        return None

    def likelihood(self, scope: Scope, linked: frozenset[Name]) -> Term:
        parts = [evaluate.settle(indicator, scope, self.hook) for indicator in self.indicators]
        for i, seen in enumerate(self.observations):
            if seen.value.op != "given" or seen.target.names & linked:

                def at(index: Term, inner: Scope, i: int = i) -> Term:
                    return self._weight(i, index, inner)

                if seen.high is INFINITY and not self._is_informative(seen, scope):
                    continue
                parts.append(cases.over_range("prod", at, seen.low, seen.high, scope))
        return mul(*parts)

    def _is_informative(self, seen: Observation, scope: Scope) -> bool:
        inner = scope.between(seen.index, seen.low, seen.high)
        if seen.target.op == "draw" and seen.value.op == "given":
            if not evaluate.settle(seen.target.args[1], inner, self.hook).names:
                return False
        raise Undecided("it is conditioned on infinitely many dependent variables")

    def _weight(self, position: int, index: Term, scope: Scope) -> Term:
        target, value = self.observations[position].at(index)
        if target.op != "draw":
            target = evaluate.settle(target, scope, self.hook)
            if value.op == "given" and not target.names:
                return ONE
            if value.op == "given" and not is_integer(target) and self._has_atoms(target):
                return events.comparison(sub(target, value), NIL, scope)
            return _likelihood(target, value, scope)
        for earlier in self.observations[:position]:
            if earlier.target.op == "draw" and earlier.target.args[0] is target.args[0]:
                if (at := _index_of(target, earlier, scope)) is not None:
                    if earlier.at(at)[1] is value or value.op == "given":
                        return ONE
                    if earlier.value.op == "given":
                        raise Undecided("a variable is observed twice")
                    return events.comparison(sub(earlier.at(at)[1], value), NIL, scope)
        law = evaluate.settle(target.args[1], scope, self.hook)
        draw = Term("draw", target.args[0], law, *target.args[2:])
        if value.op == "given" and not law.names:
            return ONE
        if law_name(draw) in ("Dirichlet", "Multinomial"):
            sides = [evaluate.settle(side, scope) for side in (draw, value)]
            pins = evaluate.part_by_part(lambda s, x, v: _likelihood(x, v, s), sides, scope)
            return events.folded("prod", pins, scope)
        if law_name(draw) == "DP":
            raise Undecided("it is conditioned on a random measure whose own law is random")
        return _likelihood(draw, value, scope)

    def _linked(self, names: frozenset[Name]) -> frozenset[Name]:
        """The variables that conditions tie to some others; the rest are independent of them."""
        groups = [seen.target.names for seen in self.observations]
        groups += [indicator.names for indicator in self.indicators]
        names = names.union(*[s.target.names for s in self.observations if s.value.op != "given"])
        names = names.union(*[indicator.names for indicator in self.indicators])
        while (wider := names.union(*[group for group in groups if group & names])) != names:
            names = wider
        return names

    def mean(self, term: Term, scope: Scope, closed: bool = False) -> Term:
        try:
            return self._mean(term, scope)
        except OverBudget:
            raise
        except Undecided:
            if closed or self.has_events or not _is_bounded(term, scope):
                raise
            return Term("E", normal(term, scope), *self.variables)

    def _mean(self, term: Term, scope: Scope) -> Term:
        if not self.typed:
            return expectation.expectation(term, scope)
        use("bayes")
        if any(t.op == "pin" and self._is_observed(t.args[0]) for t in random_nodes(term)):
            raise Undecided("a variable that is observed has no density")
        weight = self.likelihood(scope, self._linked(term.names))
        evidence = expectation.expectation(weight, scope)
        if self.has_events and not scope.decide(evidence, NONZERO):
            raise Unmet(IMPOSSIBLE, evidence, POS)
        joint = mul(evaluate.settle(term, scope, self.hook), weight)
        return mul(expectation.expectation(joint, scope), power(evidence, -1))

    def _is_observed(self, target: Term) -> bool:
        seen = {o.target.args[0] for o in self.observations if o.target.op == "draw"}
        return any(draw.args[0] in seen for draw in draws_of(target))


def _may_be_continuous(node: Term) -> bool:
    return bool(node.names) and node.op not in ("indicator", "distinct", "draw", "against")


def _is_scalar(part: Term) -> bool:
    """Whether a part fixes its whole vector, as a Beta or a Binomial variable does."""
    law = part.args[0].args[1]
    fixed_total = law.args[0] == "Dirichlet" or not law.names
    return fixed_total and len(law.args[-1].args) == 2 and vectors.is_concrete(law.args[-1])


def _whole_vector(items: Term, scope: Scope) -> Term | None:
    """The draw whose parts, in order, are the items."""
    first = items.args[0] if items.args else ZERO
    first = first.args[0] if first.op == "each" else first
    if first.op != "part" or not first.args[0].free <= items.free:
        return None
    misplaced = vectors.mapped(
        items, lambda x, p: ZERO if x is Term("part", first.args[0], p) else ONE
    )
    if any((item.args[0] if item.op == "each" else item) is ONE for item in misplaced.args):
        return None
    size = vectors.length(first.args[0].args[1].args[-1])
    return first.args[0] if scope.holds(sub(size, vectors.length(items)), NIL) else None


def _index_of(draw: Term, seen: Observation, scope: Scope) -> Term | None:
    """The index at which an observation is of this draw, if there is one."""
    if len(draw.args) == 2:
        if seen.low is not seen.high:
            raise Undecided("one variable is observed at many indices")
        return seen.low
    shift = sub(seen.target.args[2], seen.index)
    if seen.index not in seen.target.args[2].free and seen.low is seen.high:
        return seen.low if scope.decide(sub(draw.args[2], seen.target.args[2]), NIL) else None
    if seen.index in shift.free or len(draw.args) > 3:
        raise Undecided("the observed members are not a plain range")
    at = sub(draw.args[2], shift)
    gaps = [sub(at, seen.low)] + ([] if seen.high is INFINITY else [sub(seen.high, at)])
    return at if all(scope.decide(gap, NONNEG) for gap in gaps) else None


def _bottom(measure: Term) -> Term:
    """The fixed measure whose support a random one shares."""
    return (
        _bottom(measure.args[1].args[1])
        if law_name(measure) == "DP" and measure.op == "draw"
        else measure
    )


def _leaves(measure: Term) -> list[Term]:
    nodes = walk(measure, lambda t: t.op in ("add", "mul"))
    found = [t for t in nodes if t.op not in ("add", "mul") and sort_of(t) == "measure"]
    return [leaf for t in found for leaf in (_leaves(_bottom(t)) if t.op == "draw" else [t])]


def _is_finite(measure: Term) -> bool:
    discrete = ("Bernoulli", "Binomial", "Categorical")
    return all(t.op == "delta" or t.op == "law" and t.args[0] in discrete for t in _leaves(measure))


def _demand_in_support(value: Term, measure: Term, scope: Scope) -> None:
    leaves = _leaves(measure)
    if any(leaf.op == "sym" for leaf in leaves):
        raise Undecided("an abstract measure may not have the observed value in its support")
    for leaf in leaves:
        if measures.is_nonatomic(leaf, scope) and _has_weight(leaf, measure, scope):
            low, high = measure_support(leaf, scope)
            gaps = [sub(value, low.value)] if low else []
            gaps += [sub(high.value, value)] if high else []
            if all(scope.decide(gap, NONNEG) for gap in gaps):
                return
    if len(leaves) > 1 or leaves[0].op != "law":
        raise Undecided("the observed value may not be in the support of the base")
    raise Unmet(IMPOSSIBLE, ZERO, POS)


def _has_weight(leaf: Term, measure: Term, scope: Scope) -> bool:
    others = {other: ZERO for other in _leaves(measure)}
    return len(others) == 1 or scope.decide(put(measure, others | {leaf: ONE}), POS)


def _is_bounded(term: Term, scope: Scope) -> bool:
    """Whether a term's expectation surely exists, so that it can stand as an unknown."""
    if any(node.op == "pin" for node in walk(term)):
        return False
    try:
        if not expectation.is_tame(term):
            expectation.check_dominated(term.args[0] if term.op == "abs" else term, scope)
    except Undecided:
        return is_small(term, scope)
    return True
