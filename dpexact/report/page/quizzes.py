"""An exercise as the page sets it: the question, the choices and the solution."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

from markupsafe import Markup

from dpexact.language.exercises import Choice, Exercise
from dpexact.model.results import Result
from dpexact.model.spelling import with_decimals
from dpexact.model.statements import Declaration, Step
from dpexact.report import marks
from dpexact.report.page import steps
from dpexact.verify.exercises import Attempt, can_tell_values


@dataclass(frozen=True)
class Option:
    choice: Choice
    formula: Markup
    objection: Markup  # empty for the right answer


@dataclass(frozen=True)
class Quiz:
    """`marked` holds the answer and then the mistakes; it is empty if there is no solution."""

    exercise: Exercise
    number: str
    command: str  # that judges a free answer, without the answer
    marked: Sequence[tuple[Choice, Attempt]]

    @property
    def question(self) -> list[Declaration | Step]:
        return self.exercise.posed(self.marked[0][0].fills)[0]

    @property
    def answer(self) -> Markup:
        return self._formula(self.marked[0][0])

    @property
    def solution(self) -> tuple[Result, ...]:
        return self.marked[0][1].results

    @property
    def options(self) -> list[Option]:
        """In an order that tells nothing, and is the same on every run."""
        tell_values = can_tell_values(self.exercise)
        options = [self._option(choice, tried, tell_values) for choice, tried in self.marked]
        return sorted(options, key=lambda option: crc32(repr(option.choice.fills).encode()))

    def _option(self, choice: Choice, tried: Attempt, tell_values: bool) -> Option:
        objection = steps.finding(marks.objection(tried, tell_values)) if tried.fault else Markup()
        return Option(choice, self._formula(choice), objection)

    def _formula(self, choice: Choice) -> Markup:
        typed, terms = "; ".join(choice.fills), self.exercise.posed(choice.fills)[1]
        formulas = [steps.formula(with_decimals(term, typed), typed) for term in terms]
        return Markup(" and ").join(formulas)
