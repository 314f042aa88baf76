"""Integrals over a Dirichlet vector.

A group is a sum of parts. When any two groups are nested or disjoint, a product of powers of
groups has the expectation prod Gamma(A + e)/Gamma(A) * Gamma(S)/Gamma(S + all exponents), where e
is a group's exponent, and A its shapes plus the exponents strictly inside it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from dpexact.derive import cases, evaluate, expectation, polynomials, powers, regions, shares
from dpexact.derive.expansion import derivative, expansion, termwise
from dpexact.derive.normaliser import normaliser
from dpexact.derive.outcomes import apart, holding, scaled
from dpexact.derive.rules import is_on, use
from dpexact.derive.segments import Run, Segments, Span
from dpexact.kernel import atoms, vectors
from dpexact.kernel.defined import demand
from dpexact.kernel.facts import NIL, NONNEG, POS, is_integer
from dpexact.kernel.normal import is_zero, normal
from dpexact.kernel.scope import Scope
from dpexact.kernel.supports import is_spread
from dpexact.model.algebra import (
    add,
    base_and_exponent,
    div,
    factors,
    gamma,
    mul,
    natural_of,
    power,
    put,
    split_coefficient,
    sub,
    summands,
)
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.mentions import mention
from dpexact.model.terms import INFINITY, ONE, ZERO, Term, fresh

LinearForm = list[tuple[Span, Term]]  # each span of parts, with its coefficient
Group = frozenset[int]  # of segments


def shapes_of(draw: Term) -> Term:
    return draw.args[1].args[-1]


def moment_rule(draw: Term) -> str:
    """With two parts, the moments are Euler's integral itself."""
    return "euler_integrals" if vectors.length(shapes_of(draw)) is add(2) else "moments"


def integrate(term: Term, draw: Term, scope: Scope) -> Term:
    parts = factors(term)
    if any(factor.op == "pin" for factor in parts):
        return shares.pinned(term, draw, scope)
    if term.op == "prod" and term.args[0].op == "pin":
        return shares.density_of_whole(term, draw, scope)
    if regions.has_edges(term, draw):
        return regions.integrate(term, draw, scope)
    if not all(_is_plain(factor, draw, scope) for factor in parts):
        if (result := polynomials.integrate(term, draw, scope)) is not None:
            return result
        found = expectation.monomials(term, draw, scope)
        if found != {term: ONE}:
            return expectation.integrate_terms(found, draw, scope)
        simpler = mul(*[_factored(factor, draw, scope) for factor in parts])
        if simpler is not term:
            return expectation.integrate(simpler, draw, scope)
        return powers.integrate(term, draw, scope)
    return Monomial(term, draw, scope).mean()


def _factored(factor: Term, draw: Term, scope: Scope) -> Term:
    return factor if _is_plain(factor, draw, scope) else normal(factor, scope)


def _is_plain(factor: Term, draw: Term, scope: Scope) -> bool:
    base, exponent = base_and_exponent(factor)
    if holding(draw)(exponent):
        return False
    if base.op == "log":
        return natural_of(exponent) is not None and is_group(base.args[0], draw, scope)
    return base.op == "prod" or is_group(base, draw, scope)


def linear_form(term: Term, draw: Term, scope: Scope) -> LinearForm | None:
    """A term as a combination of spans of parts; a constant is a multiple of them all."""
    form = []
    for monomial, coefficient in expansion(term, holding(draw)).items():
        span = _span(monomial, draw, scope)
        if span is None:
            return None
        form.append((span, coefficient))
    return form


def _span(term: Term, draw: Term, scope: Scope) -> Span | None:
    if term is ONE:
        return ONE, vectors.length(shapes_of(draw))
    if term.op == "part":
        return None if term.args[1].names else (term.args[1], term.args[1])
    if term.op != "sum" or term.args[0].op != "part" or term.args[3] is INFINITY:
        return None
    shift = sub(term.args[0].args[1], term.args[1])
    low, high = add(term.args[2], shift), add(term.args[3], shift)
    usable = term.args[1] not in shift.free and not (low.names or high.names)
    return (low, high) if usable and scope.decide(add(sub(high, low), 1), NONNEG) else None


