"""Equality in law and independence, through expectations that determine a law."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, product

from dpexact.derive import (
    cases,
    conditioning,
    evaluate,
    events,
    partitions,
    probes,
    tails,
    variables,
)
from dpexact.derive.identities import in_free_variables, is_identity
from dpexact.derive.observations import is_event
from dpexact.derive.outcomes import draws_of, random_nodes, released, share_nothing
from dpexact.derive.polynomials import degree
from dpexact.derive.rules import is_on, note, use
from dpexact.derive.validity import demand_valid
from dpexact.kernel import vectors
from dpexact.kernel.bounds import is_small
from dpexact.kernel.defined import demand
from dpexact.kernel.facts import NIL, NONNEG, is_integer, law_name
from dpexact.kernel.normal import is_zero
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, div, mul, neg, power, sub
from dpexact.model.errors import Undecided
from dpexact.model.sorts import simplex_base, sort_of
from dpexact.model.terms import EULER_E, ONE, Name, Term, fresh, walk

Test = Callable[[Term, Scope], Term]  # a function of a derived number or vector
Sides = tuple[Term, Term]

# For each kind of test: its value at a number and an order, and the domain of the order.
_NATURAL, _POSITIVE = {"kind": "integer", "low": 0}, {"low": 0, "low_open": True}
_KINDS: dict[str, tuple[Callable[[Term, Term], Term], dict]] = {
    "power": (power, _NATURAL),
    "odds": (lambda x, n: power(div(x, add(1, x)), n), _NATURAL),
    "pgf": (lambda x, z: power(z, x), _POSITIVE),
    "laplace": (lambda x, t: power(EULER_E, neg(mul(t, x))), _POSITIVE),
    "mgf": (lambda x, t: power(EULER_E, mul(t, x)), {}),
    "cdf": (lambda x, t: Term("indicator", Term("rel", "<=", x, t)), {}),
}
_ORDERS = {
    "power": "order n of the moments",
    "odds": "order n of the moments of x/(1 + x)",
    "pgf": "t > 0 in the mean of t^x",
    "laplace": "t > 0 in the mean of exp(-t x)",
    "mgf": "t in the mean of exp(t x)",
    "cdf": "t in the probability of x <= t",
    "set": "set B in the probability of x in B",
}


def holds(statement: Term, scope: Scope) -> bool:
    """Whether a `follows`, `same_law` or `independent` statement is proved throughout a scope."""
    objects, conditions = operands(statement)
    values = values_of(statement, scope)
    if statement.op == "follows":
        demand_valid(statement.args[1], scope)
        evaluate.evaluate(Term("E", ONE, *conditions), scope)
    if statement.op == "independent" and all(
        share_nothing(*pair, scope) for pair in combinations(values, 2)
    ):
        use("independence")
        return True
    if (
        statement.op == "follows"
        and is_on("posterior")
        and _is_the_posterior(statement, values[0], scope)
    ):
        return True
    if any(sort_of(x) == "measure" for x in objects):
        use("partitions_determine")
        return holds_for_numbers(*partitions.on_a_partition(statement, scope))
    return holds_for_numbers(statement, scope)


def operands(statement: Term) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
    """The random objects that a statement is about, and its conditions."""
    if statement.op == "follows":
        return statement.args[:1], statement.args[2:]
    return statement.args, ()


def values_of(statement: Term, scope: Scope) -> list[Term]:
    objects, conditions = operands(statement)
    return [conditioning.operand(x, conditions, scope) for x in objects]


def _is_the_posterior(statement: Term, value: Term, scope: Scope) -> bool:
    law, alpha = (
        evaluate.evaluate(statement.args[1], scope),
        conditioning.posterior(value, statement.args[2:], scope),
    )
    if alpha is None or law.op != "law" or law.args[0] != "DP":
        return False
    region = probes.any_set()
    return is_zero(sub(*[probes.mass_on(m, region, scope) for m in (alpha, law.args[1])]), scope)


def holds_for_numbers(statement: Term, scope: Scope) -> bool:
    failure = None
    for kinds in _determining(statement, scope):
        tests = [_symbolic_test(kind) for kind in kinds]

        def agrees(case: Scope, tests: list[Test] = tests, kinds: tuple[str, ...] = kinds) -> bool:
            left, right = sides(statement, tests, case)
            note(f"for every {_ORDERS[kinds[0]]}, the left side gives", left)
            note("and the right side gives", right)
            return is_identity(in_free_variables(sub(left, right), case), case)

        try:
            if all(result is True for _, _, result in cases.by_cases(agrees, scope)):
                use("moments_determine")
                return True
        except Undecided as error:
            failure = failure or error
    if failure:
        raise failure
    return False


def sides(statement: Term, tests: Sequence[Test], scope: Scope) -> Sides:
    """Two expectations that are equal if the statement is true."""
    conditions, values = operands(statement)[1], values_of(statement, scope)

    def mean(term: Term) -> Term:
        return evaluate.evaluate(Term("E", term, *conditions), scope)

    if statement.op == "independent":
        parts = [test(x, scope) for test, x in zip(tests, values, strict=True)]
        return mean(mul(*parts)), mul(*map(mean, parts))
    if statement.op == "same_law":
        _check_lengths(values[0], values[1], scope)
        return mean(tests[0](values[0], scope)), mean(tests[0](values[1], scope))
    model, names = from_law(statement.args[1], scope)
    given = frozenset().union(*[c.names for c in conditions if not is_event(c)])
    if not statement.args[1].names <= given:
        raise Undecided("the law has random parameters that are not among the variables given")
    _check_lengths(values[0], model, scope=scope)
    under_law = partial(evaluate.evaluate, Term("E", tests[0](model, scope)))
    expected = conditioning.by_observed_cases(under_law, names, scope.without_outcomes())
    return mean(tests[0](values[0], scope)), released(expected, names)


def from_law(law: Term, scope: Scope) -> tuple[Term, frozenset[Name]]:
    """A new variable with a law whose random parameters are held fixed, and their names."""
    value = evaluate.evaluate(law, scope)

    def hold(node: Term, _: Scope) -> Term | None:
        return Term("given", released(node, value.names)) if node.names else None

    held = evaluate.settle(value, scope, hold)
    model = evaluate.evaluate(Term("draw", Name("Y", is_auxiliary=True), held), scope)
    if base := simplex_base(law):
        model = variables.coordinates(model, evaluate.evaluate(base.args[1], scope))
    return model, value.names


def _check_lengths(first: Term, second: Term, scope: Scope) -> None:
    sizes = [vectors.length(x) if x.op == "vec" else ONE for x in (first, second)]
    demand(sub(*sizes), NIL, scope, "the two sides have different numbers of parts")


def _symbolic_test(kind: str) -> Test:
    if kind == "set":
        return _set_test()
    function, domain = _KINDS[kind]
    name = "n" if domain is _NATURAL else "t"
    order, orders = fresh(name, **domain), fresh(name, family=True, **domain)

    def test(x: Term, scope: Scope) -> Term:
        if x.op != "vec":
            return function(x, order)
        parts = vectors.mapped(x, lambda part, at: function(part, Term("member", orders, at)))
        return events.folded("prod", parts, scope)

    return test


def _set_test() -> Test:
    sets: dict[int, Term] = {}

    def test(x: Term, _: Scope) -> Term:
        parts = enumerate(x.args if x.op == "vec" else [x])
        return mul(
            *[
                Term("indicator", Term("in", p, sets.setdefault(i, fresh("B", "set"))))
                for i, p in parts
            ]
        )

    return test


def _determining(statement: Term, scope: Scope) -> Iterator[tuple[str, ...]]:
    """Kinds of test whose agreement proves the statement: one kind, or one for each object."""
    values = values_of(statement, scope)
    if statement.op == "independent":
        yield from list(product(*[_kinds([x], scope) for x in values]))[:4]
        return
    if statement.op == "follows":
        values.append(from_law(statement.args[1], scope)[0])
    yield from ((kind,) for kind in _kinds(values, scope))


def _kinds(values: list[Term], scope: Scope) -> list[str]:
    """Tests that tell these laws apart. Moments do if one of the laws has light tails."""
    numbers = [_numbers(x, scope) for x in values]
    every = [pair for each in numbers for pair in each]
    positive = all(inner.holds(x, NONNEG) for x, inner in every)
    laws = {law_name(draw) for x in values for draw in draws_of(x)}
    light = any(all(_has_light_tails(x, inner) for x, inner in each) for each in numbers)
    listed = all(x.op != "vec" or vectors.is_concrete(x) for x in values)
    has_logs = any(t.op == "log" for x in values for t in random_nodes(x))
    suitable = {
        "set": listed and any(sort_of(x) == "point" for x, _ in every),
        "pgf": all(is_integer(x) for x, _ in every) or laws <= {"Multinomial", "Categorical"},
        "mgf": "Normal" in laws,
        "power": light and not has_logs,
        "laplace": positive and ("Gamma" in laws or has_logs),
        "odds": positive and not light,
        "cdf": listed
        and any(t.op in ("indicator", "abs") for x in values for t in random_nodes(x)),
    }
    return [kind for kind, fits in suitable.items() if fits] + ["power"] * (light and has_logs)


def _numbers(value: Term, scope: Scope) -> list[tuple[Term, Scope]]:
    items = value.args if value.op == "vec" else [value]
    return [scope.enter(item)[::2] if item.op == "each" else (item, scope) for item in items]


def _has_light_tails(x: Term, scope: Scope) -> bool:
    """Bounded, or linear in Gamma and Normal variables of fixed laws, with bounded coefficients."""
    if tails.has_all_moments(x):
        laws = [t for t in walk(x, _is_open) if t.op == "law" and t.args[0] in ("Gamma", "Normal")]
        abstract = any(t.op == "sym" and sort_of(t) == "measure" for t in walk(x, _is_open))
        if not laws and not abstract:
            return True
        wide = [draw for draw in draws_of(x) if law_name(draw) not in ("Dirichlet", "Categorical")]
        if (
            not abstract
            and all(d.args[1] in laws and not d.args[1].names for d in wide)
            and _degree_in(x, wide) == 1
        ):
            return True
    return is_small(x, scope)


def _is_open(term: Term) -> bool:
    """Whether what lies below a term can make it unbounded."""
    return (
        term.op not in ("indicator", "given")
        and law_name(term) not in ("Dirichlet", "Categorical")
        and (bool(term.names) or sort_of(term) in ("measure", "law"))
    )


def _degree_in(x: Term, draws: list[Term]) -> int | None:
    return degree(x, lambda t: not draws_of(t).isdisjoint(draws))
