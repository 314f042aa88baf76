"""The exact engine beside hand-written peers. Name benchmarks as arguments to run only those.

Each contender runs in a process of its own, so that no cache is warm. Times are processor times.
With p = 1 X1 + 2 X2 + ... + m Xm + X1 X2.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from fractions import Fraction
from math import comb, factorial, prod
from pathlib import Path

import sympy
from flint import ctx, fmpq, fmpq_poly, fmpq_series, fmpz_mpoly_ctx
from sympy.core.cache import clear_cache
from timing import cold_seconds

import dpexact as dp

PATIENCE = 60  # seconds that a peer is given


def measure(prepare, *arguments):
    """(seconds, result, peak megabytes) of the job that `prepare` returns; None past PATIENCE."""

    def work():
        job = prepare(*arguments)
        clear_cache()
        start = time.process_time()
        result = job()
        seconds = time.process_time() - start
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        theirs.send((seconds, result() if callable(result) else result, megabytes))

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(PATIENCE) else None
    finally:
        process.kill()
        process.join()


def compare(title, ours, peer, peer_name, goal):
    assert ours[1] == peer[1], f"{title}: the answers differ"
    ratio = ours[0] / peer[0]
    verdict = f"{1 / ratio:.1f} times faster" if ratio < 1 else f"{ratio:.2f} times as long"
    print(f"{title}: {ours[0]:.3f} s, {peer_name} {peer[0]:.3f} s; {verdict} (goal: {goal})")


def at_a_point(expression, symbols):
    """The answer's value at fixed numbers, taken after the clock has stopped."""
    point = {symbol: sympy.Rational(k + 2, 7) for k, symbol in enumerate(symbols)}
    return lambda: str(expression.xreplace(point))


def p_of(parts):
    return sum(k * part for k, part in enumerate(parts, 1)) + parts[0] * parts[1]


def q_of(parts):
    return p_of([*parts[:-1], 1 - sum(parts[:-1])])


def shapes_of(m):
    return sympy.symbols(f"a1:{m + 1}", positive=True)


def rising(x, n):
    return prod((x + i for i in range(n)), start=x * 0 + 1)


def sympy_moment(polynomial, parts, shapes, total):
    terms = [
        c * sympy.Mul(*map(sympy.rf, shapes, powers)) / sympy.rf(total, sum(powers))
        for powers, c in sympy.Poly(polynomial, *parts).terms()
    ]
    return sympy.factor(sympy.Add(*terms))


def symbolic_moment():
    shapes = shapes_of(5)

    def ours():
        p = p_of(list(dp.Dirichlet("X", shapes)))
        return lambda: at_a_point(dp.E(p**4), shapes)

    def peer():
        parts = sympy.symbols("x1:6")
        return lambda: at_a_point(
            sympy_moment(p_of(parts) ** 4, parts, shapes, sum(shapes)), shapes
        )

    compare("E(p**4), m = 5, symbolic", measure(ours), measure(peer), "SymPy", "40 times faster")


def flint_numerator(polynomial, shapes, degree):
    """E[polynomial] times rising(total, degree), by Horner's rule in the degree."""
    risings = [[rising(a, n) for n in range(degree + 1)] for a in shapes]
    layers = [shapes[0] * 0] * (degree + 1)
    for powers, c in polynomial.terms():
        layers[sum(powers)] += prod(
            (row[n] for row, n in zip(risings, powers, strict=True) if n), start=c
        )
    total, numerator = sum(shapes), layers[0]
    for n, layer in enumerate(layers[1:]):
        numerator = numerator * (total + n) + layer
    return numerator


def identity():
    def ours(evaluate):
        parts = list(dp.Dirichlet("X", shapes_of(8)))
        sides = p_of(parts) ** 6, q_of(parts) ** 6
        return lambda: dp.check(*[dp.E(side, evaluate=evaluate) for side in sides]).status

    def peer():
        def job():
            gens = list(fmpz_mpoly_ctx.get(("a", 8)).gens())
            left, right = (flint_numerator(f(gens) ** 6, gens, 12) for f in (p_of, q_of))
            return "proved" if left == right else "refuted"

        return job

    title, bare = "E[p^6] = E[q^6], m = 8, symbolic", measure(peer)
    compare(title, measure(ours, False), bare, "FLINT", "within 3 times")
    if written := measure(ours, True):
        compare("  with both sides written out in SymPy first", written, bare, "FLINT", "none")


def rational_moment():
    shapes = [Fraction(k, 3) for k in range(1, 11)]

    def ours():
        p = p_of(list(dp.Dirichlet("X", shapes)))
        return lambda: str(dp.E(p**8))

    def peer():
        def job():
            _, *parts = sympy.ring("x1:11", sympy.QQ)
            exact = [sympy.QQ(a.numerator, a.denominator) for a in (*shapes, sum(shapes))]
            *rows, totals = [[rising(a, n) for n in range(17)] for a in exact]
            return str(
                sum(
                    prod((row[n] for row, n in zip(rows, powers, strict=True) if n), start=c)
                    / totals[sum(powers)]
                    for powers, c in (p_of(parts) ** 8).items()
                )
            )

        return job

    title = "E(p**8), m = 10, rational"
    compare(title, measure(ours), measure(peer), "sympy.ring", "2 times faster")


