"""dpexact vectors: write test vectors."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer


def command(
    out: Annotated[Path, typer.Option(help="The directory to write into.", metavar="DIR")],
    quantities: Annotated[
        list[str] | None,
        typer.Argument(help="Quantities or families; all by default.", metavar="[QUANTITY]..."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Write test vectors as JSON, with their schema, and as CSV."""
    from dpexact.model.errors import InputError
    from dpexact.reference import vectors

    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; give --out a directory")
    cases = vectors.cases(*quantities or ())
    paths = vectors.write(cases, out)
    tiers = Counter(case.tier for case in cases)
    if as_json:
        print(json.dumps({"cases": len(cases), "tiers": tiers, "files": list(map(str, paths))}))
    else:
        counts = ", ".join(f"{count:,} {tier}" for tier, count in tiers.items())
        print(f"wrote {len(cases):,} cases ({counts}) to {len(paths)} files in {out}")
