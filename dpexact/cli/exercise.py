"""`dpexact exercise`: judge an answer, without giving the right one away."""

import json
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from dpexact.cli.options import Json, Timeout
from dpexact.model.errors import InputError, Place
from dpexact.model.failures import Failure

if TYPE_CHECKING:
    from dpexact.language.exercises import Exercise
    from dpexact.verify.exercises import Attempt

SETTINGS = {"ignore_unknown_options": True}  # so that an answer may start with a minus sign
_STATUSES = {"right": 0, "wrong": 1, "not worked out": 1, "undecided": 3}


def command(
    number: Annotated[str, Argument(metavar="NUMBER", help="As on the page, such as 5.2.")],
    answers: Annotated[
        list[str] | None,
        Argument(
            metavar="[ANSWER...]",
            help='What stands in place of each ?, such as "M/(M + 1)". [default: see the exercise]',
        ),
    ] = None,
    file: Annotated[
        str | None,
        Option(metavar="NOTES", help="The file that sets it. [default: the bundled proofs]"),
    ] = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Judge your answer to an exercise."""
    from dpexact.cli.running import judged
    from dpexact.language.exercises import fills_in
    from dpexact.report.controls import printable
    from dpexact.verify.exercises import attempt

    exercise = _numbered(number, file)
    if not answers:
        lines = [*map(printable, exercise.text.split("\n"))]
        print(json.dumps({"exercise": exercise.text}) if as_json else "\n".join(lines))
        return
    fills = fills_in((" " if len(exercise.blanks) == 1 else ";").join(answers))
    try:
        tried = attempt(exercise, fills, partial(judged, timeout=timeout))
    except InputError as error:
        raise InputError(error.message, Place(f"exercise {number}")) from None
    explanation = _explanation(exercise, tried)
    if as_json:
        fields = {"ok": tried.status == "right", "status": tried.status, "explanation": explanation}
        print(json.dumps(fields, indent=2))
    else:
        print(printable(f"{tried.status}: {explanation}"))
    raise Exit(_STATUSES[tried.status])


def _explanation(exercise: "Exercise", tried: "Attempt") -> str:
    """The reason for an undecided verdict is kept back, since it may hold the closed form."""
    from dpexact.report.marks import objection
    from dpexact.report.wording import spell
    from dpexact.verify.exercises import can_tell_values

    if tried.unworked:
        return f"{tried.unworked}; give a closed form"
    if tried.fault is None:
        return "your answer is proved"
    if tried.fault.verdict.failure:
        raise Failure(tried.fault.verdict.failure)
    if tried.status == "undecided":
        return "your answer could be neither proved nor refuted; try a simpler form of it"
    return spell(objection(tried, can_tell_values(exercise)))


def _numbered(number: str, file: str | None) -> "Exercise":
    """Within one file, 2 and 5.2 are both the second exercise."""
    from dpexact.cli import proofs
    from dpexact.language.documents import read_file
    from dpexact.language.exercises import exercises_in

    match = re.fullmatch(r"(?:([0-9]{1,6})\.)?([0-9]{1,6})\.?", number.strip())
    if match is None or not (match[1] or file):
        raise InputError(f"{number!r} is no exercise; give its number from the page, such as 5.2")
    if file is not None:
        found, where = exercises_in(read_file(file, prose=True), Path(file)), file
    else:
        paths, chapter = proofs.chapters(), int(match[1])
        if not 1 <= chapter <= len(paths):
            raise InputError(f"there is no chapter {chapter}; they run from 1 to {len(paths)}")
        path, where = paths[chapter - 1], f"chapter {chapter}"
        found = exercises_in(proofs.read_chapter(path), path)
    if not 1 <= int(match[2]) <= len(found):
        raise InputError(f"there is no exercise {number}; {where} has {len(found) or 'none'}")
    return found[int(match[2]) - 1]
