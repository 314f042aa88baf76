"""The moment or the mass that tells two laws apart, in the names that the statement uses."""

from collections.abc import Iterator
from itertools import chain, count, islice, repeat

from dpexact.model.algebra import factors, int_of
from dpexact.model.arrange import arranged
from dpexact.model.positions import linear
from dpexact.model.results import SUBJECT, Witness
from dpexact.model.sorts import sort_of
from dpexact.model.spelling import respelled
from dpexact.model.terms import Term, num, substitute, walk


def separating_quantities(link: Term, witness: Witness) -> tuple[Term, Term | None]:
    """What a true statement would make equal. The second is None for a mean under a named law."""
    numbers = {key: value for key, value in witness.values.items() if value.op == "num"}

    def tested(test: Term, subject: Term) -> Term:
        places = [node for node in walk(test) if node.op == "part" and node.draw is SUBJECT]
        parts = {node: _part(subject, node.position.whole, numbers) for node in places}
        return substitute(arranged(test), parts or {SUBJECT: subject})

    if link.op == "independent":
        each = [*map(tested, witness.tests, link.args)]
        product = Term("mul", *chain(*map(factors, each)))
        return Term("E", product), Term("mul", *[Term("E", factor) for factor in each])
    test = witness.tests[0]
    if link.op == "rel":
        return tested(test, link.left), tested(test, link.right)
    if link.op == "same_law":
        return _mean(tested(test, link.args[0])), _mean(tested(test, link.args[1]))
    return _mean(tested(test, link.subject), *link.conditions), None


def _mean(term: Term, *conditions: Term) -> Term:
    if term.op == "indicator":
        return Term("P", term.event, *conditions)
    return Term("E", term, *conditions)


def _part(vector: Term, position: int, numbers: dict[Term, Term]) -> Term:
    return next(islice(_parts(vector, numbers), position - 1, None), _at(vector, position))


def _at(vector: Term, position: int) -> Term:
    return Term("part", vector, num(position))


def _parts(term: Term, numbers: dict[Term, Term]) -> Iterator[Term]:
    """Each part as it would be typed, as far as the witness's numbers tell the lengths."""
    term = respelled(term)
    if term.op == "vec":
        for item in term.args:
            yield from _parts(item, numbers) if sort_of(item) == "vector" else [item]
    elif term.op == "each":
        low, high = (int_of(linear(substitute(end, numbers))) for end in term.ends)
        if low is not None:
            indices = count(low) if high is None else range(low, high + 1)
            yield from (substitute(term.body, {term.variable: num(i)}) for i in indices)
    elif term.op == "named":
        yield from _parts(term.meaning, numbers)
    elif term.op in ("add", "mul", "neg", "div", "pow") and sort_of(term) == "vector":
        columns = [_parts(x, numbers) if sort_of(x) == "vector" else repeat(x) for x in term.args]
        yield from (Term(term.op, *operands) for operands in zip(*columns, strict=False))
