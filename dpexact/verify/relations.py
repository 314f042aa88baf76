"""Proofs that a derived term has a sign, everywhere in a scope and almost surely."""

from collections.abc import Iterator
from itertools import combinations

from dpexact.derive import cases, expectation, process
from dpexact.derive.evaluate import part_by_part
from dpexact.derive.expansion import expansion
from dpexact.derive.identities import (
    atoms_of,
    edge_conditions,
    in_free_variables,
    in_one_sum,
    is_identity,
)
from dpexact.derive.outcomes import chance
from dpexact.derive.rules import use
from dpexact.kernel.budget import Exhausted, budget
from dpexact.kernel.facts import ANY, NIL, NONNEG, NONZERO, POS, Fact, Split, is_integer
from dpexact.kernel.normal import factor_list, is_zero, normal
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, mul, power, split_coefficient, sub, summands
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.terms import ONE, Term
from dpexact.verify.estimates import SHARE, with_estimates

GUESS_WORK = 500_000  # for each tactic that is only a guess


def has_signs(gap: Term, signs: int, scope: Scope) -> bool:
    """May ask for a split on the parameters."""
    use("algebra")
    if gap.op == "vec":
        return _for_each_part(gap, signs, scope)
    if is_zero(gap, scope):
        return bool(signs & NIL)
    if signs != NIL and scope.holds(gap, signs):
        return True
    plain = in_free_variables(process.on_its_atoms(gap, scope), scope)
    for from_below in (False, True)[: 1 + any(atom.op == "E" for atom in atoms_of(plain))]:
        if _in_every_case(*with_estimates(plain, scope, from_below), signs, guesses=2):
            return True
    return (
        _before_averaging(gap, signs, scope)
        or bool(gap.names)
        and _by_expectation(gap, signs, scope)
    )


def _before_averaging(gap: Term, signs: int, scope: Scope) -> bool:
    """c + d E[f] + ... has a sign if c + d f + ... has it almost surely."""
    means = [atom for atom in atoms_of(gap) if atom.op == "E"]
    if not means or signs == NONZERO or gap.names:
        return False
    found = expansion(gap, lambda t: any(mean in means for mean in atoms_of(t)))
    if any(monomial is not ONE and monomial not in means for monomial in found):
        return False
    use("monotonicity")
    inside = add(*[c if mean is ONE else mul(c, mean.args[0]) for mean, c in found.items()])
    return _in_every_case(
        *with_estimates(in_free_variables(inside, scope), scope), signs, guesses=0
    )


def _for_each_part(gap: Term, signs: int, scope: Scope) -> bool:
    failed = []

    def check(inner: Scope, part: Term) -> Term:
        failed.extend([] if has_signs(part, signs, inner) else [part])
        return ONE

    part_by_part(check, [gap], scope)
    return not failed


def _in_every_case(gap: Term, scope: Scope, signs: int, guesses: int) -> bool:
    def attempt(case: Scope) -> bool:
        if signs == NIL:
            return is_identity(gap, case)
        return _is_evident(gap, signs, case)

    try:
        for path, case, result in cases.by_cases(attempt, scope):
            if (
                result is not True
                and not _is_null(path, scope)
                and (isinstance(result, Undefined) or not _by_guessing(gap, case, signs, guesses))
            ):
                return False
    except Undecided:
        return False
    return True


def _is_evident(gap: Term, signs: int, scope: Scope) -> bool:
    known = scope.signs(gap)
    if not known & ~signs or not known & signs:
        return bool(known & signs)
    gap = normal(gap, scope)
    for other in (in_one_sum(gap, scope), _by_logarithms(gap, scope)):
        if other is not gap and scope.holds(other, signs):
            return True
    assumed = [fact for term, _ in scope.facts for fact in cases.open_indicators(term)]
    for condition in sorted(
        [*edge_conditions(gap, scope), *assumed], key=lambda fact: _is_curved(fact[0])
    ):
        scope.decide(*condition)
    return False


def _is_curved(term: Term) -> bool:
    return any(split_coefficient(part)[1].op in ("mul", "pow") for part in summands(term))


def _by_logarithms(gap: Term, scope: Scope) -> Term:
    """A term with the sign of c (A - B), for positive A and B: c (log A - log B)."""
    coefficient, found = factor_list(gap, scope)
    parts = []
    for factor, n in found:
        terms = summands(factor)
        above = add(*[term for term in terms if scope.holds(term, POS)])
        below = sub(above, factor)
        if (
            any(t.op == "pow" and t.args[1].op != "num" for t in atoms_of(factor))
            and scope.holds(above, POS)
            and scope.holds(below, POS)
        ):
            factor = sub(Term("log", above), Term("log", below))
        parts.append(power(factor, n if n > 0 else -n))
    return mul(coefficient, *parts)


def _is_null(path: tuple[Fact, ...], scope: Scope) -> bool:
    """Whether a case asks for something of probability 0."""
    for term, signs in path:
        if any(symbol.args[0].name == SHARE for symbol in term.free):
            continue
        if term.names and signs == NIL and not is_integer(term):
            try:
                if is_zero(chance(term, NIL, scope), scope):
                    return True
            except (Split, Undefined, Undecided):
                continue
    return False


def _by_guessing(gap: Term, scope: Scope, signs: int, guesses: int) -> bool:
    """Try splits that often help: the order of two unknowns, an integer's least value."""
    if not guesses or not scope.signs(gap) & signs:
        return False
    try:
        with budget(GUESS_WORK):
            for term, side in _guesses(normal(gap, scope), signs, scope):
                halves = [scope.assume(term, side), scope.assume(term, ANY ^ side)]
                if all(half is not None and half is not scope for half in halves) and all(
                    _in_every_case(gap, half, signs, guesses - 1) for half in halves if half
                ):
                    return True
    except Exhausted:
        return False
    return False


def _guesses(gap: Term, signs: int, scope: Scope) -> Iterator[Fact]:
    unknowns = [t for t in atoms_of(gap) if t.op in ("sym", "member", "part", "draw", "against")]
    for integer in sorted(gap.free, key=lambda t: t.order):
        if is_integer(integer) and not integer.args[0].family:
            least = next(
                (k for k in range(3, -1, -1) if scope.holds(sub(integer, k), NONNEG)), None
            )
            if least is not None:
                yield sub(integer, least), NIL
    if signs != NIL and len(unknowns) <= 5:
        yield from ((sub(*pair), NONNEG) for pair in combinations(unknowns, 2))
        yield from ((sub(x, c), NONNEG) for c in (0, 1) for x in unknowns)


def _by_expectation(gap: Term, signs: int, scope: Scope) -> bool:
    """A term is 0 almost surely if its square has mean 0; a sign is sure if its chance is 1."""
    quiet = scope.without_outcomes()
    try:
        if signs == NIL:
            return has_signs(expectation.expectation(power(gap, 2), quiet), NIL, quiet)
        return has_signs(chance(gap, ANY ^ signs, quiet), NIL, quiet)
    except (Undefined, Undecided):
        return False
