"""Templates of documents whose last step rests on a lemma or an induction, and may be false.

A lemma is stated for one model, and used on a second that is the same or differs a little.
"""


def _one_of(template, choices):
    """The template with one of the choices, the same in each place, for its `%s`."""
    return "«" + "¦".join(template.replace("%s", choice) for choice in choices) + "»"


def _carried(first, second, statements, old, new):
    """A statement about the names `old`, as a lemma; then the same about the names `new`."""
    renamed = str.maketrans(old, new)
    documents = [
        f"{first}; claim lemma: {s}; {second}; claim {s.translate(renamed)} using lemma"
        for s in statements
    ]
    return "«" + "¦".join(documents) + "»"


_BETA = "Beta({shape:1}, {shape:2})"
_NEAR_BETA = (
    f"«{_BETA}¦{_BETA}¦Beta({{shape:2}}, {{shape:1}})¦Beta({{shape:1}}, {{either}})¦"
    "Beta({zero}, {shape:2})¦Gamma({shape:1}, {shape:2})¦Uniform(0, {shape:1})»"
)
_THREE = "Dirichlet({shape:1}, {shape:2}, {shape:3})"

# In these, Greek capitals are random and the other Greek letters are parameters.
CARRIED = [
    # one variable, with the same law or a neighbouring one
    _carried(
        f"Φ ~ {_BETA}",
        f"Ψ ~ {_NEAR_BETA}",
        [
            "E[Φ] = {shape:1}/({shape:1} + {shape:2})",
            "E[Φ^2] {order:4} E[Φ]",
            "Φ < 1",
            "Φ > 0",
            "Var[Φ] > 0",
            "1 - Φ ~ Beta({shape:2}, {shape:1})",
            "E[log(Φ)] < 0",
        ],
        "Φ",
        "Ψ",
    ),
    # two variables with the same marginal laws, which may no longer be independent
    _carried(
        f"Φ, Θ ~ {_BETA}",
        f"«Ψ, Ω ~ {_BETA}¦Ψ ~ {_BETA}; let Ω = Ψ¦Ξ[j] ~ {_BETA}; let Ψ = Ξ[{{index}}];"
        " let Ω = Ξ[{index}]¦(Ψ, Ω, Λ) ~ Dirichlet({shape:1}, {shape:1}, {shape:2})¦"
        f"Q ~ DP({{shape}}, {_BETA}); Ψ, Ω ~ Q»",
        [
            "E[Φ Θ] = E[Φ] E[Θ]",
            "Cov[Φ, Θ] = 0",
            "independent(Φ, Θ)",
            "E[(Φ - Θ)^2] = 2 Var[Φ]",
            "P[Φ = Θ] = 0",
            "E[Φ | Θ] = E[Φ]",
            "same_law((Φ, Θ), (Θ, Φ))",
            "Cov[Φ, Θ] > 0",
        ],
        "ΦΘ",
        "ΨΩ",
    ),
    # parts of one vector, which may be permuted or come from two
    _carried(
        f"(Φ, Θ, Δ) ~ {_THREE}",
        f"«(Ψ, Ω, Λ) ~ {_THREE}¦(Ω, Ψ, Λ) ~ {_THREE}¦(Ψ, Λ, Ω) ~ {_THREE}¦"
        f"(Ψ, Λ, Ξ) ~ {_THREE}; (Λ1, Ω, Ξ1) ~ {_THREE}¦"
        "(Ψ, Ω, Λ) ~ Dirichlet({shape:1}, {shape:2}, {either})»",
        [
            "Φ + Θ < 1",
            "Cov[Φ, Θ] < 0",
            "Φ + Θ ~ Beta({shape:1} + {shape:2}, {shape:3})",
            "Φ/(Φ + Θ) ~ Beta({shape:1}, {shape:2})",
            "independent(Φ + Θ, Φ/(Φ + Θ))",
            "{shape:2} E[Φ] = {shape:1} E[Θ]",
        ],
        "ΦΘ",
        "ΨΩ",
    ),
    # a child of a variable, or of its twin
    _carried(
        f"Φ ~ {_BETA}; Θ ~ Binomial({{size:3}}, Φ)",
        f"Ψ, Λ ~ {_BETA}; Ω ~ Binomial(«{{size:3}}¦{{size:3}}¦{{size}}», «Ψ¦Ψ¦Λ¦1 - Ψ»)",
        [
            "E[Θ | Φ] = {size:3} Φ",
            "Cov[Φ, Θ] = {size:3} Var[Φ]",
            "Θ <= {size:3}",
            "Φ | Θ ~ Beta({shape:1} + Θ, {shape:2} + {size:3} - Θ)",
        ],
        "ΦΘ",
        "ΨΩ",
    ),
    # a process and its draws, on a base that may have atoms or be random
    _carried(
        "measure Δ nonatomic; Φ ~ DP({shape:1}, Δ); Θ[j] ~ Φ",
        "measure Λ«¦ nonatomic»; Ξ ~ DP(1, Λ); Ψ ~ DP(«{shape:1}¦{shape:1}¦{shape}», «Λ¦Λ¦Ξ»);"
        " Ω[j] ~ «Ψ¦Ψ¦Λ¦Ξ»",
        [
            "P[Θ[1] = Θ[2]] = 1/({shape:1} + 1)",
            "Var[Φ({A})] = Δ(A) (1 - Δ(A))/({shape:1} + 1)",
            "Φ | Θ[1] ~ DP({shape:1} Δ + delta(Θ[1]))",
            "P[Θ[1] in {A} | Φ] = Φ(A)",
            "P[Θ[1] = 1/2] = 0",
        ],
        "ΦΘΔ",
        "ΨΩΛ",
    ),
    # a measure that may have fewer moments
    _carried(
        "measure Δ with «moments¦4 moments»; Φ ~ Δ",
        "measure Λ«¦ with 2 moments¦ with 4 moments¦ with moments»; Ψ ~ Λ",
        ["E[Φ^2] >= 0", "E[Φ^4] >= 0", "Var[Φ] >= 0", "E[Φ] = mean(Δ)"],
        "ΦΔ",
        "ΨΛ",
    ),
    # a parameter whose domain may be wider, by its declaration or by what is assumed
    _carried(
        "«let α > 1¦let α in (1, 2)¦let α natural >= 2¦let α real; assume α > 1»",
        "«let β > 1¦let β >= 1¦let β > 0¦let β natural¦let β > 2¦let β = {linear}¦let β = {g}»",
        ["α^2 > α", "log(α) > 0", "1/α < 1", "(α - 1)/(α - 1) = 1", "α^{n} >= 1", "α > 2"],
        "α",
        "β",
    ),
    _carried(
        "let α natural",
        "«let β natural¦let β integer¦let β >= 0¦let β = {whole}¦let β = {leaf}»",
        ["α^2 >= α", "2^α >= α + 1", "abs(α - 1/2) >= 1/2", "(-1)^(2 α) = 1", "{q}^α <= 1"],
        "α",
        "β",
    ),
    _carried(
        "let α[j] in [0, 1]",
        "let β[j] «in [0, 1]¦in (0, 1)¦in [-1, 1]¦>= 0¦in [0, 2]»",
        [
            "prod(α[j], j = 1..{n}) <= 1",
            "sum(α[j]^2, j = 1..{n}) <= sum(α[j], j = 1..n)",
            "prod(α[j], j = 1..{n} + 1) <= prod(α[j], j = 1..n)",
        ],
        "α",
        "β",
    ),
]

