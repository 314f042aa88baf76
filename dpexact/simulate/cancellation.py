"""Other ways to write a sum whose terms cancel, as 1 - X does when X is within 1e-400 of 1."""

from dpexact.model.algebra import add, base_and_exponent, factors, int_of, mul, power
from dpexact.model.terms import ONE, ZERO, Term, num, walk
from dpexact.simulate.conditions import law_name, parts_of, vector_law

MAX_NODES = 200
_MULTILINEAR = ("add", "mul", "times")


def rewritten(term: Term) -> list[Term] | None:
    """Terms with the same sum, in which the cancelling was done on the symbols."""
    nodes = list(walk(term, lambda node: node.op in _MULTILINEAR))
    if len(nodes) > MAX_NODES:
        return None
    if (fraction := _over_one_denominator(term)) is not None:
        return [fraction]
    for node in nodes:
        parts = _parts_of_one(node)
        if 0 < len(parts) <= MAX_NODES and _degree(term, set(parts)) == 1:
            # Where f is affine and the parts sum to 1, f(parts) = sum_i part_i f(corner i).
            corners = [{p: ONE if p is part else ZERO for p in parts} for part in parts]
            return [mul(p, _at(term, corner)) for p, corner in zip(parts, corners, strict=True)]
    return None


def _over_one_denominator(term: Term) -> Term | None:
    for summand in term.args:
        for base, exponent in map(base_and_exponent, factors(summand)):
            if int_of(exponent) == -1 and base.op == "add" and (base.names or base.free):
                top = add(*[mul(other, base) for other in term.args])
                return mul(top, power(base, -1)) if _is_simpler(top, term) else None
    return None


def _is_simpler(top: Term, term: Term) -> bool:
    def divisions(sum_: Term) -> int:
        return sum(node.op == "pow" for node in walk(sum_, lambda n: n.op in _MULTILINEAR))

    return divisions(top) < divisions(term)


def _parts_of_one(node: Term) -> list[Term]:
    """Values that sum to 1, with this one among them, each known to full precision."""
    if node.op == "mass" and node.args[0].op == "draw":
        measure, region = node.args
        other = region.args[0] if region.op == "complement" else Term("complement", region)
        return [node, Term("mass", measure, other)]
    whole = node.args[0] if node.op == "part" else node
    law = (vector_law(whole) or law_name(whole)) if whole.op == "draw" else ""
    if law == "Dirichlet":
        return [Term("part", whole, num(i + 1)) for i in range(parts_of(whole))]
    if law == "Beta" or (whole.op == "sym" and whole.args[0].high == 1):
        return [whole, Term("part", whole, num(2))]
    return []


def _degree(term: Term, parts: set[Term]) -> int:
    if term.op not in _MULTILINEAR:
        return int(term in parts)
    degrees = [_degree(arg, parts) for arg in term.args]
    return max(degrees) if term.op == "add" else sum(degrees)


def _at(term: Term, corner: dict[Term, Term]) -> Term:
    if term.op not in _MULTILINEAR:
        return corner.get(term, term)
    return (add if term.op == "add" else mul)(*[_at(arg, corner) for arg in term.args])
