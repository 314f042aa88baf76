"""Using proved statements: as facts, as the goal itself, or to fold part of a random object."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from dpexact.derive.calculus.draws import apart, assign, draws_of, may_hold
from dpexact.derive.calculus.expansion import is_measure
from dpexact.derive.context import Context
from dpexact.derive.probability import probes
from dpexact.derive.probability.observations import is_event
from dpexact.kernel.facts import NONZERO, SIGNS_OF
from dpexact.kernel.normal import is_zero, linear_in, normal
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.laws import is_process, values_of
from dpexact.model.sorts import sort_of
from dpexact.model.terms import ZERO, Name, Term, walk
from dpexact.verify.domains import is_true
from dpexact.verify.matching import Binding, Pattern, plain

MAX_INSTANCES = 8


@dataclass(frozen=True)
class Lemma:
    """A statement known to hold under some assumptions; a hypothesis holds only as it stands."""

    statement: Term
    assumptions: tuple[Term, ...] = ()
    is_general: bool = True

    def instances(self, goal: Term, context: Context, derived: Term = ZERO) -> Iterator[Term]:
        """The lemma itself, and its instances whose sides occur in the goal."""
        if all(is_true(event, context) for event in self.assumptions):
            yield self.statement
        if not self.is_general:
            return
        pattern, statement = Pattern(self.statement, self.assumptions), plain(self.statement)
        sides = (
            [s for link in statement.args for s in link.sides]
            if statement.op == "chain"
            else [statement]
        )
        targets = [
            node for node in walk(Term("and", plain(goal), derived)) if node.free <= goal.free
        ]
        found = (
            b for s in sides if s.op != "sym" for t in targets for b in pattern.matches(s, t, {})
        )
        for binding in islice(found, MAX_INSTANCES):
            if (instance := pattern.instance(binding, context)) is not None:
                yield instance


def with_facts(lemmas: Sequence[Lemma], goal: Term, gap: Term, context: Context) -> Context | None:
    """The context with what the lemmas say, and with the means of their random relations."""
    derived = normal(gap, context) if lemmas and gap.op != "vec" and not gap.names else ZERO
    for lemma in lemmas:
        links = (
            [i.args for i in lemma.instances(goal, context, derived)]
            if lemma.statement.op == "chain"
            else []
        )
        for sign, left, right in (link.args for chain in links for link in chain):
            for known in _gaps(left, right, goal if sign != "!=" else ZERO, context):
                narrower = context.assume(known, SIGNS_OF[sign])
                if narrower is None:
                    return None
                context = narrower
    return context


def _gaps(left: Term, right: Term, goal: Term, context: Context) -> Iterator[Term]:
    def mean(x: Term, conditions: tuple[Term, ...] | None) -> Term:
        return context.evaluate(x if conditions is None else Term("E", x, *conditions))

    if sort_of(left) not in ("number", "point"):
        return
    means = {t.conditions for t in walk(goal) if t.op == "E" and t.free <= goal.free}
    # What holds almost surely may fail on an observed event of probability 0.
    means = {conditions for conditions in means if not any(map(is_event, conditions))}
    for conditions in [None, *(means if left.names or right.names else ())]:
        try:
            with context.step("aside"):
                gap = mean(left, conditions) - mean(right, conditions)
        except (Undefined, Undecided):
            continue
        if conditions is not None:
            context.use("monotonicity")
        yield gap


def settles(lemmas: Sequence[Lemma], goal: Term, context: Context) -> bool:
    """Whether a statement about laws is an instance of a lemma."""
    alike = [lemma for lemma in lemmas if lemma.statement.op == goal.op]
    instances = (instance for lemma in alike for instance in lemma.instances(goal, context))
    return any(_are_the_same(instance, goal, context) for instance in instances)


def _are_the_same(first: Term, second: Term, context: Context) -> bool:
    if len(first.args) != len(second.args):
        return False
    if first.op == "follows" and len(first.args) == 2:
        first = Term("follows", _with_twin(first.subject, second.subject, context), first.law)
    return all(_are_equal(x, y, context) for x, y in zip(first.args, second.args, strict=True))


def _with_twin(x: Term, model: Term, context: Context) -> Term:
    """x, with its one process that the model lacks exchanged for an independent one like it."""
    value, other = context.evaluate(x), context.evaluate(model)
    if "E" in {t.op for t in walk(Term("and", value, other))}:
        return x
    originals, twins = (
        [d for d in draws_of(a) - draws_of(b) if is_process(d) and d.free <= a.free]
        for a, b in ((value, other), (other, value))
    )
    if (
        len(originals) != 1
        or len(twins) != 1
        or originals[0].law is not twins[0].law
        or originals[0].law.names
    ):
        return x
    rest = assign(value, {originals[0]: Term("given", originals[0])})
    in_laws = any(originals[0].name in draw.law.names for draw in draws_of(value))
    if in_laws or may_hold(rest, originals[0], context) or may_hold(rest, twins[0], context):
        return x
    return assign(value, {originals[0]: twins[0]})


def _are_equal(x: Term, y: Term, context: Context) -> bool:
    if plain(x) is plain(y):
        return True
    if sort_of(x) != sort_of(y) or sort_of(x) in ("event", "set"):
        return False
    x, y = context.evaluate(x), context.evaluate(y)
    if x.op == y.op and x.op in ("law", "vec") and len(x.args) == len(y.args):
        pairs = zip(x.args, y.args, strict=True)
        return all(
            p is q or type(p) is Term and p.op != "each" and _are_equal(p, q, context)
            for p, q in pairs
        )
    if sort_of(x) == "measure":
        region = probes.any_set()
        x, y = probes.mass_on(x, region, context), probes.mass_on(y, region, context)
    return sort_of(x) in ("number", "point") and is_zero(x - y, context)


def folded(lemmas: Sequence[Lemma], goal: Term, context: Context) -> Term | None:
    """The goal with an instance of f(G, others) ~ law(G) replaced by G.

    That keeps the law of the whole, if the instance is independent of all that surrounds it.
    A measure is handled through its mass on any set, or on the one set of a numerical goal.
    """
    if not _is_plain_law(goal):
        return None
    is_measure, sets = (
        sort_of(goal.subject) == "measure",
        [s for s in goal.free if sort_of(s) == "set"],
    )
    region = probes.any_set() if is_measure or len(sets) != 1 else sets[0]

    def probe(x: Term) -> Term:
        return (
            probes.mass_on(x, region, context) if sort_of(x) == "measure" else context.evaluate(x)
        )

    for lemma in lemmas:
        if lemma.is_general and _is_plain_law(lemma.statement):
            whole = normal(probe(goal.subject), context)
            for instance, targets in _placements(lemma, whole, context):
                for pivot in (t for t in targets if _are_equal(t.law, instance.law, context)):
                    result = _replaced(
                        whole, probe(instance.subject), probe(pivot), targets, context
                    )
                    if result is not None:
                        context.note(
                            f"by a lemma, this has the law of {pivot.name.text}",
                            instance.subject,
                        )
                        return Term(
                            "follows",
                            probes.as_measure(result, region, context) if is_measure else result,
                            goal.law,
                        )
    return None


def _is_plain_law(statement: Term) -> bool:
    unconditional = statement.op == "follows" and len(statement.args) == 2
    return unconditional and sort_of(statement.subject) in ("number", "measure")


def _placements(lemma: Lemma, whole: Term, context: Context) -> Iterator[tuple[Term, list[Term]]]:
    """Instances of a lemma whose variables all stand alone in a derived term."""
    pattern = Pattern(lemma.statement, lemma.assumptions)
    originals = [t for t in walk(plain(lemma.statement)) if t.op == "draw"]
    if pattern.whole or any(draw.law.names for draw in originals):
        return
    alone = sorted((d for d in draws_of(whole) if d.free <= whole.free), key=lambda d: d.order)
    typed = [_as_typed(draw) for draw in alone if not draw.law.names]

    def extend(rest: list[Term], binding: Binding) -> Iterator[Binding]:
        if not rest:
            yield binding
        for target in typed if rest else ():
            for extended in pattern.matches(rest[0], target, binding):
                yield from extend(rest[1:], extended)

    for binding in islice(extend(originals, {}), 100):
        if (instance := pattern.instance(binding, context)) is not None:
            yield instance, [value for key, value in binding.items() if type(key) is Name]


def _as_typed(draw: Term) -> Term:
    """A derived draw with its law as a user would write it."""
    name, law, *indices = draw.args
    if values_of(draw) == "shares" and not name.parts:
        law = Term("law", "Beta", *law.shapes.args)
    elif is_process(draw):
        concentration, base = apart(law.measure, is_measure)
        law = Term("law", "DP", concentration, base) if base.op in ("sym", "law") else law
    return Term("draw", name, law, *indices)


def _replaced(
    whole: Term, part: Term, pivot: Term, targets: list[Term], context: Context
) -> Term | None:
    """The term f with whole = f(part), written as f(pivot), if f holds none of the targets."""
    line = linear_in(part, pivot, context)
    if (
        len(targets) < 2
        or line is None
        or not context.holds(line.slope, NONZERO)
        or is_zero(part - pivot, context)
    ):
        return None
    result = normal(assign(whole, {pivot: (pivot - line.constant) / line.slope}), context)
    if not is_zero(assign(result, {pivot: part}) - whole, context):
        return None
    others = assign(result, {pivot: Term("given", pivot)})
    if any(may_hold(others, target, context) for target in targets):
        return None
    return result