def is_group(term: Term, draw: Term, scope: Scope) -> bool:
    """Whether a term is a multiple of a sum of parts."""
    if term.op == "part":
        return not term.args[1].names
    if term.op not in ("add", "sum") or polynomials.degree(term, holding(draw)) != 1:
        return False

    def check() -> bool:
        if (
            len(
                {
                    split_coefficient(part)[0]
                    for part in summands(term)
                    if split_coefficient(part)[1].op == "part"
                }
            )
            > 2
        ):
            return False
        form = linear_form(term, draw, scope)
        return form is not None and group_of(form, segments_of([form], draw, scope)) is not None

    return scope.remembered(("group", term, draw), check)


def segments_of(forms: list[LinearForm], draw: Term, scope: Scope) -> Segments:
    size = vectors.length(shapes_of(draw))
    spans = [span for form in forms for span, _ in form]
    if any(not scope.at_most(ONE, low) or not scope.at_most(high, size) for low, high in spans):
        raise Undecided("an index may be outside its vector")
    return Segments([(ONE, size), *spans], scope)


def weights_of(form: LinearForm, segments: Segments) -> list[Term]:
    weights: list[list[Term]] = [[] for _ in range(len(segments))]
    for span, coefficient in form:
        for segment in segments.covered(span):
            weights[segment].append(coefficient)
    return [each[0] if len(each) == 1 else add(*each) for each in weights]


def group_of(form: LinearForm, segments: Segments) -> tuple[Term, Group] | None:
    """(c, group) if the form is c times the sum of a group."""
    scope, weights = segments.scope, weights_of(form, segments)
    members = [i for i, weight in enumerate(weights) if not is_zero(weight, scope)]
    scale = weights[members[0]] if members else ZERO
    if any(weights[i] is not scale and not is_zero(sub(weights[i], scale), scope) for i in members):
        return None
    return scale, frozenset(members)


def total_shape(draw: Term, span: Span, scope: Scope) -> Term:
    """The sum of the shapes in a span."""
    if all(end.op == "num" for end in span) and vectors.is_concrete(shapes_of(draw)):
        return vectors.total_between(shapes_of(draw), span[0].args[0], span[1].args[0])
    shapes = shapes_of(draw)
    return cases.over_range("sum", lambda p, inner: evaluate.entry(shapes, p, inner), *span, scope)


def gamma_ratio(shape: Term, exponent: Term, scope: Scope) -> Term:
    """Gamma(shape + exponent)/Gamma(shape), which is E[g^exponent] for a Gamma variable g."""
    if is_integer(exponent) and scope.holds(exponent, NONNEG):
        return Term("rising", shape, exponent)
    if not scope.decide(shape, POS):  # g is 0, and a negative power of it was refused before
        return atoms.indicator(exponent, NIL, scope)
    demand(add(shape, exponent), POS, scope, "an expectation or an integral diverges")
    return div(gamma(add(shape, exponent)), gamma(shape))


