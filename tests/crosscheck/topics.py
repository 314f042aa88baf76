"""One function a topic: it writes a random model, and asks a random question about it."""

from fractions import Fraction

from crosscheck.writing import SHAPES, listed, summed

from dpexact.model.terms import num

BOTH = (False, True)


def mixed_moments(w):
    parts, shapes = w.dirichlet()
    if w.pick(False, True):
        w.say(f"{listed([f'Z{i}' for i in range(3)])} ~ Dirichlet({w.shape()}, 0, {w.shape()})")
        parts = [*parts, "Z0", "Z1 + Z2"]
    if w.pick(False, True):
        powers = " * ".join(f"{part}^{w.natural(0, 2)}" for part in w.some(parts[:2]))
        return w.case(f"E[{powers}]")
    return w.case(w.moment([*parts, f"1 - {parts[0]}"]))


def _in_law(w, lefts, law, shapes, given=""):
    """The vector `lefts` has this law: a claim, a false neighbour, and a moment of both."""
    twins = [f"T{i}" for i in range(len(lefts))]
    left, twin = (listed(x) if len(x) > 1 else x[0] for x in (lefts, twins))
    w.say(f"{twin} ~ {law}{listed(shapes)}")
    body = w.polynomial([f"{{{i}}}" for i in range(len(lefts))], 2)
    wrong = [f"1.1 * ({shapes[0]})", *shapes[1:]]
    return w.case(
        f"E[{body.format(*lefts)}{given}]",
        twins=(f"E[{body.format(*twins)}]",),
        true=f"{left}{given} ~ {law}{listed(shapes)}",
        false=f"{left}{given} ~ {law}{listed(wrong)}",
    )


def _groups(w, size, count):
    order = w.some(range(size), size)
    cuts = [0, *sorted(w.some(range(1, size), count - 1, count - 1)), size]
    return [order[start:stop] for start, stop in zip(cuts, cuts[1:], strict=False)]


def _totals(items, groups):
    return [summed([items[i] for i in group]) for group in groups]


def beta_marginal(w):
    parts, shapes = w.dirichlet(tiny=w.pick(False, False, True))
    groups = _groups(w, len(parts), 2)
    return _in_law(w, _totals(parts, groups)[:1], "Beta", _totals(shapes, groups))


def aggregation(w):
    parts, shapes = w.dirichlet(3, 6)
    groups = _groups(w, len(parts), w.integer(2, len(parts) - 1))
    return _in_law(w, _totals(parts, groups), "Dirichlet", _totals(shapes, groups))


def neutrality(w):
    parts, shapes = w.dirichlet(3, 5, tiny=w.pick(False, False, True))
    taken = w.integer(1, len(parts) - 2)
    first = summed(parts[:taken])
    shares = [f"{part}/(1 - {first})" for part in parts[taken:]]
    if w.pick(False, True):
        return _in_law(w, shares, "Dirichlet", shapes[taken:])
    f, g = w.polynomial([first], 2), w.polynomial(shares, 2)
    return w.case(
        f"E[({f}) * ({g})]",
        twins=(f"E[{f}] * E[{g}]",),
        true=f"independent({first}, {listed(shares)})",
        false=f"independent({first}, {parts[-1]})",
    )


def equation_4(w):
    parts, shapes = w.dirichlet(2, 4)
    w.say(f"u ~ Beta(1, {summed(shapes)})")
    hits = [int(i == 0) for i in w.some(range(len(parts)), len(parts))]
    mixed = [f"{'u + ' * hit}(1 - u) {part}" for hit, part in zip(hits, parts, strict=True)]
    return _in_law(w, mixed, "Dirichlet", [f"{a} + {h}" for a, h in zip(shapes, hits, strict=True)])


def equation_7(w):
    parts, shapes = w.dirichlet(2, 4)
    chances = ", ".join(f"{shape}/{summed(shapes)}" for shape in shapes)
    w.say(f"u ~ Beta(1, {summed(shapes)})", f"D[1..{len(parts)}] ~ Multinomial(1, {chances})")
    mixed = [f"u D[{i}] + (1 - u) {part}" for i, part in enumerate(parts, 1)]
    return _in_law(w, mixed, "Dirichlet", shapes)