# A lemma about numbers or outcomes, used under a mean, a condition or a sum.
APPLIED = [
    "let α in «[0, 1]¦(0, 1)»; "
    "«claim lemma: α^2 <= α; claim {scalar:1}^2 «<=¦<» {scalar:1} using lemma¦"
    "claim lemma: α (1 - α) >= 0; claim E[{scalar:1} (1 - {scalar:1})] «>=¦>» 0 using lemma¦"
    "claim lemma: α^{n} <= 1; claim {ratio}^«n¦{whole}» <= 1 using lemma»",
    "let α > 0; claim lemma: α + 1/α >= 2;"
    " claim «{thin:1} + 1/{thin:1}¦E[{positive:1} + 1/{positive:1}]¦{leaf:1} + 1/{leaf:1}» >= 2"
    " using lemma",
    _one_of(
        "claim lemma: {v1}[2] != %s; claim P[v1[2] = %s | v1[«1¦3»]«¦ = %s¦ = {rim}»] = 0"
        " using lemma",
        ["0", "1", "1/2"],
    ),
    "claim lemma: {unit:1} «>¦>=» 0;"
    " claim «E[{unit:1}«¦ | {seen}»]¦E[{unit:1} {scalar}]¦{unit:1} {thin}» «>¦>=» 0 using lemma",
    "claim lemma: E[{f}[1]] = E[f[2]];"
    " claim «E[f[1] | {seen:1}] = E[f[2] | {seen:1}]¦f[1] = f[2]¦Var[f[1]] = Var[f[{index}]]»"
    " using lemma",
    "let α real; assume α > {leaf:1}; claim lemma: α - {leaf:1} > 0;"
    " claim first: abs(α - {leaf:1}) = α - {leaf:1} using lemma;"
    " claim abs({linear:2} - {leaf:1}) = {linear:2} - {leaf:1} using first",
]

