"""An answer to an exercise: whether it is worked out, and whether it is right."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from dpexact.language.exercises import BLANK, Choice, Exercise
from dpexact.model.errors import InputError, Undecided
from dpexact.model.failures import Failure
from dpexact.model.positions import linear
from dpexact.model.results import Result
from dpexact.model.statements import Document, Step
from dpexact.model.terms import Term, unnamed, walk
from dpexact.model.text import text

Check = Callable[[Sequence[Document]], Iterable[Result]]

# The operations that an exercise asks to have carried out.
_QUESTIONS = {
    "an expectation": {"E"},
    "a variance or a covariance": {"Var", "Cov"},
    "a probability": {"P"},
    "a density": {"density"},
    "a limit": {"limit"},
}
_RANGES = {
    "an integral": {"integral", "simplex", "surface"},
    "an integral against a measure": {"against", "mean"},
    "a sum or a product over a range": {"sum", "prod"},
}
_ELEMENTARY = frozenset({"num", "sym", "member", "add", "mul", "neg", "div", "pow", "vec", "each"})


@dataclass(frozen=True)
class Attempt:
    """`unworked` says what is left to do in an answer that is not judged for that reason."""

    results: tuple[Result, ...] = ()
    unworked: str = ""

    @property
    def fault(self) -> Result | None:
        """A step that fails or, with none, one that is undecided."""
        faults = [result for result in self.results if result.outcome != "as stated"]
        return min(faults, key=lambda result: result.outcome == "undecided", default=None)

    @property
    def status(self) -> str:
        if self.unworked:
            return "not worked out"
        if self.fault is None:
            return "right"
        return "undecided" if self.fault.outcome == "undecided" else "wrong"


def attempt(exercise: Exercise, fills: Sequence[str], check: Check) -> Attempt:
    document = exercise.filled(fills)
    if unworked := _unworked(exercise, fills):
        return Attempt(unworked=unworked)
    return Attempt(tuple(check([document])))


def can_tell_values(exercise: Exercise) -> bool:
    """Whether true values at one point keep the answer hidden, as they do if it has symbols."""
    terms = answer_terms(exercise)
    return bool(terms) and all(term.free for term in terms)


def answer_terms(exercise: Exercise) -> list[Term]:
    return exercise.posed(exercise.answer.fills)[1] if exercise.answer else []


def _unworked(exercise: Exercise, fills: Sequence[str]) -> str:
    """The author's answer shows which operations may stay. Names count as their meanings."""
    posed, terms = exercise.posed(fills)
    model = answer_terms(exercise)
    sides = [side for step in posed if isinstance(step, Step) for side in _sides(step)]
    used, allowed, asked = map(_operations, (terms, model, sides))
    kinds = _QUESTIONS | {noun: ops for noun, ops in _RANGES.items() if model or ops & asked}
    for noun, operations in kinds.items():
        if operations & used and not operations & allowed:
            return f"it still holds {noun}"
    compound = {_spelling(side) for side in sides if linear(unnamed(side)).children}
    repeated = (_spellings(terms) & compound) - _spellings(model)
    is_algebra = bool(model) and not any(operations & asked for operations in kinds.values())
    keeps_function = is_algebra and (used & asked) - allowed - _ELEMENTARY
    return "it restates the question" if repeated or keeps_function else ""


def _sides(step: Step) -> Iterator[Term]:
    """What a blank is to equal."""
    for link in step.term.args if step.term and step.term.op == "chain" else ():
        if BLANK in link.free:
            yield from (side for side in link.sides if BLANK not in side.free)


def _nodes(terms: Iterable[Term]) -> Iterator[Term]:
    return walk(unnamed(Term("and", *terms)), lambda node: node.op != "draw")


def _operations(terms: Iterable[Term]) -> set[str]:
    return {node.op for node in _nodes(terms)}


def _spelling(term: Term) -> str:
    """The same after reordering, adding 0 or multiplying by 1."""
    return text(linear(unnamed(term)), arrange=True)


def _spellings(terms: Iterable[Term]) -> set[str]:
    return {_spelling(node) for node in _nodes(terms) if node.op != "and"}


def marked(exercise: Exercise, check: Check) -> list[tuple[Choice, Attempt]]:
    """The author's answer and mistakes, each of which must be what it is said to be."""
    choices = [exercise.answer, *exercise.mistakes] if exercise.answer else []
    return [(choice, _as_marked(exercise, choice, check)) for choice in choices]


def _as_marked(exercise: Exercise, choice: Choice, check: Check) -> Attempt:
    try:
        tried = Attempt(tuple(check([exercise.filled(choice.fills)])))
    except InputError as error:
        raise InputError(f"in the exercise, with this: {error.message}", choice.place) from None
    if tried.fault and tried.status == "undecided":
        if failure := tried.fault.verdict.failure:
            raise Failure(failure)
        raise Undecided(f"{choice.place}: {tried.fault.verdict.reason}")
    if choice is exercise.answer and tried.fault:
        fix = "`dpexact exercise --file` gives the counterexample"
        raise InputError(f"this answer is wrong; correct it ({fix})", choice.place)
    if choice is not exercise.answer and not tried.fault:
        raise InputError("this mistake is a right answer; change it or remove it", choice.place)
    return tried