def _sticks(w, law):
    w.say(f"u[j] ~ {law}", "let R[k] = prod(1 - u[l], l = 1..k)", "let w[j] = u[j] R[j-1]")


def _stick_question(w):
    k, i = w.natural(0, 3), w.integer(1, 2)
    return w.pick(
        f"E[R[{k}]^{w.natural(1, 2)}]",
        f"E[w[{k} + 1]]",
        f"E[R[{k}] * R[{k} + {i}]]",
        f"E[sum(w[j]^{i}, j = 1..{k} + 1)]",
        f"Var[R[{k} + 1]]",
        f"E[log(R[{k} + 1])]",
        f"E[{w.polynomial(['w[1]', 'w[2]', 'R[1]', 'R[3]', 'u[2]'], 2)}]",
    )


def stick_products(w):
    _sticks(w, f"Beta(1, {w.number('M', '> 0', w.pick('2', '3', '3/2', '5'))})")
    infinite = f"sum(E[w[j]^{w.integer(1, 3)}], j = {w.integer(1, 2)}..oo)"
    return w.case(infinite if w.integer(0, 7) == 7 else _stick_question(w))


def truncation(w):
    """The error on a set of mass p is R[k] |G - G'|, for two copies of the process's mass."""
    mass, p, k = w.concentration(), w.share(), w.natural(0, 2)
    _sticks(w, f"Beta(1, {mass})")
    w.say(
        f"hit[j] ~ Bernoulli({p})",
        f"G ~ Beta({mass} * {p}, {mass} * (1 - {p}))",
        f"let cut = sum(w[j] hit[j], j = 1..{k}) + R[{k}] G",
        "let whole = sum(w[j] hit[j], j = 1..oo)",
    )
    bound = f"({mass}/({mass} + 1))^{k}"
    return w.case(
        w.pick(f"E[R[{k}]]", "E[(cut - whole)^2]", "E[cut * whole]", "E[cut^2]"),
        true=w.pick(f"abs(cut - whole) <= R[{k}]", f"2 E[R[{k}]] <= 2 {bound}"),
        false=f"E[R[{k}]] <= 0.9 {bound}",
    )


def pitman_yor(w):
    mass, d = w.concentration(), w.number("d", "in (0, 1)", w.pick("1/2", "1/4", "1/3"))
    _sticks(w, w.pick(f"Beta(1 - {d}, {mass} + j * {d})", f"Beta({w.shape()}, {mass} + j)"))
    return w.case(_stick_question(w))


def logs_and_ratios(w):
    tiny = w.pick(False, True)
    parts, _ = w.dirichlet(3, 4, tiny)
    x, y, z = w.some(parts, 3, 3)
    inside = [x, f"1 - {x}", f"{x} + {y}", f"{y}/(1 - {x})", f"{x}/({x} + {y})", f"{x} * {z}"]
    f = w.pick(*inside)
    questions = [f"E[log({f})]", f"Var[log({f})]", f"E[({f})^2 * {z}]", f"E[{y} * log({x})]"]
    questions += [f"E[log({x}) * log({y})]", f"E[({f})^(1/{w.integer(2, 4)})]"]
    return w.case(w.pick(*questions[: 2 if tiny else None], f"E[{y}/(1 - {x})]"))


def gamma_variables(w):
    tiny, rate = w.pick(False, False, True), w.shape()
    w.say(*[f"{name} ~ Gamma({w.shape(tiny)}, {rate})" for name in "ghk"])
    shares = ["g/(g + h)", "(g + h)/(g + h + k)", "k/(g + h + k)"]
    questions = [f"E[({w.pick(*shares)})^{w.integer(1, 3)}]", f"E[log({w.pick(*shares)})]"]
    if not tiny:
        questions += [w.moment(["g", "h", "g + k"], 2), f"E[g^{w.shape()}]", "Var[log(g/h)]"]
        questions += [f"E[(g + h) * (g/(g + h))^{w.integer(1, 3)}]", "Cov[g, log(g)]"]
    return w.case(w.pick(*questions))


