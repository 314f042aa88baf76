"""Right and faulty samplers, for the audit's tests and its benchmark. Each takes (rng, n)."""

import numpy as np

ALPHA = np.array([2.0, 3.0, 5.0])


def dirichlet(rng, n, alpha):
    """Right at any shape, and in relative error too: it works with logarithms."""
    alpha = np.asarray(alpha, float)
    size = (n, len(alpha))
    logs = np.log(rng.standard_gamma(alpha + 1, size)) - rng.standard_exponential(size) / alpha
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def saved(draws, form):
    """The values that a file written with this format holds."""
    return np.array([float(form % value) for value in draws.ravel()]).reshape(draws.shape)


def last_by_subtraction(draws):
    return np.c_[draws[:, :-1], 1 - draws[:, :-1].sum(axis=1)]


def break_sticks(breaks, truncation="remainder"):
    left = np.cumprod(1 - breaks, axis=1)
    weights = breaks * np.c_[np.ones(len(breaks)), left[:, :-1]]
    if truncation == "remainder":
        return np.c_[weights[:, :-1], left[:, -2]]
    return weights / weights.sum(axis=1, keepdims=True) if truncation != "open" else weights


def sticks(rng, n, M, parts, d=0.0, truncation="remainder"):
    return break_sticks(rng.beta(1 - d, M + d * np.arange(1, parts + 1), (n, parts)), truncation)


def restaurant(rng, n, customers, M, d=0.0, late=0, by_size=True):
    """`late=1` is the off-by-one; without `by_size` every open table is as likely."""
    rows, sizes = np.arange(n), np.zeros((n, customers))
    labels, sizes[:, 0] = np.zeros((n, customers), int), 1
    for i in range(1, customers):
        tables = (sizes > 0).sum(axis=1)
        weights = np.cumsum(np.maximum(sizes - d, 0) if by_size else sizes > 0, axis=1)
        joined = (weights < rng.random((n, 1)) * weights[:, -1:]).sum(axis=1)
        opens = rng.random(n) < (M + d * tables) / (M + i + late)
        labels[:, i] = np.where(opens, tables, joined)
        sizes[rows, labels[:, i]] += 1
    return labels


def counts(rng, n, total, alpha):
    return rng.multinomial(total, dirichlet(rng, n, alpha))


def beta_zero_on_underflow(rng, n):
    """As `random.betavariate(1e-3, 1e-3)`."""
    x, y = rng.standard_gamma(1e-3, (2, n))
    return np.divide(x, x + y, out=np.zeros(n), where=x > 0)


def plain_gammas(rng, n):
    """As `numpy.random.RandomState.dirichlet([1e-4] * 4)`."""
    gammas = rng.standard_gamma(1e-4, (n, 4))
    with np.errstate(invalid="ignore"):
        return gammas / gammas.sum(axis=1, keepdims=True)


def clamped_gammas(rng, n, parts):
    """As PyTorch at shapes of 1e-3."""
    gammas = np.maximum(rng.standard_gamma(1e-3, (n, parts)), np.finfo(float).tiny)
    return (gammas / gammas.sum(axis=1, keepdims=True)).astype(np.float32)


def normalised_uniforms(rng, n):
    uniforms = rng.random((n, 3))
    return uniforms / uniforms.sum(axis=1, keepdims=True)


def twisted(rng, n, size=0.05):
    """Dirichlet(2, 3, 5) with exact marginals and a density that is off by at most `size`.

    The change is size * sign(order of the parts) * (the least density over the six orders).
    Swapping two parts turns its sign, so it integrates to 0 along each line of a fixed part.
    """
    x = rng.dirichlet(ALPHA, int(n * (1.2 + size)) + 100)
    least = (np.sort(x, axis=1) ** (ALPHA[::-1] - 1)).prod(axis=1)
    sign = np.sign((x - np.roll(x, 1, axis=1)).prod(axis=1))
    ratio = 1 + size * sign * least / (x ** (ALPHA - 1)).prod(axis=1)
    return x[rng.random(len(x)) * (1 + size) < ratio][:n]


def with_rows_at_centre(rng, n, share=1e-3):
    draws = rng.dirichlet(ALPHA, n)
    draws[rng.random(n) < share] = 1 / 3
    return draws


def broken_from_the_top(rng, n):
    """As `numpy.random.Generator.dirichlet([0.05] * 3)`: the remainder is 1 - v."""
    return break_sticks(rng.beta(0.05, [0.1, 0.05, 1], (n, 3)))


def markov_chain(rng, n, stay=0.5):
    """Each draw has the right law, but it often repeats the one before."""
    moves = np.maximum.accumulate(np.arange(n) * (rng.random(n) > stay))
    return rng.dirichlet(ALPHA, n)[moves]


# name: law, sampler, words of the diagnosis
FAULTY = {
    "zero on underflow": ("Beta(1e-3, 1e-3)", beta_zero_on_underflow, "underflow"),
    "NaN on underflow": ("Dirichlet([1e-4] * 4)", plain_gammas, "0/0 after underflow"),
    "clamped Beta": ("Beta(1e-3, 1e-3)", lambda r, n: clamped_gammas(r, n, 2)[:, 0], "exactly 0.5"),
    "clamped Dirichlet": ("Dir([1e-3] * 3)", lambda r, n: clamped_gammas(r, n, 3), "underflow"),
    "normalised uniforms": ("Dirichlet(1, 1, 1)", normalised_uniforms, "uniforms divided"),
    "wrong dependence": ("Dirichlet(2, 3, 5)", lambda r, n: twisted(r, n, 1), "dependence"),
    "sticks from Beta(M, 1)": (
        "Sticks(3)",
        lambda r, n: break_sticks(r.beta(3, 1, (n, 10))),
        "swapped",
    ),
    "renormalised sticks": (
        "Sticks(3)",
        lambda r, n: sticks(r, n, 3, 20, truncation="renormalised"),
        "renormalised truncation",
    ),
    "restaurant off by one": ("CRP(2)", lambda r, n: restaurant(r, n, 10, 2, late=1), "off by one"),
}

FAULTY_IF_STRICT = {
    "remainder by 1 - v": ("Dirichlet([0.05] * 3)", broken_from_the_top, "exactly 0"),
    "last stick by subtraction": (
        "Sticks(1)",
        lambda r, n: last_by_subtraction(sticks(r, n, 1, 51)),
        "cancellation",
    ),
}

# name: the shape of three equal parts, and what is done to right draws
RIGHT = {
    "float64 at 1e-3": (1e-3, lambda x: x),
    "float32 at 0.1": (0.1, lambda x: x.astype(np.float32)),
    "float32 at 1e15": (1e15, lambda x: x.astype(np.float32)),
    "six decimals at 0.1": (0.1, lambda x: saved(x, "%.6f")),
    "six digits at 0.1": (0.1, lambda x: saved(x, "%.6g")),
    "last part by subtraction at 0.05": (0.05, last_by_subtraction),
}
