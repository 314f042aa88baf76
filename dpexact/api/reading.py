"""Python and SymPy values as terms. Nothing is simplified, and no string is ever parsed."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import sympy

from dpexact.api import functions, numbers, ranges
from dpexact.api.variables import moved, moves_with
from dpexact.api.vectors import require_alike
from dpexact.model.errors import InputError
from dpexact.model.sorts import Sort, sort
from dpexact.model.terms import ZERO, Term, num, sym
from dpexact.model.text import text
from dpexact.report.symbols import symbol_term

_NOUNS = {"event": "an event", "law": "a law"}
_FIXES = {
    "event": "write a relation such as X > 0, or Eq(X, 1) for equality",
    "measure": "write dp.Measure('F0'), dp.Uniform(0, 1) or a draw from dp.DP",
    "set": "write dp.MeasurableSet('A'), or SymPy's Interval or FiniteSet",
    "vector": "write a list, or dp.each(a[j], (j, 1, m))",
    "number": "write a number or a SymPy expression",
    "law": "write a law with no name, such as dp.Beta(a, b)",
}


class Carrier:
    """An object of the API that holds a term."""

    term: Term


def read(value: Any, argument: str, *sorts: Sort, assumptions: Iterable[Term] = ()) -> Term:
    """The term for the value of an argument, which must be of one of these sorts."""
    try:
        term = Reader(tuple(assumptions))(value)
    except InputError as error:
        raise InputError(f"{argument} is {shown(value)}: {error.message}") from None
    except RecursionError:
        raise InputError(f"{argument} is nested too deeply; flatten it") from None
    if (found := kind_of(term)) not in sorts:
        wanted = " or ".join(map(_noun, sorts))
        cause = f"which is {_noun(found)}, not {wanted}; {_FIXES[sorts[0]]}"
        raise InputError(f"{argument} is {shown(value)}, {cause}")
    return term


def moment_order(moments: Any) -> float:
    if moments is True or isinstance(moments, float | sympy.Number) and moments == math.inf:
        return math.inf
    if not isinstance(moments, Integral) or moments < 0:
        fix = "give True for all of them, or a whole number for the highest order"
        raise InputError(f"moments is {shown(moments)}; {fix}")
    return int(moments)


def named(name: Any) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"name is {shown(name)}; give a string such as 'X'")
    return name


def kind_of(term: Term) -> Sort:
    return "event" if term.op in ("or", "not") else sort(term)


def shown(value: Any) -> str:
    """A value, short enough for a message."""
    try:
        words = str(value) if isinstance(value, sympy.Basic) else reprlib.repr(value)
    except (ValueError, RecursionError):
        return "too long to print"
    return words if len(words) <= 100 else f"{words[:97]}..."


def _noun(kind: str) -> str:
    return _NOUNS.get(kind, f"a {kind}")


class Reader:
    """Reads under some assumptions, with `bound` mapping symbols to the variables of binders."""

    def __init__(self, assumptions: tuple[Term, ...], bound: Mapping[Term, Term] = {}) -> None:
        self.assumptions, self.bound = assumptions, bound
        self.done: dict[Any, Term] = {}

    def __call__(self, value: Any) -> Term:
        if isinstance(value, Carrier):
            return moved(value.term, self.bound)
        if not isinstance(value, sympy.Basic) or isinstance(value, sympy.MatrixBase):
            return self._plain(value)
        if (term := self.done.get(value)) is None:
            term = self.done[value] = self._symbolic(value)
        return term

    def of_sort(self, value: Any, *sorts: Sort) -> Term:
        term = self(value)
        if (found := kind_of(term)) not in sorts:
            raise InputError(f"{shown(value)} is {_noun(found)} where {_noun(sorts[0])} is due")
        return term

    def number(self, value: Any) -> Term:
        return self.of_sort(value, "number")

    def _plain(self, value: Any) -> Term:
        if getattr(value, "ndim", None) == 0:  # a NumPy scalar or a tensor; a float keeps its width
            value = value[()] if isinstance(value[()], Real) else value.item()
        if isinstance(value, bool):
            raise InputError("Python has already decided it; for == and != write Eq and Ne")
        if isinstance(value, Real | Decimal):
            return numbers.of_python(value)
        if isinstance(value, str | bytes):
            raise InputError("text is not read here; use SymPy symbols, or dp.run for the language")
        if isinstance(value, sympy.MatrixBase) and 1 in value.shape:
            return self._vector(value)
        if isinstance(value, Iterable) and not isinstance(value, Mapping | set | frozenset):
            return self._vector(value)
        if isinstance(value, set | frozenset):
            return Term("points", *map(self.number, sorted(value, key=str)))
        raise InputError(getattr(value, "fix", "it is not a number or a SymPy expression"))

    def _vector(self, values: Iterable[Any]) -> Term:
        items = [self.of_sort(value, "number", "vector") for value in values]
        return Term(
            "vec", *[x for item in items for x in (item.args if item.op == "vec" else [item])]
        )

    def _symbolic(self, value: Any) -> Term:
        for kind in type(value).__mro__:
            if reading := _STRUCTURES.get(kind):
                return reading(self, value)
            if function := functions.OF_NUMBERS.get(kind):
                return function(*map(self.number, value.args))
        raise InputError(
            f"{type(value).__name__} is not supported; use arithmetic, the Gamma family, log, "
            "exp, Abs, Sum, Product, Integral, Limit and Piecewise"
        )

    def _symbol(self, value: Any) -> Term:
        term = symbol_term(value)
        return self.bound.get(term, term)

    def _index(self, value: Any) -> Term:
        if isinstance(value.label, sympy.Symbol):
            return self._symbol(value)
        if len(value.args) > 1:
            raise InputError(f"the Idx {value} has a range but is no symbol; give Idx a name")
        return self(value.label)

    def _member(self, value: Any) -> Term:
        if len(value.indices) != 1:
            raise InputError(f"{value} has several indices; give a family one index")
        return Term("member", symbol_term(value.base), self.number(value.indices[0]))

    def _whole_family(self, value: Any) -> Term:
        """An IndexedBase of shape (m,) is the vector a[0], ..., a[m - 1]."""
        if value.shape is None or len(value.shape) != 1:
            raise InputError(f"{value} has no length; write dp.each({value}[j], (j, 1, m))")
        j = sympy.Dummy("j", integer=True)
        return self.each(value[j], j, 0, value.shape[0] - 1)

    def _arithmetic(self, op: str, value: Any) -> Term:
        return combined(op, *map(self, value.args))

    def _power(self, value: Any) -> Term:
        return combined("pow", self(value.base), self(value.exp))

    def _relation(self, value: Any) -> Term:
        sides = [self.of_sort(side, "number", "vector", "measure") for side in value.args]
        if value.rel_op == "!=" and kind_of(sides[0]) == "vector":
            return Term("not", Term("rel", "=", *alike(*sides)))
        return Term("rel", "=" if value.rel_op == "==" else value.rel_op, *alike(*sides))

    def _of_sort(self, op: str, kind: Sort, values: Iterable[Any]) -> Term:
        return Term(op, *[self.of_sort(value, kind) for value in values])

    def _interval(self, value: Any) -> Term:
        ends = map(self.number, (value.start, value.end))
        return Term("interval", *ends, not value.left_open, not value.right_open)

    def _piecewise(self, value: Any) -> Term:
        """Where a branch is `nan`, no case holds."""
        if [branch.expr for branch in value.args] == [1, 0] and value.args[1].cond is sympy.true:
            return Term("indicator", self.of_sort(value.args[0].cond, "event"))
        cases: list[Term] = []
        excluded: list[Term] = []
        for formula, condition in value.args:
            events = [] if condition is sympy.true else [self.of_sort(condition, "event")]
            if formula in (sympy.nan, sympy.zoo):
                excluded += [Term("not", event) for event in events]
            else:
                cases += [self.number(formula), all_of(events + excluded)]
        return Term("cases", *cases)

    def binding(self, op: str, body: Callable[[Reader], Term], symbol: Any, *rest: Term) -> Term:
        """A binder whose variable takes the place of `symbol` in the body."""
        if not isinstance(symbol.label if type(symbol) is sympy.Idx else symbol, sympy.Symbol):
            raise InputError(f"{shown(symbol)} cannot be a bound variable; use a SymPy Symbol")
        own = symbol_term(symbol)
        kind = {"integral": "real", "against": "point"}.get(op, "integer")
        variable = sym(self._unbound_name(symbol.name), kind)
        inner = body(Reader(self.assumptions, {**self.bound, own: variable}))
        for name in inner.names:
            if moves_with(name, variable):
                fix = f"declare it with index={symbol} and write {name.text}[{symbol}]"
                raise InputError(f"the law of {name.text} moves with {symbol}; {fix}")
        return Term(op, inner, variable, *rest)

    def _unbound_name(self, name: str) -> str:
        taken = {variable.args[0].name for variable in self.bound.values()}
        while name in taken:
            name += "_"
        return name

    def _ranges(self, op: str, body: Any, limits: tuple[Any, ...]) -> Term:
        """SymPy lists the outermost range last."""
        if not limits:
            return self.of_sort(body, "number", *(("vector", "measure") if op == "sum" else ()))
        if len(limits[-1]) != 3:
            raise InputError(f"the range of {limits[-1][0]} has no ends; write (x, low, high)")
        symbol, low, high = limits[-1]
        padded = op != "integral" and isinstance(high, sympy.Max) and low - 1 in high.args
        if padded:
            high = sympy.Max(*set(high.args) - {low - 1})  # a backward range is empty as it is
        ends = self.number(low), self.number(high)
        if op in ("sum", "prod") and not padded:
            ranges.require_forward(limits[-1], *ends, self.assumptions)
        return self.binding(op, lambda inner: inner._ranges(op, body, limits[:-1]), symbol, *ends)

    def each(self, body: Any, symbol: Any, low: Any, high: Any) -> Term:
        return Term("vec", self._ranges("each", body, ((symbol, low, high),)))

    def _limit(self, value: Any) -> Term:
        body, symbol, end, side = value.args
        variable, target = symbol_term(symbol), self.number(end)
        domain = [event for event in self.assumptions if variable in event.free]
        beyond = {"+": symbol - end, "-": end - symbol}.get(str(side))
        if end.is_finite is not False and beyond is not None and not beyond.is_nonnegative:
            domain.append(Term("rel", ">" if str(side) == "+" else "<", variable, target))
        inner = Reader(self.assumptions, {k: v for k, v in self.bound.items() if k is not variable})
        return Term("limit", inner.number(body), variable, target, *domain)


def all_of(events: list[Term]) -> Term:
    return events[0] if len(events) == 1 else Term("and", *events)


def combined(op: str, *operands: Term) -> Term:
    """Arithmetic: on numbers, on vectors part by part, or sums and multiples of measures."""
    kinds = [kind_of(operand) for operand in operands]
    others = [term for term, kind in zip(operands, kinds, strict=True) if kind != "number"]
    if not others:
        return Term(op, *operands)
    if set(kinds) <= {"number", "vector"}:
        for vector in others[1:]:
            require_alike(others[0], vector)
    elif not _is_mixture(op, kinds):
        nouns = " and ".join(dict.fromkeys(map(_noun, kinds)))
        raise InputError(
            f"this arithmetic on {nouns} has no meaning; measures add and scale, and "
            "F(A) and dp.indicator(event) are numbers"
        )
    return Term(op, *operands)


def _is_mixture(op: str, kinds: list[Sort]) -> bool:
    if op == "add":
        return set(kinds) == {"measure"}
    scaled = [kind for kind in kinds if kind != "number"] == ["measure"]
    return scaled and (op in ("mul", "neg") or op == "div" and kinds[0] == "measure")


def alike(left: Term, right: Term) -> tuple[Term, Term]:
    """Two terms that can be compared."""
    if kind_of(left) != kind_of(right):
        nouns = f"{_noun(kind_of(left))} with {_noun(kind_of(right))}"
        raise InputError(f"it compares {nouns}: {text(left)} and {text(right)}")
    require_alike(left, right)
    return left, right


_STRUCTURES: dict[type, Callable[[Reader, Any], Term]] = {
    sympy.Symbol: Reader._symbol,
    sympy.Idx: Reader._index,
    sympy.Rational: lambda _, value: num(value.p if value.q == 1 else Fraction(value.p, value.q)),
    sympy.Float: lambda _, value: numbers.of_sympy(value),
    sympy.Indexed: Reader._member,
    sympy.IndexedBase: Reader._whole_family,
    sympy.Add: lambda reader, value: reader._arithmetic("add", value),
    sympy.Mul: lambda reader, value: reader._arithmetic("mul", value),
    sympy.Pow: Reader._power,
    sympy.UnevaluatedExpr: lambda reader, value: reader(value.args[0]),
    sympy.Tuple: Reader._vector,
    sympy.SeqFormula: lambda reader, value: reader.each(value.formula, *value.args[1]),
    sympy.Sum: lambda reader, value: reader._ranges("sum", value.function, value.limits),
    sympy.Product: lambda reader, value: reader._ranges("prod", value.function, value.limits),
    sympy.Integral: lambda reader, value: reader._ranges("integral", value.function, value.limits),
    sympy.Limit: Reader._limit,
    sympy.Piecewise: Reader._piecewise,
    sympy.Rel: Reader._relation,
    type(sympy.true): lambda *_: Term("rel", "=", ZERO, ZERO),
    type(sympy.false): lambda *_: Term("rel", "!=", ZERO, ZERO),
    sympy.And: lambda reader, value: reader._of_sort("and", "event", value.args),
    sympy.Or: lambda reader, value: reader._of_sort("or", "event", value.args),
    sympy.Not: lambda reader, value: reader._of_sort("not", "event", value.args),
    sympy.Contains: lambda reader, value: Term(
        "in", reader.number(value.args[0]), reader.of_sort(value.args[1], "set")
    ),
    sympy.Interval: Reader._interval,
    sympy.FiniteSet: lambda reader, value: reader._of_sort("points", "number", value.args),
    type(sympy.EmptySet): lambda *_: Term("points"),
    type(sympy.UniversalSet): lambda *_: Term("complement", Term("points")),
    sympy.Union: lambda reader, value: reader._of_sort("union", "set", value.args),
    sympy.Intersection: lambda reader, value: reader._of_sort("meet", "set", value.args),
    sympy.Complement: lambda reader, value: Term(
        "meet",
        reader.of_sort(value.args[0], "set"),
        reader._of_sort("complement", "set", value.args[1:]),
    ),
}
