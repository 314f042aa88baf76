"""Libraries that `dpexact score --library` calls by itself."""

from dpexact.model.errors import InputError
from dpexact.reference.vectors.scoring import Function

_SCIPY = {
    "dirichlet": "logpdf pdf entropy mean cov",
    "beta": "logpdf pdf cdf sf logcdf logsf ppf isf entropy",
    "dirichlet_multinomial": "logpmf pmf mean cov",
}


def library_functions(name: str) -> dict[str, Function]:
    """The library's function for each quantity that it has."""
    if name.lower() != "scipy":
        raise InputError(f"there is no library {name!r} here; use scipy, or give a results file")
    try:
        from scipy import stats
    except ImportError:
        raise InputError("SciPy is not installed; run `pip install scipy`") from None
    return {
        f"{family}.{method}": getattr(getattr(stats, family), method)
        for family, methods in _SCIPY.items()
        for method in methods.split()
    }