def simplex_integrals(w):
    names = "xyzv"[: w.integer(2, 4)]
    powers = [f"{name}^({w.shape()} - 1/2)" for name in w.some(names, 1, 3)]
    body = f"{' * '.join(powers)}{w.pick('', ' * (1 + x)', ' * (x + 2 y)')}"
    scaled = f"x^({w.shape()} - 1) * ({(s := w.shape())} - x)^({w.shape()} - 1), x = 0..{s}"
    region = f"{w.pick('simplex', 'surface')}{listed(names)}"
    return w.case(f"integral({w.pick(f'{body}, {region}', f'{body}, {region}', scaled)})")


def symbolic_sizes(w):
    size, power = w.integer(1, 5), w.integer(1, 2)
    shapes = [w.pick(*SHAPES) for _ in range(size)]
    orders = [w.integer(0, 1) if j < 2 else 0 for j in range(size)]
    w.values["m"] = num(size)
    for j in range(size):
        w.values[f"b[{j + 1}]"], w.values[f"r[{j + 1}]"] = num(Fraction(shapes[j])), num(orders[j])
    w.say("let b[j] > 0", "let r[j] natural")
    first = w.shape()
    w.say(
        f"(X, Y[1..m]) ~ Dirichlet({first}, b[1..m])",
        f"let S = {first} + sum(b[j], j = 1..m)",
        "F[1..m] ~ Dirichlet(b[1..m])",
        "D[1..m] ~ Multinomial(1, b[1..m]/sum(b[j], j = 1..m))",
        f"N[1..m] ~ Multinomial({w.natural(1, 3)}, F[1..m])",
        "u ~ Beta(1, S)",
        "v ~ Beta(1, sum(b[j], j = 1..m))",
    )
    term = w.pick(
        f"E[X^{w.natural(0, 2)} * prod(Y[j]^r[j], j = 1..m)]",
        f"E[sum(F[j]^{power + 1}, j = 1..m)]",
        f"E[sum(Y[j], j = 1..m)^{power}]",
        f"E[({w.polynomial(['X', 'Y[1]', '1 - X'], 2)})]",
        f"E[(u + (1 - u) X)^{power} * prod(((1 - u) Y[j])^r[j], j = 1..m)]",
        f"E[(v D[1] + (1 - v) F[1])^{power + 1}]",
        f"E[sum(b[j] F[j], j = 1..m)^{power}]",
        "E[sum(log(Y[j]), j = 1..m)]",
        f"E[N[1]^{power}]",
        "E[Y[m]/(1 - X)]",
        "integral(prod(x[j]^r[j], j = 1..m), simplex(x[1..m]))",
    )
    fixed = "; ".join([f"let m = {size}", *w.lines, f"show {term}"])
    w.lines[:0] = ["let m natural", "assume m >= 1"]
    return w.case(term, fixed=fixed)


def _process(w, sets=2, name="F"):
    base, regions = w.base_and_sets(sets)
    w.say(f"{name} ~ DP({(mass := w.concentration())}, {base})", f"x[i] ~ {name}")
    return mass, base, regions


def sets(w):
    _, _, regions = _process(w, w.integer(1, 3))
    masses = [f"F({w.region(regions)})" for _ in range(3)]
    hits = ", ".join(f"x[{i}] in {w.region(regions)}" for i in w.some([1, 2, 3], 1, 2))
    mixed = f"E[{masses[0]} * indicator(x[1] in {regions[0]})]"
    return w.case(w.pick(f"E[{w.polynomial(masses)}]", f"P[{hits}]", mixed), urns=BOTH)


