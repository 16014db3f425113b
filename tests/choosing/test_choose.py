import json
import random

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from uncurse import parallel
from uncurse.choosing.choose import choose
from uncurse.errors import InputError
from uncurse.formats.tables.table import read_table

ABC = {"name": ["a", "b", "c"], "estimate": [3.0, 1.0, 2.0], "se": [2.0, 1.0, 0.5]}
COUNTS = {"name": ["a", "b", "c"], "successes": [30, 41, 52], "trials": [1000, 1000, 1000]}


def test_the_boxes():
    boxes = {"estimate": [50, 53, 52, 37, 60, 44, 36, 56, 45, 54], "se": [0] + [8.15] * 9}
    group = choose(boxes, prior_mean=47, prior_sd=3).group
    assert (group.naive_choice, group.choice) == ("5", "1")
    assert group["1"].adjusted.to_dict() == {"mean": 50, "low": 50, "high": 50}
    assert group.expected_disappointment == pytest.approx(13 * 8.15**2 / (9 + 8.15**2))
    rivals = stats.norm(group.columns["adjusted"][1:], 3 * 8.15 / np.hypot(3, 8.15))
    assert group["1"].prob_best == pytest.approx(rivals.cdf(50).prod(), abs=0.007)


def test_no_disappointment_under_a_correct_prior():
    rng, n = np.random.default_rng(0), 1500
    table = pd.DataFrame({"group": np.repeat(range(n), 5), "se": rng.uniform(0.5, 2, 5 * n)})
    table["prior_mean"], table["prior_sd"] = rng.normal(0, 0.3, 5 * n), rng.uniform(0.5, 1.5, 5 * n)
    truth = rng.normal(table.prior_mean, table.prior_sd)
    table["estimate"] = rng.normal(truth, table.se)
    choice = choose(table)
    found = choice.table().assign(truth=truth)
    gap = found.query("chosen").eval("adjusted - truth")
    assert abs(gap.mean()) < 3.5 * gap.sem()
    raw = found.loc[found.groupby("group").estimate.idxmax()].eval("estimate - truth")
    expected = np.mean([group.expected_disappointment for group in choice.groups])
    assert raw.mean() == pytest.approx(expected, abs=3.5 * gap.sem())
    was_best = (found.truth == found.groupby("group").truth.transform("max"))[found.chosen]
    assert found.prob_best[found.chosen].mean() == pytest.approx(was_best.mean(), abs=3.5 * was_best.sem())


def test_chances_among_thousands_match_the_integral():
    y = np.random.default_rng(0).normal(0, 3, 3000)
    group = choose({"estimate": y, "se": np.ones(3000)}, prior_mean=0, prior_sd=3, top=5).group
    law, at = stats.norm(0.9 * y, 0.9**0.5), y.argmax()
    x = np.linspace(0, 18, 200)[:, None]
    best = integrate.trapezoid(law.pdf(x)[:, at] * np.delete(law.cdf(x), at, axis=1).prod(axis=1), x[:, 0])
    assert group.option(at).prob_best == pytest.approx(best, abs=0.035)
    assert (group.columns["prob_best"].sum(), group.columns["prob_top"].sum()) == pytest.approx((1, 5))


@pytest.mark.parametrize("table", [ABC, COUNTS])
def test_the_order_of_rows_does_not_matter(table):
    frame = pd.DataFrame(table)
    assert choose(frame[::-1]).table()[::-1].reset_index(drop=True).equals(choose(frame).table())


def test_lower_is_better_mirrors_higher():
    high = choose(ABC, bootstrap=True).group
    low = choose(ABC | {"estimate": [-3, -1, -2]}, lower_is_better=True, bootstrap=True).group
    assert (low.choice, low.expected_disappointment) == (high.choice, high.expected_disappointment)
    assert low["a"].adjusted.low == -high["a"].adjusted.high
    assert (low.winner.hybrid.high, low.winner.bootstrap) == (-high.winner.hybrid.low, -high.winner.bootstrap)
    wins = choose(COUNTS, crossfit=True).group
    losses = choose(COUNTS | {"successes": [970, 959, 948]}, lower_is_better=True, crossfit=True).group
    assert losses.columns["adjusted"] == pytest.approx(1 - wins.columns["adjusted"])
    assert losses.winner.crossfit == pytest.approx(1 - wins.winner.crossfit)


def test_intervals_stand_for_errors():
    reach = 1.6448536269514722 * np.array(ABC["se"])
    table = {"name": ABC["name"], "Lower": ABC["estimate"] - reach, "Upper": ABC["estimate"] + reach}
    assert choose(table, interval_level=0.9).group.columns["se"] == pytest.approx(ABC["se"])


