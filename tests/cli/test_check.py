import json

import pytest

BETA = "let a, b > 0\nX ~ Beta(a, b)\n"
KEYS = {"file", "line", "kind", "label", "status", "witness", "value", "rests_on", "seconds"}


@pytest.fixture
def check(dpexact):
    return lambda steps, *options: dpexact("check", "n.dp", *options, files={"n.dp": BETA + steps})


def test_a_refutation_gives_the_witness_and_the_closed_form(check):
    outcome = check("claim Var[X] = a b/(a + b)^2")
    assert outcome.out.splitlines()[:3] == [
        "n.dp:3  refuted  Var[X] = a b/(a + b)^2",
        "  at a = 1, b = 1 the left side is 1/12 and the right side is 1/4",
        "  the left side is a b/((a + b)^2 (a + b + 1))",
    ]


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ("claim E[X] = a/(a + b)", 0),
        ("refute E[X] = 1/2", 0),
        ("claim E[X] = 1/2", 1),
        ("refute E[X] = a/(a + b)", 1),
        ("show E[exp(exp(X))]", 3),
        ("show E[exp(exp(X))]\nclaim E[X] = 1/2", 1),
    ],
)
def test_exit_status(check, steps, status):
    assert check(steps).status == status
    as_json = check(steps, "--json")
    assert (as_json.status, json.loads(as_json.out)["ok"]) == (status, status == 0)


def test_json_has_one_record_for_each_step(check):
    steps = (
        'refute no: E[X] = 1/2\nshow E[X]\ncite c: "A"\nargue d from c: "B"\nclaim X < 1 using d'
    )
    results = check(steps, "--json").results
    assert all(set(result) >= KEYS for result in results)
    fields = ("line", "kind", "label", "status", "witness", "value", "rests_on")
    assert [tuple(result[field] for field in fields) for result in results] == [
        (3, "refute", "no", "refuted", {"a": "1", "b": "2"}, None, []),
        (4, "show", None, "shown", None, "a/(a + b)", []),
        (5, "cite", "c", "cited", None, None, []),
        (6, "argue", "d", "argued", None, None, ["c"]),
        (7, "claim", None, "proved", None, None, ["c", "d"]),
    ]


def test_a_claim_says_what_it_rests_on(check):
    assert "  rests on c (cited)\n" in check('cite c: "A"\nclaim X < 1 using c').out


def test_the_first_bad_link_is_named(check):
    out = check("claim E[X] = a/(a + b) = 1/2 < 1").out
    assert "the first link that fails is a/(a + b) = 1/2" in out


def test_an_undefined_side_comes_with_its_mend(check):
    assert "assume a > 1" in check("claim E[1/X] = (a + b - 1)/(a - 1)").out


def test_steps_name_the_rules(check):
    claim = "claim E[X^2] = a (a + 1)/((a + b)(a + b + 1))"
    rules = check(claim, "--json").results[0]["rules"]
    assert rules
    assert f"rules {', '.join(rules)}" in check(claim, "--steps").out
    assert "rules " not in check(claim).out


def test_a_simulation_runs_at_the_witness(check):
    simulation = check("claim E[X] = 1/2", "--simulate", "--json").results[0]["simulation"]
    left = simulation["estimates"][0]
    assert simulation["values"] == {"a": "1", "b": "2"}
    assert left["low"] < 1 / 3 < left["high"] < 1 / 2
    assert "simulated at a = 1, b = 2:" in check("claim E[X] = 1/2", "--simulate").out


@pytest.mark.parametrize("options", [(), ("--json",), ("--timeout", "9")])
@pytest.mark.parametrize(
    "steps", ["claim E[Y] = 1", "claim (1 = 1", "claim 9^9^9^9 = 1", "claim X < 1 using nothing"]
)
def test_bad_input_is_a_message_with_its_place(check, steps, options):
    outcome = check(steps, *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.startswith("error: n.dp:3:")


@pytest.mark.parametrize("seconds", ["0", "-1", "nan"])
def test_a_timeout_must_be_positive(check, seconds):
    outcome = check("claim X < 1", "--timeout", seconds)
    assert outcome.status == 2
    assert "--timeout" in outcome.err


def test_a_missing_file_is_named(dpexact):
    outcome = dpexact("check", "absent.md")
    assert outcome.status == 2
    assert "absent.md" in outcome.err


def test_labels_reach_across_files(dpexact):
    files = {"a.dp": 'cite c: "A"', "b.dp": "claim 1 < 2 using c"}
    assert dpexact("check", "b.dp", "a.dp", "--json", files=files).results[0]["rests_on"] == ["c"]


def test_quoted_text_stays_text(check):
    out = check('cite c: "[bold]x[/red] \x1b[2J"').out
    assert "[bold]x[/red] \\x1b[2J" in out
