"""How a reason mentions a derived term: as a formula only if all its names are the user's."""

from itertools import islice

from dpexact.model.terms import Name, Term, walk
from dpexact.model.text import text

MAX_NODES, MAX_CHARACTERS = 80, 200
_INTERNAL = frozenset({"density_at", "drawn", "coordinate", "normaliser", "table", "pair"})
_KINDS = {
    "a sum": ("add", "sum"),
    "a product": ("mul", "prod"),
    "a power": ("pow",),
    "a logarithm": ("log",),
    "an absolute value": ("abs",),
    "a Gamma function": ("gamma", "factorial"),
    "a polygamma function": ("polygamma",),
    "a rising factorial": ("rising",),
    "an incomplete beta function": ("betainc",),
    "an incomplete gamma function": ("gammainc",),
    "an indicator": ("indicator",),
    "an integral": ("against", "integral", "simplex", "surface", "normaliser"),
    "an expectation": ("E",),
    "a density": ("density_at", "density"),
    "a relation": ("rel",),
    "a random variable": ("draw", "part", "given", "coordinate"),
    "a vector": ("vec", "each"),
}


def kind_of(term: Term) -> str:
    return next((kind for kind, ops in _KINDS.items() if term.op in ops), "a term")


def is_typed(term: Term, declared: frozenset[Term] = frozenset()) -> bool:
    """Whether it prints with declared names alone."""
    nodes = list(walk(term, lambda node: node.op != "draw"))
    draws = [node for node in nodes if node.op == "draw"]
    shown = {*nodes, *[node for draw in draws for index in draw.args[2:] for node in walk(index)]}
    return not (
        any(node.op in _INTERNAL for node in nodes)
        or any(draw.args[0].is_auxiliary for draw in draws)
        or any(symbol.args[0].serial for symbol in term.free - declared & shown)
    )


def mention(term: Term) -> str:
    is_short = (
        next(islice(walk(term, lambda node: node.op != "draw"), MAX_NODES, None), None) is None
    )
    if is_short and is_typed(term) and len(formula := text(term, arrange=True)) <= MAX_CHARACTERS:
        return formula
    return f"{kind_of(term)} that arises on the way"


def mention_family(name: Name) -> str:
    return "an auxiliary family" if name.is_auxiliary else name.text
