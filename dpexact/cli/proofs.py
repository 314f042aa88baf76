"""The bundled proofs, and the part of them that a name picks out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from dpexact.language.documents import read_document
from dpexact.model.errors import InputError
from dpexact.model.statements import Document, Step

_PACKAGE = Path(__file__).resolve().parent.parent


def folder() -> Path:
    """Inside the package in a wheel, beside it in a checkout."""
    inside = _PACKAGE / "proofs"
    return inside if inside.is_dir() else _PACKAGE.parent / "proofs"


def chapters() -> list[Path]:
    paths = sorted(folder().glob("[0-9]*.md"))
    if not paths:
        raise InputError(f"there are no proofs in {folder()}; install dpexact again")
    return paths


def read_chapter(path: Path) -> Document:
    return read_document(path.read_text(encoding="utf-8-sig"), f"proofs/{path.name}")


def bundled() -> list[Document]:
    return [*map(read_chapter, chapters())]


def select(documents: Sequence[Document], name: str) -> set[Step]:
    """The chapters and labels called `name` or, failing that, those with it in their names."""
    wanted = _plain(PurePath(name).name.removesuffix(".md"))
    steps = _matching(documents, wanted.__eq__) if wanted else set()
    if steps := steps or _matching(documents, lambda known: wanted in known):
        return steps
    stems = ", ".join(PurePath(document.file).stem for document in documents)
    raise InputError(f"no chapter or label is named {name!r}; give a label or one of {stems}")


def needed_for(chosen: set[Step], documents: Sequence[Document]) -> list[Document]:
    """The documents cut down to the chosen steps, the proofs of rules, and all that they use."""
    steps = [step for document in documents for step in document.steps]
    labelled = {step.label: step for step in steps}
    kept: set[Step] = set()
    new = chosen | {step for step in steps if step.proves}
    while new:
        kept |= new
        new = {labelled[name] for step in new for name in step.using if name in labelled} - kept
    return [_cut(document, kept) for document in documents if not kept.isdisjoint(document.steps)]


def _cut(document: Document, kept: set[Step]) -> Document:
    lines = [line for line in document.statements if not isinstance(line, Step) or line in kept]
    return replace(document, statements=tuple(lines))


def _matching(documents: Sequence[Document], matches: Callable[[str], bool]) -> set[Step]:
    steps: set[Step] = set()
    for document in documents:
        stem = PurePath(document.file).stem
        whole = any(matches(_plain(known)) for known in (stem, *stem.split("-", 1)))
        steps.update(s for s in document.steps if whole or (s.label and matches(_plain(s.label))))
    return steps


def _plain(name: str) -> str:
    """Without case, separators or leading zeros."""
    return re.sub(r"[\s_.\-]", "", name.casefold()).lstrip("0")
