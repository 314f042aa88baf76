"""Induction, with its base and its step written out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dpexact.explain.desk import Desk, by_lemmas
from dpexact.explain.forms import plain_indices
from dpexact.explain.reasons import Reason
from dpexact.explain.relations import instances
from dpexact.model.algebra import put
from dpexact.model.arrange import arranged
from dpexact.model.positions import linear
from dpexact.model.results import Derived, Line
from dpexact.model.statements import Step
from dpexact.model.terms import ONE, Name, Term, substitute, walk
from dpexact.model.text import text
from dpexact.verify.tidy import size


def of_induction(
    link: Term, k: Term, start: Term, steps: Sequence[Derived], desk: Desk
) -> list[Line]:
    def at(value: Term) -> Term:
        points = {node.args[1] for node in walk(link) if node.op in ("simplex", "surface")}
        moved = {point: _with_end(point, k, value) for point in points}
        return plain_indices(substitute(substitute(link, moved), {k: value}))

    where = f"the base of the induction, at {text(k)} = {text(start)}"
    base = desk.line(at(start))
    lines = [replace(base, reason=f"{where}: {base.reason}")] if base else []
    label = desk.step.label or f"hypothesis_{desk.step.place.line}"
    hypothesis = replace(
        desk.step, label=label, term=Term("chain", link) if link.op == "rel" else link
    )
    conclusion = desk.conclusion(
        link, Reason(f"the hypothesis of the induction: suppose this for one {text(k)}")
    )
    if not desk.step.label:
        conclusion = replace(
            conclusion, text=conclusion.text.replace("claim", f"claim {label}:", 1)
        )
    lemmas, desk.lemmas = desk.lemmas, [*desk.lemmas, hypothesis]
    following = at(Term("add", k, ONE))
    step = _step(link, following, desk) if link.op == "rel" else _folded(steps, lemmas, desk)
    done = desk.line(
        following, Reason(f"so it holds at {text(k)} + 1, and by induction for every {text(k)}")
    )
    desk.lemmas = lemmas
    return [*lines, conclusion, *step, *filter(None, [done])]


def _with_end(point: Term, k: Term, value: Term) -> Term:
    """The coordinates of a simplex, spelled for another dimension."""
    parts = [
        (word, *[arranged(put(end, {k: linear(value)})) for end in span])
        for word, *span in point.name.parts
    ]
    return Term("draw", Name(point.name.text, tuple(parts)), point.law)


def _step(link: Term, following: Term, desk: Desk) -> list[Line]:
    """Write the left side at k + 1 through that at k, and put the hypothesis in."""
    now, later = link.left, following.left
    ways = [
        (each.sign, each.right, by_lemmas([lemma]))
        for lemma in desk.lemmas[:-1]
        for each in instances(lemma, following, desk)
        if text(each.left) == text(later)
    ]
    for op, inverse in (
        ("add", Term("add", later, Term("neg", now))),
        ("mul", Term("div", later, now)),
    ):
        if found := desk.closed(inverse):
            ways.append(
                ("=", Term(op, found.value, now), Reason("the step: split off what is new"))
            )
    for sign, through, reason in sorted(ways, key=lambda way: size(way[1])):
        used = substitute(
            through, {node: link.right for node in walk(through) if text(node) == text(now)}
        )
        chain = [
            (sign, later, through, reason),
            (link.sign, through, used, Reason("by the hypothesis")),
            (link.sign.replace("<=", "=").replace(">=", "="), used, following.right, None),
        ]
        lines = [
            desk.line(Term("rel", s, x, y), why, continues=i > 0)
            for i, (s, x, y, why) in enumerate(chain)
        ]
        lines[2] = lines[2] or desk.line(
            Term("rel", link.sign, used, following.right), continues=True
        )
        if all(lines):
            return list(filter(None, lines))
    return []


def _folded(steps: Sequence[Derived], lemmas: list[Step], desk: Desk) -> list[Line]:
    """The instances of lemmas by which the statement at k + 1 becomes that at k."""
    used = dict.fromkeys(step.question for step in steps if step.kind == "lemma")
    words = f"the step: {by_lemmas(lemmas).words}; put back, this leaves the hypothesis"
    return [line for x in used if x and (line := desk.line(desk.spelled(x), Reason(words)))][:2]


def every_step(proof: Derived) -> Iterator[Derived]:
    waiting, visited = [proof], {proof}
    while waiting:
        yield (step := waiting.pop())
        waiting += [each for each in reversed(step.steps) if each not in visited]
        visited.update(step.steps)
