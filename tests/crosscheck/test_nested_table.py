"""The numeric sum over partitions against the symbolic engine."""

import dpexact


def test_a_table_of_three_outcomes_gives_what_the_engine_derives():
    table = [(2, 0, 1), (0, 2, 0), (1, 1, 2)]
    found = dpexact.nested(table, concentration=1.5, base=(0.5, 1, 2))
    rows = [f"N{i} ~ Multinomial({sum(row)}, p[{i}])" for i, row in enumerate(table, 1)]
    seen = ", ".join(f"N{i} = {row}" for i, row in enumerate(table, 1))
    asked = {f"P[{seen}]": found.evidence, f"P[p[1] = p[3] | {seen}]": found.same_cluster[0][2]}
    for i, row in enumerate([*found.rows, found.new_row], 1):
        asked |= {f"E[p[{i}][{k + 1}] | {seen}]": row[k] for k in range(3)}

    model = ["G ~ DP(3/2, Dirichlet(1/2, 1, 2))", "p[i] ~ G", *rows]
    results = dpexact.run("; ".join([*model, *[f"show {term}" for term in asked]])).results
    assert all(result.value.is_Rational for result in results)
    assert [result.value for result in results] == [value.exact for value in asked.values()]
