"""The verdict, on curves h sqrt(x), whose best plan gives each channel money in proportion to h²."""

from dataclasses import replace

import numpy as np
import pytest
from builders import MONEY, model, root

import uncurse
from uncurse import Curves, optimize
from uncurse.report.document import document_of
from uncurse.response.source import Trust

OWN = replace(MONEY, is_pooled=True)


def heights(medians, noise, n_draws=1000, seed=0):
    return np.random.default_rng(seed).lognormal(np.log(medians), noise, (n_draws, len(medians)))


def curves(draws, *, current=100.0, base=OWN, **facts):
    spend, names = np.linspace(0, 600, 241), ["tv_spend", "brand_search", "radio"][: draws.shape[1]]
    today = np.broadcast_to(current, len(names))
    return Curves.from_grid(
        spend, draws[..., None] * spend**0.5, channels=names, current=today, source=replace(base, **facts)
    )


def opening(result):
    document = document_of(result)
    return " ".join([*document.answer, *document.details])


def test_a_clear_gain_is_a_move_and_the_bias_that_would_erase_it_does():
    draws = heights([20, 30], 0.05)
    plan = optimize(curves(draws))
    assert (plan.verdict.action, plan.verdict.channels_to_test) == ("move", ())
    unbiased = curves(draws * [1, 1 - plan.bias_to_erase_gain])
    left = uncurse.score(unbiased, plan.spend).expected_uplift.mean
    assert abs(left) < 0.01 * plan.expected_uplift.mean


def test_an_uncertain_gain_is_tested_in_the_channel_that_makes_it_so():
    plan = optimize(curves(heights([20, 24, 22], [0.02, 0.4, 0.02])))
    assert 0.5 < plan.expected_uplift.prob_positive < 0.85
    assert (plan.verdict.action, plan.verdict.channels_to_test) == ("test_first", ("brand_search",))
    assert "`uncurse design`" in " ".join(plan.verdict.reasons)
    assert "brand search" in plan.verdict.reasons[-1]
    assert plan.moved > 0


@pytest.mark.parametrize("n_draws", [1, 200])
def test_draws_that_only_approximate_a_posterior_are_draws_and_never_a_move(n_draws):
    draws = heights([20, 90], 0.05, n_draws)
    assert optimize(curves(draws, is_posterior=False)).verdict.action == "move"
    plan = optimize(curves(draws, is_posterior=False, is_approximate=True))
    assert (plan.verdict.action, plan.verdict.channels_to_test) == ("test_first", ("brand_search",))
    assert "100% of the draws" in plan.verdict.reasons[0]
    assert "models" not in opening(plan)


def test_a_plan_that_is_already_the_best_is_held():
    plan = optimize(curves(np.array([[20.0, 20.0]])))
    assert (plan.verdict.action, plan.bias_to_erase_gain) == ("hold", None)


@pytest.mark.parametrize(
    ("facts", "action"),
    [
        ({"trust": Trust("weak", ("A doubt.",))}, "move"),
        ({"trust": Trust("weak", ("A doubt.",), intervals_hold=False)}, "test_first"),
        ({"trust": Trust("unusable", ("A doubt.",), intervals_hold=False)}, "hold"),
        ({"warnings": ("A doubt.",)}, "move"),
    ],
)
def test_warnings_reach_the_verdict(facts, action):
    found = optimize(curves(heights([20, 30], 0.05), **facts)).to_dict()
    assert found["verdict"]["action"] == action
    assert found["warnings"] == found["verdict"]["reasons"][-1:] == ["A doubt."]
    assert found["moved"] > 0


@pytest.mark.parametrize(
    ("facts", "action"),
    [
        ({"prob_follows_demand": {"brand_search": 0.8}}, "test_first"),
        ({"prior_led": ("brand_search",)}, "test_first"),
        ({"prob_follows_demand": {"brand_search": 0.2}}, "move"),
        ({"prob_follows_demand": {"tv_spend": 0.8}}, "move"),  # bias would only strengthen the cut
        ({"prob_follows_demand": {"brand_search": 0.8}, "tested": ("brand_search",)}, "move"),
    ],
)
def test_a_gain_that_rests_on_a_doubted_channel_is_tested_first(facts, action):
    verdict = optimize(curves(heights([20, 30], 0.05), **facts)).verdict
    assert (verdict.action, verdict.channels_to_test) == (action, ("brand_search",) * (action != "move"))


def test_a_doubted_channel_is_named_even_where_the_plan_leaves_it_alone():
    draws = heights([20, 20], [0.02, 0.6])
    draws *= 20 / draws.mean(axis=0)
    verdict = optimize(curves(draws, prob_follows_demand={"brand_search": 0.9})).verdict
    assert (verdict.action, verdict.channels_to_test) == ("test_first", ("brand_search",))
    assert "Spend on brand search (90% likely) follows demand" in verdict.reasons[1]


def test_no_move_is_advised_that_the_pooled_reading_does_not_support():
    advised = []
    for seed in range(12):
        medians = np.random.default_rng(seed).lognormal(3, 0.2 + seed / 20, 3)
        plan = optimize(curves(heights(medians, 0.25, 300, seed), base=MONEY))
        odds = plan.unpooled_uplift.prob_positive, plan.pooled_uplift.prob_positive
        assert (plan.verdict.action == "move") == (min(odds) >= 0.85)
        advised.append((plan.verdict.action == "move", odds[0] >= 0.85))
    assert {(True, True), (False, True)} <= set(advised)


