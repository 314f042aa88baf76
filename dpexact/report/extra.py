"""The packages that only pages and figures need."""

from importlib.util import find_spec

from dpexact.model.errors import InputError


def require(*packages: str) -> None:
    if missing := [name for name in packages if find_spec(name) is None]:
        raise InputError(
            f"this needs the report extra; run `pip install {' '.join(missing)}`, "
            'or `pip install ".[report]"` in a checkout'
        )
