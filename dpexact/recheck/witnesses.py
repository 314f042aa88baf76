"""Does a statement fail where a witness says that it does?"""

from contextlib import suppress
from fractions import Fraction
from functools import partial

from dpexact.model.errors import Undefined
from dpexact.model.results import SUBJECT, Witness
from dpexact.model.sorts import sort_of
from dpexact.model.terms import Term, substitute
from dpexact.recheck.domains import Domain
from dpexact.recheck.formulas import Point
from dpexact.recheck.instances import Family, values_of
from dpexact.recheck.numbers import Number, exact, signs
from dpexact.recheck.outcomes import Outcomes
from dpexact.recheck.runs import Run
from dpexact.recheck.statements import (
    Comparison,
    comparer,
    finding,
    in_the_mean,
    is_held,
    is_pathwise,
    twin,
)
from dpexact.recheck.trial import Disagreement, Unknown, current

ORDER, TRIES = 3, 120


def point_of(witness: Witness, domain: Domain) -> Point:
    """The witness's values. The members of a family that it leaves out do not matter."""
    value = partial(Run.at({}).value, bound={})
    point = {symbol: values_of(symbol.args[0], 0, 0)[0] for symbol in domain.symbols}
    for symbol in point:
        members = {m.args[1]: x for m, x in witness.values.items() if m.args[0] is symbol}
        if members:  # one at a symbolic index stands for all
            given = sorted((value(i), value(x)) for i, x in members.items() if not i.free)
            others = [value(x) for i, x in members.items() if i.free] or [x for _, x in given]
            point[symbol] = Family(tuple(others), tuple(given))
        elif (x := witness.values.get(symbol)) is not None:
            point[symbol] = x if sort_of(symbol) in ("measure", "set") else value(x)
            if type(point[symbol]) is not Term and not exact(point[symbol]):
                raise Unknown("a witness with a very long number")
            if exact(point[symbol]) and not symbol.args[0].admits(point[symbol]):
                raise Disagreement("the witness is outside the domain")
    for event in domain.events:
        if not Run.at(point).value(event, {}):
            is_partial = any(
                type(point[s]) is Family or s not in witness.values for s in event.free
            )
            raise (Unknown if is_partial else Disagreement)("the witness is outside the domain")
    return point


def _relation_of(statement: Term, tests: tuple[Term, ...]) -> Term:
    """The equation between means that a true statement about laws would imply."""
    op, args = statement.op, statement.args
    if op == "independent":
        factors = [substitute(test, {SUBJECT: x}) for test, x in zip(tests, args, strict=True)]
        means = Term("mul", *[Term("E", factor) for factor in factors])
        return Term("rel", "=", Term("E", Term("mul", *factors)), means)
    if op == "rel":
        return Term("rel", args[0], *[substitute(tests[0], {SUBJECT: x}) for x in args[1:]])
    sides = args[0], twin(args[1]) if op == "follows" else args[1]
    left, right = (substitute(tests[0], {SUBJECT: x}) for x in sides)
    if is_held(statement):
        return Term("rel", "=", Term("E", left, *args[2:]), Term("over_twin", right))
    if op == "follows" and args[1].names:
        return statement  # an event may fix only a part of the law
    return Term("rel", "=", Term("E", left, *args[2:]), Term("E", right, *args[2:]))


def confirm(statement: Term, witness: Witness, point: Point) -> None:
    """Return if the statement fails at the point, on the witness's outcome if it has one."""
    link = _relation_of(statement, witness.tests) if witness.tests else statement
    compare, claimed = comparer(link, ORDER), _claimed_sides(witness, point)
    if not is_pathwise(link):
        found = finding(compare, point)
        if (
            isinstance(found, Comparison)
            and claimed
            and link.op == "rel"
            and not _agree(claimed, found[1:])
        ):
            raise Disagreement(f"at the witness {found}")
        if not _fails(found, claimed):
            _reject(link, witness, [found])
        return
    held: list[Comparison | Undefined] = []
    outcomes = Outcomes(compare, point, witness.outcome, TRIES)
    with suppress(Unknown):
        for found in outcomes:
            if _fails(found, claimed):
                return
            held.append(found)
    if outcomes.is_exhaustive:
        _reject(link, witness, held, claimed)
    if witness.outcome or not _fails(finding(partial(in_the_mean, link), point), None):
        raise Unknown("no outcome on which the statement fails")


def _claimed_sides(witness: Witness, point: Point) -> list[Number] | None:
    sides = [side for side in (witness.left, witness.right) if side and not side.names]
    if len(sides) == 2 and all(side.free <= point.keys() for side in sides):
        with suppress(Unknown, Undefined):
            return [Run.at(point).value(side, {}) for side in sides]
    return None


def _agree(claimed: list[Number], found: tuple[Number, ...], slack: Fraction | int = 0) -> bool:
    """The sides of vectors are not compared, since the witness gives one part alone."""
    gaps = [x - y for x, y in zip(claimed, found, strict=True) if type(y) is not tuple]
    return not any(signs(gap - slack) == {1} or signs(gap + slack) == {-1} for gap in gaps)


def _fails(found: Comparison | Undefined, claimed: list[Number] | None) -> bool:
    """Where the witness's sides are equal, it is enough that they agree to all digits."""
    if isinstance(found, Undefined):
        return True
    is_tie = claimed is not None and 0 in signs(claimed[0] - claimed[1])
    if is_tie and found.relation in ("<", ">", "!=") and found._replace(relation="=").holds():
        return True
    return not found.holds()


def _reject(link: Term, witness: Witness, held: list, claimed: list[Number] | None = None) -> None:
    """The statement held on every outcome. That is a disagreement if the test was complete."""
    if not held:
        raise Disagreement("the witness's outcome cannot happen")
    is_about_laws = link.op != "rel" or "measure" in map(sort_of, link.args[1:])
    if is_about_laws and not witness.undefined:
        raise Unknown("laws that agree in their low moments")
    if witness.undefined:
        if current().estimated:
            raise Unknown("a value that it can only estimate")
        raise Disagreement(f"it is defined, and {held[0]}")
    nudge = Fraction(1, 10**12)
    is_other = claimed and witness.outcome and not any(_agree(claimed, c[1:], nudge) for c in held)
    if is_other or all(found.is_exact() for found in held):
        raise Disagreement(f"the statement holds at the witness: {held[0]}")
    raise Unknown("sides that agree to all its digits")
