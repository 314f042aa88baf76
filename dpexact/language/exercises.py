"""Exercises: a block with `?` for each blank, and perhaps a block that solves it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dpexact.language import fences, notebooks
from dpexact.language.documents import read_document, read_file
from dpexact.language.grammar import parse
from dpexact.language.markdown import block_parser
from dpexact.language.tokens import HINTS, KEYWORDS, Line, Token, spelling, statements
from dpexact.model.errors import InputError, Place
from dpexact.model.statements import Declaration, Document, Step
from dpexact.model.terms import Term, sym, walk

if TYPE_CHECKING:
    from markdown_it.token import Token as Fence

BLANK = sym("?")
_CHOICE = re.compile(r"^[ \t]*(answer|mistake)[ \t]*:(.*)", re.I | re.M)
_PREAMBLE = "let blank_one = 1; set blank_set; "
_MARKS = ("blank_one *", "blank_set &")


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

    @cached_property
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
        self.filled(fills)  # so that an error quotes no mark
        marked = [self._marked(at, fills) for at in range(len(fills))]
        one, region, *lines = self._read(self._bracketed(marked), _PREAMBLE).statements
        marks = (_terms(one)[0].left, _terms(region)[0])
        posed: list[Declaration | Step] = []
        found: list[Term] = []
        for tokens, line in zip(self.statements, lines, strict=True):
            blanks, terms = [token for token in tokens if token.typed == "?"], _terms(line)
            if any(map(self._is_law, blanks)):
                inside = {terms[0].law: terms[0].law}
            else:
                inside = _under(marks, terms) if blanks else {}
            if blanks and not inside:
                raise blanks[0].error("this `?` stands for no formula or law; move it")
            found += inside.values()
            posed.append(_with_terms(line, [_blanked(term, inside) for term in terms]))
        return posed, found

    def _marked(self, at: int, fills: Sequence[str]) -> str:
        """A fill that can be found again in the statement. A law needs no mark."""
        fill = _formula(fills[at])
        for marked in () if self._is_law(self.blanks[at]) else (f"{m} ({fill})" for m in _MARKS):
            with suppress(InputError):
                self._read(self._bracketed([*fills[:at], marked, *fills[at + 1 :]]), _PREAMBLE)
                return marked
        return fill

    def _is_law(self, blank: Token) -> bool:
        """Whether it follows the `~` of a statement, and not that of a complement."""
        return any(
            (after.place, sign.type) == (blank.place, "TILDE")
            and before.type in ("NAME", "CLOSE", "NUMBER")
            for line in self.statements
            for before, sign, after in zip(line, line[1:], line[2:], strict=False)
        )

    def _bracketed(self, fills: Sequence[str]) -> list[str]:
        if not (blanks := self.blanks):
            raise InputError("the exercise has no `?`; put one in place of the answer", self.place)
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


def _under(marks: tuple[Term, ...], terms: Sequence[Term]) -> dict[Term, Term]:
    """Each marked part of a statement, and what stands under its mark."""
    nodes = walk(Term("and", *terms), lambda node: node.op not in ("named", "draw"))
    return {n: n.args[1] for n in nodes if n.op in ("mul", "meet") and n.args[0] in marks}


def _blanked(term: Term, parts: Collection[Term]) -> Term:
    """Not by `substitute`, which would rename the index of a sum that a part mentions."""
    if term in parts:
        return BLANK
    if term.op in ("named", "draw") or not parts:
        return term
    return Term(term.op, *[_blanked(x, parts) if type(x) is Term else x for x in term.args])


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
