"""Held-out figures against plain NumPy, on square-root curves, whose best plan has a closed form."""

from dataclasses import replace

import numpy as np
import pytest
from builders import MONEY, model, random_model, root, sampled, spends
from pytest import approx  # noqa: PT013
from scipy import stats

from uncurse import optimize
from uncurse.inference.folds import Folds

TODAY = np.array([40.0, 35.0, 25.0])
HEIGHTS = np.random.default_rng(3).lognormal([2.0, 1.8, 1.9], 0.3, (120, 3))
FOLD = np.tile(np.repeat(np.arange(10), 4), 3)  # three chains of forty draws


def plan_for(heights=HEIGHTS, **options):
    channels = [root(name, heights[:, i], [TODAY[i]] * 2) for i, name in enumerate("ABC")]
    return optimize(model(*channels, unit="Y", source=replace(MONEY, n_chains=3)), range=(0, 5), **options)


def best(heights):
    return 100 * heights**2 / (heights**2).sum(axis=-1, keepdims=True)


def totals(spend, heights=HEIGHTS):
    return (heights * np.sqrt(spend)).sum(axis=-1)


def test_crossfit_values_each_fold_on_the_plan_of_the_other_nine():
    plan = plan_for()
    held = np.array([best(HEIGHTS[k != FOLD].mean(axis=0)) for k in range(10)])[FOLD]
    uplift = totals(held) - totals(TODAY)
    assert spends(plan) == approx(best(HEIGHTS.mean(axis=0)))
    assert plan.expected_uplift.draws == approx(uplift, abs=0.02)
    assert plan.expected_uplift.mean == approx(uplift.mean(), abs=1e-3)
    assert (
        plan.expected_uplift.mean
        < plan.in_sample_uplift
        == approx(plan.response.mean - plan.current_response.mean)
    )
    assert plan.expected_uplift.mc_error == approx(
        stats.sem([uplift[k == FOLD].mean() for k in range(10)]), rel=0.02
    )
    # One more unit of budget is split in the plan's own proportions.
    assert plan.shadow_price.draws == approx(
        (HEIGHTS / (2 * np.sqrt(held)) * held / 100).sum(axis=1), rel=0.01
    )
    assert (plan.shadow_price.low, plan.shadow_price.high) == approx(
        np.quantile(plan.shadow_price.draws, [0.05, 0.95])
    )


def test_split_reports_only_from_the_half_that_did_not_choose():
    plan = plan_for(holdout="split")
    chosen, other = best(HEIGHTS[FOLD < 5].mean(axis=0)), HEIGHTS[FOLD >= 5]
    assert spends(plan) == approx(chosen)
    assert plan.response.draws == approx(totals(chosen, other))
    assert plan.expected_uplift.draws == approx(totals(chosen, other) - totals(TODAY, other), abs=1e-4)
    assert plan.in_sample_uplift == approx((totals(chosen) - totals(TODAY))[FOLD < 5].mean())


def test_the_sampling_gap_is_the_mak_morton_wood_bound():
    half = best(HEIGHTS[FOLD < 5].mean(axis=0))
    means = np.array([HEIGHTS[k == FOLD].mean(axis=0) for k in range(5, 10)])
    gaps = totals(best(means), means) - totals(half, means)
    assert plan_for().sampling_gap == approx(gaps.mean() + stats.t.ppf(0.95, 4) * stats.sem(gaps), rel=0.02)


def test_each_draws_own_plan_gives_regret_and_instability():
    plan, own = plan_for(), best(HEIGHTS)
    assert plan.per_draw_alloc == approx(own, abs=0.15)
    assert plan.expected_regret == approx((totals(own) - totals(spends(plan))).mean(), rel=1e-3)
    low, high = np.quantile(own, [0.05, 0.95], axis=0)
    assert [arm.allocation_instability for arm in plan.channels] == approx((high - low) / 100, abs=2e-3)


def test_too_few_draws_are_valued_in_sample_with_a_note():
    plan = plan_for(HEIGHTS[:6])
    assert (plan.holdout, plan.sampling_gap) == (None, None)
    assert plan.expected_uplift.mean == approx(plan.in_sample_uplift)
    assert any("too few to hold any out" in note for note in plan.notes)


def test_the_seed_changes_the_folds_and_nothing_else():
    first, again, other = plan_for(), plan_for(), plan_for(seed=1)
    assert first.to_dict() == again.to_dict()
    assert other.spend == approx(first.spend)
    assert other.expected_uplift.mean != approx(first.expected_uplift.mean, abs=1e-4)


@pytest.mark.parametrize(("n_draws", "n_chains"), [(200, 2), (4000, 4), (90, 3), (24, 8), (10, 1), (103, 4)])
def test_folds_are_even_and_contiguous_within_chains(n_draws, n_chains):
    folds = Folds.of(n_draws, n_chains)
    assert np.ptp(folds.sizes) <= 1
    assert (np.diff(folds.of_draw.reshape(n_chains if n_draws % n_chains == 0 else 1, -1)) >= 0).all()


def test_tied_linear_channels_share_the_next_dollar_equally():
    slopes = np.array([[1.0], [3.0]])
    curves = sampled(lambda x: slopes * x, lambda x: slopes[::-1] * x, current=[30, 50])
    assert optimize(curves).shadow_price.draws == approx([2, 2], rel=1e-4)


def test_an_outcome_without_a_value_has_no_break_even():
    counted = replace(random_model(0), source=replace(MONEY, is_money=False, outcome="signups"))
    plain, valued = optimize(counted), optimize(counted, value_per_unit=0.8)
    assert (
        plain.shadow_price.prob_below_breakeven
        is plain.channels[0].marginal_roas.prob_below_breakeven
        is None
    )
    assert valued.shadow_price.draws == approx(0.8 * plain.shadow_price.draws)
    assert valued.shadow_price.prob_below_breakeven == np.mean(plain.shadow_price.draws < 1.25)


def test_smooth_curves_are_not_smoothed_and_jagged_ones_are():
    rng = np.random.default_rng(0)
    heights = rng.lognormal(0, 0.3, (2, 100, 1))
    shapes = [lambda x: 80 * heights[0] * x**2 / (x**2 + 900), lambda x: 6 * heights[1] * x**0.5]
    noisy = [lambda x, f=f: f(x) + rng.normal(0, 3, (100, len(x))) for f in shapes]
    smooth, jagged = (optimize(sampled(*functions, points=61), 100) for functions in (shapes, noisy))
    assert not any("smoothed" in note for note in smooth.notes)
    assert any("A and B was jagged" in note for note in jagged.notes)
    assert spends(jagged) == approx(spends(smooth), abs=2)


def test_the_worth_of_learning_a_return_matches_the_closed_form():
    """With one uncertain channel, knowing it is knowing everything; the others teach nothing."""
    heights = np.column_stack([np.random.default_rng(0).normal(7, 1, 3000), np.full((3000, 2), 6.0)])
    plan = plan_for(heights, test_precision=1 / 7)
    (test,) = plan.what_to_test
    assert test.channel == "A"
    assert test.value_of_knowing == approx(
        plan.expected_regret, rel=0.08
    )  # eight strata lose 5% of the variance
    assert test.value_of_test == approx(test.value_of_knowing / 2, rel=0.05)  # as noisy as the prior is wide
