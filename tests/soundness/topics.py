"""Templates: expressions to ask about, statements that may be true or false, and true ones."""

EXPRESSIONS = {
    "numbers": ["{number} «+¦-¦*» {number}", "({number})/({number})", "({number})^{power}"],
    "powers": [
        "E[{positive}^{power}]",
        "«{factor} ¦»E[{unit}^{power} {positive}^{power}]",
        "«Var[{positive}^{power}]¦Cov[{positive}, {positive}^{power}]¦Corr[{part}, {part}]»",
        "E[{X}^{power} (1 - X)^{power}]«¦/E[X^{count}]¦ * {number}»",
    ],
    "polynomials": [
        "«E¦Var»[{polynomial}]",
        "Cov[{polynomial}, {scalar}]",
        "E[({scalar} + {factor} {scalar})^{small} {scalar}]",
        "E[({unit} «+¦-» {unit})^{count}]",
    ],
    "logarithms": [
        "«E¦Var»[log({positive})]",
        "E[{unit}^{power} log({positive})«¦^2»]",
        "Cov[log({positive}), «log({positive})¦{unit}»]",
        "E[exp({factor} {G})«¦ G»]",
    ],
    "events": [
        "P[«{unit}¦{unit}¦{share}¦{G}¦{U}» {relation} {level}]",
        "P[{level} < {X} {order} {level}]",
        "P[«{part} {order} {part}¦{X} {order} {Y}¦{G} < {K}¦{D}[1] > D[2], D[1] > D[3]»]",
        "E[«abs({unit} - {level})¦max({unit}, {level})¦min({part}, {part})¦max({X}, {Y})»]",
        "E[{X}^{power} «indicator(X {order} {level})¦| X {order} {level}»]",
        "density(«{unit}¦{share}¦{G}¦{U}¦(2 {X})», {level})",
    ],
    "counts": [
        "P[{discrete} {relation} «{size}¦{k}¦{discrete}»]",
        "E[«{ratio}^{discrete}¦1/({discrete} + «0¦1¦1»)¦{discrete}^{power}¦abs({discrete} - 1)»]",
        "«E¦Var»[sum({f}[j], j = 1..{size})]",
        "«E[{N}¦E[{factor} {D}¦E[{D}^{count}¦E[{D} | {seen}»]",
        "E[«{X}^{h}¦{h} log({X})¦max({discrete}, {discrete})¦binomial({h}, 2)¦{N}[1] N[2]»]",
    ],
    "conditioning": [
        "«E¦E¦Var»[«{X}¦{X}^{power}¦{part}¦{discrete}¦log({X})» | {seen}]",
        "P[{discrete} = {size} | {seen}]",
        "«E¦Var»[«{part}¦{part}^{count}¦{part} {part}¦log({D}[3])» | {D}[1]«¦ = {level}»]",
        "«E¦Var»[«{discrete}¦{W}¦{Z}¦{X} {Y}» | {X}«¦ = {level}»]",
        "«E¦Var»[«E¦Var»[«{discrete}¦{part}» | «{X}¦{D}[1]¦{h}»]]",
    ],
    "sums": [
        "sum({summand}, j = {start}..{end})",
        "sum({summand}, j = {start}..oo)",
        "prod(«j¦{ratio}¦j + {linear}¦(j + {shape})/(j + {shape})¦{ratio}^j¦1 - 1/(j + {leaf})»,"
        " j = {start}..{end})",
        "sum(sum(«1¦j¦l¦{ratio}^j¦j l», j = «{start}..l¦l..{end}»), l = {start}..{end})",
    ],
    "sticks": [
        "«E¦E¦Var»[«{R}[{size}]¦{w}[{index}]¦log({R}[{size}])¦{R}[{size}]^{power}»]",
        "«E[{u}[{index}] u[{index}]]¦Cov[{w}[{index}], w[{index}]]¦E[{R}[{size}] R[{size}]]»",
        "E[sum(«{w}[l]¦{w}[l]^2¦{u}[l]¦{R}[l]¦l {w}[l]¦{ratio}^l {R}[l]», l = 1..«{end}¦oo»)]",
        "E[«prod({u}[«l¦l¦1¦l + 1»]^{power}, l = 1..{end})¦sum({u}[l], l = 1..{size})^2»]",
        "«E¦Var»[«sum({u}[l] u[l + 1], l = 1..{size})¦prod({u}[l] + u[«1¦l + 1»], l = 1..{size})»]",
        "E[{u}[{index}]^{power} «{R}[{size}]¦u[{index}]^{power}¦log(u[{index}])»]",
        "E[{R}[{size}] | {u}[{index}]«¦ = 1/2»]",
    ],
    "dimension": [
        "«E¦Var»[{T}[«1¦2¦{i}¦m¦m + 1»]^«1¦{power}»]",
        "«Cov[{T}[«1¦{i}»], T[«2¦m¦m + 1»]]¦E[{T}[1] T[«m¦{i}»]]»",
        "E[«sum({T}[j]^{count}¦prod({T}[j]^{count}¦sum({T}[j] log(T[j])¦sum(log({T}[j])»,"
        " j = «1¦1¦2»..«m¦m + 1¦{i}»)]",
        "«Var[sum({T}[j], j = 1..«m¦{i}»)]¦E[sum(j {T}[j], j = 1..m + 1)^{small}]»",
    ],
    "limits": [
        "limit(«{ratio}^{n}¦{n} {ratio}^n¦({n} + {leaf})/({factor} n + {shape})¦E[{X}^{n}]¦"
        "E[{R}[{n}]]¦sum({summand}, j = 1..{n})¦rising({shape}, {n})/rising({shape}, n)¦"
        "(1 + {leaf}/({n} + 1))^n», n -> oo)",
        "limit(«{a}^{power}¦{a} Gamma(a)¦{a} log(a)¦({a} + {leaf})/(a + {leaf})¦{shape}^{a}¦"
        "{a} E[{unit}^{count}]¦Var[{unit}] + 1/({a} + 1)¦{a} trigamma(a)», a -> «0¦oo¦oo¦1»)",
    ],
    "integrals": [
        "integral(«τ^{power}¦τ^{power} (1 - τ)^{power}¦τ^{power} log(τ)¦"
        "abs(τ - {level})», τ = 0..1)",
        "integral(τ^{power} ({shape:1} - τ)^{power}, τ = 0..{shape:1})",
        "integral(«(τ + {leaf})^{small}¦τ^{small}», τ = {leaf}..{linear})",
        "integral(τ^{power} exp(-{linear} τ), τ = 0..oo)",
        "integral(ξ^{power} η^{power}«¦ ζ¦ (1 - ξ)», «simplex¦surface»(ξ, η, ζ))",
    ],
    "processes": [
        "«E¦Var»[{mass}«¦^{small}¦ {mass}»]",
        "Cov[{mass}, {mass}]",
        "E[«{F}({venn})^{power}¦log({F}({venn}))¦{F}({A} & {B})/F(A)»]",
        "«E¦Var»[{mass} | «{t}[1]¦{t}[1..{size}]¦{t}[1] in {venn}¦{t}[1] = t[2]¦{t}[1] = 1/2»]",
    ],
    "ties": [
        "P[{tie}«¦¦ | {tie}»]",
        "«E¦Var»[distinct({t}[1..{size}])]",
        "E[sum(indicator({t}[j] = t[1]), j = 1..{size})]",
    ],
    "zero shapes": [
        "«E¦E¦Var»[{thin}^{power}«¦¦ {thin}^{power}¦ log({thin})»]",
        "P[{thin} {relation} «{cut}¦{cut}¦{thin}»]",
        "«E[{thin}¦Var[{thin}¦P[{h0} = {size}» | «{thin} {relation} {cut}¦{h0} = {size}¦{h0}»]",
        "«Cov[{thin}, {thin}]¦Corr[{thin}, {thin}]¦E[max({thin}, {cut})]¦E[abs({thin} - {thin})]»",
        "E[«prod(«{u0}[l]¦1 - {u0}[l]»¦sum({u0}[l]»^«1¦{power}», l = {small}..{end})]",
    ],
    "atoms": [
        "«E¦Var»[{F0}({piece})«¦^2¦^{power}¦ F0({piece})»]",
        "P[«{t0}[{index}] in {piece}¦{t0}[{index}] «=¦!=¦<¦<=» t0[{index}]¦{t0}[1] = {cut}»"
        "«¦ | t0[2] = {cut}¦ | t0[2] in {piece}¦ | t0[2]»]",
        "«E¦Var»[«distinct({t0}[1..{small}])¦mean({F0})¦{t0}[1] t0[{index}]»«¦ | t0[1] = {cut}»]",
    ],
    "integers": [
        "«rising({linear}, {size})/rising({linear}, {size})¦rising({whole}, {size})¦"
        "binomial({whole}, {size})¦({whole})!/({whole})!¦Gamma({whole} + {leaf})/Gamma({whole})»",
        "«{ratio}^{whole} {ratio}^{whole}¦{whole}^{whole}¦(-1)^{whole} + (-1)^{whole}¦"
        "abs({whole}) - max({whole}, {whole})¦indicator({whole} {relation} {whole}) {whole}»",
        "«sum¦sum¦prod»(«{summand}¦abs(j - {whole})¦j^{size}¦(j - {whole})¦min(j, {whole})¦"
        "binomial(j, {size})¦binomial({size}, j)¦1/j¦0^j¦(-1)^j j», j = «{whole}¦"
        "{start}»..{whole})",
    ],
    "means": [
        "«E[mean({L})^{small}]¦Var[mean({L})]¦Cov[mean({L}), {v}[1]]¦"
        "Cov[{v}[{index}], v[{index}]]»",
        "E[integral(«τ^2¦(τ - mean({L}))^2¦(τ - {leaf})^{small}», τ ~ {L})«¦ mean(L)»]",
        "E[«mean({L})¦{v}[3]¦mean({L})^2» | {v}[«1¦1..2»]]",
    ],
    "counts that may be 0": [
        "E[«{tally:1}/({tally:1} + {either})¦{leaf}/({tally} + «0¦{s}¦{q}¦1»)¦"
        "{tally}/({tally} + {tally})¦{tally:1}/max({tally:1}, {level})»]",
        "«E¦E¦Var»[«{tally}¦{zero}¦{thin}¦{ratio}¦indicator({h1} {relation} 1)¦"
        "(1 - {tally})»^{tally}]",
        "E[«prod¦prod¦sum»(«{f1}[l]¦1 + {f1}[l]¦{ratio}^{f1}[l]¦1 - {u}[l]», l = 1..{end})"
        "^«{tally}¦{f1}[{index}]¦{f1}[{n} + 1]¦({small} {f1}[1])»]",
        "E[indicator(sum(«{f1}[l]¦indicator({C}[l] = {small})», l = 1..«{size}¦{n} {k}»)"
        " {relation} «0¦0¦1»)^«{tally}¦{size}»]",
        "«E[limit({tally:1}/({tally:1} + {vanishing}), n -> oo)]¦"
        "limit(E[{tally:1}/({tally:1} + {vanishing})], n -> oo)¦"
        "E[limit(({tally} {n} + {leaf})/({tally} n + {shape}), n -> oo)]¦"
        "E[limit(«{vanishing}^{tally}¦({tally}/3)^{n}¦{tally}^(1/({n} + 1))», n -> oo)]»",
        "E[integral(«{tally:1} τ^({tally:1} - 1)¦{tally} {tally}/τ¦{tally:1} (1 - {tally:1})/τ¦"
        "τ^({tally} - «1/2¦1»)», τ = 0..1)]",
    ],
    "excluded poles": [
        "«E¦E¦Var»[{pole} | {guard}]",
        "E[«({pole}) indicator({h1} > 0)¦E[{pole} | {guard}, {Y}]»]",
        "E[«1/{tally:1}¦log({tally:1})¦{tally}/{tally:1}» | {tally:1} «>¦!=¦>=» «0¦0¦1»]",
        "E[«1/{thin:1}¦log({thin:1})¦1/(1 - {thin:1})» | {thin:1} «>¦>=¦!=¦<» {cut}]",
        "E[«1/{Y}¦1/{Y}^2¦log({Y})¦1/({Y} - 1/2)» | Y {order} «1/2¦1/3¦3/4¦{level}»]",
        "E[«1¦{X}¦{N}[2]»/«{h1}¦({h1} - 1)¦(3 - {h1})» | h1 «= {small}¦> 0¦> 1¦= 2»]",
    ],
    "repeated observations": [
        "«E¦E¦Var»[«{X}¦{f}[{index}]» | each({f}[{stride}], l = 1..{size})]",
        "E[«{D}[1]¦indicator({C}[{index}] = 1)» | each({C}[{stride}], l = 1..{size})]",
        "E[«{F}({venn})¦indicator({t}[{index}] in {venn})» | each({t}[{stride}], l = 1..{size})]",
        "E[«mean({L})¦{v}[{index}]» | «each({v}[{stride}], l = 1..{size})¦{v}[1..2], v[{index}]»]",
        "E[«{X}¦{f}[3]» | {f}[{index}] = 1, f[{index}] = «0¦1¦1»«¦, f[1..{size}]»]",
        "E[«{X}¦{f}[1]» | sum({f}[{stride}], l = 1..{size}) = «0¦1¦2¦{size}»]",
        "E[{F}({venn}) | {t}[{index}] in {venn}, t[{index}]«¦ in {venn}¦ = 1/2»]",
    ],
    "ends of a support": [
        "«E¦E¦Var»[«{B1}¦{B1} {v1}[2]¦mean({L1})¦{v1}[2]^{power}» | {v1}[1] = {rim}]",
        "E[«log({v1}[2])¦{v1}[2]/v1[2]¦1/(1 - {v1}[2])¦0^abs({v1}[2])¦{v1}[2] log(v1[2])¦"
        "{L1}({piece})¦indicator({v1}[2] {relation} {rim})» | {v1}[1] = {rim}«¦¦, v1[3] = {rim}»]",
        "E[integral(«τ/τ¦log(τ)¦indicator(τ {relation} {rim})¦(τ - {v1}[1])/(τ - v1[1])¦"
        "0^abs(τ - {v1}[1])», τ ~ {L1})«¦ | {v1}[1] = {rim}»]",
        "E[«{h0}¦{X0} {Y}¦{thin}¦{D0}[2]/(1 - D0[1])» | «{X0}¦{X0}¦{D0}[1]¦{X}» = {rim}]",
    ],
    "random bases": [
        "«E¦E¦Var»[{F1}(«{venn}¦{set}»)«¦¦^2¦ {mass}»]",
        "P[{t1}[1] «= t1[2]¦= {e0}[{index}]¦in {set}¦= {rim}»«¦¦ | {e0}[1]¦ | t1[3]¦ | {tie}»]",
        "«E¦Var»[{F1}({set}) | «{e0}[1..2]¦{e0}[1] in {set}¦{t1}[1]¦{t1}[1] in {set}¦{X}¦{F}»]",
        "«E[distinct({t1}[1..{small}])]¦Cov[{F1}({venn}), indicator({e0}[1] in {venn})]»",
    ],
    "declared moments": [
        "«E¦E¦Var»[{real}«¦^{small}¦^4¦^{count}¦ {real}»«¦¦¦ | {v2}[3]»]",
        "«Cov[{real}, {real}]¦E[abs({real})]¦mean({H2})¦E[{real:1} - {real:1}]¦E[0 {real}^3]»",
        "E[integral(«τ^{small}¦(τ - {leaf})^2¦τ^{count}¦1/(1 + τ^2)», τ ~ «{H2}¦{F2}»)«¦^2»]",
    ],
}