def stick_breaking(w):
    """A process, against k sticks with a process for the rest, and against all the sticks."""
    mass, base, regions = _process(w)
    _sticks(w, f"Beta(1, {mass})")
    k = w.natural(0, 3)
    w.say(
        f"theta[j] ~ {base}",
        f"let cut = sum(w[j] delta(theta[j]), j = 1..{k}) + R[{k}] F",
        "let whole = sum(w[j] delta(theta[j]), j = 1..oo)",
    )
    body = w.monomial([f"{{0}}({w.region(regions)})" for _ in range(2)], 2)
    process, cut, whole = (f"E[{body.format(name)}]" for name in ("F", "cut", "whole"))
    asked, *twins = w.pick((process, whole), (cut, process), (whole, process))
    return w.case(asked, twins=tuple(twins), urns=(True,))


def finite_posteriors(w):
    parts, shapes = w.dirichlet(2, 4)
    counts = [w.integer(0, 2) for _ in parts]
    counts[0] += 1
    if w.pick(False, True):
        written = [w.number("n", "natural", count) for count in counts]
        w.say(f"N[1..{len(parts)}] ~ Multinomial({summed(written)}, {', '.join(parts)})")
        given = f" | N[1..{len(parts)}] = {listed(written)}"
    else:
        written = list(map(str, counts))
        faces = [face for face, count in enumerate(counts, 1) for _ in range(count)]
        w.say(f"z[l] ~ Categorical{listed(parts)}")
        given = " | " + ", ".join(f"z[{i}] = {face}" for i, face in enumerate(faces, 1))
    posterior = [f"{shape} + {count}" for shape, count in zip(shapes, written, strict=True)]
    return _in_law(w, parts, "Dirichlet", posterior, given)


def process_posteriors(w):
    base = w.pick("Uniform(0, 1)", "Uniform(0, 1)/2 + delta(1/4)/2")
    w.say(f"F ~ DP({w.concentration()}, {base})", "x[i] ~ F")
    seen = [
        w.pick(f"x[{i}] = {w.pick('1/4', '0.3', '0.7')}", f"x[{i}] in {w.interval()}")
        for i in range(1, w.integer(1, 3) + 1)
    ]
    asked = w.pick(
        f"P[x[4] in {w.interval()}",
        f"E[{w.monomial([f'F({w.interval()})' for _ in range(2)], 2)}",
        "P[x[4] = x[1]",
        "E[mean(F)",
    )
    return w.case(f"{asked} | {', '.join(seen)}]", urns=BOTH)


def predictive_rule(w):
    """The rule is a function of the draws; its mean against a function of them is a number."""
    mass, base, (a, b) = _process(w)
    n, weight = w.natural(1, 4), f"(1 + 2 indicator(x[1] in {b}))"
    w.say(f"assume {n} >= 1")
    rule = f"({mass} * {base}({a}) + sum(indicator(x[i] in {a}), i = 1..{n}))/({mass} + {n})"
    return w.case(
        f"E[indicator(x[{n} + 1] in {a}) * {weight}]",
        twins=(f"E[({rule}) * {weight}]",),
        true=f"P[x[{n} + 1] in {a} | x[1..{n}]] = {rule}",
        false=f"P[x[{n} + 1] in {a} | x[1..{n}]] = 1.1 * ({rule})",
        urns=BOTH,
    )


def clusters(w):
    base = w.pick("abstract", "Normal(0, 1)", "Uniform(0, 1)")
    base = w.measure(nonatomic=True) if base == "abstract" else base
    w.say(f"F ~ DP({w.concentration()}, {base})", "x[i] ~ F")
    ties = [f"x[{w.integer(1, i - 1)}] {w.pick('=', '!=')} x[{i}]" for i in (2, 3, 4)]
    n, size = w.natural(2, 6), w.integer(2, 5)
    term = w.pick(
        f"P[{', '.join(w.some(ties))}]",
        f"P[{ties[2]} | {ties[0]}]",
        f"P[distinct(x[1..{size}]) = {w.integer(1, 2)}]",
        f"E[distinct(x[1..{n}])]",
        f"Var[distinct(x[1..{n}])]",
        f"E[distinct(x[1..{size}])^2]",
    )
    return w.case(term, urns=BOTH)