_CLOSED_FORMS = [
    ("sum(j, j = 1..ν)", "ν (ν + 1)/2"),
    ("sum(j^3, j = 1..ν)", "(ν (ν + 1)/2)^2"),
    ("sum(j j!, j = 1..ν)", "(ν + 1)! - 1"),
    ("sum((1 - {ratio:1}) {ratio:1}^j, j = 0..ν)", "1 - {ratio:1}^(ν + 1)"),
    ("prod((j + {shape:1})/(j + {shape:1} - 1), j = 1..ν)", "(ν + {shape:1})/{shape:1}"),
    ("sum({w}[j], j = 1..ν)", "1 - R[ν]"),
    ("sum({al}[j + 1] - al[j], j = 1..ν)", "al[ν + 1] - al[1]"),
    ("E[sum({f1}[j], j = 1..ν)]", "sum(E[f1[j]], j = 1..ν)"),
]
# What is added to the right side: nothing, what spoils the base alone, or the step alone.
_ERRORS = "«¦¦¦ + {shape}¦ + {zero}¦ + ν¦ + ν (ν - 1)¦ + ν (ν - 1) (ν - 2) (ν - 3)¦"
_ERRORS += " + indicator(ν {relation} «0¦1¦5¦{k}»)»"
_INDICES = (
    "«let ν natural¦let ν natural¦let ν natural >= {small}¦let ν in 0..{small}¦let ν in 1..{m}¦"
    "let ν integer >= -2¦let ν natural; assume ν «!=¦<¦>=» «1¦2¦{k}»»"
)

INDUCTIONS = [
    *[
        f"{_INDICES}; claim {left} «=¦=¦<=¦>=» {right}{_ERRORS} by induction on ν"
        for left, right in _CLOSED_FORMS
    ],
    _INDICES + "; claim «2^ν «>¦>=» «ν¦ν + 1¦2 ν¦ν^2»¦ν! >= «ν¦2^ν¦2^(ν - 1)»¦"
    "(1 + {leaf:1})^ν «>=¦>» 1 + ν {leaf:1}¦sum(1/j^2, j = 1..ν) <= «2 - 2/(ν + 1)¦3/2¦1»¦"
    "sum(1/j, j = 1..ν) <= «2¦3¦ν¦ν/2 + 1»» by induction on ν",
    _INDICES + "; let α[j] in «[0, 1]¦[0, 1]¦[-1, 1]¦[0, 2]»; claim prod(1 - α[j], j = 1..ν)"
    " «>=¦>=¦>¦<=» «1¦1¦2¦1/2» - sum(α[j], j = 1..ν) by induction on ν",
    # the law moves with the index, so the hypothesis is about another variable
    _INDICES + "; Φ ~ «Beta(1, ν + 3)¦Binomial(ν + 2, 1/2)¦Beta(ν + 2, 1)¦Gamma(ν + 3, 1)»;"
    " claim «E[Φ] {relation} «0¦1/4¦1¦3¦1/(ν + 4)»¦Φ <= «1¦2¦ν + 2»¦Φ ~ Beta(1, 3)»"
    " by induction on ν",
    # with a lemma for the step
    "let α, β in [«0¦0¦-1», 1]; claim lemma: α β «<=¦<=¦<» 1;"
    f" {_INDICES}; let ω[j] in «[0, 1]¦[-1, 1]¦[0, 2]¦[-2, 1]»;"
    " claim prod(ω[j], j = 1..ν) «<=¦<=¦<» 1 by induction on ν using lemma",
    "let α, β real; claim lemma: abs(α + β) <= abs(α) + abs(β);"
    f" {_INDICES}; let ω[j] real; claim abs(sum(ω[j], j = 1..ν)) «<=¦<=¦<¦=»"
    " sum(abs(ω[j]), j = «1..ν¦1..ν¦2..ν¦1..ν - 1») by induction on ν using lemma",
    "Φ[j] ~ Beta(1, {M}); Θ[j] ~ {H}; Ψ ~ DP(M, H);"
    " claim lemma: Φ[1] delta(Θ[1]) + (1 - Φ[1]) Ψ ~ DP(M, H);"
    " Ω[j] ~ Beta(«1, M¦1, M¦1, M + j - 1¦M, 1»); let ν natural;"
    " let Λ[l] = prod(1 - Ω[j], j = 1..l);"
    " claim sum(Ω[l] Λ[l - 1] delta(Θ[«l¦l¦1»]), l = 1..ν) + Λ[ν] Ψ ~ DP(M, H)"
    " by induction on ν using lemma",
]

LEMMAS = [*CARRIED, *APPLIED, *INDUCTIONS]
