"""How far a right sampler's stored values may lie from the real numbers it drew."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from math import floor, log10, sqrt

import numpy as np

from dpexact.audit.draws import Draws

_EPS = float(np.finfo(float).eps)
_FULL_DIGITS = 15
_MOST_DECIMALS = 24  # more than this, and the format has a floating point


@dataclass(frozen=True)
class Storage:
    """The float type that the values passed through, and the error of printing them."""

    dtype: type = np.float64
    absolute: float = 0.0
    relative: float = 0.0

    def __str__(self) -> str:
        if self.relative:
            return f"{round(log10(5 / self.relative))} significant digits"
        if self.absolute:
            return f"{round(log10(0.5 / self.absolute))} decimals"
        return self.dtype.__name__


@dataclass(frozen=True)
class Rounding:
    """A stored x stands for a real number within `absolute + relative |x|` of it."""

    storage: Storage
    absolute: float
    relative: float
    of_sum: float  # the error of a row's sum
    of_last: float  # the last part's `absolute`: it may be one minus the rest


def read_rounding(draws: Draws, least_total: float, strict: bool) -> Rounding:
    """Add to the storage error what honest arithmetic loses.

    That is a few units in the last place for each part summed and, in a sampler that works with
    logarithms, their size: about 1/`least_total`, the sum of the shapes. Unless `strict`, a small
    value may also be off by as much as a large one, as it is after a subtraction.
    """
    storage, parts = _read_storage(draws), draws.values.shape[1]
    info: np.finfo = np.finfo(storage.dtype)
    eps = float(info.eps)
    arithmetic = (4 + parts / 2) * eps + _EPS * (64 + min(32 / least_total, 1e9))
    relative = arithmetic + storage.relative
    of_sum = 2 * relative + parts * (storage.absolute + storage.relative / 10)
    absolute = storage.absolute + (float(info.tiny) if strict else (2 + sqrt(parts)) * eps)
    exact_last = strict or parts == 1
    return Rounding(storage, absolute, relative, of_sum, absolute + (0 if exact_last else of_sum))


def _read_storage(draws: Draws) -> Storage:
    """The coarsest storage that the values show or, if they show none, the dtype or the text."""
    values = draws.values
    dtype = values.dtype.type if values.dtype in (np.float16, np.float32) else np.float64
    shown = [_storage_shown(sample, dtype) for sample in _samples(values)]
    if not shown:
        return Storage(np.float32, _written_error(draws.written)) if draws.lines else Storage(dtype)
    if len(set(map(len, draws.written))) == 1 and "e" not in "".join(draws.written).lower():
        shown.append(Storage(dtype, _written_error(draws.written)))  # fixed decimals
    return Storage(
        min((storage.dtype for storage in shown), key=lambda kind: np.dtype(kind).itemsize),
        max(storage.absolute for storage in shown),
        max(storage.relative for storage in shown),
    )


def _samples(values: np.ndarray) -> Iterator[np.ndarray]:
    """Of single columns, of all, and of all but the last, which may be one minus the rest."""
    for j in sorted({*range(values.shape[1])[:8], values.shape[1] - 1}):
        sample = _telling_values(values[:, j : j + 1])
        if len(sample) >= 8 and sample[-1] > 1e-6:  # a subtraction leaves tiny values few bits
            yield sample
    for columns in (values, values[:, :-1])[: values.shape[1]]:
        sample = _telling_values(columns)
        # A sampler stuck at 0.5 must not pass for one that rounds to one decimal.
        if len(sample) >= 4 or any(_digits(value)[0] >= 4 for value in sample):
            yield sample


def _telling_values(columns: np.ndarray) -> np.ndarray:
    """Some distinct values whose digits say something, from the least to the greatest."""
    least = 1e-37 if columns.dtype == np.float32 else 1e-300  # above the subnormals
    some = columns[:: columns.size // 2**15 + 1].astype(float)
    some = np.unique(np.append(some, float(np.fmax.reduce(columns[:, 0]))))
    some = some[(some > least) & (some <= 1)]
    return some[np.linspace(0, len(some) - 1, min(len(some), 32)).round().astype(int)]


def _storage_shown(sample: np.ndarray, dtype: type) -> Storage:
    """Read from the values, so that an array and each way of saving it give one verdict."""
    single = sample.astype(np.float32)
    is_single = bool((single == sample).all())
    needed = [_digits(value) for value in (single if is_single else sample)]
    digits, decimals = map(max, zip(*needed, strict=True))
    absolute = 0.5 * 10.0**-decimals if decimals <= _MOST_DECIMALS else 0.0
    if is_single and digits >= 8:
        return Storage(dtype if dtype is np.float16 else np.float32)
    if digits == _FULL_DIGITS:  # fixed decimals show only in the least value, which is short
        absolute, relative = absolute * (needed[0][0] <= 12), 0.0
    else:
        leading_zeros = max(-floor(log10(sample[-1])) - 1, 0)
        relative = 0.0 if absolute and decimals - digits <= leading_zeros else 5 * 10.0**-digits
    near_single = (abs(single - sample) <= absolute + (relative + 64 * _EPS) * sample).all()
    if dtype is np.float64 and (near_single or (digits <= 9 and single.all())):
        dtype = np.float32
    return Storage(dtype, absolute, relative)


def _digits(value: np.floating) -> tuple[int, int]:
    """The significant digits and the decimals that a value needs, to at most 15 digits."""
    text = str(value) if isinstance(value, np.float32) else f"{value:.{_FULL_DIGITS - 1}e}"
    _, digits, exponent = Decimal(text).normalize().as_tuple()
    return len(digits), -int(exponent)


def _written_error(cells: list[str]) -> float:
    """Half a unit in the last decimal written, where the values alone do not show it."""
    numbers = [number for cell in cells if (number := _decimal(cell)).is_finite()]
    if not numbers:
        return 0.0
    top = max(number.adjusted() for number in numbers if number or not any(numbers))
    decimals = max(-int(x.as_tuple().exponent) for x in numbers if x.adjusted() == top)
    only_ends = all(number in (0, 1) for number in numbers)
    return 0.5 * 10.0 ** -min(max(decimals, 2 if only_ends else 1), 300)


def _decimal(cell: str) -> Decimal:
    try:
        return Decimal(cell)
    except InvalidOperation:
        return Decimal("nan")