def random_means(w):
    base = w.pick("Uniform(0, {})", "Beta({}, 2)", "Gamma({}, 2)", "Normal({}, 1/2)", "")
    base = base.format(w.shape()) or w.measure()
    w.say(f"F ~ DP({w.concentration()}, {base})", "x ~ F")
    items = ["mean(F)", "integral(y^2, y ~ F)", "integral(1 + y, y ~ F)", "x"]
    spread = "E[integral((y - mean(F))^2, y ~ F)]"
    return w.case(w.pick(f"E[{w.monomial(items, 2)}]", "E[mean(F)^3]", spread), urns=BOTH)


def hierarchies(w):
    _, _, regions = _process(w, name="G0")
    w.say(f"G[j] ~ DP({w.concentration()}, G0)", "y[j] ~ G[j]")
    masses = [f"{name}({w.region(regions)})" for name in ("G[1]", "G[1]", "G[2]", "G0")]
    draws = f"P[y[1] in {regions[0]} | y[2] in {regions[1]}]"
    moment = f"E[{' * '.join(w.some(masses, 2, 3))}]"
    return w.case(w.pick(moment, moment, draws), urns=w.pick((True,), (True,), BOTH))


def nested_processes(w):
    rows, flips = w.integer(1, 4), w.integer(1, 3)
    base = f"Beta({w.pick(*SHAPES[:4])}, {w.pick(*SHAPES[:4])})"
    w.say(f"G ~ DP({w.concentration()}, {base})", "p[i] ~ G", f"h[i] ~ Binomial({flips}, p[i])")
    heads = [w.integer(0, flips) for _ in range(rows)]
    each = ", ".join(f"h[{i}] = {count}" for i, count in enumerate(heads, 1))
    given = w.pick(each, f"sum(h[i], i = 1..{rows}) = {sum(heads)}")
    row = f"p[{w.integer(1, rows + 1)}]"
    asked = w.pick(f"E[{row}", f"E[{row} * p[1]", f"P[p[1] = p[{rows + 1}]", "E[mean(G)")
    return w.case(w.pick(f"{asked} | {given}]", f"{asked} | {given}]", f"P[{given}]"), urns=BOTH)


def vector_atoms(w):
    """Dice from one machine: the process has a Dirichlet base, so its draws are vectors."""
    faces, rows = w.integer(2, 4), w.integer(1, 2)
    base = f"Dirichlet{listed([w.shape() for _ in range(faces)])}"
    w.say(f"G ~ DP({w.concentration()}, {base})", "p[i] ~ G", "N[i] ~ Multinomial(2, p[i])")
    rolls = [[w.integer(1, faces), w.integer(1, faces)] for _ in range(rows)]
    counts = [listed([str(pair.count(k + 1)) for k in range(faces)]) for pair in rolls]
    each = ", ".join(f"N[{i}] = {row}" for i, row in enumerate(counts, 1))
    given = w.pick(each, each, f"N[1][1] + N[2][{faces}] = {w.integer(1, 2)}")
    parts = [f"p[{w.integer(1, rows + 1)}][{w.integer(1, faces)}]" for _ in range(2)]
    asked = w.pick(f"E[{parts[0]}", f"E[{' * '.join(parts)}", f"P[p[1] = p[{rows + 1}]")
    return w.case(w.pick(f"{asked} | {given}]", f"{asked}]", f"P[{given}]"), urns=BOTH)


def scaled_moments(w):
    """Numbers under symbolic powers, which the tidying of a result must carry along."""
    parts, _ = w.dirichlet(2, 3)
    w.say(f"g ~ Gamma({w.shape()}, {w.shape()})", f"h ~ Binomial({w.natural(1, 3)}, {parts[0]})")
    n, scale = w.natural(1, 2), w.pick("1/2", "2", "1/3", "3/2", "1/4")
    factors = [f"({scale} * {parts[0]})^{n}", f"({scale})^({n} - 1)", f"(g/{w.integer(2, 4)})^{n}"]
    factors += [f"(3 - {parts[0]} + {parts[1]})", "(h + 1)", f"({scale})^(1 - 2 * {n})", "exp(-g)"]
    return w.case(f"{w.pick('', '-', '2 * ', '(1/2) * ')}E[{' * '.join(w.some(factors, 1, 3))}]")
