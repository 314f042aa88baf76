import json
from typing import NamedTuple

import pytest

from dpexact.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def results(self):
        return json.loads(self.out)["results"]


@pytest.fixture
def dpexact(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder, after writing `files` there."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, files=None):
        for name, source in (files or {}).items():
            (tmp_path / name).write_text(source, encoding="utf-8")
        with pytest.raises(SystemExit) as leaving:
            main(list(arguments))
        return Outcome(leaving.value.code, *capsys.readouterr())

    return run
