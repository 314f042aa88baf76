"""Long polynomials, assembled in SymPy's own order without its search for what might combine."""

from collections.abc import Callable, Iterable
from functools import cmp_to_key
from typing import Any

import sympy

from dpexact.model.algebra import base_and_exponent, natural_of
from dpexact.model.terms import Term

MIN_TERMS = 20  # below which SymPy's constructors are quick enough
_sympy_order = cmp_to_key(sympy.Basic.compare)


def polynomial(total: Term, convert: Callable[[Term], Any]) -> Any:
    """The sum as `Add` would make it; None unless it has many distinct monomials in atoms."""
    if len(total.args) < MIN_TERMS:
        return None
    monomials = [part.args if part.op == "mul" else (part,) for part in total.args]
    factors = {factor: convert(factor) for monomial in monomials for factor in monomial}
    if not _are_atoms(factors, convert) or not _are_collected(monomials):
        return None
    ordered = _sorted(factors.values())
    place = {factor: at for at, factor in enumerate(ordered)}
    rank = {term: place[factor] for term, factor in factors.items()}
    rows = [sorted(monomial, key=lambda f: (f.op != "num", rank[f])) for monomial in monomials]
    rows.sort(key=lambda row: (len(row), [rank[factor] for factor in row]))
    summands = [sympy.Mul(*[factors[f] for f in row], evaluate=False) for row in rows]
    return sympy.Add(*_in_place(summands), evaluate=False)


def _sorted(values: Iterable[Any]) -> list[Any]:
    """Sorting by name first leaves SymPy's slow comparison little to do."""
    return sorted(sorted(values, key=lambda v: v.name if v.is_Symbol else ""), key=_sympy_order)


def _are_atoms(factors: Iterable[Term], convert: Callable[[Term], Any]) -> bool:
    """Whether each factor is a number, or a whole power of an atom that no other base equals."""
    powers = [base_and_exponent(factor) for factor in factors if factor.op != "num"]
    bases = {base for base, _ in powers}
    atoms = {atom for atom in map(convert, bases) if atom.is_Atom and not atom.is_number}
    return len(atoms) == len(bases) and all(natural_of(exponent) for _, exponent in powers)


def _are_collected(monomials: list[tuple[Term, ...]]) -> bool:
    """Whether no factors of a monomial, and no two monomials, would combine."""
    seen = set()
    for monomial in monomials:
        numbered = monomial[0].op == "num"
        powers = monomial[numbered:]
        bases = {f.args[0] if f.op == "pow" else f for f in powers if f.op != "num"}
        if len(bases) < len(powers) or numbered and powers and monomial[0].args[0] in (0, 1):
            return False
        seen.add(frozenset(powers))
    return len(seen) == len(monomials)


def _in_place(summands: list[Any]) -> list[Any]:
    """The number first, and the sorted products where their class belongs among the rest."""
    products = [summand for summand in summands if summand.is_Mul]
    rest = [summand for summand in summands if not summand.is_Mul]
    ordered = sorted(rest + products[:1], key=_sympy_order)
    ordered.sort(key=lambda summand: not summand.is_Number)
    return [x for summand in ordered for x in (products if summand.is_Mul else [summand])]