def test_moves_gain_as_often_as_promised_where_the_posterior_is_right():
    rng, gains, moves = np.random.default_rng(0), [], []
    for seed in range(60):
        medians = rng.lognormal(3, 0.25, 2)
        plan = optimize(curves(heights(medians, 0.15, 200, seed)))
        gains.append(rng.lognormal(np.log(medians), 0.15) @ (np.sqrt(list(plan.spend.values())) - 10))
        moves.append(plan.verdict.action == "move")
    gains = np.array(gains)
    assert np.mean(gains[moves] > 0) >= 0.85
    assert 10 <= sum(moves) <= 50


@pytest.mark.parametrize("budget", [120, 400])
def test_another_budget_is_judged_against_todays_mix_at_that_budget(budget):
    same = optimize(curves(np.array([[30.0, 30.0]])), budget).verdict
    better = optimize(curves(heights([20, 30], 0.05)), budget)
    assert (same.action, better.verdict.action) == ("hold", "move")
    assert opening(better).startswith(f"Move to this split, if you are to spend {budget}.")


@pytest.mark.parametrize(("height", "action"), [(33, "test_first"), (60, "test_first"), (120, "move")])
def test_a_single_draw_moves_money_only_on_a_gain_that_survives_halving(height, action):
    share = height**2 / (height**2 + 30**2)
    added, lost = height * ((200 * share) ** 0.5 - 10), 30 * (10 - (200 * (1 - share)) ** 0.5)
    assert (added / 2 > lost) == (action == "move")
    verdict = optimize(curves(np.array([[30.0, height]])), range=(0, 2)).verdict
    assert (verdict.action, verdict.channels_to_test) == (action, ("brand_search",) * (action != "move"))


def test_a_move_that_a_rule_forces_is_no_evidence_for_more():
    plan = optimize(curves(np.array([[30.0, 30.0, 30.0]])), rules={"channels": {"radio": {"min": 140}}})
    assert list(plan.spend.values()) == pytest.approx([80, 80, 140])
    assert (plan.verdict.action, plan.verdict.is_against_mix) == ("hold", True)


@pytest.mark.parametrize(
    ("median", "noise", "facts", "pays", "words"),
    [
        (40, 0.1, {}, True, "The next dollar pays"),
        (10, 0.1, {}, False, "The next dollar does not pay"),
        (21, 0.3, {}, None, "do not settle"),
        (400, 1.5, {}, None, "do not settle"),  # nearly every draw pays, but only as none can be negative
        (40, 0.1, {"trust": Trust("weak"), "prior_led": ("tv_spend", "brand_search")}, None, "the prior's"),
    ],
)
def test_the_next_dollar_pays_only_where_the_data_say_so(median, noise, facts, pays, words):
    plan = optimize(curves(heights([median, median], noise), **facts))
    assert plan.to_dict()["shadow_price"]["pays"] is pays
    assert words in opening(plan)
    assert opening(plan).count("shadow price") == 1


@pytest.mark.parametrize(("noise", "prior_led"), [(0.2, False), (0.9, True)])
def test_an_imported_models_vague_returns_are_the_priors(noise, prior_led):
    draws = heights([200, 200, 200], noise, 400)
    fitted = model(
        *(root(name, each, [100, 100]) for name, each in zip("abc", draws.T, strict=True)), unit="Y"
    )
    assert optimize(fitted, pool=True).shadow_price.prior_led is prior_led


@pytest.mark.parametrize(
    ("height", "options", "spent", "at_least"),
    [(80, {}, 400, True), (24, {}, 288, False), (80, {"range": (0, 2)}, 400, False)],
)
def test_a_default_cap_is_not_called_break_even(height, options, spent, at_least):
    # h sqrt(x) breaks even at h² / 4, and the default cap is twice today's 100.
    source = curves(np.full((1, 2), float(height)))
    plan, frontier = (
        optimize(source, goal={"marginal_roas": 1}, **options),
        uncurse.frontier(source, **options),
    )
    assert (plan.spent, frontier.best_budget) == pytest.approx((spent, spent), rel=1e-4)
    assert plan.to_dict()["at_least"] is frontier.to_dict()["at_least"] is at_least
    assert ("at least 400" in opening(plan)) == ("at least 400" in opening(frontier)) == at_least


@pytest.mark.parametrize(
    ("goal", "at_least"), [({"roas": 1.5}, True), ({"roas": 2}, False), ({"response": 500}, False)]
)
def test_a_goal_on_the_average_says_when_the_cap_ended_it(goal, at_least):
    assert optimize(curves(np.full((1, 2), 24.0)), goal=goal).at_least is at_least


def test_the_largest_budget_listed_is_not_called_break_even():
    source = curves(heights([24, 24], 0.02))
    short, long = (uncurse.frontier(source, budgets=[100, 150, last]) for last in (200, 380))
    assert (short.at_least, long.at_least) == (True, False)
    assert "pays up to at least 200" in opening(short)
    assert "stops paying" not in opening(short)
    assert "stops paying at 28" in opening(long)


@pytest.mark.parametrize(("fixed", "way"), [(64, "raising"), (136, "lowering")])
def test_a_fixed_rule_is_eased_in_the_direction_that_gains(fixed, way):
    plan = optimize(curves(np.full((1, 2), 20.0)), rules={"channels": {"tv_spend": {"fixed": fixed}}})
    (rule,) = plan.constraints
    assert (rule.eased_by, rule.gain.mean) == (way, pytest.approx(10 / 8 - 10 / 136**0.5, rel=1e-3))
