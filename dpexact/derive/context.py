"""What each rule is handed: the assumptions, the rules that are on, the reasons that are being
recorded, and the operations of the layers above it.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from dpexact.kernel.assumptions import Assumptions
from dpexact.kernel.budget import spend
from dpexact.kernel.scope import Record
from dpexact.model.errors import Undecided
from dpexact.model.results import Derived
from dpexact.model.terms import ONE, Name, Term

Body = Callable[[Term, "Context"], Term]  # the term at an index, derived in a context
# Gives the value that replaces a draw, a part or a member, or None to keep it.
Hook = Callable[[Term, "Context"], Term | None]
T = TypeVar("T")
_CONSTANT = frozenset({"num", "pi", "e", "euler", "normaliser", "table"})


@dataclass
class Derivation(Record):
    off: frozenset[str] = frozenset()
    reasons: list[Derived | str] = field(default_factory=list)  # of the steps that are still open
    members: dict[Term, Term] = field(default_factory=dict)  # those that a witness was asked for
    obstacles: list[str] = field(default_factory=list)  # why means were left with no closed form
    domains: dict[tuple[Term, ...], list[Context]] = field(default_factory=dict)


class Recording:
    """The reasons that are given inside a `with` block become one step, or none if it fails."""

    __slots__ = ("reasons", "start", "step")

    def __init__(self, reasons: list[Derived | str], step: Derived) -> None:
        self.reasons, self.start, self.step = reasons, len(reasons), step

    def __enter__(self) -> Derived:
        return self.step

    def __exit__(self, error: type | None, *_: Any) -> None:
        if len(self.reasons) > self.start:
            self.step.reasons = tuple(dict.fromkeys(self.reasons[self.start :]))
            self.reasons[self.start :] = () if error else (self.step,)


class Context(Assumptions):
    record: Derivation

    def without_rule(self, rule: str) -> Self:
        """The same assumptions, with one more rule off and nothing remembered."""
        record = replace(self.record, off=self.record.off | {rule}, domains={})
        return type(self)(record, self.facts, self.known)

    def is_on(self, rule: str) -> bool:
        return rule not in self.record.off

    def use(self, *rules: str) -> None:
        for rule in rules:
            if rule in self.record.off:
                raise Undecided(f"it needs the rule {rule}, which is switched off")
        self.record.used.update(rules)
        self.record.reasons += rules

    def step(self, kind: str, question: Term | None = None, over: Term | None = None) -> Recording:
        return Recording(self.record.reasons, Derived(kind, question, over))

    def cite(self, result: Derived) -> Term:
        """The value of an earlier step, whose reasons count again."""
        if result.reasons:
            self.record.reasons.append(result)
        return result.value

    def recorded(self, key: Any, compute: Callable[[], Term], *heading: Any) -> Term:
        """The value of a step, which is worked out once and cited from then on."""
        if key in self.memo:
            return self.cite(self.memo[key])
        with self.step(*heading) as step:
            step.value = compute()
        self.memo[key] = step
        return step.value

    def attempt(self, rule: Callable[..., T], *arguments: Any) -> T:
        """Try a rule, which leaves no reason behind if it raises, or gives None or False."""
        start, result = len(self.record.reasons), None
        try:
            return (result := rule(*arguments))
        finally:
            if not result:
                del self.record.reasons[start:]

    def no_closed_form(self) -> str:
        return ": ".join(["a mean has no closed form here", *self.record.obstacles[:1]])

    def evaluate(self, term: Term) -> Term:
        """The value of a term. Raises Undefined where it has none, and Split where that depends."""
        return Evaluator(self)(term)

    def settle(self, term: Term, hook: Hook | None = None) -> Term:
        """Simplify a derived term that is known to be defined, after something was put into it."""
        return Evaluator(self, checked=False, hook=hook)(term)

    @abstractmethod
    def rule_for(self, term: Term) -> Callable[[Evaluator, Term], Term]:
        """What evaluates the outermost operation of a term."""

    @abstractmethod
    def checked(self, node: Term, run: Evaluator) -> Term:
        """A node whose side conditions hold, almost surely on the evaluator's event."""

    @abstractmethod
    def over_range(self, op: str, body: Body, low: Term, high: Term) -> Term:
        """The sum, the product or the vector (`each`) of a body over low..high."""

    @abstractmethod
    def expectation(self, term: Term) -> Term:
        """E[term], for a derived term. Raises Undefined when it is certain to diverge."""

    @abstractmethod
    def expect(self, term: Term) -> Term:
        """The same for a part of an expectation that is under way, so with no last resorts."""

    @abstractmethod
    def integrate(self, term: Term, draw: Term) -> Term:
        """The integral over one draw, with all other variables held fixed."""

    @abstractmethod
    def majorant(self, term: Term) -> Term:
        """A term that is not negative, and is at least |term|."""


@dataclass(frozen=True)
class Evaluator:
    """From a typed term to a derived one, discharging each side condition as it is met."""

    context: Context
    event: Term = field(default=ONE, kw_only=True)  # the indicator of where it must be defined
    checked: bool = True
    hook: Hook | None = None
    points: tuple[tuple[Term, Term], ...] = ()  # of the integrals around, each with its measure

    def __call__(self, term: Term) -> Term:
        if term.op in _CONSTANT:
            return term
        if self.hook is None and (context := self.context.widest(term)) is not self.context:
            return self.within(context)(term)
        key, context = (term, self.checked, self.hook, self.event), self.context
        if key in context.memo:
            return context.cite(context.memo[key])
        spend(8)
        with context.step("value", term) as step:
            step.value = context.rule_for(term)(self, term)
        context.memo[key] = step
        return step.value

    def within(self, context: Context) -> Evaluator:
        return Evaluator(context, self.checked, self.hook, self.points, event=self.event)

    def require(self, op: str, *args: Term | Name) -> Term:
        """A node whose side conditions hold."""
        node = Term(op, *args)
        return self.context.checked(node, self) if self.checked else node

    def hooked(self, node: Term) -> Term:
        replacement = self.hook(node, self.context) if self.hook else None
        return node if replacement is None else replacement