def test_status_quo():
    prior = {"prior_mean": 0, "prior_sd": 1}
    group = choose(ABC, status_quo=2.5, **prior).group
    assert (group.naive_choice, group.choice) == ("a", "status quo")
    assert group["c"].prob_beats_status_quo == pytest.approx(stats.norm.sf(2.5, 1.6, 0.2**0.5))
    group = choose(ABC, status_quo="A", top=3, **prior).group
    assert (group.naive_top, group.top) == (("a",), ("c",))
    assert group["c"].prob_beats_status_quo == pytest.approx(stats.norm.cdf(1), abs=0.007)


def test_a_status_quo_that_could_be_a_name_or_a_value_says_which():
    table = {"estimate": [3, 1, 2], "se": [1, 1, 1]}
    assert "option named '2'. If you meant a value, write 2.0" in choose(table, status_quo="2").notes[0]
    assert choose(table, status_quo="2.0").status_quo == 2


def test_a_group_holds_the_means_of_its_picks():
    prior = {"prior_mean": 0, "prior_sd": 1}
    group = choose(ABC, top=2, **prior).group
    assert (group.naive_claim, group.worth, group.is_changed) == (2.5, pytest.approx((1.6 + 0.6) / 2), False)
    kept = choose(ABC, status_quo=2.5, **prior).group
    assert (kept.pick, kept.naive_claim, kept.worth, kept.is_changed) == (None, 3, 2.5, True)


def test_ties_go_to_the_more_precise_and_then_by_name():
    table = {"name": list("fedcba"), "estimate": [1, 2, 1, 2, 2, 3], "se": [1, 1, 2, 1, 2, 1]}
    assert choose(table, top=6).group.naive_top == tuple("acebfd")


@pytest.mark.parametrize(("n_options", "n_groups"), [(1500, 1), (120, 40)])
def test_threads_change_nothing(monkeypatch, n_options, n_groups):
    y = np.random.default_rng(0).normal(0, 1, n_options)
    table = {"group": np.arange(n_options) % n_groups, "estimate": y, "se": np.ones(n_options)}
    found = []
    for n_cores in (1, 3):
        monkeypatch.setattr(parallel, "n_cores", lambda n_cores=n_cores: n_cores)
        monkeypatch.setattr(parallel, "_WORTH_A_THREAD", (-1, -1))
        found.append(choose(table, top=2, bootstrap=True).to_dict())
    assert found[0] == found[1]


def test_three_ways_to_describe_a_shared_control():
    table = ABC | {"se": [2.0, 2.0, 2.0]}
    matrix = pd.DataFrame(2 + 2 * np.eye(3), index=list("cab"), columns=list("cab"))
    expected = choose(table | {"control_se": [2**0.5] * 3}).group.columns["high"]
    for options in ({"correlation": 0.5}, {"covariance": matrix}, {"covariance": 2 + 2 * np.eye(3)}):
        assert choose(table, **options).group.columns["high"] == pytest.approx(expected)


def test_a_correlated_prior_and_a_named_covariance():
    errors = np.array([[4, 1, -0.3], [1, 1, 0], [-0.3, 0, 0.25]])
    prior, y = 4 * (0.3 + 0.7 * np.eye(3)), np.array(ABC["estimate"])
    named = pd.DataFrame(errors, ABC["name"], ABC["name"]).iloc[[2, 0, 1], ::-1]
    group = choose(ABC, covariance=named, prior_mean=1, prior_sd=2, prior_correlation=0.3).group
    assert group.columns["adjusted"] == pytest.approx(1 + prior @ np.linalg.solve(prior + errors, y - 1))


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_counts_under_a_stated_prior_are_beta_binomial(lower_is_better):
    prior, exact = stats.beta(5, 95), stats.beta([5, 8], [195, 192])
    options = {"prior_mean": prior.mean(), "prior_sd": prior.std(), "lower_is_better": lower_is_better}
    found = choose({"successes": [0, 3], "trials": [100, 100]}, status_quo=0.03, **options).group.columns
    assert found["adjusted"] == pytest.approx(exact.mean())
    assert found["high"] == pytest.approx(exact.ppf(0.95))
    assert found["prob_beats_status_quo"] == pytest.approx((exact.cdf if lower_is_better else exact.sf)(0.03))
    first_is_lower = stats.beta(8, 192).expect(stats.beta(5, 195).cdf)
    assert found["prob_best"][1 - lower_is_better] == pytest.approx(first_is_lower, abs=0.007)


@pytest.mark.parametrize("expected_successes", [0.3, 1, 5])
def test_rare_events_keep_their_overall_rate(expected_successes):
    hits = np.random.default_rng(0).poisson(expected_successes, 200)
    adjusted = choose({"successes": hits, "trials": [1000] * 200}).group.columns["adjusted"]
    assert 1000 * adjusted.mean() == pytest.approx(hits.mean(), rel=0.1)


