"""What each law needs of its parameters."""

from __future__ import annotations

from dpexact.derive import evaluate, events, measures
from dpexact.derive.expansion import expansion
from dpexact.derive.identities import in_free_variables
from dpexact.kernel.defined import demand, demand_integer
from dpexact.kernel.facts import NIL, NONNEG, POS
from dpexact.kernel.normal import expanded
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import sub, vector
from dpexact.model.sorts import sort_of
from dpexact.model.terms import Term, unnamed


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
