"""A verdict's reasons: its tree of steps, and the rules in it."""

from dataclasses import replace

from dpexact.derive.context import Context
from dpexact.derive.rules import RULES
from dpexact.kernel.given import GIVEN
from dpexact.model.results import Derived, Verdict

MAX_DEPTH, MAX_STEPS = 30, 2000


def with_reasons(verdict: Verdict, context: Context) -> Verdict:
    proof = Derived("case", reasons=tuple(context.record.reasons))
    used = proof.rules() | context.record.used & GIVEN.keys()
    rules = tuple(rule for rule in RULES if rule in used)
    return replace(verdict, rules=rules, proof=_pruned(proof, MAX_DEPTH, {}))


def _pruned(step: Derived, depth: int, done: dict[Derived, Derived]) -> Derived:
    """Past the limits, a step keeps the names of its rules alone."""
    if step not in done:
        is_cut = not depth or len(done) + len(step.reasons) > MAX_STEPS
        reasons = sorted(step.rules()) if is_cut else step.reasons
        kept = [_pruned(r, depth - 1, done) if isinstance(r, Derived) else r for r in reasons]
        done[step] = replace(step, reasons=tuple(kept))
    return done[step]