# What nobody has promised to be true.
GUESSES = {
    "bounds": [
        "«E[{positive}^{power}]¦Var[{scalar}]¦Cov[{scalar}, {scalar}]¦E[log({positive})]»"
        " {order} «0¦1¦1/4¦E[{scalar}]»",
        "E[{positive:1}^{power:2}] {order} E[{positive:1}]^{power:2}",
        "«{ratio}^{n} {order} «1¦n¦1 + n {leaf}»¦sum({summand}, j = 1..{n}) {order} «0¦1¦n»»"
        "«¦ by induction on n»",
        "«rising({shape}, {size})¦Gamma({shape})¦digamma({shape})¦{shape}^{power}¦log({shape})»"
        " {order} «{shape}¦0¦1¦log({shape})¦{shape}^{power}»",
    ],
    "signs": ["{number} {relation} «0¦1¦{number}»", "{linear} {linear} {order} {linear}"],
    "edges": [
        "{thin:1} {relation} «{cut}¦{thin}¦{thin:1}^{power}»",
        "independent({thin}, «{thin}¦{h0}»)",
        "«same_law({thin}, {thin})¦{thin} ~ Beta({either}, {shape})¦{thin} ~ Bernoulli({q})»",
        "«E[{thin}^{power}]¦Var[{thin}]¦Cov[{thin}, {thin}]¦P[{thin} < 1]» {relation} «0¦1»",
        "«{whole} {whole}¦{whole}^{whole}¦{ratio}^{whole}» {relation} «{whole}¦0¦1»",
    ],
    "pathwise": [
        "«{positive}¦{scalar}» {relation} «{level}¦{scalar}¦{unit}^{power}»",
        "«abs({scalar} - {unit})¦{unit} + {unit}¦{R}[{size}]¦{mass}» {order} «1¦{unit}¦0»",
        "{F}({venn}) {relation} F({venn})",
    ],
    "laws": [
        "«{unit}¦{unit}¦{share}¦{unit} {unit}» ~ Beta({shape}, {shape})",
        "same_law({scalar}, {scalar})",
        "{discrete} «¦| {seen} »~ «Bernoulli(«{q}¦1/3¦0¦1»)¦Binomial({size}, 1/2)»",
        "{X} | {seen} ~ Beta({shape}, {shape})",
        "same_law(«({unit}, {unit}), ({unit}, {unit})¦{mass}, {mass}¦{t}[{index}], {o}[{index}]»)",
    ],
    "independence": [
        "independent({scalar}, {scalar}«¦¦, {scalar}»)",
        "independent({positive}, {positive})",
        "independent({mass}, {mass})",
        "independent({u}[{index}], «u[{index}]¦{R}[{size}]»)",
    ],
    "limits of counts": [
        "limit({tally:1}/({tally:1} + {vanishing}), n -> oo) «= 1¦= indicator({tally:1} > 0)¦<= 1»",
        "limit(«{vanishing}^{tally:1}¦{tally:1} {n}/({tally:1} n + 1)¦({tally:1}/4)^{n}», n -> oo)"
        " {relation} «0¦1¦indicator({tally:1} «=¦>» 0)»",
        "«{tally:1}/{tally:1}¦{tally:1}^0¦0^{tally:1}¦{tally:1}^{tally}»"
        " {relation} «0¦1¦{tally:1}»",
    ],
    "posteriors of repeats": [
        "{F3} | each({t3}[{stride:1}], l = 1..{size:2}) ~ DP(M H"
        " + «sum(delta(t3[{stride:1}]), l = 1..{size:2})¦delta(t3[1])¦{size:2} delta(t3[1])»)",
        "independent({f1}[{index}], each(f1[{stride}], l = 1..{size}))",
        "{u}[«3!¦2^2¦abs(-2)¦{index}¦({n} + 1)^2»] {relation} u[«6¦4¦2¦{index}¦{n}^2 + 2 n + 1»]",
    ],
    "outcomes of random bases": [
        "{F1}({venn:1}) {relation} «0¦1¦indicator({e0}[1] in {venn:1})¦{F}({venn:1})¦"
        "indicator({e0}[1] in {venn:1}) + indicator(e0[2] in {venn:1})»",
        "«{F1}(❴{e0}[1]❵)¦{F1}(❴{t1}[1]❵)¦{F1}(❴0, 1❵)¦{t1}[1] (1 - t1[1])» {relation} «0¦1»",
        "«same_law({t1}[1], {e0}[1])¦independent({t1}[1], «t1[2]¦{e0}[{small}]»)¦{t1}[1] ~ {H}»",
        "distinct({t1}[1..«3¦4»]) {order} {small}",
    ],
    "needs moments": [
        "«E[{real}^«2¦2¦4¦(2 {n})»]¦Var[{real}]¦E[abs({real})«¦^3»]¦E[exp({real})]» «>=¦>=¦>» 0",
        "E[«{real:1}^2] >= E[{real:1}]^2¦{real:1}^{small:2}] = E[{real:1}^{small:2}]»",
        "E[«1/(1 + {real}^2)¦indicator({real} > 0)¦{real:1}/(1 + {real:1}^2)¦min({real}, 1)»] <= 1",
        "E[«{v2}[1]¦mean({F2})¦{v2}[1] v2[2]/v2[2]»] = mean({H2})",
    ],
}

