"""Numbered equations, and the links to them, which may come before them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count

from markupsafe import Markup, escape

from dpexact.report.page.equations import Row

_PENDING = re.compile(r"<reference (\d+)>")  # users' text is escaped, so it holds no such tag


@dataclass(frozen=True)
class Reference:
    """`form` is the link's text, with {} for the number. `otherwise` gives what stands if none."""

    file: str
    key: str  # a label, or a number in brackets
    form: str
    otherwise: Callable[[], Markup]


@dataclass
class References:
    targets: dict[tuple[str | None, str], tuple[str, str]] = field(default_factory=dict)
    pending: list[Reference] = field(default_factory=list)
    numbers: Iterator[int] = field(default_factory=lambda: count(1))
    anchors: Iterator[int] = field(default_factory=lambda: count(1))

    def number(self, file: str, row: Row) -> Markup:
        """The row's number, if it has one, as the target of its links."""
        tag = str(next(self.numbers)) if row.is_counted else row.tag
        if not tag:
            return Markup()
        anchor = f"equation:{next(self.anchors)}"
        for key in (f"({tag})", *row.labels):
            self.targets.setdefault((file, key), (anchor, tag))
            self.targets.setdefault((None, key), (anchor, tag))
        return Markup('<span class="tag" id="{}">({})</span>').format(anchor, tag)

    def later(self, reference: Reference) -> str:
        self.pending.append(reference)
        return f"<reference {len(self.pending) - 1}>"

    def resolved(self, html: str) -> str:
        return _PENDING.sub(lambda match: self._link(self.pending[int(match[1])]), html)

    def _link(self, reference: Reference) -> str:
        """An equation of the same chapter comes before one of any other."""
        near, far = (self.targets.get((file, reference.key)) for file in (reference.file, None))
        if (target := near or far) is None:
            return reference.otherwise()
        return f'<a href="#{target[0]}">{escape(reference.form.format(target[1]))}</a>'
