"""A false neighbour of a true statement. The docstrings say why, without the engine."""

from fractions import Fraction

from dpexact.model.sorts import sort_of
from dpexact.model.terms import Term, num

NUDGE, TWO = num(Fraction(1, 1000)), num(2)
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "!=": "="}


def false_neighbour(statement):
    return NEIGHBOURS[statement.op](*statement.args)


def _chain(*links):
    """A chain is false if one link is."""
    return Term("chain", _link(*links[0].args), *links[1:])


def _link(sign, left, right):
    """x = y rules out x = y + 1/1000, or 2y for a measure of mass 1. x <= y rules out x > y."""
    if sign != "=":
        return Term("rel", OPPOSITE[sign], left, right)
    moved = Term("mul", TWO, right) if sort_of(right) == "measure" else Term("add", right, NUDGE)
    return Term("rel", "=", left, moved)


def _follows(variable, law, *conditions):
    """A variable has one law."""
    return Term("follows", variable, _another_law(law), *conditions)


def _another_law(law):
    """Doubling the shapes keeps the mean and changes the variance. Other laws move their mass."""
    if law.op != "law":
        return Term("div", Term("add", law, Term("delta", num(0))), TWO)
    name, *parameters = law.args
    if name == "Dirichlet":
        return Term("law", name, Term("vec", _doubled(parameters[0])))
    if name == "DP":
        return Term("law", name, _doubled(parameters[0]), *parameters[1:])
    assert name in ("Beta", "Gamma", "Uniform"), f"give {name} a neighbour"
    return Term("law", name, *map(_doubled, parameters))


def _doubled(term):
    return Term("mul", TWO, term)


def _same_law(left, right):
    """Only 0 has the law of its double."""
    return Term("same_law", left, _doubled(right))


def _independent(first, *others):
    """Only a constant is independent of itself."""
    return Term("independent", first, *others[:-1], Term("vec", others[-1], first))


NEIGHBOURS = {
    "chain": _chain,
    "follows": _follows,
    "same_law": _same_law,
    "independent": _independent,
}
