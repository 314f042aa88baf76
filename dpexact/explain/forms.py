"""Forms in which a lecturer would write a term. Whatever uses one is checked afterwards."""

from functools import cache
from math import factorial

from dpexact.kernel.ranges import subscripts
from dpexact.model.algebra import add, base_and_exponent, build, factors, mul, summands
from dpexact.model.arrange import arranged
from dpexact.model.positions import linear
from dpexact.model.terms import INFINITY, ONE, ZERO, Name, Term, num, rebound, substitute, sym, walk
from dpexact.model.text import text
from dpexact.verify.tidy import size

_ARITHMETIC = ("add", "mul", "neg", "div", "pow")
_WHOLE = ("named", "draw", "part", "member", "law")
_SMALL = frozenset(map(num, range(1, 7)))
RANGES = ("sum", "prod", "each")


def algebraic(term: Term) -> Term:
    """Typed arithmetic in the shape of derived terms. Anything else is left whole."""
    if term.op in _ARITHMETIC:
        return build(term.op, *map(algebraic, term.args))
    return term


def with_names(term: Term, definitions: list[tuple[Term, Term]]) -> Term:
    """Terms are compared as they print, so that typed and derived ones can meet."""

    @cache
    def visit(node: Term) -> Term:
        if node.op in _WHOLE or not node.children:
            return node
        if node.op in ("rising", "factorial") and node.args[-1] is ZERO:
            return ONE
        if node.op in ("gamma", "factorial") and node.args[0] in _SMALL:
            return num(factorial(node.args[0].whole - (node.op == "gamma")))
        node = _two_sided(node) if node.op == "rel" else from_one(node)
        for name, meaning in definitions if node.op in ("add", "sum", "prod") else ():
            if (found := _named(node, name, meaning)) is not None:
                return add(found[0], *map(visit, found[1:]))
        return build(node.op, *[visit(x) if type(x) is Term else x for x in node.args])

    return visit(term)


def _two_sided(event: Term) -> Term:
    """x - y = 0 as x = y."""
    parts = summands(event.left) if event.right is ZERO else ()
    moved = add(*[-part for part in parts if (-part).op not in ("mul", "num", "add")])
    return event if moved is ZERO else Term("rel", event.sign, event.left + moved, moved)


def _named(node: Term, name: Term, meaning: Term) -> list[Term] | None:
    """A name, and the summands of a node that it does not account for."""
    if name.args[2:]:  # an index is read from the end of a range
        if len(name.args) > 3 or not node.op == meaning.op != "add":
            return None
        index = {name.args[2]: arranged(node.high)}
        name, meaning = substitute(name, index), substitute(meaning, index)
    if meaning.op not in ("add", "sum", "prod") or size(node) > 200:
        return None
    parts = {_printed(part): part for part in summands(node)}
    wanted = [_printed(part) for part in summands(meaning)]
    if not parts.keys() >= set(wanted):
        return None
    return [name, *[part for words, part in parts.items() if words not in wanted]]


def _printed(term: Term) -> str:
    if term.op in ("sum", "prod"):
        term = rebound(term, sym("#0", "integer"))
    return text(term, arrange=True)


def from_one(term: Term) -> Term:
    """A range over b[j - k], j = k + 1..k + m, as one over b[j], j = 1..m."""
    if term.op not in RANGES or term.high is INFINITY:
        return term
    j, shift = term.variable, linear(term.low) - 1
    is_part = any(use.op == "part" and j in at.free for use, at in subscripts(term.body))
    is_shifted = any(linear(at) + shift is j for _, at in subscripts(term.body))
    if shift is ZERO or not (is_shifted or is_part and term.op == "each"):
        return term
    body = plain_indices(substitute(term.body, {j: j + shift}))
    return Term(term.op, body, j, ONE, linear(term.high) - shift)


def plain_indices(term: Term) -> Term:
    """R[k + 1 - 1] as R[k]."""
    indices = [i for node in walk(term) if node.op == "named" for i in node.args[2:]]
    indices += [at for _, at in subscripts(term)]
    indices += [end for node in walk(term) if node.op in RANGES for end in node.ends]
    return substitute(term, {i: arranged(linear(i)) for i in indices if i.op in ("add", "within")})


def distributed(term: Term) -> Term:
    """Powers and products of products, as products of powers: prod (c x[j])^r[j] is
    c^(sum r[j]) prod x[j]^r[j].
    """
    if term.op == "mul":
        return mul(*map(distributed, term.args))
    if term.op == "pow" and term.base.op in ("mul", "prod"):
        inner = distributed(term.base)
        return mul(*[_raised(factor, term.exponent) for factor in factors(inner)])
    if term.op != "prod":
        return term
    parts, moving = [], dict[frozenset[Name], Term]()
    for factor in factors(distributed(algebraic(term.body))):
        base, exponent = base_and_exponent(factor)
        if term.variable in base.free:
            moving[base.names] = moving.get(base.names, ONE) * factor
        else:
            parts.append(base ** Term("sum", exponent, *term.args[1:]))
    return mul(*parts, *[Term("prod", body, *term.args[1:]) for body in moving.values()])


def _raised(factor: Term, exponent: Term) -> Term:
    if factor.op == "prod":
        return Term("prod", distributed(factor.body**exponent), *factor.args[1:])
    base, inner = base_and_exponent(factor)
    return base ** (inner * exponent)


def reads_alike(first: Term, second: Term) -> bool:
    """Whether two terms differ only in their order and their abbreviations."""

    def plain(node: Term) -> Term:
        if node.op in RANGES:
            node = rebound(node, sym(f"#{size(node)}", "integer"))
        if node.op in _WHOLE[1:] or not node.children:
            return node
        return build(node.op, *[plain(x) if type(x) is Term else x for x in node.args])

    def spelled(term: Term) -> str:
        short = {n: n.meaning for n in walk(term) if n.op == "named" and not n.names}
        return text(plain(substitute(term, short)), arrange=True)

    return size(first) + size(second) < 400 and spelled(first) == spelled(second)
