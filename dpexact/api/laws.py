"""The laws. With a name first, each declares a variable; without, it is the law itself.

`index=j` declares a family of independent variables, whose law may mention j.
"""

from collections.abc import Sequence
from typing import Any

from dpexact.api import vectors
from dpexact.api.objects import Family, embed, to_sympy
from dpexact.api.reading import named, read, shown
from dpexact.api.variables import declare, moved
from dpexact.language.laws import LAWS
from dpexact.language.variables import parts_drawn
from dpexact.language.vectors import length
from dpexact.model.algebra import div, sub
from dpexact.model.errors import InputError
from dpexact.model.sorts import sort_of
from dpexact.model.terms import INFINITY, ONE, ZERO, Name, Term, sym


def Beta(*arguments: Any, index: Any = None) -> Any:
    """Beta([name], a, b)."""
    return _make("Beta", arguments, index)


def Dirichlet(*arguments: Any, index: Any = None) -> Any:
    """Dirichlet([name], alphas). The parts are indexed from 0."""
    return _make("Dirichlet", arguments, index)


def Gamma(*arguments: Any, rate: Any = None, scale: Any = None, index: Any = None) -> Any:
    """Gamma([name], shape, rate=...) or Gamma([name], shape, scale=...)."""
    shapes = arguments[bool(arguments) and isinstance(arguments[0], str) :]
    if len(shapes) != 1 or (rate is None) == (scale is None):
        raise InputError(
            "Gamma takes a shape and one parameter by name, since books and sympy.stats differ; "
            "write Gamma('X', shape, rate=r) or Gamma('X', shape, scale=s), where s = 1/r"
        )
    if rate is None:
        rate = embed(_rate(_parameter("Gamma", "scale", scale)))
    return _make("Gamma", (*arguments, rate), index)


def Uniform(*arguments: Any, index: Any = None) -> Any:
    """Uniform([name], low, high)."""
    return _make("Uniform", arguments, index)


def Normal(*arguments: Any, index: Any = None) -> Any:
    """Normal([name], mean, sd)."""
    return _make("Normal", arguments, index)


def Pareto(*arguments: Any, index: Any = None) -> Any:
    """Pareto([name], shape), on (1, oo). Only the moments below `shape` are finite."""
    return _make("Pareto", arguments, index)


def Bernoulli(*arguments: Any, index: Any = None) -> Any:
    """Bernoulli([name], p)."""
    return _make("Bernoulli", arguments, index)


def Binomial(*arguments: Any, index: Any = None) -> Any:
    """Binomial([name], n, p)."""
    return _make("Binomial", arguments, index)


def Categorical(*arguments: Any, index: Any = None) -> Any:
    """Categorical([name], probabilities), on 1, 2, ..."""
    return _make("Categorical", arguments, index)


def Multinomial(*arguments: Any, index: Any = None) -> Any:
    """Multinomial([name], n, probabilities). The counts are indexed from 0."""
    return _make("Multinomial", arguments, index)


def DP(*arguments: Any, index: Any = None) -> Any:
    """DP([name], concentration, base), or DP([name], finite measure)."""
    return _make("DP", arguments, index)


def draw(name: str, source: Any, *, index: Any = None) -> Any:
    """A variable drawn from a law, or from a fixed or random measure."""
    return _declared(name, read(source, "source", "measure", "law"), index)


def variable(name: str, law: Term) -> Term:
    """A new variable with this law."""
    return vectors.spelled(declare(Name(name, _parts(name, law)), law))


def _declared(name: Any, law: Term, index: Any) -> Any:
    if index is None:
        return embed(variable(named(name), law))
    own, parts = read(index, "index", "number"), _parts(named(name), law)
    if own.op != "sym":
        raise InputError(f"index is {shown(index)}; give a SymPy Symbol, such as Symbol('j')")
    if any(own in last.free for _, _, last in parts):
        raise InputError(f"the size of {name} moves with its index {index}; keep the size fixed")
    bound = sym(own.args[0].name, "integer", 1)
    return Family(declare(Name(name, parts), _at_index(law, own, bound), bound))


def _parts(name: str, law: Term) -> tuple[tuple[str, Term, Term], ...]:
    size = parts_drawn(law)
    return () if size is None else ((name, ZERO, sub(size, 1)),)


def _at_index(law: Term, own: Term, bound: Term) -> Term:
    indexed = moved(law, {own: bound})
    if strays := law.names - indexed.names:
        name, index = min(name.text for name in strays), own.args[0].name
        fix = f"declare it with index={index} and write {name}[{index}]"
        raise InputError(f"the law of {name} moves with {index}; {fix}")
    return indexed


def _make(kind: str, arguments: Sequence[Any], index: Any) -> Any:
    if arguments and isinstance(arguments[0], str):
        return _declared(arguments[0], _law(kind, arguments[1:]), index)
    if index is not None:
        raise InputError(f"index is {shown(index)}, but a family needs a name: {kind}('u', ...)")
    return embed(_law(kind, arguments))


def _law(kind: str, values: Sequence[Any]) -> Term:
    roles = LAWS[kind].split(", ")
    if kind == "DP" and len(values) in (1, 2):
        concentration = [_parameter(kind, roles[0], value) for value in values[:-1]]
        base = read(values[-1], "base", "measure", "law")
        if sort_of(base) == "law" and (base.args[0] != "Dirichlet" or not concentration):
            raise InputError(
                f"base is {shown(values[-1])}; give a measure, or a Dirichlet law after M"
            )
        return Term("law", kind, *concentration, base)
    if roles[-1] == "..." and len(values) > (trials := int(kind == "Multinomial")):
        count = [_parameter(kind, "n", value) for value in values[:trials]]
        return Term("law", kind, *count, _weights(kind, values[trials:]))
    if len(values) == len(roles):
        return Term(
            "law", kind, *[_parameter(kind, *pair) for pair in zip(roles, values, strict=True)]
        )
    given = ", ".join(map(shown, values)) or "no parameters"
    raise InputError(f"{kind} was given {given}; write {kind}('X', {LAWS[kind]})")


def _parameter(kind: str, role: str, value: Any) -> Term:
    term = read(value, f"{role} of {kind}", "number")
    if role not in ("mean", "low", "high"):
        _refuse_negative(f"{role} of {kind}", term)
    return term


def _rate(scale: Term) -> Term:
    if scale is ZERO:
        raise InputError("scale of Gamma is 0; give a positive number")
    return div(1, scale) if scale.op == "num" else Term("div", ONE, scale)


def _weights(kind: str, values: Sequence[Any]) -> Term:
    role = f"{'alphas' if kind == 'Dirichlet' else 'probabilities'} of {kind}"
    weights = read(values[0] if len(values) == 1 else list(values), role, "vector")
    if length(weights) in (ZERO, INFINITY):
        raise InputError(f"{role} is {shown(values[0])}; give at least one part, and finitely many")
    if weights.op != "vec":
        weights = Term("vec", weights)
    for item in weights.args:
        _refuse_negative(f"one of the {role}", item)
    return weights


def _refuse_negative(role: str, term: Term) -> None:
    """The engine checks the rest of a law's domain, under the assumptions of each question."""
    if term.op == "num" and term.args[0] < 0:
        raise InputError(f"{role} is {shown(to_sympy(term))}; give a number that is not negative")
