"""Side conditions that may fail, but only with probability 0."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dpexact.derive import expectation, measures
from dpexact.derive.rules import use
from dpexact.kernel import atoms
from dpexact.kernel.defined import demand_defined
from dpexact.kernel.facts import ANY, NIL, Split
from dpexact.kernel.normal import normal
from dpexact.kernel.scope import Scope
from dpexact.model import algebra
from dpexact.model.errors import Undecided
from dpexact.model.terms import ZERO, Term

if TYPE_CHECKING:
    from dpexact.derive.evaluate import Evaluator


def checked(node: Term, run: Evaluator) -> Term:
    """A node whose side conditions hold almost surely."""
    _failing(node, run, run.scope, {})
    return node


def _failing(node: Term, run: Evaluator, scope: Scope, path: dict[Term, int]) -> Term:
    """The indicator of the null cases in which a node may fail, given the signs on a path."""
    try:
        demand_defined(node, scope)
        return ZERO
    except Split as split:
        if not split.term.names or split.term in path:
            raise
        found = ZERO
        for signs in (ANY ^ split.signs, split.signs):
            case = scope.assume(split.term, signs)
            if case is scope:
                raise
            if case is not None and not _is_fine(node, case):
                if run.scope.without_outcomes() is not run.scope:
                    raise
                longer = path | {split.term: signs}
                here = algebra.mul(*[atoms.indicator(*fact, run.scope) for fact in longer.items()])
                is_null = _is_null(here, run)
                found = algebra.add(found, here if is_null else _failing(node, run, case, longer))
        return found


def _is_fine(node: Term, scope: Scope) -> bool:
    try:
        demand_defined(node, scope)
    except (Split, ValueError, Undecided):
        return False
    return True


def _is_null(case: Term, run: Evaluator) -> bool:
    """Whether the case with this indicator has probability 0."""
    use("null_sets")
    # The sign of the chance may turn on the parameters.
    chance = _chance(measures.at_drawn_points(case, run), run)
    return run.scope.decide(chance, NIL)


def _chance(case: Term, run: Evaluator) -> Term:
    """The probability of the case with this indicator."""
    return normal(expectation.expectation(case, run.scope), run.scope)