def test_bootstrap_of_a_tie_takes_off_the_expected_maximum():
    winner = choose({"estimate": [0] * 3, "se": [1] * 3}, bootstrap=True).group.winner
    assert winner.bootstrap == pytest.approx(-0.846, abs=0.015)


def test_cross_fitting_is_unbiased_for_tied_options():
    hits = np.random.default_rng(0).binomial(200, 0.2, 1500)
    table = {"group": np.repeat(range(300), 5), "successes": hits, "trials": [200] * 1500}
    values = [group.winner.crossfit for group in choose(table, crossfit=True, prior="plug-in").groups]
    assert np.mean(values) == pytest.approx(0.2, abs=3.5 * stats.sem(values))


def test_few_options_say_what_a_prior_would_add():
    choice = choose({"estimate": [1, 0], "se": [1, 1]})
    assert 0.5 < choice.group["1"].adjusted.mean < 1
    assert "--prior-mean" in choice.notes[0]


def test_json_keeps_the_contract():
    found = json.loads(json.dumps(choose(COUNTS).to_dict(), allow_nan=False))
    (group,) = found["groups"]
    assert {"format", "level"} < found.keys()
    assert {"group", "naive_choice", "choice", "expected_disappointment"} < group.keys()
    assert group["options"][0].keys() == {"name", "estimate", "se", "adjusted", "prob_best"}
    assert (
        group["winner"]["hybrid"].keys() == group["winner"]["conditional"].keys() == {"mean", "low", "high"}
    )


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (ABC | {"se": [1, -1, 1]}, {}, "row 2, column 'se'.*negative"),
        (ABC | {"se": [1, 1e200, 1]}, {}, "row 2, column 'se'.*other units"),
        (ABC | {"name": ["a", "b", "A "]}, {}, "'a' stands at row 1.*again at row 3"),
        (COUNTS | {"successes": [1, 2, 1001]}, {}, "row 3, column 'successes'.*exceed"),
        (COUNTS | {"successes": [1, 0.2, 1]}, {}, "row 2, column 'successes'.*whole"),
        (COUNTS | {"trials": [0, 90, 90]}, {}, "row 1, column 'trials'.*no trials"),
        ({"low": [2], "high": [1]}, {}, "row 1, column 'low'.*Swap"),
        ({"estimate": [3], "low": [1], "high": [2]}, {}, "does not hold its estimate"),
        ({"low": [1], "high": [2]}, {"interval_level": 95}, "give 0.95"),
        ({"x": [1]}, {}, "has the columns x"),
        ({"estimate": [1]}, {}, "without their errors"),
        (ABC | {"control_se": [1, 1, 1]}, {}, "row 3.*control_se exceeds se"),
        (ABC | {"control_se": [0.1, 0.2, 0.1]}, {}, "row 2.*control_se differs"),
        (ABC, {"covariance": np.eye(2)}, r"shape \(2, 2\)"),
        (ABC, {"covariance": [[1], [1, 2]]}, "not a square array"),
        (ABC, {"covariance": np.eye(3)}, "gives 'a' a standard error of 1, but the table says 2"),
        (ABC, {"covariance": np.diag([4, -1, 1])}, "row 'b', column 'b' is a negative variance"),
        (ABC, {"covariance": np.diag([4, np.nan, 1])}, "row 'b', column 'b' is not a finite"),
        (ABC, {"covariance": {"x": list("abd"), "a": [1] * 3, "b": [1] * 3, "c": [1] * 3}}, "no row for 'c'"),
        (ABC, {"covariance": {"a": [1], "b": [1], "c": [1]}}, "1 rows for 3 options"),
        (ABC, {"correlation": [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]}, "row 'a', column 'b' differs"),
        (ABC, {"correlation": [[1, 0, 2], [0, 1, 0], [2, 0, 1]]}, "row 'a', column 'c' means a correlation"),
        (ABC, {"correlation": [[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]]}, "not positive semidefinite"),
        (ABC, {"correlation": 2 * np.eye(3)}, "'a' with itself"),
        (ABC, {"correlation": -0.6}, "from -0.5 to 1"),
        ({"estimate": range(1001), "se": [1] * 1001}, {"correlation": 0.1}, "can join 1,000"),
        (ABC | {"group": [1, 1, 2]}, {"correlation": np.eye(3)}, "one group"),
        (COUNTS, {"correlation": 0.5}, "in one way"),
        (COUNTS, {"prior_mean": 5, "prior_sd": 1}, "as fractions"),
        (COUNTS, {"prior_mean": 0.1, "prior_sd": 0.1, "prior_correlation": 0}, "needs normal errors"),
        (COUNTS, {"status_quo": 5}, "from 0 to 1"),
        (COUNTS | {"trials": [1e10] * 3}, {"crossfit": True}, "unlike row 1"),
        (ABC, {"crossfit": True}, "needs successes and trials"),
        (ABC, {"prior_mean": 0}, "Give both"),
        (ABC, {"prior_mean": 0, "prior_sd": -1}, "prior sd cannot be -1"),
        (ABC, {"prior_mean": 0, "prior_sd": 1, "prior": "normal"}, "one or the other"),
        (ABC | {"prior_sd": [1, 1, 1]}, {"prior_sd": 1}, "Keep one"),
        (ABC, {"prior": "nonparametric"}, "at least 200"),
        (ABC, {"prior": "robus"}, "Did you mean 'robust'"),
        (ABC, {"status_quo": "d"}, "Unknown option 'd'"),
        (ABC | {"group": [1, 1, 2]}, {"status_quo": "a"}, "In the group '2'"),
        (ABC, {"top": 0}, "1 or more"),
        (ABC, {"columns": {"error": "se"}}, "Unknown column role"),
    ],
)
def test_faults_are_named(table, options, message):
    with pytest.raises(InputError, match=message):
        choose(table, **options)


