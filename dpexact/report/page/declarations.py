"""Declarations as sentences of words and formulas."""

from itertools import groupby

from dpexact.model.statements import Declaration
from dpexact.model.terms import Symbol, Term, num, sym
from dpexact.report.latex import latex, letter

_NOUNS = {
    "measure": ("a probability measure", "probability measures"),
    "nonatomic": ("a probability measure with no atoms", "probability measures with no atoms"),
    "set": ("a measurable set", "measurable sets"),
}
Phrase = tuple[str, str]  # LaTeX, and the words that follow it


def phrases(declaration: Declaration) -> list[Phrase]:
    if declaration.kind == "let":
        symbols = [term.args[0] for term in declaration.terms]
        domains = [_domain(list(group)) for _, group in groupby(symbols, _all_but_name)]
        return domains + [(latex(event), "") for event in declaration.assumptions]
    if declaration.kind == "draw":
        return [_draws(list(group)) for _, group in groupby(declaration.terms, _law)]
    return [(latex(term), "") for term in declaration.terms]


def _law(follows: Term) -> Term:
    return follows.args[1]


def _all_but_name(symbol: Symbol) -> tuple[object, ...]:
    return symbol.kind, symbol.low, symbol.high, symbol.low_open, symbol.high_open


def _draws(group: list[Term]) -> Phrase:
    """Variables of one law are independent, given the variables that the law mentions."""
    variables, law = [follows.args[0] for follows in group], _law(group[0])
    formula = rf"{', '.join(map(latex, variables))} \sim {latex(law)}"
    several = len(group) > 1 or any(map(_is_family, variables))
    independent = "(conditionally independent)" if law.names else "(independent)"
    return formula, independent if several else ""


def _is_family(variable: Term) -> bool:
    return variable.op == "draw" and len(variable.args) > 2


def _domain(symbols: list[Symbol]) -> Phrase:
    index = "j" if all(symbol.name != "j" for symbol in symbols) else "i"
    names = ", ".join(_name(symbol, index) for symbol in symbols)
    first = symbols[0]
    if first.kind in _NOUNS:
        return names, "be " + _NOUNS[first.kind][len(symbols) > 1]
    return f"{names} {_integers(first) if first.kind == 'integer' else _reals(first)}", ""


def _name(symbol: Symbol, index: str) -> str:
    if symbol.family:
        return latex(Term("member", Term("sym", symbol), sym(index, "integer")))
    return letter(symbol.name)


def _reals(symbol: Symbol) -> str:
    low, high = (None if end is None else num(end) for end in (symbol.low, symbol.high))
    if low and high:
        return r"\in " + latex(
            Term("interval", low, high, not symbol.low_open, not symbol.high_open)
        )
    if low:
        return ("> " if symbol.low_open else r"\ge ") + latex(low)
    if high:
        return ("< " if symbol.high_open else r"\le ") + latex(high)
    return r"\in \mathbb{R}"


def _integers(symbol: Symbol) -> str:
    low, high = symbol.low, symbol.high
    if low is None:
        members = [] if high is None else [r"\ldots", high - 1, high]
    elif high is None:
        members = [low, low + 1, low + 2, r"\ldots"]
    else:
        members = [low, r"\ldots", high] if high - low > 1 else sorted({low, high})
    listed = ", ".join(m if isinstance(m, str) else latex(num(m)) for m in members)
    return rf"\in \{{{listed}\}}" if members else r"\in \mathbb{Z}"
