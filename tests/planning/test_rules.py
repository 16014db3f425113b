"""Rules, defaults, goals and risk, and what is said when they cannot be met."""

from dataclasses import replace

import numpy as np
import pytest
from builders import MONEY, channel, model, problem_p, random_model, root, sampled, spends
from pytest import approx  # noqa: PT013
from scipy.optimize import linprog

from uncurse import InfeasiblePlan, InputError, frontier, optimize, score
from uncurse.response.saturation import Family

THREE = model(root("A", 8, [40, 40]), root("B", 6, [30, 30]), root("C", 5, [30, 30]), unit="Y")


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"channels": {"A": {"fixed": "current"}}}, [40, 60 * 36 / 61, 60 * 25 / 61]),
        ({"channels": {"A": {"max_share": 0.39}}}, [39, 36, 25]),
        ({"channels": {"A": {"max": "$10.00"}}}, [10, 90 * 36 / 61, 90 * 25 / 61]),  # under its default floor
        (
            {"channels": {"C": {"min_multiple": 3}}},
            [6.25, 3.75, 90],
        ),  # over its default cap, and others' floors give way
        ({"channels": {"C": {"min_if_on": 90}}}, [64, 36, 0]),
        ({"channels": {"C": {"min_if_on": 25}}}, [48, 27, 25]),
        ({"groups": {"g": {"channels": ["b", "c"], "min_share": 0.61}}}, [39, 36, 25]),
        ({"max_moved": 2}, [42, 30, 28]),
        ({"max_moved_share": 0.02}, [42, 30, 28]),
    ],
)
def test_each_kind_of_rule(rules, expected):
    assert spends(optimize(THREE, rules=rules)) == approx(expected, abs=1e-4)


def test_a_rules_file_as_notepad_saves_it(tmp_path):
    path = tmp_path / "rules.toml"
    path.write_bytes(b'\xef\xbb\xbf[Channels.a]\r\nMax = "1,000"\r\nmin = 60\r\n')
    assert optimize(THREE, rules=path).spend["A"] == approx(60)


@pytest.mark.parametrize("budget", [1, 30, 5000])
def test_a_default_never_makes_a_budget_impossible(budget):
    plan = optimize(THREE, budget, rules={"channels": {"A": {"max": 0.1}, "B": {"max": 0.1}}})
    assert plan.spent == approx(budget)


def test_money_that_would_lose_outcome_is_not_spent():
    harmful = model(root("A", 8, [50, 50]), channel("B", [50, 50], Family.LINEAR, -1), unit="Y")
    plan = optimize(harmful, range=(0.5, 1.2))
    assert [*spends(plan), plan.unspent] == approx([60, 25, 15])


