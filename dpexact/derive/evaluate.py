"""From a typed term to a derived one, discharging each side condition as it is met."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from weakref import WeakKeyDictionary

from dpexact.derive import cases, conditioning, events, integrals, limits, measures, outcomes
from dpexact.derive.rules import chose
from dpexact.kernel import atoms, special, vectors
from dpexact.kernel.budget import spend
from dpexact.kernel.defined import demand, demand_integer
from dpexact.kernel.facts import NIL, NONNEG, POS, is_integer
from dpexact.kernel.normal import expanded, normal
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import (
    add,
    div,
    factorial,
    int_of,
    mul,
    natural_of,
    neg,
    power,
    sub,
    value_of,
    vector,
)
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.sorts import simplex_base, sort_of
from dpexact.model.terms import (
    EULER_E,
    HALF,
    INFINITY,
    MINUS_ONE,
    ONE,
    ZERO,
    Name,
    Term,
    substitute,
)

# Gives the value that replaces a draw, a part or a member, or None to keep it.
Hook = Callable[[Term, Scope], Term | None]
_VECTOR_LAWS = ("Dirichlet", "Multinomial")
_rows: WeakKeyDictionary[Name, dict[tuple[Term, ...], Name]] = WeakKeyDictionary()
_KEPT = frozenset({"num", "pi", "e", "euler", "normaliser", "table"})


def evaluate(term: Term, scope: Scope) -> Term:
    """The value of a term. Raises Undefined where it has none, and Split where that depends."""
    return Evaluator(scope)(term)


def settle(term: Term, scope: Scope, hook: Hook | None = None) -> Term:
    """Simplify a derived term that is known to be defined, after something was put into it."""
    return Evaluator(scope, checked=False, hook=hook)(term)


@dataclass(frozen=True)
class Evaluator:
    scope: Scope
    checked: bool = True
    hook: Hook | None = None

    def __call__(self, term: Term) -> Term:
        if term.op in _KEPT:
            return term
        if self.hook is None and (scope := self.scope.widest(term)) is not self.scope:
            return self.within(scope)(term)
        key = (term, self.checked, self.hook)
        if key not in self.scope.memo:
            spend(8)
            self.scope.memo[key] = self._value(term)
        return self.scope.memo[key]

    def within(self, scope: Scope) -> Evaluator:
        return Evaluator(scope, self.checked, self.hook)

    def _value(self, term: Term) -> Term:
        if term.op in _FUNCTIONS:
            return self.apply(_FUNCTIONS[term.op], [self(arg) for arg in term.args])
        if term.op not in _FORMS:
            raise Undecided(f"there is no rule for {term.op} in this place")
        return _FORMS[term.op](self, term)

    def apply(self, function: Callable[..., Term], values: list[Term]) -> Term:
        """Apply a function of numbers, part by part where some values are vectors."""
        if all(value.op != "vec" for value in values):
            return function(self, *values)
        return part_by_part(
            lambda scope, *xs: function(self.within(scope), *xs), values, self.scope
        )

    def require(self, op: str, *args: Term | Name) -> Term:
        """A node whose side conditions hold."""
        node = Term(op, *args)
        if self.checked:
            outcomes.demand_almost_surely(node, self.scope)
        return node

    def hooked(self, node: Term) -> Term:
        replacement = self.hook(node, self.scope) if self.hook else None
        return node if replacement is None else replacement

    def bounds(self, low: Term, high: Term) -> tuple[Term, Term]:
        ends = self(low), high if high is INFINITY else self(high)
        for end in ends:
            if end is not INFINITY:
                demand_integer(expanded(end, self.scope), "the end of a range")
        return ends


def entry(items: Term, position: Term, scope: Scope) -> Term:
    """The number at a position of a derived vector, counted from 1."""
    number = vectors.entry(items, position, scope)
    return number if vectors.is_concrete(items) else settle(number, scope)


def part_by_part(function: Callable[..., Term], values: list[Term], scope: Scope) -> Term:
    """The vector of function(scope, *numbers); a number among the values stands for every part."""
    lengths = [vectors.length(value) for value in values if value.op == "vec"]
    for other in lengths[1:]:
        if other is not lengths[0]:
            demand(sub(other, lengths[0]), NIL, scope, "two vectors differ in length")

    def at(position: Term, inner: Scope) -> Term:
        numbers = [entry(v, position, inner) if v.op == "vec" else v for v in values]
        return function(inner, *numbers)

    return cases.over_range("each", at, ONE, lengths[0], scope)


def _power(run: Evaluator, base: Term, exponent: Term) -> Term:
    if exponent.op != "num" and not exponent.names:
        exponent = expanded(exponent, run.scope)
    run.require("pow", base, exponent)
    if base.op == "mul" and is_integer(exponent) and run.scope.holds(exponent, NONNEG):
        return mul(*[_power(run, factor, exponent) for factor in base.args])
    if base.op == "indicator" and not exponent.names and exponent.op != "num":
        return normal(power(base, exponent), run.scope)
    if base.op == "pow" and is_integer(exponent) and (value_of(base.args[1]) or 0) < 0:
        return power(base.args[0], mul(base.args[1], exponent))
    return power(base, exponent)


def _gamma(run: Evaluator, x: Term) -> Term:
    return run.require("gamma", x)


def _binomial(run: Evaluator, n: Term, k: Term) -> Term:
    if not is_integer(k := expanded(k, run.scope)):
        below = mul(_gamma(run, add(k, 1)), _gamma(run, add(n, neg(k), 1)))
        return div(_gamma(run, add(n, 1)), below)
    if not run.scope.decide(k, NONNEG):
        return ZERO
    counting = k.op != "num" and is_integer(n) and not (n.names or k.names)
    if counting and run.scope.decide(n, NONNEG) and not run.scope.decide(sub(n, k), NONNEG):
        return ZERO
    return div(_rising(run, add(n, neg(k), 1), k), factorial(k))


def _larger(run: Evaluator, x: Term, y: Term) -> Term:
    return add(x, mul(sub(y, x), atoms.indicator(sub(y, x), POS, run.scope)))


def _abs(run: Evaluator, x: Term) -> Term:
    signs = run.scope.signs(x)
    return x if not signs & ~NONNEG else neg(x) if not signs & POS else Term("abs", x)


def _rising(run: Evaluator, a: Term, n: Term) -> Term:
    node = run.require("rising", a, expanded(n, run.scope))
    count = natural_of(node.args[1])
    return special.rising(a, count) if a.names and count is not None and count <= 64 else node


_FUNCTIONS: dict[str, Callable[..., Term]] = {
    "add": lambda _, *xs: add(*xs),
    "mul": lambda _, *xs: mul(*xs),
    "neg": lambda _, x: neg(x),
    "div": lambda run, x, y: mul(x, _power(run, y, MINUS_ONE)),
    "pow": _power,
    "sqrt": lambda run, x: _power(run, x, HALF),
    "exp": lambda _, x: power(EULER_E, x),
    "log": lambda run, x: run.require("log", x),
    "abs": _abs,
    "gamma": _gamma,
    "factorial": lambda run, n: _gamma(run, add(n, 1)),
    "beta": lambda run, a, b: div(mul(_gamma(run, a), _gamma(run, b)), _gamma(run, add(a, b))),
    "polygamma": lambda run, order, x: run.require("polygamma", _order(order), x),
    "rising": _rising,
    "binomial": _binomial,
    "betainc": lambda run, *xs: run.require("betainc", *xs),
    "gammainc": lambda run, *xs: run.require("gammainc", *xs),
    "max": lambda run, *xs: reduce(lambda x, y: _larger(run, x, y), xs),
    "min": lambda run, *xs: neg(reduce(lambda x, y: _larger(run, x, y), map(neg, xs))),
    "delta": lambda _, x: Term("delta", x),
    "seen": lambda _, *xs: Term("seen", *xs),
}


def _order(order: Term) -> Term:
    if order.op != "num" or not is_integer(order) or not 0 <= order.args[0] <= 1000:
        raise Undecided("the order of a polygamma function must be a number from 0 to 1000")
    return order


def _symbol(run: Evaluator, term: Term) -> Term:
    return run.scope.known_symbols.get(term, term)


def _member(run: Evaluator, term: Term) -> Term:
    family, index = run(term.args[0]), expanded(run(term.args[1]), run.scope)
    if run.checked:
        demand_integer(index, "an index")
    if family.op == "table":
        return _from_table(family, index)
    return run.hooked(Term("member", family, index))


def _from_table(table: Term, index: Term) -> Term:
    """A witness gives a family the values table(family, v1, v2, ...), repeated."""
    family, *values = table.args
    if len(values) > 1 and index.op != "num":
        raise Undecided("a witness has no value for a member at a symbolic index")
    value = values[(index.args[0] - 1) % len(values)] if len(values) > 1 else values[0]
    chose(Term("member", Term("sym", family), index), value)
    return value


def _within(run: Evaluator, term: Term) -> Term:
    index = run(term.args[1])
    low, high = run.bounds(*term.args[2:])
    for gap in [sub(index, low)] + ([] if high is INFINITY else [sub(high, index)]):
        demand(gap, NONNEG, run.scope, "an index is outside its range")
    return run(term.args[0])


def _range(run: Evaluator, term: Term) -> Term:
    body, variable, low, high = term.args

    def at(index: Term, inner: Scope) -> Term:
        return run.within(inner)(substitute(body, {variable: index}))

    return cases.over_range(term.op, at, *run.bounds(low, high), run.scope)


def _vector(run: Evaluator, term: Term) -> Term:
    values = [run(item) for item in term.args]
    return vector(
        item for value in values for item in (value.args if value.op == "vec" else [value])
    )


def _law(run: Evaluator, term: Term) -> Term:
    name, *parameters = term.args
    values = [run(parameter) for parameter in parameters]
    if name == "DP" and sort_of(values[-1]) == "law":  # its atoms are points that have coordinates
        values[-1] = Term("law", "Simplex", values[-1].args[1])
    return Term("law", name, *([mul(*values)] if name == "DP" else values))


def whole_draw(run: Evaluator, term: Term) -> Term:
    """A draw with its law derived. Beta and Binomial variables become vectors of two parts."""
    if term.op == "named":
        return whole_draw(run, term.args[0])
    if term.op == "given":
        return Term("given", whole_draw(Evaluator(run.scope, run.checked), term.args[0]))
    name, source, *indices = term.args
    indices = [expanded(run(index), run.scope) for index in indices]
    if any(index.names for index in indices):
        raise Undecided(f"a member of {name.text} is chosen by a random index")
    if len(indices) > 1:
        name = _row(run.require("draw", name, ZERO, *indices).args[0], tuple(indices[:-1]))
        indices = indices[-1:]
    return run.require("draw", name, _lowered(_source(run, source)), *indices)


def _source(run: Evaluator, law: Term) -> Term:
    """A law that is already derived changes only through a hook on its random parameters."""
    return run(law) if run.checked or run.hook and law.names else law


def _row(name: Name, first: tuple[Term, ...]) -> Name:
    """x[2, j] is a family of its own."""
    if any(index.op != "num" for index in first):
        raise Undecided(f"only the last index of {name.text} may be symbolic")
    spelling = name.text + "".join(f"[{index.args[0]}]" for index in first)
    return _rows.setdefault(name, {}).setdefault(first, replace(name, text=spelling))


def _lowered(law: Term) -> Term:
    name, *values = law.args if law.op == "law" else (None,)
    if name == "Beta":
        return Term("law", "Dirichlet", vector(values))
    if name in ("Bernoulli", "Binomial"):
        trials = values[0] if name == "Binomial" else ONE
        return Term("law", "Multinomial", trials, vector([values[-1], sub(1, values[-1])]))
    return law


def _draw(run: Evaluator, term: Term) -> Term:
    draw, source = whole_draw(run, term), _source(run, term.args[1])
    law = draw.args[1]
    if base := simplex_base(term.args[1]):
        shapes = run(base.args[1])
        return vectors.mapped(
            shapes, lambda _, at: Term("coordinate", run.hooked(draw), at, shapes)
        )
    if law.op != "law" or law.args[0] not in _VECTOR_LAWS:
        return run.hooked(draw)
    if law is not source:
        return _part_of(run, draw, ONE)
    size = vectors.length(law.args[-1])
    return cases.over_range(
        "each", lambda p, s: _part_of(run.within(s), draw, p), ONE, size, run.scope
    )


def _part(run: Evaluator, term: Term) -> Term:
    if term.args[0].op == "draw" and term.args[0].args[1].op != "law":
        return entry(run(term.args[0]), expanded(run(term.args[1]), run.scope), run.scope)
    key = ("draw", term.args[0], run.checked, run.hook)
    draw = run.scope.remembered(key, lambda: whole_draw(run, term.args[0]))
    position = expanded(run(term.args[1]), run.scope)
    size = vectors.length(_unheld(draw).args[1].args[-1])
    if run.checked and not (0 < (int_of(position) or 0) <= (int_of(size) or 0)):
        demand_integer(position, "an index")
        for gap in (sub(position, 1), sub(size, position)):
            demand(gap, NONNEG, run.scope, "an index is outside its vector")
    return _part_of(run, draw, position)


def _unheld(draw: Term) -> Term:
    return draw.args[0] if draw.op == "given" else draw


def _part_of(run: Evaluator, draw: Term, position: Term) -> Term:
    part = Term("part", _unheld(draw), position)
    weights = part.args[0].args[1].args[-1]
    if position.op == "num" and vectors.is_concrete(weights):
        weight = vectors.entry(weights, position, run.scope)
        if weight is ZERO:
            return ZERO
        if part.args[0].args[1].args[0] == "Dirichlet" and _is_alone(weights, position.args[0]):
            return ONE
    return Term("given", part) if draw.op == "given" else run.hooked(part)


def _is_alone(weights: Term, position: int) -> bool:
    return all(w is ZERO for i, w in enumerate(weights.args, 1) if i != position)


def _given(run: Evaluator, term: Term) -> Term:
    value = Evaluator(run.scope, run.checked)(term.args[0])
    return run.apply(lambda _, x: Term("given", x) if x.names else x, [value])


def _cases(run: Evaluator, term: Term) -> Term:
    if not term.args:
        raise Undefined("none of its cases applies")
    chosen = events.indicator_of(term.args[1], run)
    rest = Term("cases", *term.args[2:])
    if not chosen.names:
        for condition in cases.open_indicators(chosen):
            run.scope.decide(*condition)
        chosen = normal(chosen, run.scope)
    if chosen is ONE or chosen is ZERO:
        return run(term.args[0] if chosen is ONE else rest)
    try:
        return add(mul(chosen, run(term.args[0])), mul(sub(1, chosen), run(rest)))
    except Undefined as error:
        raise Undecided(f"in one of its random cases, {error}") from None


def _pin(run: Evaluator, term: Term) -> Term:
    target = normal(run(term.args[0]), run.scope)
    if not target.names:
        raise Undecided("something that is observed has both atoms and a density")
    return Term("pin", target, run(term.args[1]), term.args[2])


def _infinite(run: Evaluator, term: Term) -> Term:
    raise Undefined("it is infinite")


_FORMS: dict[str, Callable[[Evaluator, Term], Term]] = {
    "sym": _symbol,
    "member": _member,
    "named": lambda run, term: run(term.args[0]),
    "within": _within,
    "oo": _infinite,
    "vec": _vector,
    "each": _range,
    "sum": _range,
    "prod": _range,
    "law": _law,
    "draw": _draw,
    "part": _part,
    "given": _given,
    "coordinate": lambda run, term: Term("coordinate", *map(run, term.args)),
    "cases": _cases,
    "pin": _pin,
    "indicator": lambda run, term: events.indicator_of(term.args[0], run),
    "distinct": lambda run, term: events.distinct(run(term.args[0]), run.scope),
    "mass": lambda run, term: measures.mass(run, term),
    "mean": lambda run, term: measures.mean(run, term),
    "against": lambda run, term: measures.against(run, term),
    "integral": lambda run, term: integrals.on_interval(run, term),
    "simplex": lambda run, term: integrals.on_simplex(run, term),
    "surface": lambda run, term: integrals.on_simplex(run, term),
    "limit": lambda run, term: limits.limit_of(run, term),
    **dict.fromkeys(
        ("E", "P", "Var", "Cov", "density"), lambda run, t: conditioning.moment(run, t)
    ),
}
