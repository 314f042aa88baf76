"""The quantities by name. `@quantity` gives a formula exact arguments, and broadcasts it."""

import inspect
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import update_wrapper
from importlib import import_module
from typing import Any

from dpexact.model.errors import InputError
from dpexact.reference import FAMILIES
from dpexact.reference.arguments import Kind, is_array
from dpexact.reference.value import Call, Values, made_by

Arguments = dict[str, Any]


class Quantity:
    """A public function of the catalogue. `formula` takes arguments that are already read."""

    def __init__(self, formula: Callable[..., Any]) -> None:
        update_wrapper(self, formula)
        self.formula = formula
        self.name = f"{formula.__module__.rpartition('.')[2]}.{formula.__name__}"
        self.summary = (formula.__doc__ or "").partition("\n")[0]
        parameters = inspect.signature(formula, eval_str=True).parameters.values()
        self.kinds: dict[str, Kind] = {p.name: p.annotation.__metadata__[0] for p in parameters}
        self.required = {p.name for p in parameters if p.default is p.empty}
        # Where the parts of x may be on any axis: (arguments, `axis`) with them on the last.
        self.arrange: Callable[[Arguments, Any], Arguments] | None = None

    @property
    def usage(self) -> str:
        names = (name if name in self.required else f"[{name}]" for name in self.kinds)
        return f"{self.name}({', '.join(names)})"

    def __call__(self, /, *positional: Any, **named: Any) -> Any:
        axis = named.pop("axis", None) if self.arrange else None
        given = dict(zip(self.kinds, positional, strict=False))
        if named or len(positional) != len(self.kinds) or positional[-1] is None:
            given = self._bind(given, named, len(positional))
        for name, argument in given.items():
            if axis is not None or _axes(argument) > self.kinds[name].axes:
                batch = {name: _indexable(entry) for name, entry in given.items()}
                return self._broadcast(self.arrange(batch, axis) if self.arrange else batch)
        return self._apply(given)

    def _bind(self, given: Arguments, named: Arguments, count: int) -> Arguments:
        if count > len(self.kinds):
            raise InputError(f"{count} arguments are too many for {self.usage}")
        for name in named:
            if name in given or name not in self.kinds:
                cause = "is given twice" if name in given else "is not an argument"
                raise InputError(f"{name} {cause}; the call is {self.usage}")
        bound = {name: entry for name, entry in (given | named).items() if entry is not None}
        if missing := self.required - bound.keys():
            raise InputError(f"no value for {', '.join(sorted(missing))}; the call is {self.usage}")
        return bound

    def _apply(self, given: Arguments) -> Any:
        kinds = self.kinds
        return self.answer({name: kinds[name].read(given[name], name) for name in given})

    def answer(self, exact: Arguments) -> Any:
        return made_by(self.formula(**exact), Call(self.answer, (exact,)))

    def __reduce__(self) -> tuple[Any, ...]:
        return find, (self.name,)

    def _broadcast(self, given: Arguments, index: tuple[int, ...] = ()) -> Any:
        """NumPy's rule, on the axes that come before each argument's own."""
        spare = {name: _axes(entry) - self.kinds[name].axes for name, entry in given.items()}
        depth = max(spare.values())
        if depth <= 0:
            try:
                return self._apply(given)
            except InputError as error:
                raise InputError(f"in entry {list(index)} of the batch, {error}") from None
        outer = {name: given[name] for name in given if spare[name] == depth}
        rows = enumerate(_rows(outer))
        return Values(self._broadcast(given | row, (*index, at)) for at, row in rows)

    def __repr__(self) -> str:
        return f"<quantity {self.usage}>"


quantity = Quantity


def _axes(thing: Any) -> int:
    if isinstance(thing, list | tuple | range):
        return 1 + _axes(thing[0]) if thing else 1
    return getattr(thing, "ndim", 0)


def _indexable(thing: Any) -> Any:
    """Tables and tensors index by position once they are NumPy arrays."""
    return thing.__array__() if is_array(thing) and hasattr(thing, "__array__") else thing


def _rows(arrays: Arguments) -> list[Arguments]:
    lengths = {len(array) for array in arrays.values()} - {1}
    if len(lengths) > 1:
        sizes = " and ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise InputError(f"the batches do not broadcast: {sizes} entries; give equal lengths or 1")
    return [
        {name: array[at % len(array)] for name, array in arrays.items()}
        for at in range(lengths.pop() if lengths else 1)
    ]


def quantities(families: tuple[str, ...] = FAMILIES) -> dict[str, Quantity]:
    modules = (import_module(f"dpexact.reference.{family}") for family in families)
    members = (member for module in modules for member in vars(module).values())
    return {member.name: member for member in members if isinstance(member, Quantity)}


def find(name: str) -> Quantity:
    known = quantities()
    if name not in known:
        near = get_close_matches(name.lower(), known, n=1)
        fix = f"did you mean {near[0]}?" if near else "`dpexact value` lists them"
        raise InputError(f"there is no quantity {name!r}; {fix}")
    return known[name]


def select(names: Iterable[str]) -> dict[str, Quantity]:
    """The quantities named singly or by family, in the catalogue's order; all if none is."""
    chosen: set[str] = set()
    for name in names:
        chosen.update(quantities((name,)) if name in FAMILIES else [find(name).name])
    return {name: each for name, each in quantities().items() if name in chosen or not chosen}