def test_a_conflict_names_only_the_rules_in_it_and_how_much_must_give():
    groups = {"ab": {"channels": ["A", "B"], "min": 80}, "bc": {"channels": ["B", "C"], "max": 95}}
    rules = {"groups": groups, "channels": {"A": {"max": 30}, "B": {"max": 45}, "C": {"min": 1}}}
    with pytest.raises(InfeasiblePlan) as refusal:
        optimize(THREE, rules=rules)
    assert str(refusal.value) == (
        "These cannot all hold: A max (30), B max (45) and ab min (80). To allow a plan, raise A max by 5, "
        "or raise B max by 5, or lower ab min by 5."
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"rules": {"channels": {"A": {"min": 50, "max": 40}}}},
            r"A min \(50\) and A max \(40\).*lower A min by 10",
        ),
        ({"range": (1.1, 2)}, "total 110.*`range`"),
        ({"rules": {"groups": {"g": {"channels": ["A", "B"], "min": 130}}}}, "raise the budget by 30"),
        ({"rules": {"channels": {"A": {"min": 55}}, "max_moved": 5}}, "raise max_moved by 10"),
        ({"rules": {"channels": {"A": {"min": 1, "min_if_on": 150}}}}, "min_if_on"),
        ({"rules": {"channels": {"A": {"fixed": 70}, "B": {"min_share": 0.4}}}}, "total 110"),
        ({"goal": {"response": 1000}}, "out of reach: the most that the bounds allow is 156.76"),
        ({"goal": {"roas": 5}, "range": (0.5, 2)}, "No budget that the bounds allow reaches a ROAS of 5"),
    ],
)
def test_impossible_requests_are_refused(options, message):
    with pytest.raises(InfeasiblePlan, match=message):
        optimize(THREE, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": -1}, "budget must be a number above zero"),
        ({"budget": float("nan")}, "budget must be a number above zero"),
        ({"level": 90}, "give 0.9"),
        ({"range": (2, 1)}, "lower first"),
        ({"periods": 0}, "Give 1 to"),
        ({"periods": 1.5}, "whole number"),
        ({"periods": 1, "history": True}, "cannot go with `periods`"),
        ({"objective": "var10"}, "Unknown objective"),
        ({"holdout": "none"}, "Choose from: crossfit and split"),
        ({"budgte": 1}, "Did you mean 'budget'"),
        ({"by": "geo"}, "has no geos"),
        ({"best_frequency": True}, "no reach-and-frequency"),
        ({"discount_rate": -0.1}, "zero or more"),
        ({"budget": 5, "goal": {"roas": 2}}, "cannot go with `budget`"),
        ({"goal": {"roas": 2, "cpa": 1}}, "exactly one"),
        ({"goal": {"roas": 2, "probability": 0.5}}, "response goal only"),
        ({"rules": "missing.toml"}, "Cannot read the rules file"),
        ({"rules": {"chanels": {}}}, "Did you mean 'channels'"),
        ({"rules": {"channels": {"A": {"min_share": 40}}}}, "channels.A.min_share.*write 40% as 0.4"),
        ({"rules": {"channels": {"A": {"price": 1e-320}}}}, "channels.A.price.*greater than 0"),
        ({"rules": {"channels": {"A": {"price": [1, 0]}}}}, "channels.A.price.*greater than 0, not 0"),
        ({"rules": {"groups": {"g": {"weights": {"A": -1e308}, "max": 1}}}}, "weights.A.*too large"),
        ({"rules": {"channels": {"A": {"min": -5}}}}, "channels.A.min"),
        ({"rules": {"channels": {"A": {"dark": "2026"}}}}, "Add `by='period'`"),
        (
            {"rules": {"channels": {"A": {"dark": "March"}}}, "by": "period"},
            "No period of the plan matches 'March'",
        ),
        ({"rules": {"geos": {"north": {"max": 5}}}}, "Add `by='geo'`"),
        ({"rules": {"groups": {"g": {"max": 5}}}}, "has no members"),
        ({"rules": {"groups": {"g": {"channels": ["A"], "weights": {"B": 2}, "max": 5}}}}, "not in it"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        optimize(THREE, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no default budget"),
        ({"budget": 50, "range": (0.5, 2)}, "Add a current_spend column"),
        ({"budget": 50, "periods": 13}, "cannot take `periods`"),
        ({"goal": {"roas": 2}}, "has no value. Give `value_per_unit`"),
        ({"budget": 50, "objective": "uplift-cvar10"}, "needs today's spend"),
    ],
)
def test_curves_refuse_what_they_cannot_answer(options, message):
    with pytest.raises(InputError, match=message):
        optimize(sampled(np.sqrt, np.log1p), **options)


def test_the_largest_budget_at_a_roas_is_found_past_an_s_curves_dip():
    """100 x / (x^2 + 400) is at least 2 from 10 to 40."""
    fitted = model(channel("A", [50, 50], Family.HILL, 100, scale=20, shape=2), unit="Y")
    assert optimize(fitted, goal={"roas": 2}).budget == approx(40)


def test_a_volume_with_a_probability():
    heights = np.linspace(4, 8, 201)
    plan = optimize(
        model(root("A", heights, [100, 100]), unit="Y"), goal={"response": 60, "probability": 0.8}
    )
    assert plan.budget == approx((60 / np.quantile(heights, 0.2)) ** 2)


def test_shares_under_a_goal_are_shares_of_what_is_spent():
    plan = optimize(problem_p(), goal={"response": 100}, rules={"channels": {"B": {"min_share": 0.5}}})
    assert spends(plan) == approx([(100 / 14) ** 2] * 2)


def test_cvar_is_of_the_joint_total_and_matches_the_linear_program():
    returns = np.random.default_rng(0).multivariate_normal(
        [2, 1.8, 1.5], [[1, -0.5, 0], [-0.5, 0.6, 0], [0, 0, 0.01]], 300
    )
    fitted = model(
        *(channel(name, [10, 10], Family.LINEAR, returns[:, i]) for i, name in enumerate("ABC")), unit="Y"
    )
    plan = optimize(fitted, objective="cvar10", range=(0, 3))
    rows = np.block([[-returns, np.ones((300, 1)), -np.eye(300)], [np.ones(3), np.zeros(301)]])
    costs = np.concatenate([np.zeros(3), [-1], np.full(300, 1 / 30)])
    rival = linprog(costs, rows, np.append(np.zeros(300), 30))
    assert np.sort(plan.response.draws)[:30].mean() == approx(-rival.fun, rel=1e-8)
    assert plan.objective_price == approx(-rival.ineqlin.marginals[-1], rel=1e-4)
    assert plan.shadow_price.mean == approx(plan.response.mean / 30, rel=0.02)


def test_cvar_of_the_uplift_moves_money_only_where_the_model_is_confident():
    noise = np.random.default_rng(0).lognormal(0, 1, 200)
    unsure, sure = (
        model(root("A", 8 * noise**spread, [50, 50]), root("B", 6, [50, 50]), unit="Y")
        for spread in (0.5, 0.02)
    )
    assert optimize(unsure).spend["A"] > 60
    assert optimize(unsure, objective="uplift-cvar10").spend == {"A": 50, "B": 50}
    assert optimize(sure, objective="uplift-cvar10").spend["A"] > 60


@pytest.mark.parametrize("seed", range(4))
def test_a_quantile_plan_is_near_the_best_on_a_grid(seed):
    heights = np.random.default_rng(seed).lognormal([2.2, 1.8], [0.5, 0.15], (200, 2))
    plan = optimize(
        model(root("A", heights[:, 0], [50, 50]), root("B", heights[:, 1], [50, 50]), unit="Y"),
        objective="p10",
    )
    a = np.linspace(25, 75, 2001)
    assert (
        np.quantile(plan.response.draws, 0.1)
        >= 0.997 * np.quantile(heights @ np.sqrt([a, 100 - a]), 0.1, axis=0).max()
    )
    assert plan.solver_gap is None


def test_many_identical_s_curves_are_proven():
    """The best plan splits the budget evenly over some number of them."""
    alike = model(
        *(channel(f"c{i}", [1.1, 1.1], Family.HILL, 1, scale=2, shape=3) for i in range(40)), unit="Y"
    )
    plan, funded = optimize(alike, range=(0, 4)), np.arange(10, 41)
    assert plan.response.mean == approx((funded / (1 + (2 * funded / 44) ** 3)).max(), rel=1e-9)
    assert plan.solver_gap <= 1e-4


def test_a_time_limit_reports_the_gap_reached():
    rng = np.random.default_rng(0)
    alike = model(
        *(channel(f"c{i}", [1, 1], Family.HILL, 1, scale=2, shape=8 + rng.random()) for i in range(25)),
        unit="Y",
    )
    plan = optimize(alike, range=(0, 5), time_limit=1e-3)
    assert plan.solver_gap > 1e-4
    assert any("--time-limit" in note for note in plan.notes)


def test_a_score_lists_the_rules_that_a_plan_breaks():
    rules = {"channels": {"A": {"min": 30}, "B": {"min_if_on": 20}}, "max_moved": 10}
    result = score(THREE, [25, 5, 75], rules=rules, budget=100, range=(0, 2))
    assert [(rule.name, rule.amount, rule.actual) for rule in result.broken_rules] == [
        ("budget", 100, 105),
        ("A min", 30, 25),
        ("B min_if_on", 20, 5),
        ("max_moved", 10, 40),
        ("C range", 60, 75),
    ]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"A": 1, "B": 2}, "no spend for 'C'"),
        ({"A": 1, "B": 2, "C": -1}, "zero or more"),
        ([1, 2], "2 numbers for 3"),
        ({"A": 1, "a": 1}, "repeated"),
    ],
)
def test_a_bad_typed_plan_is_refused(typed, message):
    with pytest.raises(InputError, match=message):
        score(THREE, typed)


