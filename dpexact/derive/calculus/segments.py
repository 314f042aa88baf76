"""Cutting a line of indices into segments on which nothing changes."""

from collections.abc import Iterable
from typing import NamedTuple

from dpexact.derive.context import Context
from dpexact.kernel.facts import NIL, NONNEG, Split
from dpexact.kernel.normal import expanded
from dpexact.model.algebra import put
from dpexact.model.terms import Term, num

Span = tuple[Term, Term]  # the first and the last index


class Run(NamedTuple):
    """A term for each index of a span."""

    body: Term
    variable: Term
    span: Span

    def at(self, index: Term) -> Term:
        return put(self.body, {self.variable: index})


class Segments:
    """The segments between the ends of some spans. A span of one index is exactly one segment."""

    def __init__(self, spans: Iterable[Span], context: Context) -> None:
        self.context = context
        spans = list(spans)
        ends = list(dict.fromkeys(end for span in spans for end in self._ends(span)))
        self.cuts: list[Term] = []
        self.rank: dict[Term, int] = {}
        if all(end.op == "num" for end in ends):
            self.cuts = sorted(ends, key=lambda end: end.number)
            self.rank = {cut: i for i, cut in enumerate(self.cuts)}
        else:
            same = {end: self._insert(end) for end in ends}
            self.rank = {end: self.cuts.index(cut) for end, cut in same.items()}
            for span in spans:
                self._check(span)

    def _ends(self, span: Span) -> Span:
        if span[0].op == span[1].op == "num":
            return span[0], num(span[1].number + 1)
        return expanded(span[0], self.context), expanded(span[1] + 1, self.context)

    def _insert(self, end: Term) -> Term:
        """Place an end so that each cut is at most the next; gives the cut that equals it."""
        equal = (cut for cut in self.cuts if self.context.holds(end - cut, NIL))
        if (cut := next(equal, None)) is not None:
            return cut
        place = 0
        while place < len(self.cuts) and not self.context.at_most(end, self.cuts[place]):
            if not self.context.at_most(self.cuts[place], end):
                raise Split(end - self.cuts[place], NONNEG)
            place += 1
        self.cuts.insert(place, end)
        return end

    def _check(self, span: Span) -> None:
        start, stop = self._ends(span)
        inside = self.covered(span)
        if span[0] is span[1] and len(inside) > 1:
            raise Split(self.cuts[inside[1]] - start, NIL)
        if not inside and not self.context.at_most(stop, start):
            raise Split(stop - start, NIL)

    def covered(self, span: Span) -> range:
        start, stop = self._ends(span)
        return range(self.rank[start], self.rank[stop])

    def span(self, segment: int) -> Span:
        return self.cuts[segment], self.cuts[segment + 1] - 1

    def is_single(self, segment: int) -> bool:
        low, high = self.span(segment)
        return low is high or self.context.holds(high - low, NIL)

    def __len__(self) -> int:
        return len(self.cuts) - 1