def linear_form():
    shapes, order = [Fraction(k % 7 + 1, 3) for k in range(1000)], 100

    def ours():
        form = sympy.Add(*[k * x for k, x in enumerate(dp.Dirichlet("X", shapes), 1)])
        return lambda: dp.E(form**order)

    def peer():
        def job():  # E L^n = n! [t^n] exp(sum_r t^r/r sum_k a_k c_k^r)/rising(total, n)
            ctx.cap, exact = order + 1, [fmpq(a.numerator, a.denominator) for a in shapes]
            logarithm, powers = [0], exact
            for r in range(1, order + 1):
                powers = [k * power for k, power in enumerate(powers, 1)]
                logarithm.append(sum(powers) / r)
            series = fmpq_series(logarithm).exp()
            moment = series[order] * factorial(order) / rising(sum(exact), order)
            return sympy.Rational(int(moment.p), int(moment.q))

        return job

    result = measure(ours)
    title = "100th moment of a linear form in 1,000 parts"
    compare(title, result, measure(peer), "FLINT series", "within 3 times")
    print(f"  peak memory {result[2]:.0f} MB (goal: under 500)")


def many_parts():
    def ours(shapes):
        def job():
            X = dp.Dirichlet("X", shapes)
            return dp.E(X[0] ** 2 * X[1] * X[-1]).is_positive

        return job

    for kind, make in [
        ("rational", lambda m: [Fraction(k + 1, 3) for k in range(m)]),
        ("symbolic", shapes_of),
    ]:
        large, small = measure(ours, make(10_000)), measure(ours, make(1_000))
        title = f"a moment of 3 of 10,000 {kind} parts"
        compare(title, large, small, "of 1,000 parts", "about 10 times as long")


def overlapping_sets():
    M = sympy.Symbol("M", positive=True)

    def ours(n):
        base, sets = dp.Measure("F0"), [dp.MeasurableSet(f"A{k}") for k in range(n)]
        F = dp.DP("F", M, base)

        def job():  # checked where every set is the same one, of mass 1/3
            moment = dp.E(prod(map(F, sets)))
            masses = dict.fromkeys(moment.free_symbols - {M, base, *sets}, sympy.Rational(1, 3))
            return lambda: str(moment.xreplace(masses).subs(M, 2))

        return job

    def peer(n):
        cells, masses = sympy.symbols(f"x1:{2**n}"), sympy.symbols(f"p1:{2**n}", positive=True)

        def job():
            sets = [sum(x for cell, x in enumerate(cells, 1) if cell >> k & 1) for k in range(n)]
            moment = sympy_moment(prod(sets), cells, [M * mass for mass in masses], M)
            point = dict.fromkeys(masses, 0) | {masses[-1]: sympy.Rational(1, 3), M: 2}
            return lambda: str(moment.xreplace(point))

        return job

    size, largest = 3, measure(peer, 3)
    while size < 6 and (larger := measure(peer, size + 1)):
        size, largest = size + 1, larger
    title = f"mixed moment of {size} overlapping sets, the most that SymPy does in {PATIENCE} s"
    compare(title, measure(ours, size), largest, "SymPy over the Venn cells", "40 times faster")
    print(f"  6 sets take {measure(ours, 6)[0]:.3f} s")


def random_mean():
    M, order = sympy.Symbol("M", positive=True), 30

    def ours():
        mean = dp.mean(dp.DP("F", M, dp.Uniform(0, 1)))
        return lambda: at_a_point(dp.E(mean**order), [M])

    def peer():
        def job():  # rising(M, n) E[mean^n] is a moment whose cumulants are M (r - 1)! E[y^r]
            x, moments = fmpq_poly([0, 1]), [fmpq_poly([1])]
            for n in range(1, order + 1):
                weights = [
                    fmpq(comb(n - 1, r - 1) * factorial(r - 1), r + 1) for r in range(1, n + 1)
                ]
                moments.append(
                    x * sum(w * lower for w, lower in zip(weights, moments[::-1], strict=True))
                )
            top = sympy.Poly(
                [sympy.Rational(int(c.p), int(c.q)) for c in moments[-1].coeffs()[::-1]], M
            )
            return at_a_point(sympy.factor(top.as_expr()) / sympy.rf(M, order), [M])

        return job

    title = "30th moment of a random mean, symbolic M"
    compare(
        title, measure(ours), measure(peer), "FLINT recursion to SymPy", "no listing of partitions"
    )


def cold(*arguments, repeats=3):
    return cold_seconds(*arguments, repeats=repeats), None


def start_up():
    peer, question = cold("-c", "import sympy"), "let a, b > 0; X ~ Beta(a, b); Var[X]"
    compare("--help", cold("-m", "dpexact", "--help"), peer, "import sympy", "under 0.7 times")
    compare(
        "eval", cold("-m", "dpexact", "eval", question), peer, "import sympy", "within 2.5 times"
    )


def prove():
    ours, peer = cold("-m", "dpexact", "prove"), cold("-c", "import sympy")
    compare("prove, cold", ours, peer, "import sympy", "within 15 times")


def many_claims():
    def check(count):
        claims = [f"claim E[(X + {k})^2] = Var[X] + (a/(a + b) + {k})^2" for k in range(count)]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "claims.dp")
            path.write_text("\n".join(["let a, b > 0", "X ~ Beta(a, b)", *claims]))
            return cold("-m", "dpexact", "check", str(path), repeats=1)

    compare("check of 1,000 claims", check(1000), check(100), "of 100", "at most 10 times as long")


BENCHMARKS = [symbolic_moment, identity, rational_moment, linear_form, many_parts]
BENCHMARKS += [overlapping_sets, random_mean, start_up, prove, many_claims]

if __name__ == "__main__":
    dp.check(dp.E(dp.Beta("warm", 1, 1)) + sympy.Symbol("up"), 0)  # imports are not timed
    for benchmark in BENCHMARKS:
        if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
            benchmark()
            sys.stdout.flush()