def test_the_frontier_passes_through_the_plans_and_break_even_has_an_interval():
    fitted = random_model(0, n_draws=200)
    result = frontier(fitted, points=30)
    for point in result.points[3::8]:
        plan = optimize(fitted, point.budget, range=(0, 2))
        assert point.response.mean == approx(plan.response.mean, rel=1e-5)
        assert point.shadow_price.mean == approx(plan.shadow_price.mean, rel=3e-3)
    assert optimize(fitted, result.best_budget, range=(0, 2)).shadow_price.mean == approx(1, abs=0.005)
    low, high = (
        optimize(fitted, end, range=(0, 2))
        for end in (result.breakeven_budget.low, result.breakeven_budget.high)
    )
    assert (low.shadow_price.prob_below_breakeven, high.shadow_price.prob_below_breakeven) == approx(
        (0.05, 0.95), abs=0.05
    )


def test_rival_models_get_no_probabilities():
    plan = optimize(replace(random_model(0), source=replace(MONEY, is_posterior=False)))
    assert plan.expected_uplift.prob_positive is plan.shadow_price.prob_below_breakeven is None


def test_a_cut_in_the_budget_is_not_money_moved():
    plan = optimize(problem_p((10, 90)), goal={"break_even": True}, rules={"max_moved": 1})
    assert [*spends(plan), plan.moved] == approx([11, 9, 1])
    assert frontier(problem_p((10, 90)), rules={"max_moved": 1}).best_budget == approx(20)