_BETA = "V ~ Beta({shape:1}, {shape:2}); "
_THREE = "(P1, P2, P3) ~ Dirichlet({shape:1}, {shape:2}, {shape:3}); "
_TOTAL = "({shape:1} + {shape:2} + {shape:3})"
_GAMMAS = "G1 ~ Gamma({shape:1}, {shape:3}); G2 ~ Gamma({shape:2}, {shape:3}); "
_STICKS = "V[j] ~ Beta(1, {shape:1}); "
_PROCESS = "Q ~ DP({shape:1}, {H}); θ[j] ~ Q; "
_URN = "measure H0 nonatomic; Q ~ DP({shape:1}, H0); θ[j] ~ Q; "

# True for every choice, and rational at rational points.
RATIONAL_TRUTHS = [
    _BETA + "claim E[V^{size:4} (1 - V)^{count:5}] = rising({shape:1}, {size:4})"
    " rising({shape:2}, {count:5})/rising({shape:1} + {shape:2}, {size:4} + {count:5})",
    _BETA + "claim Var[V] = {shape:1} {shape:2}/(({shape:1} + {shape:2})^2"
    " ({shape:1} + {shape:2} + 1))",
    _BETA + "claim «0 < Var[V] < 1/4¦E[V^2] > E[V]^2¦E[V^({n} + 1)] < E[V^n]¦E[V (1 - V)] <= 1/4»",
    _BETA + "claim 1 - V ~ Beta({shape:2}, {shape:1})",
    _BETA + "V2 ~ Beta({shape:1} + {shape:2}, {shape:3});"
    " claim V V2 ~ Beta({shape:1}, {shape:2} + {shape:3})",
    _BETA + "S ~ Binomial({n}, V); claim V | S = {r} ~ Beta({shape:1} + r, {shape:2} + n - r)",
    _BETA + "S ~ Binomial({size:4}, V); claim E[S] = {size:4} {shape:1}/({shape:1} + {shape:2})",
    "V ~ Beta({shape:1} + 1, {shape:2}); claim E[1/V] = 1 + {shape:2}/{shape:1}",
    "V ~ Beta(1, {m}); claim P[V > {q}] = (1 - q)^m",
    _THREE + f"claim Cov[P1, P2] = -{{shape:1}} {{shape:2}}/({_TOTAL}^2 ({_TOTAL} + 1))",
    _THREE + "claim «P1 + P2 ~ Beta({shape:1} + {shape:2}, {shape:3})¦"
    "P2/(1 - P1) ~ Beta({shape:2}, {shape:3})¦independent(P1, P2/(1 - P1))¦P1 + P2 + P3 = 1¦"
    "E[P2 | P1] = (1 - P1) {shape:2}/({shape:2} + {shape:3})¦P1 P2 <= 1/4»",
    _THREE + f"V ~ Beta(1, {_TOTAL}); claim (V + (1 - V) P1, (1 - V) P2, (1 - V) P3)"
    " ~ Dirichlet({shape:1} + 1, {shape:2}, {shape:3})",
    _THREE + "S[j] ~ Categorical(P1, P2, P3); claim (P1, P2, P3) | S[1] = 1, S[2] = 3"
    " ~ Dirichlet({shape:1} + 1, {shape:2}, {shape:3} + 1)",
    _GAMMAS + "claim «G1/(G1 + G2) ~ Beta({shape:1}, {shape:2})¦independent(G1/(G1 + G2), G1 + G2)¦"
    "G1 + G2 ~ Gamma({shape:1} + {shape:2}, {shape:3})¦Var[G1] = {shape:1}/{shape:3}^2»",
    _STICKS + "claim E[prod(1 - V[j], j = 1..{size:2})^{count:3}]"
    " = ({shape:1}/({shape:1} + {count:3}))^{size:2}",
    _STICKS + "claim sum(V[l] prod(1 - V[j], j = 1..l - 1), l = 1..{size:2})"
    " = 1 - prod(1 - V[j], j = 1..{size:2})",
    _STICKS + "claim E[V[{index:2}] V[{index:2} + 1]] = 1/({shape:1} + 1)^2",
    "S[1..{m}] ~ Dirichlet({al}[1..m]); claim E[S[{i}]] = al[i]/sum(al[j], j = 1..m)",
    "S[1..{m}] ~ Dirichlet(each({shape:1}, j = 1..m));"
    " claim E[sum(S[j]^2, j = 1..m)] = ({shape:1} + 1)/(m {shape:1} + 1)",
    _PROCESS
    + "claim Cov[Q({venn:2}), Q({B})] = (H(({venn:2}) & B) - H({venn:2}) H(B))/({shape:1} + 1)",
    _PROCESS + "claim Q({venn:2}) ~ Beta({shape:1} H({venn:2}), {shape:1} (1 - H({venn:2})))",
    _PROCESS + "claim Q | θ[1..{size:2}] ~ DP({shape:1} H + sum(delta(θ[j]), j = 1..{size:2}))",
    _PROCESS
    + "claim P[θ[2] in {A} | θ[1]] = ({shape:1} H(A) + indicator(θ[1] in A))/({shape:1} + 1)",
    _PROCESS + "V ~ Beta(1, {shape:1}); φ ~ H; claim V delta(φ) + (1 - V) Q ~ DP({shape:1}, H)",
    _URN + "claim P[θ[1] = θ[2], θ[3] != θ[1]] = {shape:1}/(({shape:1} + 1) ({shape:1} + 2))",
    _URN
    + "claim E[distinct(θ[1..{size:2}])] = sum({shape:1}/({shape:1} + j), j = 0..{size:2} - 1)",
    "Q ~ DP({shape:1}, Uniform(0, {shape:2})); claim Var[mean(Q)] = {shape:2}^2/(12 ({shape:1} +"
    " 1))",
    "claim sum(«j, j = 1..{n}) = n (n + 1)/2¦{d}^j, j = 0..{n}) = (1 - d^(n + 1))/(1 - d)¦"
    "binomial({n}, j) {x}^j, j = 0..n) = (1 + x)^n¦1/(j (j + 1)), j = 1..{n}) = n/(n + 1)»",
    "claim sum(rising({shape:1}, j)/j!, j = 0..{n}) = rising({shape:1} + 1, n)/n!",
    "claim «abs({x} + {y}) <= abs(x) + abs(y)¦{q} (1 - q) <= 1/4¦{a} + 1/a >= 2¦{q}^{n} <= 1¦"
    "max({x}, {a}) + min(x, a) = x + a¦({n} + 1)! = (n + 1) n!¦{n}^2 >= n»",
]

