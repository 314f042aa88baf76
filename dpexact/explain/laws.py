"""Statements about laws, by means that determine a law; measures, on a finite partition."""

from dataclasses import replace
from functools import cache
from typing import Any

from dpexact.derive.calculus.draws import as_random
from dpexact.derive.calculus.parts import part_by_part
from dpexact.derive.context import Context
from dpexact.derive.laws.law import MOMENTS, POSITIVE, Transform
from dpexact.derive.probability.equality import SETS, determining, from_law, operands
from dpexact.derive.probability.partitions import on_a_partition
from dpexact.explain.chains import ended, worked
from dpexact.explain.densities import multiplied
from dpexact.explain.desk import Desk, by_lemmas
from dpexact.explain.facts import by_mass, by_posterior
from dpexact.explain.forms import from_one
from dpexact.explain.places import WORKED_OUT, holds_any, variables_in
from dpexact.explain.reasons import REASONS, Reason
from dpexact.explain.relations import of_link
from dpexact.kernel import vectors
from dpexact.model.algebra import power, vector
from dpexact.model.errors import Undecided
from dpexact.model.laws import is_process, values_of
from dpexact.model.results import Line
from dpexact.model.sorts import sort_of
from dpexact.model.terms import ONE, ZERO, Name, Term, fresh, rebound, substitute, walk
from dpexact.model.text import text
from dpexact.verify.tidy import as_derived

LONG = 400  # characters of a line, past which a lemma explains more than the moments do
_NOUNS = {MOMENTS.words: "moments", SETS.words: "probabilities"}


def of_law(statement: Term, desk: Desk) -> list[Line]:
    """The lines that lead to a statement, and then the statement itself."""
    if any(sort_of(x) == "measure" for x in operands(statement)[0]):
        lines = desk.tried(_on_cells, statement, desk) or []
        return [*lines, desk.conclusion(statement, REASONS["partitions_determine"])]
    found = desk.tried(_by_means, statement, desk) or desk.tried(_by_tails, statement, desk)
    lines, reason = found or ([], REASONS["moments_determine"])
    return [*lines, desk.conclusion(statement, reason)]


def _by_means(statement: Term, desk: Desk) -> tuple[list[Line], Reason] | None:
    context = desk.context(statement)
    objects, conditions = operands(statement)
    for kinds in determining(statement, context):
        start, taken = len(desk.declarations), set(desk.taken)
        values = [x if sort_of(x) != "vector" else _parts(x, context) for x in objects]
        orders = [_orders(kind, x, desk) for kind, x in zip(kinds, values, strict=False)]
        kinds, orders = kinds * len(values), orders * len(values)
        tests = [_test(*each, desk) for each in zip(kinds, values, orders, strict=False)]
        noun = _NOUNS.get(kinds[0].words, "means")
        if statement.op == "follows":
            model, names = from_law(statement.law, context)
            model = vector(map(from_one, model.args)) if model.op == "vec" else model
            test = _test(kinds[0], model, orders[0], desk)
            goal = desk.tried(_under_law, test, names, desk)
            lines, last = worked(
                Term("E", tests[0], *conditions),
                desk,
                [by_posterior, *[by_mass] * (objects[0].op == "mass")],
            )
            lines = goal and ended(lines, last, goal, desk) or lines
            words = f"these are the {noun} of that law, and they determine it"
        else:
            means = [Term("E", test) for test in tests]
            joint = Term("E", Term("mul", *tests)), Term("mul", *means)
            link = Term("rel", "=", *(joint if statement.op == "independent" else means))
            lines, last = of_link(link, desk, {}), ZERO
            words = (
                f"all mixed {noun} factor"
                if statement.op == "independent"
                else f"they have the same {noun}, which determine the law"
            )
        if lines and not holds_any(last, WORKED_OUT):
            return lines, Reason(words)
        del desk.declarations[start:]
        desk.taken = taken
    return None


def _by_tails(statement: Term, desk: Desk) -> tuple[list[Line], Reason] | None:
    """The distribution function of a least or a greatest value."""
    if statement.op != "follows" or (x := statement.subject).op not in ("min", "max"):
        return None
    is_bounded = statement.law.op == "law" and statement.law.kind == "Beta"
    t = desk.symbol("t s z", "any level", **POSITIVE)
    if is_bounded:
        desk.assume(Term("rel", "<", t, ONE))
    sign, conditions = ">" if x.op == "min" else "<=", statement.conditions
    events = Term("and", *[Term("rel", sign, part, t) for part in x.args])
    link = Term(
        "rel", "=", Term("P", Term("rel", sign, x, t), *conditions), Term("P", events, *conditions)
    )
    first = desk.line(link, Reason(f"it holds for the {x.op}imum if it holds for each"))
    lines = [replace(line, continues=True) for line in worked(link.right, desk)[0]]
    words = "that law has the same distribution function"
    return ([first, *lines], Reason(words)) if first and lines else None


def _parts(x: Term, context: Context) -> Term:
    is_listed = x.op == "vec" and all(sort_of(part) == "number" for part in x.args)
    return x if is_listed else vector(map(from_one, context.evaluate(x).args))


def _under_law(test: Term, names: frozenset[Name], desk: Desk) -> Term:
    context = desk.context(test)
    return desk.spelled(as_derived(as_random(context.evaluate(Term("E", test)), names), context))


