"""A verdict's reasons: its tree of steps, the rules in it, and the lines that are printed."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from dpexact.derive.context import Context
from dpexact.derive.rules import RULES
from dpexact.kernel.given import GIVEN
from dpexact.model.results import Derived, Line, Verdict
from dpexact.model.terms import Term, walk

MAX_DEPTH, MAX_STEPS, MAX_LINES = 30, 2000, 40
_WORDS = {
    **dict.fromkeys(("E", "P", "Var", "Cov", "density"), "by the rules of expectation"),
    **dict.fromkeys(("simplex", "surface"), "by integration over the simplex"),
    "integral": "by Euler's integrals",
    "limit": "by the rules of limits",
}


def with_reasons(verdict: Verdict, statement: Term, context: Context) -> Verdict:
    proof = Derived("case", reasons=tuple(context.record.reasons))
    used = proof.rules() | context.record.used & GIVEN.keys()
    proof = _pruned(proof, MAX_DEPTH, {})
    lines = dict.fromkeys(islice(_lines(proof, set(walk(statement)), set()), MAX_LINES))
    rules = tuple(rule for rule in RULES if rule in used)
    return replace(verdict, rules=rules, proof=proof, derivation=tuple(lines))


def _pruned(step: Derived, depth: int, done: dict[Derived, Derived]) -> Derived:
    """Past the limits, a step keeps the names of its rules alone."""
    if step not in done:
        is_cut = not depth or len(done) + len(step.reasons) > MAX_STEPS
        reasons = sorted(step.rules()) if is_cut else step.reasons
        kept = [_pruned(r, depth - 1, done) if isinstance(r, Derived) else r for r in reasons]
        done[step] = replace(step, reasons=tuple(kept))
    return done[step]


def _lines(step: Derived, typed: set[Term], done: set[Derived]) -> Iterator[Line]:
    if step.kind == "aside" or step in done:
        return
    done.add(step)
    if step.kind not in ("value", "mean", "integral", "case"):
        yield Line(step.kind, step.question)
    for inner in step.steps:
        yield from _lines(inner, typed, done)
    if step.question and step.kind == "case" and step.question.args:
        yield Line("that settles the case", step.question)
    elif step.kind == "value" and step.question in typed and step.question.op in _WORDS:
        yield Line(_WORDS[step.question.op], Term("rel", "=", step.question, step.value))