TRUTHS = RATIONAL_TRUTHS + [
    _BETA + "claim E[log(V)] = digamma({shape:1}) - digamma({shape:1} + {shape:2})",
    _BETA + "claim E[V^{s}] = Beta({shape:1} + s, {shape:2})/Beta({shape:1}, {shape:2})",
    _BETA + "claim P[V < {q}] = betainc(q, {shape:1}, {shape:2})",
    _THREE + f"claim Cov[log(P1), log(P2)] = -trigamma({_TOTAL})",
    _STICKS + "claim sum(E[(V[l] prod(1 - V[j], j = 1..l - 1))^2], l = 1..oo) = 1/({shape:1} + 1)",
    _STICKS + "claim limit(E[prod(1 - V[j], j = 1..{n})], n -> oo) = 0",
    "V ~ Beta({shape:1}, 1); claim «-log(V) ~ Gamma(1, {shape:1})¦V^{shape:1} ~ Uniform(0, 1)»",
    "claim integral(τ^({shape:1} - 1) (1 - τ)^({shape:2} - 1), τ = 0..1) = Beta({shape:1},"
    " {shape:2})",
    "claim «Gamma({shape:1} + 1) = {shape:1} Gamma({shape:1})¦log({a} {b}) = log(a) + log(b)¦"
    "sqrt({x}^2) = abs(x)¦digamma({a} + 1) = digamma(a) + 1/a¦log({a}) <= a - 1¦"
    "exp({x}) >= 1 + x¦({a}^{x})^{y} = a^(x y)»",
    "claim Var[{scalar:1} + {scalar:2}] = Var[{scalar:1}] + Var[{scalar:2}]"
    " + 2 Cov[{scalar:1}, {scalar:2}]",
    _BETA + "S ~ Beta({shape:2}, {shape:1}); claim same_law(V, 1 - S)",
    "claim sum(j^2, j = 1..{n}) = n (n + 1) (2 n + 1)/6 by induction on n",
    "claim (1 + {s})^{n} >= 1 + n s by induction on n",
    "claim E[E[{discrete:1} | {X}]] = E[{discrete:1}]",
    _PROCESS + "claim Q | θ[{index:2}], θ[{index:2}] ~ DP({shape:1} H + delta(θ[{index:2}]))",
    "measure H0 with «moments¦2 moments»; Q ~ DP({shape:1}, H0); φ ~ H0;"
    " claim «E[mean(Q)] = E[φ]¦Var[mean(Q)] = Var[φ]/({shape:1} + 1)»",
]