def _orders(kind: Transform, x: Term, desk: Desk) -> Term:
    """New symbols, one for a number, or a vector of them."""
    if kind is SETS:
        wanted, reason, domain = "A B C", "any set", {"kind": "set"}
    elif kind.domain == MOMENTS.domain:
        wanted, reason, domain = "n k r s l q i", "any order", kind.domain
    else:
        wanted, reason, domain = "t s z w", f"any {kind.words}", kind.domain

    def for_item(item: Term) -> Term:
        if item.op != "each":
            return desk.symbol(wanted, reason, **domain)
        letters = "r s q n" if domain == MOMENTS.domain else wanted
        family = desk.symbol(letters, reason, family=True, **domain)
        member = Term("member", family, item.variable)
        if domain == MOMENTS.domain:
            desk.abbreviate(Term("sum", member, *item.args[1:]), "R N T", "their total")
        return Term("each", member, *item.args[1:])

    return vector(map(for_item, x.args)) if x.op == "vec" else for_item(x)


def _test(kind: Transform, x: Term, orders: Term, desk: Desk) -> Term:
    def at(_: Any, part: Term, order: Term) -> Term:
        return Term("indicator", Term("in", part, order)) if kind is SETS else kind.at(part, order)

    if x.op != "vec":
        return at(None, x, orders) if kind.at is not power else Term("pow", x, orders)
    runs = [(t, r) for t, r in zip(x.args, orders.args, strict=False) if t.op == r.op == "each"]
    if len(x.args) != len(orders.args) or any(t.ends != r.ends for t, r in runs):
        return multiplied(part_by_part(at, [x, orders], desk.context(Term("and", x, orders))))

    def item(part: Term, order: Term) -> Term:
        if part.op != "each":
            return at(None, part, order)
        return Term("each", at(None, part.body, rebound(order, part.variable).body), *part.args[1:])

    return desk.spelled(multiplied(vector(map(item, x.args, orders.args))))


def _on_cells(statement: Term, desk: Desk) -> list[Line]:
    """The same statement about vectors, in variables that are declared here."""
    on_cells, context = on_a_partition(statement, desk.context(statement))
    new = sorted(on_cells.free - statement.free, key=lambda s: s.order[1])
    size, symbols = next(iter(new), ONE), dict[Term, Term]()
    for old in new:
        symbols[old] = _renamed_symbol(old, symbols.get(size), desk)
    on_cells = _with_cells(substitute(on_cells, symbols), statement, desk)
    on_cells = _in_one_cell(on_cells, symbols.get(size, size), desk)
    lines, reason = _by_means(on_cells, desk) or ([], REASONS["moments_determine"])
    about_laws = [lemma for lemma in desk.lemmas if lemma.term and lemma.term.op == "follows"]
    if about_laws and any(len(line.text) > LONG for line in lines):
        lines, reason = [], Reason(f"{by_lemmas(about_laws).words}, on these cells")
    spelled = Term(on_cells.op, *[desk.spelled(x) for x in on_cells.args])
    return [*lines, *filter(None, [desk.line(spelled, reason)])]


def _in_one_cell(statement: Term, cells: Term, desk: Desk) -> Term:
    """A law given the cell of one point, with a name for that cell."""
    given = statement.conditions if statement.op == "follows" else ()
    if len(given) != 1 or given[0].op != "draw" or values_of(given[0]) != "category":
        return statement
    cell = desk.index("i l c h", cells, f"the value of {text(given[0])}")
    subject, law = (substitute(x, {given[0]: cell}) for x in (statement.subject, statement.law))
    is_tied = any(given[0].law.names & draw.names for draw in variables_in(subject))
    return Term("follows", subject, law, *[Term("rel", "=", given[0], cell)] * is_tied)


def _renamed_symbol(old: Term, size: Term | None, desk: Desk) -> Term:
    if size is None:
        return desk.symbol("m K", "the number of cells of a partition", kind="integer", low=2)
    if old.symbol.family:
        new = desk.symbol(
            "p q", "the masses that a fixed measure gives the cells", family=True, **POSITIVE
        )
        j = fresh("j", "integer")
        event = Term("rel", "=", Term("sum", Term("member", new, j), j, ONE, size), ONE)
    else:
        return desk.index("J I", size, "the cell of a fixed point")
    desk.assume(event)
    return new


def _with_cells(term: Term, typed: Term, desk: Desk) -> Term:
    """A process has become its masses, and a point its cell. Each gets a name with a prime."""
    kinds = {draw.name: draw for draw in walk(typed) if draw.op == "draw"}
    names: dict[Name, Name] = {}

    @cache
    def visit(node: Term) -> Term:
        args = [visit(x) if type(x) is Term else x for x in node.args]
        old = kinds.get(node.name) if node.op == "draw" else None
        is_cell = old and values_of(node) == "category" != values_of(old)
        if old and (is_process(old) or is_cell):
            if node.name not in names:
                names[node.name] = _declared(Term("draw", *args), bool(is_cell), desk)
            args[0] = names[node.name]
        return Term(node.op, *args)

    return visit(term)


def _declared(draw: Term, is_cell: bool, desk: Desk) -> Name:
    old, word = draw.name.text, desk.name(draw.name.text)
    if draw.indices and (not is_cell or any(i.free & draw.law.free for i in draw.indices)):
        raise Undecided("a family of vectors cannot be declared here")
    name = Name(word, () if is_cell else ((word, ONE, vectors.length(draw.law.shapes)),))
    indices = [fresh("i", "integer") for _ in draw.indices]
    statement = Term("follows", Term("draw", name, draw.law, *indices), desk.spelled(draw.law))
    reason = (
        f"the cell in which {old} lies" if is_cell else f"the masses that {old} gives the cells"
    )
    desk.variables.add(name)
    desk.declare("draw", statement, text(statement), reason)
    return name