@dataclass
class Monomial:
    """A product of powers of groups, of their logarithms, and of runs of single parts."""

    term: Term
    draw: Term
    scope: Scope
    powers: list[tuple[LinearForm, Term]] = field(default_factory=list)
    logs: list[tuple[LinearForm, int]] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)  # whose bodies are exponents
    outside: list[Term] = field(default_factory=list)
    null: Group = frozenset()  # the segments that are known to be 0

    def __post_init__(self) -> None:
        for factor in factors(self.term):
            base, exponent = base_and_exponent(factor)
            if base.op == "prod":
                self._read_product(base, exponent)
                continue
            form = linear_form(base.args[0] if base.op == "log" else base, self.draw, self.scope)
            assert form is not None
            if base.op == "log":
                self.logs.append((form, exponent.args[0]))
            else:
                self.powers.append((form, exponent))
        forms = [form for form, _ in self.powers] + [form for form, _ in self.logs]
        forms += [[(run.span, ONE)] for run in self.runs]
        self.segments = segments_of(forms, self.draw, self.scope)

    def _read_product(self, product: Term, outer: Term) -> None:
        body, index, inner = self.scope.enter(product)
        low, high = product.args[2:]
        if high is INFINITY or low.names or high.names:
            raise Undecided("a product of parts has no fixed end")
        if not self.scope.decide(add(sub(high, low), 1), NONNEG):
            return
        rest, body = apart(normal(body, inner), holding(self.draw))
        if rest is not ONE:
            if not is_integer(outer) and not inner.holds(rest, POS):
                raise Undecided("a product whose factors may be negative is raised to a power")
            run = cases.over_range(
                "prod", lambda i, _: put(rest, {index: i}), low, high, self.scope
            )
            self.outside.append(power(run, outer))
        for factor in factors(body):
            self._read_factor(factor, outer, index, (low, high))

    def _read_factor(self, factor: Term, outer: Term, index: Term, span: Span) -> None:
        base, exponent = base_and_exponent(factor)
        usable = (
            base.op == "part" and not base.args[1].names
            if index in base.free
            else is_group(base, self.draw, self.scope)
        )
        if holding(self.draw)(exponent) or not usable:
            raise Undecided(f"there is no rule for a product with {mention(factor)} as a factor")
        exponent = mul(exponent, outer)
        if index in base.free:
            self.runs.append(self._run(base.args[1], exponent, index, span))
        else:
            total = cases.over_range(
                "sum", lambda i, _: put(exponent, {index: i}), *span, self.scope
            )
            self.powers.append((linear_form(base, self.draw, self.scope) or [], total))

    def _run(self, position: Term, exponent: Term, index: Term, span: Span) -> Run:
        at, shift = fresh("j", "integer"), sub(position, index)
        if index not in shift.free:
            moved = add(span[0], shift), add(span[1], shift)
            return Run(put(exponent, {index: sub(at, shift)}), at, moved)
        # The part at a position gathers the exponents of all the factors that choose it.
        chosen = mul(exponent, Term("indicator", Term("rel", "=", sub(position, at), ZERO)))
        return Run(
            Term("sum", chosen, index, *span), at, (ONE, vectors.length(shapes_of(self.draw)))
        )

    def _group(self, form: LinearForm) -> tuple[Term, Group]:
        found = group_of(form, self.segments)
        if found is None:
            raise Undecided("a sum of parts could not be read as a group")
        return found[0], found[1] - self.null

    def mean(self) -> Term:
        """A group that is all of a larger one, but for parts of shape 0, has no pole of its own."""
        try:
            return self._mean()
        except Undefined as error:
            spans = map(self.segments.span, range(len(self.segments)))
            shapes = [total_shape(self.draw, span, self.scope) for span in spans]
            self.null = frozenset(i for i, a in enumerate(shapes) if not self.scope.decide(a, POS))
            if self.runs and (self.null or not is_spread(shapes_of(self.draw), self.scope)):
                raise Undecided(f"{error}, unless one part is the whole") from None
            if not self.null:
                raise
            return self._mean()

    def _mean(self) -> Term:
        outside = list(self.outside)
        exponents: dict[Group, Term] = {}
        for form, exponent in self.powers:
            scale, group = self._group(form)
            if not group:
                outside.append(atoms.indicator(exponent, NIL, self.scope))
                continue
            outside.append(power(scale, exponent))
            exponents[group] = add(exponents.get(group, ZERO), exponent)
        logs = [(*self._group(form), count) for form, count in self.logs]
        if not all(group for _, group, _ in logs):
            raise Undecided("it takes the logarithm of a part of shape 0")
        groups = [*exponents, *[group for _, group, _ in logs]]
        if not self._is_usable(groups):
            return powers.integrate(self.term, self.draw, self.scope)
        if not is_on("moments"):
            return mul(*outside, self._from_density(exponents))
        use(moment_rule(self.draw))
        return scaled(mul(*outside), lambda: self._with_logs(exponents, logs), self.scope)

    def _is_usable(self, groups: list[Group]) -> bool:
        wide = [g for g in groups if len(g) > 1 or not self.segments.is_single(min(g, default=0))]
        wide = [group for group in wide if len(group) < len(self.segments)]
        if wide and not is_on("splitting"):
            return False
        use(*(["splitting"] if wide else []))
        return all(g <= h or h <= g or not g & h for g in wide for h in wide)

    def _with_logs(self, exponents: dict[Group, Term], logs: list[tuple[Term, Group, int]]) -> Term:
        """log(c X)^k is the k-th derivative of (c X)^t at t = 0."""
        if not logs:
            return self._formula(exponents, {})
        if all(group == logs[0][1] for group in [*exponents, *[log[1] for log in logs]]):
            self._formula(exponents, {})
        else:  # a logarithm is 0 where its group is 1, which may tame a pole there
            termwise(self._formula, exponents, {})
        use("calculus")
        nudges: dict[Group, Term] = {}
        scales, steps = [], []
        for scale, group, count in logs:
            t = fresh("t")
            nudges[group] = add(nudges.get(group, ZERO), t)
            scales.append(power(scale, t))
            steps.append((t, count))
        value = mul(*scales, self._formula(exponents, nudges))
        for t, count in steps:
            for _ in range(count):
                value = derivative(value, t)
            value = put(value, {t: ZERO})
        return value

    def _formula(self, exponents: dict[Group, Term], nudges: dict[Group, Term]) -> Term:
        count, scope = len(self.segments), self.scope
        shapes = [total_shape(self.draw, self.segments.span(i), scope) for i in range(count)]
        parts = [self._over(i, "prod", gamma_ratio) for i in range(count)]
        gained = [self._over(i, "sum", lambda _, e, __: e) for i in range(count)]
        for group in sorted(exponents.keys() | nudges.keys(), key=lambda g: (len(g), sorted(g))):
            if len(group) < count - len(self.null):
                shape = add(*[add(shapes[i], gained[i]) for i in group])
                exponent = add(exponents.get(group, ZERO), nudges.get(group, ZERO))
                parts.append(self._ratio(shape, exponent, nudges))
                gained[min(group)] = add(gained[min(group)], exponent)
        whole = total_shape(self.draw, (ONE, vectors.length(shapes_of(self.draw))), scope)
        return div(mul(*parts), _whole_ratio(whole, add(*gained), scope))

    def _ratio(self, shape: Term, exponent: Term, nudges: dict[Group, Term]) -> Term:
        moving = frozenset().union(*[nudge.free for nudge in nudges.values()])
        if moving.isdisjoint(shape.free | exponent.free):
            return gamma_ratio(shape, exponent, self.scope)
        return div(gamma(add(shape, exponent)), gamma(shape))

    def _over(self, segment: int, op: str, function: Callable[..., Term]) -> Term:
        """The sum, product or vector of function(shape, exponent, scope) along a segment's runs."""
        here = [run for run in self.runs if segment in self.segments.covered(run.span)]
        if not here and op != "each":
            return ZERO if op == "sum" else ONE

        def at(position: Term, scope: Scope) -> Term:
            exponent = evaluate.settle(add(*[run.at(position) for run in here]), scope)
            return function(evaluate.entry(shapes_of(self.draw), position, scope), exponent, scope)

        return cases.over_range(op, at, *self.segments.span(segment), self.scope)

    def _from_density(self, exponents: dict[Group, Term]) -> Term:
        """By the definition: the ratio of two integrals over the simplex."""
        if self.logs:
            raise Undecided("logarithms need the rule moments, which is switched off")
        raised: list[Term] = []
        for segment in range(len(self.segments)):
            alone = exponents.get(frozenset({segment}), ZERO) if len(self.segments) > 1 else ZERO
            raised += self._over(segment, "each", lambda a, e, _, more=alone: add(a, e, more)).args
        use("definition")
        below = normaliser(shapes_of(self.draw), self.scope, "a shape of 0 has no density")
        return div(normaliser(Term("vec", *raised), self.scope), below)


def _whole_ratio(shape: Term, exponent: Term, scope: Scope) -> Term:
    if is_integer(exponent) and scope.holds(exponent, NONNEG):
        return Term("rising", shape, exponent)
    return div(gamma(add(shape, exponent)), gamma(shape))