def test_a_share_holds_under_a_goal_even_where_its_filler_does_harm():
    harmful = model(root("A", 8, [50, 50]), channel("B", [50, 50], Family.LINEAR, -0.1), unit="Y")
    plan = optimize(harmful, goal={"break_even": True}, rules={"channels": {"A": {"max_share": 0.5}}})
    assert spends(plan) == approx([(4 / 2.1) ** 2] * 2)


def test_a_floor_above_the_default_cap_is_not_also_a_cap():
    plan = optimize(problem_p((10, 90)), rules={"channels": {"A": {"min": 30}}})
    assert spends(plan) == approx([55, 45])


def test_a_budget_of_nothing_still_has_a_shadow_price():
    poor = model(channel("A", [50, 50], Family.LINEAR, 0.5), unit="Y")
    plan = optimize(poor, goal={"break_even": True})
    assert (plan.budget, plan.shadow_price.mean) == approx((0, 0.5))


def test_break_even_is_found_under_the_budgets_listed():
    assert frontier(problem_p(), [50, 100]).breakeven_budget.mean == approx(25, rel=0.02)


def test_an_unfunded_vertical_curve_has_a_usable_slope():
    plan = optimize(problem_p(), rules={"channels": {"B": {"max": 0}}})
    assert plan.channels[1].marginal_roas.mean == approx(6 / 0.5**0.5)
    assert plan.constraints[0].price.mean == approx(6 / 0.5**0.5 - 0.4, rel=1e-3)


def test_a_share_is_not_taken_for_money():
    with pytest.raises(InputError, match=r"channels\.A\.min: '40%' is a change or a share"):
        optimize(problem_p(), rules={"channels": {"A": {"min": "40%"}}})