def awkward_case(rng):
    n = rng.choice([1, 2, 3, 6, 30])
    if is_rate := rng.random() < 0.3:
        trials = [rng.choice([1, 2, 50, 10**6, 10**12]) for _ in range(n)]
        table = {"successes": [rng.choice([0, 1, t // 3, t]) for t in trials], "trials": trials}
    else:
        sizes = rng.sample([0, 0, 1e-30, 1e-9, 0.5, 1, 1, 3, 1e9, 1e30], 3)
        table = {
            "estimate": [rng.choice(sizes) * rng.choice([-1, 1]) for _ in range(n)],
            "se": rng.choices(sizes, k=n),
        }
    if n == 30:
        table["group"] = [at // 3 for at in range(n)]
    priors = [
        {},
        {},
        {"prior": "plug-in"},
        {"prior": "normal"},
        {"prior_mean": 0.3, "prior_sd": rng.choice([0, 0.2])},
    ]
    options = rng.choice(priors) | {
        "top": rng.choice([1, 4]),
        "status_quo": rng.choice([None, 0, "1"][: 3 - n // 30]),
    }
    if not is_rate and n < 30 and rng.random() < 0.2:
        options["correlation"] = rng.choice([-0.2, 0.5, 1])
    return table, options | {"lower_is_better": rng.random() < 0.5, "bootstrap": True}


@pytest.mark.parametrize("rounds", [60, pytest.param(1500, marks=pytest.mark.slow)])
def test_awkward_numbers_give_a_sound_result_or_a_clear_error(rounds):
    rng, answered = random.Random(0), 0
    for _ in range(rounds):
        table, options = awkward_case(rng)
        try:
            choice = choose(read_table(table), **options)
        except InputError:
            continue
        answered += bool(json.dumps(choice.to_dict(), allow_nan=False))
        for group in choice.groups:
            assert group.columns["prob_best"].sum() == pytest.approx(1)
            assert (group.columns["low"] <= group.columns["high"]).all()
            assert group.winner.hybrid.low <= group.winner.hybrid.high
    assert answered > rounds / 2


@pytest.mark.parametrize("prior", ["robust", "normal", "plug-in"])
def test_an_arm_with_no_successes_is_never_chosen_over_one_with_some(prior):
    rng = np.random.default_rng(0)
    for _ in range(25):
        trials = np.append(rng.integers(5, 200), 10 ** rng.integers(3, 6, rng.integers(1, 4)))
        successes = np.append(0, 1 + rng.binomial(trials[1:], 10 ** rng.uniform(-4, -2)))
        table = {"name": list("abcd")[: len(trials)], "successes": successes, "trials": trials}
        group = choose(table, prior=prior).group
        assert group.choice != "a"
        assert 0 <= group["a"].adjusted.mean <= (successes / trials).max()
        failures = table | {"successes": trials - successes}
        assert choose(failures, prior=prior, lower_is_better=True).group.choice != "a"


def test_a_rare_events_adjusted_rate_lies_between_its_own_and_the_pooled_rate():
    table = {"name": ["control", "new", "other"], "successes": [31, 0, 35], "trials": [90_000, 40, 90_000]}
    pooled = 66 / 180_040
    for option in choose(table, status_quo="control").group:
        low, high = sorted([option.estimate, pooled])
        assert low - 1e-15 <= option.adjusted.mean <= high + 1e-15
