"""Exact answers about Dirichlet distributions and Dirichlet processes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dpexact.api.building import (
        delta,
        distinct,
        each,
        indicator,
        integral,
        mean,
        simplex_integral,
        surface_integral,
    )
    from dpexact.api.claims import check, independent, same_law
    from dpexact.api.laws import draw
    from dpexact.api.objects import Family, Law, MeasurableSet, Measure, Vector, mass
    from dpexact.api.questions import E, P, covariance, density, evaluate, law, variance
    from dpexact.api.results import Report, StepResult, Verdict, run
    from dpexact.model.errors import InputError, Undecided
    from dpexact.reference.nested import nested

    __all__ = [
        "E", "Family", "InputError", "Law", "MeasurableSet", "Measure", "P", "Report",
        "StepResult", "Undecided", "Vector", "Verdict", "check", "covariance", "delta", "density",
        "distinct", "draw", "each", "evaluate", "independent", "indicator", "integral", "law",
        "mass", "mean", "nested", "run", "same_law", "simplex_integral", "surface_integral",
        "variance",
    ]  # fmt: skip

# Each module is imported when one of its names is first used, so that commands start quickly.
_EXPORTS = {
    "api.building": "delta distinct each indicator integral mean simplex_integral surface_integral",
    "api.claims": "check independent same_law",
    "api.laws": "draw",
    "api.objects": "Family Law MeasurableSet Measure Vector mass",
    "api.questions": "E P covariance density evaluate law variance",
    "api.results": "Report StepResult Verdict run",
    "model.errors": "InputError Undecided",
    "reference.nested": "nested",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def _laws() -> list[str]:
    return import_module(f"{__name__}.model.laws").LAWS


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return [*_HOMES, *_laws()]
    if name not in _HOMES and not (name[:1].isupper() and name in _laws()):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api.laws')}"), name)
    return globals()[name]


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext dpexact` adds the `%%dpexact` cell magic."""
    from dpexact.api.magic import Session

    shell.register_magic_function(Session(shell).run, "cell", "dpexact")


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *_laws()})
