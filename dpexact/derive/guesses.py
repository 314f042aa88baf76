"""Finding a law: guess it from two moments, then prove the guess."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from dpexact.derive import conditioning, evaluate, laws, probes
from dpexact.derive.identities import atoms_of
from dpexact.derive.outcomes import draws_of
from dpexact.kernel import vectors
from dpexact.kernel.facts import NONNEG, is_integer, law_name
from dpexact.kernel.normal import normal
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import div, mul, power, put, sub
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.sorts import sort_of
from dpexact.model.terms import HALF, ONE, ZERO, Term

Mean = Callable[[Term], Term]


def law_of(term: Term, conditions: Sequence[Term], scope: Scope) -> Term:
    """The law of a variable, a vector or a random measure; for a point, a measure."""
    value = conditioning.operand(term, conditions, scope)

    def mean(x: Term) -> Term:
        return evaluate.evaluate(Term("E", x, *conditions), scope)

    evaluate.evaluate(Term("E", ONE, *conditions), scope)
    for guess in _guesses(value, conditions, mean, scope):
        try:
            law = guess()
            if laws.holds(Term("follows", term, law, *conditions), scope):
                return law
        except (Undecided, Undefined):
            continue
    raise Undecided("its law was not found among the laws that have names here")


def _guesses(
    value: Term, conditions: Sequence[Term], mean: Mean, scope: Scope
) -> Iterator[Callable[[], Term]]:
    def law(name: str, *parameters: Term) -> Term:
        return Term("law", name, *[_normal(parameter, scope) for parameter in parameters])

    def spread(x: Term) -> Term:
        return sub(mean(power(x, 2)), power(mean(x), 2))

    def concentration(x: Term) -> Term:
        return normal(sub(div(mul(mean(x), sub(1, mean(x))), spread(x)), 1), scope)

    def trials(x: Term) -> Term:
        return normal(div(power(mean(x), 2), sub(mean(x), spread(x))), scope)

    def scaled(scale: Term) -> Term:
        return vectors.mapped(mean(value), lambda x, _: mul(scale, x))

    if (
        value.op == "draw"
        and not value.args[1].names
        and not conditions
        and sort_of(value) == "number"
    ):
        yield lambda: value.args[1]
    elif sort_of(value) == "measure":
        if conditions:
            yield lambda: _posterior(value, conditions, scope)
        yield lambda: _process(value, concentration, mean, scope)
    elif sort_of(value) == "point":
        region = probes.any_set()
        yield lambda: probes.as_measure(
            mean(Term("indicator", Term("in", value, region))), region, scope
        )
    elif value.op == "vec":
        firsts = [vectors.entry(value, start, scope) for start in vectors.starts(value)[:-1]]
        first = next((x for x in firsts if x.names), ONE)
        yield lambda: law("Dirichlet", scaled(concentration(first)))
        yield lambda: law("Multinomial", trials(first), scaled(div(1, trials(first))))
    elif is_integer(value):
        if any(law_name(draw) == "Categorical" for draw in draws_of(value)) and value.op == "draw":
            ones = vectors.mapped(
                value.args[1].args[1], lambda _, at: Term("indicator", Term("rel", "=", value, at))
            )
            yield lambda: law("Categorical", mean(ones))
        yield lambda: law("Bernoulli", mean(value))
        yield lambda: law("Binomial", trials(value), div(mean(value), trials(value)))
    else:
        if scope.holds(value, NONNEG) or any(law_name(d) == "DP" for d in draws_of(value)):
            yield lambda: law(
                "Beta", *[mul(concentration(value), mean(x)) for x in (value, sub(1, value))]
            )
            yield lambda: law("Gamma", *[div(power(mean(value), k), spread(value)) for k in (2, 1)])
        yield lambda: law("Normal", mean(value), power(spread(value), HALF))


def _normal(parameter: Term, scope: Scope) -> Term:
    if parameter.op == "vec":
        return evaluate.part_by_part(lambda inner, x: normal(x, inner), [parameter], scope)
    return normal(parameter, scope)


def _posterior(value: Term, conditions: Sequence[Term], scope: Scope) -> Term:
    """Conjugacy gives the parameter at once, where moments would take its square."""
    alpha, region = conditioning.posterior(value, tuple(conditions), scope), probes.any_set()
    if alpha is None or alpha.op != "add":
        raise Undecided("no draws from it are observed")
    return Term("law", "DP", probes.as_measure(probes.mass_on(alpha, region, scope), region, scope))


def _process(value: Term, concentration: Mean, mean: Mean, scope: Scope) -> Term:
    region = probes.any_set()
    mass = probes.mass_on(value, region, scope)
    total = concentration(mass)
    # The concentration is the same for every set, so take one that misses the observed points.
    missed = [t for t in atoms_of(total) if t.op in ("indicator", "sum") and region in t.free]
    total = normal(put(total, dict.fromkeys(missed, ZERO)), scope)
    if region in total.free:
        raise Undecided("it is not a Dirichlet process")
    base = probes.as_measure(mean(mass), region, scope)
    if base.op in ("sym", "law", "draw"):
        return Term("law", "DP", total, base)
    return Term("law", "DP", probes.as_measure(mul(total, mean(mass)), region, scope))
