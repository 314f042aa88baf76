"""What each law needs of its parameters."""

from __future__ import annotations

from dpexact.derive import cases, counts, evaluate, events, measures, outcomes
from dpexact.derive.expansion import expansion
from dpexact.derive.identities import in_free_variables
from dpexact.kernel import vectors
from dpexact.kernel.defined import demand, demand_integer
from dpexact.kernel.facts import NIL, NONNEG, POS, law_name
from dpexact.kernel.normal import expanded
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import sub, vector
from dpexact.model.sorts import sort_of
from dpexact.model.terms import ONE, Term, sym, unnamed

FEW = 100  # trials


def demand_valid(law: Term, scope: Scope) -> None:
    """Check the parameters of a typed law, or that a measure is a probability measure."""
    law = unnamed(law)
    value = evaluate.evaluate(law, scope)
    if law.op != "law":
        _demand_probability(value, scope)
    elif law.args[0] != "DP":
        _demand_parameters(value, scope)
    elif len(law.args) == 3:
        concentration, base = (evaluate.evaluate(arg, scope) for arg in law.args[1:])
        demand(concentration, POS, scope, "its concentration is not positive")
        (_demand_parameters if sort_of(base) == "law" else _demand_probability)(base, scope)
    else:
        demand_measure(value.args[1], scope)
        demand(measures.total(value.args[1], scope), POS, scope, "its measure has no mass")


def demand_valid_on_outcomes(law: Term, scope: Scope) -> None:
    """The same, in each case of the counts and the indicators in the law."""
    value = evaluate.evaluate(unnamed(law), scope)
    for node in outcomes.random_nodes(value):
        if not node.free <= value.free:
            continue
        if node.op == "draw" and law_name(node) == "Categorical" and not counts.is_listed(node):
            category = sym("category", "integer", serial=hash(node.order))  # the same in each case
            inner = scope.between(category, ONE, vectors.length(node.args[1].args[1]))
            return demand_valid_on_outcomes(outcomes.assign(value, {node: category}), inner)
        if span := _outcome_range(node):
            low, high = span
            while low < high:
                middle = (low + high) // 2
                is_below = scope.decide(sub(middle, node), NONNEG)
                low, high = (low, middle) if is_below else (middle + 1, high)
    for condition in cases.open_indicators(value):
        scope.decide(*condition)
    return demand_valid(law, scope)


def _outcome_range(node: Term) -> tuple[int, int] | None:
    """The least and the greatest value of a count that has few."""
    draw = node.args[0] if node.op == "part" else node
    if draw.op != "draw" or not counts.is_listed(draw):
        return None
    size = draw.args[1].args[1]
    if law_name(draw) == "Categorical":
        return 1, len(size.args)
    return (0, size.args[0]) if node.op == "part" and size.args[0] <= FEW else None


def _demand_probability(measure: Term, scope: Scope) -> None:
    demand_measure(measure, scope)
    excess = sub(measures.total(measure, scope), 1)
    demand(excess, NIL, scope, "its measure does not have total mass 1")


def demand_measure(measure: Term, scope: Scope) -> None:
    for leaf, weight in expansion(measure, lambda t: sort_of(t) == "measure").items():
        demand(weight, NONNEG, scope, "its measure has a negative weight")
        if leaf.op == "law":
            _demand_parameters(leaf, scope)
        elif leaf.op == "sum":
            body, _, inner = scope.enter(leaf)
            demand_measure(body, inner)


def _demand_parameters(law: Term, scope: Scope) -> None:
    name, *values = law.args
    name = "Dirichlet" if name == "Simplex" else name
    if name in ("Binomial", "Multinomial"):
        demand_integer(expanded(values[0], scope), "the number of trials")
        demand(values[0], NONNEG, scope, "its number of trials is negative")
    if name in ("Beta", "Dirichlet"):
        shapes = vector(values) if name == "Beta" else values[0]
        demand(_total(shapes, "a shape", scope), POS, scope, "it has no positive shape")
    elif name in ("Bernoulli", "Binomial"):
        for gap in (values[-1], sub(1, values[-1])):
            demand(gap, NONNEG, scope, "its probability is outside [0, 1]")
    elif name in ("Categorical", "Multinomial"):
        total = _total(values[-1], "a probability", scope)
        demand(sub(total, 1), NIL, scope, "its probabilities do not add up to 1")
    elif name == "Gamma":
        for value, role in zip(values, ("shape", "rate"), strict=True):
            demand(value, POS, scope, f"its {role} is not positive")
    elif name == "Pareto":
        demand(values[0], POS, scope, "its shape is not positive")
    elif name == "Normal":
        demand(values[1], POS, scope, "its standard deviation is not positive")
    else:
        demand(sub(values[1], values[0]), POS, scope, "its interval is empty")


def _total(weights: Term, role: str, scope: Scope) -> Term:
    def checked(inner: Scope, weight: Term) -> Term:
        demand(weight, NONNEG, inner, f"{role} is negative")
        return weight

    for item in dict.fromkeys(weights.args):
        evaluate.part_by_part(checked, [vector([item])], scope) if item.op == "each" else checked(
            scope, item
        )
    return in_free_variables(events.folded("sum", weights, scope), scope)
