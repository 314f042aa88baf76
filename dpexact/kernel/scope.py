"""What is assumed about the parameters, and what follows from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from math import ceil, floor
from typing import Any, TypeVar

from dpexact.kernel import signs as prover
from dpexact.kernel.facts import (
    ANY,
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    POS,
    Fact,
    Split,
    flipped,
    is_integer,
)
from dpexact.kernel.normal import expanded, factor_list, linear_in, normal
from dpexact.model.algebra import add, div, neg, put, split_constant, sub
from dpexact.model.errors import Undefined
from dpexact.model.terms import INFINITY, ZERO, Term, fresh, walk

T = TypeVar("T")
_SOLVABLE = (
    "sym",
    "member",
    "against",
    "sum",
    "E",
    "normaliser",
    "part",
    "draw",
    "given",
    "prod",
    "indicator",
)


class Scope:
    """Facts about signs, and the values of unknowns that equations have fixed.

    A scope that adds to a `parent` leaves to it the terms that the addition does not `concern`.
    That may lose a proof, and never gains one.
    """

    def __init__(
        self,
        facts: tuple[Fact, ...] = (),
        known: dict[Term, Term] | None = None,
        parent: Scope | None = None,
        concerns: Callable[[Term], bool] = lambda _: True,
    ) -> None:
        self.facts = facts
        self.known = known or {}
        self.known_symbols = {key: value for key, value in self.known.items() if key.op == "sym"}
        self.parent, self.concerns = parent, concerns
        self.memo: dict[Any, Any] = {}

    @cached_property
    def stated(self) -> dict[Term, int]:
        """The facts and their mirror images, for looking up."""
        table: dict[Term, int] = {}
        for term, allowed in self.facts:
            table[term] = table.get(term, ANY) & allowed
            table[neg(term)] = flipped(table[term])
        return table

    def widest(self, term: Term) -> Scope:
        """The scope that knows as much about a term as this one, and serves most others."""
        scope = self
        while scope.parent and not scope.concerns(term):
            scope = scope.parent
        return scope

    def _narrowed(self, about: Term, facts: tuple[Fact, ...], known: dict[Term, Term]) -> Scope:
        if about.names:
            return Scope(facts, known, self, lambda term: bool(term.names))
        symbols = linked_symbols(
            about.free,
            [term for term, _ in self.facts] + [add(*pair) for pair in self.known.items()],
        )
        if not symbols:
            return Scope(facts, known)
        return Scope(facts, known, self, lambda term: not symbols.isdisjoint(term.free))

    def remembered(self, key: Any, compute: Callable[[], T]) -> T:
        if key not in self.memo:
            self.memo[key] = compute()
        return self.memo[key]

    def signs(self, term: Term) -> int:
        """The signs that a term may have here, wherever it is defined."""
        return prover.signs(term, self)

    def evident_signs(self, term: Term) -> int:
        """The signs that its shape allows, with no algebra."""
        return prover.evident_signs(term, self)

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
            return bool(low.args[0] <= high.args[0])
        return high is INFINITY or low is not INFINITY and self.holds(sub(high, low), NONNEG)

    def assume(self, term: Term, signs: int) -> Scope | None:
        """This scope with one more fact; None if that is evidently impossible."""
        return self.remembered(("assume", term, signs), lambda: self._assume(term, signs))

    def _assume(self, term: Term, signs: int) -> Scope | None:
        possible = self.signs(term)
        if not possible & signs:
            return None
        if not possible & ~signs:
            return self
        term, signs = _tightened(*self.essential(term, signs & possible))
        signs &= self.signs(term)
        if not signs:
            return None
        if signs == NIL and (solution := self._solve(term)):
            return self._with_value(*solution)
        return self._narrowed(term, (*self.facts, (term, signs)), self.known)

    def essential(self, term: Term, signs: int) -> Fact:
        """The same fact without the factors whose sign is known."""
        coefficient, found = factor_list(term, self)
        unknown = [(f, n) for f, n in found if self.signs(f) not in (POS, NEG)]
        if len(unknown) != 1 or unknown[0][1] % 2 == 0 and signs != NIL:
            return normal(term, self), signs
        flips = (coefficient < 0) + sum(n % 2 for f, n in found if self.signs(f) == NEG)
        return unknown[0][0], flipped(signs) if flips % 2 else signs

    def _solve(self, term: Term) -> tuple[Term, Term] | None:
        """An unknown that term = 0 fixes, and its value. An integer keeps an integer value."""
        atoms = [t for t in walk(term, _is_arithmetic) if t.op in _SOLVABLE]
        atoms.sort(key=lambda t: (t.op in ("sym", "member"), is_integer(t), -t.order[1], t.order))
        for atom in atoms:
            line = linear_in(term, atom, self)
            if line is None or term.names and not atom.names or self.signs(line[1]) & NIL:
                continue
            value = expanded(neg(div(*line)), self)
            if atom not in walk(value) and (is_integer(value) or not is_integer(atom)):
                return atom, value
        return None

    def _with_value(self, atom: Term, value: Term) -> Scope | None:
        change = {atom: value} if atom.op == "sym" else {}
        stale = [fact for fact in self.facts if atom in (fact[0].free if change else walk(fact[0]))]
        kept = tuple(fact for fact in self.facts if fact not in stale)
        try:
            known = {put(k, change): put(v, change) for k, v in self.known.items()}
            scope: Scope | None = self._narrowed(
                Term("add", atom, value), kept, known | {atom: value}
            )
            for term, signs in (*stale, *prover.range_facts(atom, self)):
                scope = scope and scope.assume(normal(term, scope), signs)
        except Undefined:  # a fact was defined, so the value cannot occur
            return None
        return scope

    def between(self, index: Term, low: Term, high: Term) -> Scope:
        """This scope with low <= index <= high, for an index that is new to it."""

        def inside() -> Scope:
            ends = [sub(index, low)] + ([] if high is INFINITY else [sub(high, index)])
            facts = (*self.facts, *[(expanded(end, self), NONNEG) for end in ends])
            return Scope(facts, self.known, self, lambda term: index in term.free)

        return self.remembered(("between", index, low, high), inside)

    def index(self) -> Term:
        """The index of the ranges that are opened here; those inside them have their own."""
        return self.remembered("index", lambda: fresh("j", "integer"))

    def enter(self, binder: Term) -> tuple[Term, Term, Scope]:
        """The body of a range at this scope's index, that index, and the scope inside."""
        body, old, low, high = binder.args
        index = fresh("j", "integer") if self.index() in binder.free else self.index()
        return put(body, {old: index}), index, self.between(index, low, high)

    def without(self, symbol: Term) -> Scope:
        return Scope(tuple(fact for fact in self.facts if symbol not in fact[0].free), self.known)

    def without_outcomes(self) -> Scope:
        """Forget what a case split assumed about random variables, as an expectation must."""
        if not any(term.names for term in (*self.known, *[fact[0] for fact in self.facts])):
            return self
        facts = tuple(fact for fact in self.facts if not fact[0].names)
        known = {key: value for key, value in self.known.items() if not key.names}
        if (
            self.parent
            and (quiet := self.parent.without_outcomes()).facts == facts
            and quiet.known == known
        ):
            return quiet
        return self.remembered("quiet", lambda: Scope(facts, known))


def linked_symbols(symbols: frozenset[Term], terms: Sequence[Term]) -> frozenset[Term]:
    """The symbols that some terms tie to these, directly or not."""
    while (wider := symbols.union(*[t.free for t in terms if t.free & symbols])) != symbols:
        symbols = wider
    return symbols


def _is_arithmetic(term: Term) -> bool:
    return term.op in ("add", "mul", "pow")


def _tightened(term: Term, signs: int) -> Fact:
    """For an integer n, n + c > 0 is n + ceil(c) - 1 >= 0."""
    constant, rest = split_constant(term)
    if rest is ZERO or not is_integer(rest):
        return term, signs
    if signs in (NEG, NONPOS):
        return _tightened(neg(term), flipped(signs))
    if signs in (POS, NONNEG):
        return add(rest, ceil(constant) - 1 if signs == POS else floor(constant)), NONNEG
    return term, signs
