"""Exercises: a block with `?` for each blank, and perhaps a block that solves it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from dpexact.language import fences, notebooks
from dpexact.language.documents import read_document, read_file
from dpexact.language.grammar import parse
from dpexact.language.markdown import block_parser
from dpexact.language.tokens import HINTS, KEYWORDS, Line, Token, spelling, statements
from dpexact.model.errors import InputError, Place
from dpexact.model.statements import Declaration, Document, Step
from dpexact.model.terms import Term, substitute, sym

if TYPE_CHECKING:
    from markdown_it.token import Token as Fence

BLANK = sym("?")
_CHOICE = re.compile(r"^[ \t]*(answer|mistake)[ \t]*:(.*)", re.I | re.M)
_STAND_IN = "blank_of_the_exercise"


@dataclass(frozen=True)
class Choice:
    """What fills each blank, and the Markdown that explains it."""

    fills: tuple[str, ...]
    words: str
    place: Place


@dataclass(frozen=True)
class Exercise:
    """`place` is that of the first line of `text`."""

    text: str
    place: Place
    answer: Choice | None = None
    mistakes: tuple[Choice, ...] = ()

    @property
    def statements(self) -> list[list[Token]]:
        rows = enumerate(self.text.split("\n"), self.place.line or 1)
        return list(statements([Line(*row) for row in rows], self.place.file))

    @property
    def blanks(self) -> list[Token]:
        return [token for line in self.statements for token in line if token.typed == "?"]

    def filled(self, fills: Sequence[str]) -> Document:
        """A formula is bracketed, so that it cannot reach outside its blank."""
        return self._read(self._bracketed(fills))

    def posed(self, fills: Sequence[str]) -> tuple[list[Declaration | Step], list[Term]]:
        """The statements with BLANK in each blank, and the terms that `fills` put there."""
        kept = [
            f if self._is_law(b) else _STAND_IN for b, f in zip(self.blanks, fills, strict=True)
        ]
        declared, *lines = self._read(self._bracketed(kept), f"let {_STAND_IN} > 0; ").statements
        stand_in = _terms(declared)[0]
        posed: list[Declaration | Step] = []
        found: list[Term] = []
        for tokens, line, whole in zip(
            self.statements, lines, self.filled(fills).statements, strict=True
        ):
            terms = [substitute(term, {stand_in: BLANK}) for term in _terms(line)]
            if any(token.typed == "?" and self._is_law(token) for token in tokens):
                terms = [Term("follows", term.subject, BLANK, *term.conditions) for term in terms]
            if any(token.typed == "?" for token in tokens):
                found += dict.fromkeys(_in_blanks(Term("and", *terms), Term("and", *_terms(whole))))
            posed.append(_with_terms(line, terms))
        return posed, found

    def _is_law(self, blank: Token) -> bool:
        """Whether it follows the `~` of a statement, and not that of a complement."""
        row = self.text.split("\n")[blank.line - (self.place.line or 1)]
        return re.search(r"[\w)\]'′]\s*[~∼]\s*$", row[: blank.column - 1]) is not None

    def _bracketed(self, fills: Sequence[str]) -> list[str]:
        blanks = self.blanks
        if len(fills) != len(blanks):
            message = f"the exercise has {len(blanks)} `?`; give one answer for each, in order"
            raise InputError(message, self.place)
        formulas = map(_formula, fills)
        return [f if self._is_law(b) else f"({f})" for b, f in zip(blanks, formulas, strict=True)]

    def _read(self, fills: Sequence[str], preamble: str = "") -> Document:
        rows = [""] * ((self.place.line or 1) - 1) + self.text.split("\n")
        for blank, fill in reversed(list(zip(self.blanks, fills, strict=True))):
            row = rows[blank.line - 1]
            rows[blank.line - 1] = row[: blank.column - 1] + fill + row[blank.column :]
        return read_document(preamble + "\n".join(rows), self.place.file, markdown=False)


def _formula(fill: str) -> str:
    """The text, if it is one formula and no more."""
    found = list(statements([Line(1, " ".join(fill.split()))], "<answer>"))
    words = {token.text for line in found for token in line}
    if len(found) == 1 and words.isdisjoint((*KEYWORDS, *HINTS)):
        node = parse(found[0])
        if not (node.law or node.given or any(part.kind == "relation" for part in node.parts)):
            return spelling(found[0][0], found[0][-1])
    raise InputError(f"`{fill[:60]}` is not one formula; give only what stands in place of the `?`")


def _terms(line: Declaration | Step) -> tuple[Term, ...]:
    return line.terms if isinstance(line, Declaration) else (line.term,) if line.term else ()


def _with_terms(line: Declaration | Step, terms: list[Term]) -> Declaration | Step:
    if isinstance(line, Declaration):
        return replace(line, terms=tuple(terms))
    return replace(line, term=terms[0] if terms else None)


def _in_blanks(posed: Term, filled: Term) -> Iterator[Term]:
    """The parts of `filled` that stand where `posed` shows BLANK."""
    if posed is BLANK:
        yield filled
    elif BLANK in posed.free and posed.op not in ("named", "draw"):
        for pair in zip(posed.children, filled.children, strict=False):
            yield from _in_blanks(*pair)


def is_exercise(fence: Fence) -> bool:
    return fence.info.strip().lower() == "exercise"


def is_solution(fence: Fence) -> bool:
    return fence.info.strip().lower() == "solution" and bool(_CHOICE.search(fence.content))


def exercises_in(document: Document, path: Path) -> list[Exercise]:
    """A solution follows its exercise, or else stands in order in `solutions/` beside `path`."""
    found: list[Exercise] = []
    for fence, place in _fences(document):
        if is_exercise(fence):
            found.append(Exercise(fences.body(fence).rstrip(), place))
        elif is_solution(fence):
            if not found or found[-1].answer:
                raise InputError("this solves no exercise; put it after an `exercise` block", place)
            found[-1] = _solved(found[-1], fence, place)
    apart = path.parent / "solutions" / path.name
    if not found or any(exercise.answer for exercise in found) or not apart.is_file():
        return found
    solutions = [pair for pair in _fences(read_file(apart, prose=True)) if is_solution(pair[0])]
    if solutions and len(solutions) != len(found):
        message = f"it has {len(solutions)} `solution` blocks; write one for each of {len(found)}"
        raise InputError(f"{message} exercises, in order", Place(str(apart)))
    return [_solved(each, *pair) for each, pair in zip(found, solutions, strict=False)] or found


def _fences(document: Document) -> Iterator[tuple[Fence, Place]]:
    """Each fenced block, and the place of its first line."""
    parts = notebooks.parts(block_parser(), document.source, document.file)
    for part in parts if document.markdown else ():
        for token in part.tokens:
            if token.type == "fence" and token.map:
                yield token, Place(part.file, token.map[0] + 2)


def _solved(exercise: Exercise, solution: Fence, place: Place) -> Exercise:
    """Each `answer:` or `mistake:` line is explained by the lines below it."""
    above, *pieces = _CHOICE.split(solution.content)
    if above.strip():
        raise InputError("start a solution with its `answer:` line, and explain it below", place)
    choices: dict[str, list[Choice]] = {"answer": [], "mistake": []}
    line = (place.line or 1) + above.count("\n")
    for kind, fills, words in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        choice = Choice(fills_in(fills), words.strip(), Place(place.file, line))
        choices[kind.lower()].append(choice)
        line += words.count("\n")
    if len(choices["answer"]) != 1:
        raise InputError("a solution has one `answer:` line, and any number of `mistake:`", place)
    return replace(exercise, answer=choices["answer"][0], mistakes=tuple(choices["mistake"]))


def fills_in(text: str) -> tuple[str, ...]:
    """Semicolons part the answers to several blanks."""
    return tuple(fill.strip() for fill in text.strip().removesuffix(";").split(";"))
