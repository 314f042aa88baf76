"""What is assumed about the parameters, and the questions that can be put under it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

from dpexact.kernel.facts import ANY, NONNEG, Fact, Split, Support, flipped
from dpexact.model.algebra import put
from dpexact.model.terms import INFINITY, Term, fresh

T = TypeVar("T")


@dataclass
class Record:
    """What a scope shares with all that are made from it."""

    used: set[str] = field(default_factory=set)  # the names of what was taken as given


class Scope(ABC):
    """Facts about signs, and the values of unknowns that equations have fixed.

    A scope that adds to a `parent` leaves to it the terms that the addition does not `concern`.
    That may lose a proof, and never gains one.
    """

    def __init__(
        self,
        record: Record,
        facts: tuple[Fact, ...] = (),
        known: dict[Term, Term] | None = None,
        parent: Self | None = None,
        concerns: Callable[[Term], bool] = lambda _: True,
    ) -> None:
        self.record, self.facts = record, facts
        self.known = known or {}
        self.known_symbols = {key: value for key, value in self.known.items() if key.op == "sym"}
        self.parent, self.concerns = parent, concerns
        self.memo: dict[Any, Any] = {}

    def with_facts(self, *arguments: Any) -> Self:
        """A scope with the same record, from the other arguments of the constructor."""
        return type(self)(self.record, *arguments)

    @cached_property
    def stated(self) -> dict[Term, int]:
        """The facts and their mirror images, for looking up."""
        table: dict[Term, int] = {}
        for term, allowed in self.facts:
            table[term] = table.get(term, ANY) & allowed
            table[-term] = flipped(table[term])
        return table

    def widest(self, term: Term) -> Self:
        """The scope that knows as much about a term as this one, and serves most others."""
        scope = self
        while scope.parent and not scope.concerns(term):
            scope = scope.parent
        return scope

    def remembered(self, key: Any, compute: Callable[[], T]) -> T:
        if key not in self.memo:
            self.memo[key] = compute()
        return self.memo[key]

    @abstractmethod
    def signs(self, term: Term) -> int:
        """The signs that a term may have here, wherever it is defined."""

    @abstractmethod
    def evident_signs(self, term: Term) -> int:
        """The signs that its shape allows, with no algebra."""

    @abstractmethod
    def canonical(self, atom: Term) -> Term:
        """What is not a sum, a product or a whole power, through the atoms of the normal form."""

    @abstractmethod
    def support(self, atom: Term) -> Support:
        """The interval in which an atom lies, almost surely."""

    @abstractmethod
    def joint_facts(self, atoms: list[Term]) -> list[Fact]:
        """What ties some random atoms together."""

    def holds(self, term: Term, signs: int) -> bool:
        return not self.evident_signs(term) & ~signs or not self.signs(term) & ~signs

    def decide(self, term: Term, signs: int) -> bool:
        """Whether the term's sign is among `signs`; asks for a split when both may happen."""
        if self.holds(term, signs):
            return True
        if self.holds(term, ANY ^ signs):
            return False
        raise Split(term, signs)

    def at_most(self, low: Term, high: Term) -> bool:
        if low.op == high.op == "num":
            return bool(low.number <= high.number)
        return high is INFINITY or low is not INFINITY and self.holds(high - low, NONNEG)

    def is_share(self, term: Term) -> bool:
        """Whether 0 <= term <= 1."""
        return self.holds(term, NONNEG) and self.holds(1 - term, NONNEG)

    def is_small(self, term: Term) -> bool:
        """Whether |term| <= 1."""
        return self.holds(1 - term, NONNEG) and self.holds(1 + term, NONNEG)

    @abstractmethod
    def assume(self, term: Term, signs: int) -> Self | None:
        """This scope with one more fact; None if that is evidently impossible."""

    @abstractmethod
    def between(self, index: Term, low: Term, high: Term) -> Self:
        """This scope with low <= index <= high, for an index that is new to it."""

    def index(self) -> Term:
        """The index of the ranges that are opened here; those inside them have their own."""
        return self.remembered("index", lambda: fresh("j", "integer"))

    def enter(self, binder: Term) -> tuple[Term, Term, Self]:
        """The body of a range at this scope's index, that index, and the scope inside."""
        body, old, low, high = binder.args
        index = fresh("j", "integer") if self.index() in binder.free else self.index()
        return put(body, {old: index}), index, self.between(index, low, high)

    def without_outcomes(self) -> Self:
        """Forget what a case split assumed about random variables, as an expectation must."""
        if not any(term.names for term in (*self.known, *[fact[0] for fact in self.facts])):
            return self
        facts = tuple(fact for fact in self.facts if not fact[0].names)
        known = {key: value for key, value in self.known.items() if not key.names}
        quiet = self.parent and self.parent.without_outcomes()
        if quiet and quiet.facts == facts and quiet.known == known:
            return quiet
        return self.remembered("quiet", lambda: self.with_facts(facts, known))


def linked_symbols(symbols: frozenset[Term], terms: Sequence[Term]) -> frozenset[Term]:
    """The symbols that some terms tie to these, directly or not."""
    while (wider := symbols.union(*[t.free for t in terms if t.free & symbols])) != symbols:
        symbols = wider
    return symbols