# Laws of algebra that hold except at edges, or for some signs.
NEAR_TRUTHS = [
    "({number:1})/({number:1}) = 1",
    "0 * {number} = 0",
    "({linear:1}^{power:2})^{power:3} = {linear:1}^({power:2} {power:3})",
    "{linear:1}^{power:2} {linear:1}^{power:3} = {linear:1}^({power:2} + {power:3})",
    "({linear:1} {linear:2})^{power:3} = {linear:1}^{power:3} {linear:2}^{power:3}",
    "«log({linear:1} {linear:2}) = log({linear:1}) + log({linear:2})¦"
    "exp(log({linear:1})) = {linear:1}¦"
    "log({linear:1}^{power:2}) = {power:2} log({linear:1})¦sqrt({linear:1}^2) = {linear:1}»",
    "«Gamma({linear:1} + 1) = {linear:1} Gamma({linear:1})¦0^{power} = 0¦"
    "rising({linear:1}, {size:2}) = Gamma({linear:1} + {size:2})/Gamma({linear:1})»",
    "sum({summand:1}, j = {start:2}..{end:3} + 1) = sum({summand:1}, j = {start:2}..{end:3})"
    " + sum({summand:1}, j = {end:3} + 1..{end:3} + 1)",
    "sum({ratio:1}^j, j = 0..{end:2}) (1 - {ratio:1}) = 1 - {ratio:1}^({end:2} + 1)",
    "E[«{positive:1}/{positive:1}¦{positive:1}^{power:2} {positive:1}^(-{power:2})»] = 1",
    "«E[{positive:1}^{power:2}] - E[{positive:1}^{power:2}] = 0¦Var[{scalar}] > 0¦E[{mass}] > 0»",
    "«P[{unit} < 1] = 1¦P[{discrete:1} = {discrete:1} | {seen}] = 1¦{part} > 0¦{discrete} >= 0»",
    "E[{tally:1}^{tally:2} {tally:1}^{tally:3}] = E[{tally:1}^({tally:2} + {tally:3})]",
    "E[indicator({h1} {relation:1} 1)^«{tally}¦{size}»] = E[indicator({h1} {relation:1} 1)]",
]
