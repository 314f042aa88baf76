"""LaTeX for a statement, with the spellings that its term has forgotten."""

import re
from fractions import Fraction

from dpexact.model.terms import Term
from dpexact.model.text import Level
from dpexact.report.latex import _Typesetter, letter

_DECIMAL = re.compile(r"(?<![\w.])(\d*\.\d+|\d+(?=[eE][-+]?\d))(?:[eE]([-+]?\d{1,3}))?(?!\d)")
_PRIMED = re.compile(r"\{\\text\{(\w+)(['′]+)\}\}")
_LONGEST = 1000  # digits; a longer decimal is set as a fraction


def typed_latex(term: Term, text: str) -> str:
    """A number that `text` has as a decimal stays one, and X' is a letter with a prime."""
    source = _WithDecimals(term, text).at(term)
    return _PRIMED.sub(lambda name: "{" + letter(name[1]) + "'" * len(name[2]) + "}", source)


class _WithDecimals(_Typesetter):
    def __init__(self, term: Term, text: str) -> None:
        super().__init__(term)
        found = [match for match in _DECIMAL.finditer(text) if len(match[0]) <= _LONGEST]
        self.decimals = {Fraction(match[0]): match for match in found}

    def _num(self, term: Term) -> tuple[str, Level]:
        value = term.args[0]
        typed = self.decimals.get(abs(value))
        if typed is None or (value.denominator == 1 and not typed[2]):
            return super()._num(term)
        size, level = typed[1], Level.ATOM
        if typed[2]:
            size, level = rf"{size} \times 10^{{{int(typed[2])}}}", Level.PRODUCT
        size = "0" + size if size.startswith(".") else size
        return (f"-{size}", Level.SIGNED) if value < 0 else (size, level)
