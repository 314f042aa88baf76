"""The masses of abstract sets, through the cells of their Venn diagram."""

from dpexact.derive.context import Context
from dpexact.kernel.facts import NONNEG
from dpexact.kernel.masses import mass_of_meet, subsets
from dpexact.model.algebra import add
from dpexact.model.sorts import sort_of
from dpexact.model.terms import Term, fresh

MAX_SETS = 4


def in_cells(symbols: frozenset[Term], context: Context) -> Context | None:
    """A context in which each mass is a sum of cell masses; None if that is no help."""
    sets = frozenset(symbol for symbol in symbols if sort_of(symbol) == "set")
    measures = sorted((s for s in symbols if sort_of(s) == "measure"), key=lambda s: s.order)
    if not measures or not 1 < len(sets) <= MAX_SETS:
        return None
    facts, known, point = [], {}, fresh("y", "point")
    for measure in measures:
        cells = {
            inside: fresh(_spelling(measure, inside, sets), low=0) for inside in subsets(sets)[1:]
        }
        facts.append((1 - add(*cells.values()), NONNEG))
        for meet in cells:
            known[mass_of_meet(measure, meet, point)] = add(
                *[c for s, c in cells.items() if meet <= s]
            )
    return context.with_facts(tuple(facts), known)


def _spelling(measure: Term, inside: frozenset[Term], sets: frozenset[Term]) -> str:
    names = sorted((s.symbol.name, "" if s in inside else "~") for s in sets)
    return f"{measure.symbol.name}({' & '.join(sign + name for name, sign in names)})"
