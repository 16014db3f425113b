"""Windows, geos and calendars, against running the model forward in plain NumPy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import channel, model, random_model, root, simulated, spends, year_earlier
from pytest import approx  # noqa: PT013
from scipy.optimize import Bounds, minimize

from uncurse import InputError, optimize, score
from uncurse.response.saturation import Family


@pytest.mark.parametrize(
    ("n_geos", "periods", "shapes"), [(1, 52, (1, 1)), (3, 13, (1, 1)), (1, 5, (0.7, 2.5))]
)
def test_the_response_is_what_the_model_gives_when_run_forward(n_geos, periods, shapes):
    fitted = random_model(1, n_geos=n_geos, shapes=shapes)
    plan = optimize(fitted, periods=periods)
    today = [media.spend[-52:][:periods].sum() for media in fitted.channels]
    assert plan.budget == approx(sum(today))
    assert plan.response.draws == approx(
        simulated(fitted, year_earlier(fitted, spends(plan), periods)), rel=1e-11
    )
    assert plan.current_response.draws == approx(
        simulated(fitted, year_earlier(fitted, today, periods)), rel=1e-11
    )
    for arm, step in zip(plan.channels, 1e-6 * plan.budget * np.eye(4), strict=True):
        up, down = (
            simulated(fitted, year_earlier(fitted, spends(plan) + side * step, periods)) for side in (1, -1)
        )
        assert arm.marginal_roas.draws == approx((up - down) / (2 * step.sum()), rel=1e-6)


def test_a_flat_pattern_is_used_only_when_asked_for():
    pulsed = model(root("A", 1, [100, 0] * 26), root("B", 1, [50, 50] * 26))
    assert optimize(pulsed).current_response.mean == approx(26 * 10 + 52 * 50**0.5)
    assert optimize(pulsed, pattern="flat").current_response.mean == approx(104 * 50**0.5)


def test_a_given_pattern_and_prices_are_followed(tmp_path):
    fitted = model(root("A", 1, [50] * 52), root("B", 1, [50] * 52))
    (tmp_path / "pattern.csv").write_text("date,a\n2025-01-06,9\n2024-12-30,16\n")
    for options in (
        {"pattern": tmp_path / "pattern.csv"},
        {"rules": {"channels": {"A": {"pattern": [64, 36]}}}},
    ):
        assert optimize(fitted, periods=2, **options).channels[0].current_response.mean == approx(14)
    dear = optimize(fitted, periods=2, rules={"channels": {"A": {"price": [2, 0.5]}}})
    assert dear.channels[0].current_response.mean == approx(5 + 10)
    with pytest.raises(InputError, match="has 2 numbers, but the window has 3"):
        optimize(fitted, periods=3, pattern=tmp_path / "pattern.csv")


def test_a_channel_that_was_dark_a_year_ago_can_be_funded():
    fitted = model(root("A", 9, [0] * 13 + [40, 0] * 19 + [40]), root("B", 1, [50] * 52))
    dark = optimize(fitted, periods=13, rules={"channels": {"B": {"min": 0}}}).channels[0]
    assert (dark.current_spend, dark.spend) == approx((0, 2 * 13 * 800 / 52))


def test_time_varying_effects_take_their_last_years_mean():
    multiplier = np.concatenate([np.full(10, 9.0), np.linspace(1, 3, 52)])[None, None]
    plan = optimize(model(root("A", 1, [4] * 62), multiplier=multiplier))
    assert plan.response.mean == approx(52 * 2 * 2)
    assert any("mean over the last year" in note for note in plan.notes)


def test_spend_past_the_highest_observed_is_flagged():
    fitted = model(root("A", 8, [70] + [50] * 52), root("B", 6, [50] * 53))
    assert [arm.extrapolated for arm in optimize(fitted).channels] == [False, False]
    assert [arm.extrapolated for arm in optimize(fitted, 52 * 121).channels] == [True, False]


def test_monthly_rows_are_read_as_months_and_a_gap_is_named():
    monthly = model(root("A", 8, [50] * 14), unit="M")
    assert optimize(monthly).context.dates == ("2025-03-01", "2026-02-01")
    dates = np.delete(np.datetime64("2024-01") + np.arange(15), 2).astype("datetime64[D]")
    with pytest.raises(InputError, match="March 2024"):
        optimize(replace(monthly, dates=dates))


def test_geo_arms_add_up_to_their_totals_and_keep_geo_rules():
    fitted = random_model(2, n_geos=3)
    rules = {"geos": {"G1": {"max_multiple": 0.8}}, "channels": {"c0": {"min_multiple": 2.5}}}
    plan, national = optimize(fitted, by="geo", rules=rules), optimize(fitted)
    assert plan.current_response.draws == approx(national.current_response.draws)
    table, geos = plan.table(), plan.table("geo").set_index("geo")
    assert table.groupby("geo").response.sum().to_dict() == approx(geos.response.to_dict())
    assert geos.spend["g1"] <= 0.8 * geos.current_spend["g1"] * (1 + 1e-9)
    assert plan.totals["channel"][0].spend == approx(2.5 * national.channels[0].current_spend)
    assert optimize(fitted, by="geo").response.mean > national.response.mean


def test_a_weekly_plan_matches_a_general_solver():
    fitted = random_model(3, n_draws=12)
    plan = optimize(fitted, periods=6, by="period", range=(0, 9))

    def loss(shares):
        return -simulated(fitted, np.abs(shares).reshape(4, 6, 1) * plan.budget).mean() / plan.budget

    constraint = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    caps = [(0, 2 * media.spend.max() / plan.budget) for media in fitted.channels for _ in range(6)]
    rival = minimize(
        loss,
        np.full(24, 1 / 24),
        bounds=caps,
        constraints=constraint,
        options={"ftol": 1e-13, "maxiter": 300},
    )
    assert plan.response.mean == approx(-loss(spends(plan) / plan.budget) * plan.budget, rel=1e-10)
    assert plan.response.mean == approx(-rival.fun * plan.budget, rel=1e-7)
    assert sum(arm.response.mean for arm in plan.channels) == approx(plan.response.mean)
    assert plan.solver_gap < 1e-4


def test_dark_periods_monthly_budgets_and_switches_are_kept():
    rules = {
        "channels": {"c0": {"dark": ["2025-03"]}, "c1": {"min_if_on": 1e9}},
        "periods": {"2025-04": {"max_share": 0.2}},
    }
    table = optimize(random_model(4, n_draws=20), periods=13, by="month", rules=rules).table()
    assert table.query("channel == 'c0' and period == '2025-03'").spend.item() == 0
    assert table.query("channel == 'c1'").spend.sum() == approx(0, abs=1e-6)
    assert table.query("period == '2025-04'").spend.sum() == approx(0.2 * table.current_spend.sum())


def test_s_curves_are_pulsed_and_the_bound_holds():
    """Flat spend under the knee is a stationary point; the best plan runs in half of the weeks."""
    fitted = model(channel("A", [5] * 51 + [20], Family.HILL, 100, scale=10, shape=2))
    plan = optimize(fitted, periods=8, by="period")
    assert np.sort(spends(plan)) == approx([0] * 4 + [10] * 4, abs=0.01)
    assert plan.solver_gap < 1e-4


def test_the_best_frequency_has_the_most_response_per_impression():
    """H(f) / f peaks at scale * (shape - 1)^(1 / shape)."""
    frequency = np.array([[1.5], [6.0]] * 26)
    reach = channel(
        "A", [60] * 52, Family.HILL, 1, scale=3, shape=2, media=60 / frequency, frequency=frequency
    )
    plan = optimize(model(reach), best_frequency=True)
    assert plan.frequencies == approx({"A": 3.0}, rel=2e-3)
    assert plan.response.mean == approx(52 * 20 * 0.5, rel=1e-5)
    assert plan.current_response.mean == approx(26 * (40 * 0.2 + 10 * 0.8))


@pytest.mark.parametrize("by", ["channel", "geo", "period", "month"])
def test_a_plans_own_table_scores_as_the_plan(by, tmp_path):
    fitted = random_model(5, n_geos=2, n_draws=8)
    plan = optimize(fitted, periods=6, by=by)
    plan.table().to_csv(tmp_path / "plan.csv", index=False)
    for typed in (tmp_path / "plan.csv", pd.read_csv(tmp_path / "plan.csv")):
        result = score(fitted, typed, periods=6)
        assert result.response.draws == approx(plan.response.draws)
        assert result.shortfall.mean == approx(0, abs=1e-6 * plan.response.mean)


def test_a_weekly_plan_on_vertical_curves_has_equal_returns():
    plan = optimize(random_model(6, n_draws=20, shapes=(0.3, 0.6)), periods=10, by="period")
    free = [arm.marginal_roas.mean for arm in plan.channels if arm.binding is None]
    assert free == approx([plan.shadow_price.mean] * len(free), rel=0.01)
    assert plan.solver_gap < 1e-4


def test_a_dark_period_is_priced_and_other_periods_keep_their_budget():
    fitted, options = random_model(3, n_draws=8), {"periods": 8, "by": "month"}
    dark = optimize(fitted, rules={"channels": {"c0": {"dark": "2025-03"}}}, **options)
    eased = optimize(
        fitted, rules={"groups": {"g": {"channels": "c0", "periods": "2025-03", "max": 1}}}, **options
    )
    assert dark.constraints[0].price.mean == approx(eased.response.mean - dark.response.mean, rel=0.02)
    months = optimize(fitted, rules={"periods": {"2025-03": {"budget": 60_000}}}, **options).totals["period"]
    assert months[1].spend == approx(60_000)
    assert sum(month.change for month in months) == approx(months[1].change)


@pytest.mark.parametrize("seed", range(3))
def test_bursts_are_placed_as_well_as_a_general_solver_does_from_many_starts(seed):
    fitted = random_model(seed, n_channels=2, n_draws=3, shapes=(2.5, 3.5))
    plan = optimize(fitted, by="period", periods=5, range=(0, 10))
    unit, rng = plan.budget, np.random.default_rng(seed)
    caps = np.repeat([2 * media.spend.max() for media in fitted.channels], 5) / unit

    def loss(shares):
        return -simulated(fitted, unit * np.maximum(shares, 1e-12).reshape(2, 5, 1)).mean() / unit

    rule = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    starts = rng.dirichlet(np.ones(10), 12)
    rivals = [minimize(loss, start, bounds=Bounds(0, caps), constraints=rule) for start in starts]
    assert loss(spends(plan) / unit) <= min(rival.fun for rival in rivals if rival.success) + 1e-5


def test_a_cautious_plan_finds_the_safe_gain_near_todays_when_bursts_are_risky():
    fitted = random_model(8, n_channels=3, n_draws=100, shapes=(1.8, 3), spread=0.5)
    plan = optimize(fitted, by="month", periods=26, objective="uplift-cvar10", time_limit=0.1)
    surface = plan.origin.problem().task.surface
    gains = surface.total(spends(plan))[0] - surface.total(surface.arms.current)[0]
    assert np.sort(gains)[:10].mean() > 1e-6 * plan.current_response.mean


def test_a_pattern_file_is_read_with_the_table_options(tmp_path):
    (path := tmp_path / "pattern.csv").write_text("c0;c1\n1,250;1\n2,500;3\n", encoding="utf-16")
    fitted = random_model(0, n_channels=2)
    read = optimize(fitted, periods=2, pattern=path, encoding="utf-16", decimal="comma")
    assert read.spend == approx(optimize(fitted, periods=2, pattern={"c0": [1, 2], "c1": [1, 3]}).spend)
