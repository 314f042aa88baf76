"""The `%%dpexact` cell magic. A cell sees the declarations and labels of those run before it."""

from dataclasses import replace
from typing import Any

from IPython.core.error import UsageError

from dpexact.api.results import Report, judged
from dpexact.language.documents import read_cells
from dpexact.model.errors import InputError
from dpexact.model.statements import Document, Step

_OPTIONS = ("--recheck", "--reset")


class Session:
    """The latest text of each cell, in the order of running. A cell that is run again keeps
    nothing of its old text, so an assumption that was edited away is gone."""

    def __init__(self, shell: Any) -> None:
        self.shell, self.cell_id = shell, None
        self.cells: dict[str, tuple[str, str]] = {}  # id -> name and text
        shell.events.register("pre_run_cell", self._note_id)

    def _note_id(self, info: Any) -> None:
        self.cell_id = info.cell_id

    def run(self, line: str, cell: str) -> Report | None:
        """Check the cell's steps. --reset forgets earlier cells; --recheck is that of `check`."""
        if unknown := [word for word in line.split() if word not in _OPTIONS]:
            raise UsageError(f"%%dpexact takes {' and '.join(_OPTIONS)}, not {unknown[0]!r}")
        if "--reset" in line:
            self.cells.clear()
        key, name = self.cell_id or cell, self._new_name()
        self.cells.pop(key, None)
        try:
            document = self._read(name, f"\n{cell}")  # the magic is line 1
            steps = [step for step in document.steps if step.place.file == name]
            results = judged(_cut_to(steps, document), "--recheck" in line)
        except InputError as error:
            raise UsageError(str(error)) from None
        self.cells[key] = name, f"\n{cell}"
        return Report([result for result in results if result.step in steps]) if steps else None

    def _new_name(self) -> str:
        """`In[3]` as the prompt has it, with a prime if a cell of that name is in force."""
        name = f"In[{len(self.shell.history_manager.input_hist_raw) - 1}]"
        while any(name == taken for taken, _ in self.cells.values()):
            name += "'"
        return name

    def _read(self, name: str, text: str) -> Document:
        """An earlier cell is forgotten once it needs a declaration that has gone."""
        while True:
            try:
                return read_cells([*self.cells.values(), (name, text)])
            except InputError as error:
                if error.place is None or error.place.file == name:
                    raise
                stale = error.place.file
                self.cells = {key: cell for key, cell in self.cells.items() if cell[0] != stale}


def _cut_to(steps: list[Step], document: Document) -> Document:
    """Without the steps that these do not use. A label means its latest step."""
    labelled = {step.label: step for step in document.steps}
    kept, new = set[Step](), set(steps)
    while new:
        kept |= new
        new = {labelled[label] for step in new for label in step.using if label in labelled} - kept
    lines = [line for line in document.statements if not isinstance(line, Step) or line in kept]
    return replace(document, statements=tuple(lines))
