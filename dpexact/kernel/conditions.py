"""Side conditions: to demand a sign, or a whole number."""

from dpexact.kernel.facts import is_integer
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import value_of
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.mentions import mention
from dpexact.model.terms import Term


class Unmet(Undefined):
    """A side condition fails. It would hold if the sign of `term` were among `signs`."""

    def __init__(self, cause: str, term: Term, signs: int) -> None:
        super().__init__(cause)
        self.term, self.signs = term, signs


def demand(term: Term, signs: int, scope: Scope, cause: str) -> None:
    if not scope.decide(term, signs):
        raise Unmet(cause, term, signs)


def demand_integer(term: Term, role: str) -> None:
    if value_of(term) is not None and not is_integer(term):
        raise Undefined(f"{role} is not a whole number")
    if not is_integer(term):
        raise Undecided(f"{role}, {mention(term)}, may not be a whole number")
