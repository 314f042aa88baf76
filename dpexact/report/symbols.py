"""SymPy's symbols and the model's, each as the other."""

from dataclasses import dataclass
from typing import Any

import sympy

from dpexact.model.errors import InputError
from dpexact.model.terms import Symbol, Term

# A counterexample could not honour these.
_UNSUPPORTED = ("even", "odd", "prime", "composite", "irrational", "imaginary", "infinite")


@dataclass(frozen=True)
class SympySymbol(Symbol):
    """A parameter that remembers the SymPy symbol that it came from."""

    source: Any = None


def symbol_term(source: Any) -> Term:
    """A `Symbol` or `IndexedBase`, with the domain that its assumptions give."""
    family = isinstance(source, sympy.IndexedBase)
    _refuse_unsupported(source, family)
    whole, nonzero = bool(source.is_integer), source.is_zero is False
    step, is_open = int(whole and nonzero), nonzero and not whole
    low = step if source.is_negative is False else None
    high = -step if source.is_positive is False else None
    ends = (low, high, is_open and low is not None, is_open and high is not None)
    kind: Any = "integer" if whole else "real"
    return Term("sym", SympySymbol(source.name, kind, *ends, family=family, source=source))


def skips_zero(source: Any) -> bool:
    """Whether a symbol takes both signs but is not 0, which no interval can say."""
    return source.is_zero is False and None is source.is_positive is source.is_negative


def _refuse_unsupported(source: Any, family: bool) -> None:
    traits = [] if source.is_zero else [t for t in _UNSUPPORTED if getattr(source, f"is_{t}")]
    traits += [f"not {t}" for t in ("real", "integer") if getattr(source, f"is_{t}") is False]
    traits += ["nonzero"] * (family and skips_zero(source))
    if traits:
        raise InputError(
            f"the symbol {source} is declared {traits[0]}; declare it real or integer, "
            "with a sign if it has one"
        )


def sympy_symbol(symbol: Symbol) -> Any:
    if isinstance(symbol, SympySymbol):
        return symbol.source
    maker = sympy.IndexedBase if symbol.family else sympy.Symbol
    return maker(symbol.name, **assumptions_of(symbol))


def assumptions_of(symbol: Symbol) -> dict[str, bool]:
    """What SymPy can say of a symbol's domain."""
    traits = ["integer" if symbol.kind == "integer" else "real"]
    if symbol.low is not None and symbol.low >= 0:
        traits.append("positive" if symbol.low > 0 or symbol.low_open else "nonnegative")
    elif symbol.high is not None and symbol.high <= 0:
        traits.append("negative" if symbol.high < 0 or symbol.high_open else "nonpositive")
    return dict.fromkeys(traits, True)
