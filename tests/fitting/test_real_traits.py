"""Histories with the traits of real ones, each with a known truth that shares no code with the fitter."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import uncurse
from uncurse.errors import InputError

N_WEEKS = 156
DATES = pd.date_range("2022-01-03", periods=N_WEEKS, freq="7D")
TRUE = {"tv": 2.0, "radio": 2.0, "print": 2.0}


def lasting(rng, persistence, n=N_WEEKS):
    return signal.lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], rng.normal(size=n))


def budgets(rng, names=TRUE):
    return {name: 100 * np.exp(0.45 * lasting(rng, 0.3)) for name in names}


def history(spend, baseline, returns=TRUE):
    """Straight curves, so each return is the same at any spend, under a carry-over of a third."""
    media = sum(
        returns[name] * signal.lfilter([2 / 3], [1, -1 / 3], x - x[0]) + returns[name] * x[0]
        for name, x in spend.items()
    )
    return pd.DataFrame(
        {"date": DATES, "revenue": baseline + media, **{f"{k}_spend": x for k, x in spend.items()}}
    )


def fit(table, **options):
    return uncurse.fit(table, draws=400, chains=2, **options)


def assert_near(model, returns=TRUE, width=0.3):
    for name, true in returns.items():
        draws = model.marginal_roas[f"{name}_spend"].draws
        assert abs(draws.mean() - true) < 3 * draws.std() < 3 * width * true, name


def said(model, words):
    return any(words in note for note in model.source.notes)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def test_a_business_that_grows_fourfold_has_no_one_offs(rng):
    size = np.geomspace(1, 4, N_WEEKS)
    model = fit(history({k: x * size for k, x in budgets(rng).items()}, size * rng.normal(2000, 40, N_WEEKS)))
    assert_near(model)
    assert not said(model, "far from what the model expects")


def test_spend_that_rises_with_a_moving_holiday_is_not_credited_with_it(rng):
    easter = np.isin(DATES, pd.to_datetime(["2022-04-11", "2023-04-03", "2024-03-25"]))
    spend = budgets(rng)
    spend["tv"] = spend["tv"] + 300 * easter
    assert_near(fit(history(spend, rng.normal(2000, 40, N_WEEKS) + 900 * easter), follows_demand="none"))


def test_missing_outcomes_are_left_out_while_their_spend_carries_over(rng):
    table = history(budgets(rng), rng.normal(2000, 30, N_WEEKS))
    gap = table.index.isin(range(70, 76))
    model = fit(table.assign(revenue=table.revenue.mask(gap)))
    assert_near(model)
    assert model.fitted[gap, 0] == pytest.approx(table.revenue[gap], abs=4 * 30)


@pytest.mark.parametrize("true", [0.0, -2.0])
def test_a_channel_that_does_nothing_or_harm_is_cut(rng, true):
    returns = TRUE | {"flyers": true}
    model = fit(history(budgets(rng, returns), rng.normal(2000, 40, N_WEEKS), returns))
    assert model.roas["flyers_spend"].low == 0
    assert model.marginal_roas["flyers_spend"].mean < 0.3
    assert said(model, "may do harm") == (true < 0)
    flyers = uncurse.optimize(model).channels[-1]
    assert flyers.spend == pytest.approx(0.5 * flyers.current_spend)


def test_media_that_multiply_demand_are_found_to(rng):
    demand = 1 + 0.6 * np.sin(2 * np.pi * np.arange(N_WEEKS) / 52.18)
    table = history(budgets(rng), rng.normal(2000, 25, N_WEEKS))
    assert fit(table.assign(revenue=table.revenue + 2000 * (demand - 1))).multiplier is None
    model = fit(table.assign(revenue=table.revenue * demand))
    assert model.multiplier[0, 0, -52:] == pytest.approx(demand[-52:], abs=0.15)
    total = sum(model.roas[name].mean * spend.sum() for name, spend in model.history.spend.items())
    assert total == pytest.approx(sum(each.sum() for each in model.contributions.values()), rel=1e-9)


def test_one_more_week_barely_moves_the_return(rng):
    table = history(budgets(rng), 2000 + 80 * rng.standard_t(2.5, N_WEEKS))
    blended = [np.mean([e.mean for e in fit(table[:n]).marginal_roas.values()]) for n in range(100, 106)]
    assert np.abs(np.diff(np.log(blended))).max() < 0.15


def test_a_burst_in_the_newest_week_does_not_overturn_its_return(rng):
    """At full weight, this one poor week would take a fifth off it."""
    spend, newest = budgets(rng), np.arange(N_WEEKS) == N_WEEKS - 1
    spend["tv"] = spend["tv"] + 800 * newest
    table = history(spend, rng.normal(2000, 200, N_WEEKS) - 1200 * newest)
    before, after = (fit(rows, follows_demand="none") for rows in (table[:-1], table))
    assert after.marginal_roas["tv_spend"].mean == pytest.approx(
        before.marginal_roas["tv_spend"].mean, rel=0.1
    )


def test_an_outlier_in_the_newest_week_is_named(rng):
    model = fit(history(budgets(rng), rng.normal(2000, 40, N_WEEKS) + 900 * (DATES[-1] == DATES)))
    assert said(model, f"The outcome on {DATES[-1].date()} is far")


def test_the_tanh_curve_is_an_option_that_saves_and_plans(rng, tmp_path):
    spend = 100 * np.exp(0.6 * rng.normal(size=N_WEEKS))
    table = pd.DataFrame(
        {"date": DATES, "revenue": 900 * np.tanh(spend / 200) + rng.normal(2000, 15, N_WEEKS)}
    )
    fit(table.assign(tv_spend=spend), saturation="tanh", follows_demand="none").save(tmp_path / "model.nc")
    model = uncurse.load(tmp_path / "model.nc")
    assert model.to_dict()["channels"][0]["saturation"] == "tanh"
    assert_near(model, {"tv": (4.5 / np.cosh(spend / 200) ** 2 * spend).sum() / spend.sum()})
    assert uncurse.optimize(model).budget == pytest.approx(spend[-52:].sum())


@pytest.fixture
def confounded(rng):
    """Search returns 1, half of the others, and spends more when people are already buying."""
    demand, spend = lasting(rng, 0.3), budgets(rng)
    spend["search"] = 100 * np.exp(0.25 * demand + 0.15 * rng.normal(size=N_WEEKS))
    return history(spend, 2000 + 150 * demand + rng.normal(0, 30, N_WEEKS), TRUE | {"search": 1.0})


def test_spend_that_follows_demand_is_doubted_unless_the_user_vouches_for_it(confounded):
    doubted, trusted = fit(confounded), fit(confounded, follows_demand="none")
    assert doubted.source.follows_demand == ("search_spend",)
    assert doubted.marginal_roas["search_spend"].low < 1 < 3 < trusted.marginal_roas["search_spend"].low
    assert not any(trusted.source.prob_follows_demand.values())
    assert uncurse.optimize(doubted).verdict.action != "move"


def test_a_channel_that_demand_flatters_is_not_raised(confounded):
    search = uncurse.optimize(fit(confounded)).channels[-1]
    assert search.spend <= search.current_spend


def test_the_data_show_it_under_any_name(confounded):
    model = fit(confounded.rename(columns={"search_spend": "k7_spend"}))
    assert model.source.follows_demand == ("k7_spend",)


def test_a_channel_that_seems_to_do_harm_is_not_said_to_be_overstated(rng):
    returns = TRUE | {"flyers": -2.0}
    model = fit(history(budgets(rng, returns), rng.normal(2000, 40, N_WEEKS), returns))
    assert "flyers_spend" not in model.source.follows_demand


def test_channels_can_be_stated_to_follow_demand(confounded):
    stated = fit(confounded, follows_demand="search,tv").source.prob_follows_demand
    assert stated == {"tv_spend": 1, "radio_spend": 0, "print_spend": 0, "search_spend": 1}
    with pytest.raises(InputError, match="serch"):
        fit(confounded, follows_demand="serch")


@pytest.mark.parametrize(
    "test",
    [
        {"start": "2024-06-03", "end": "2024-06-30", "spend": -300, "lift": -300, "se": 30},
        {"start": "2021-09-06", "end": "2021-10-03", "spend": 300, "lift": 300, "se": 30},
        {"start": "2025-02-03", "end": "2025-03-02", "spend": -60, "lift": -60, "se": 6, "share": 0.2},
        {"start": "2025-02-03", "end": "2025-03-02", "spend": -60, "lift": -60, "se": 6, "geo": "Leeds|York"},
    ],
    ids=["within", "before", "after, with a share", "after, in named regions"],
)
def test_an_experiment_outranks_the_history(confounded, test):
    model = fit(confounded, lift_tests=pd.DataFrame([test | {"channel": "search"}]))
    assert_near(model, {"search": 1.0}, width=0.4)
    assert model.source.prob_follows_demand["search_spend"] > 0.95
    assert not said(model, "disagrees")
    assert said(model, "add a column 'share'") == ("geo" in test)


def test_an_old_test_counts_for_less(confounded):
    test = {"channel": "search", "spend": 300, "lift": 300, "se": 10}
    old, new = (
        fit(confounded, lift_tests=pd.DataFrame([test | {"start": f"{year}-03-01", "end": f"{year}-03-28"}]))
        for year in (2015, 2025)
    )
    spreads = [model.marginal_roas["search_spend"].draws.std() for model in (old, new)]
    assert spreads[0] > 1.3 * spreads[1]


@pytest.mark.parametrize("noise", [0, 0.025])
def test_a_commission_is_named_and_leaves_the_other_channels_measured(rng, noise):
    table = history(budgets(rng), rng.normal(2000, 40, N_WEEKS))
    model = fit(table.assign(partner_spend=0.02 * table.revenue * rng.lognormal(0, noise, N_WEEKS)))
    assert_near(model)
    assert model.source.follows_demand == ("partner_spend",)
    assert model.marginal_roas["partner_spend"].mean < 5  # against a ratio of 50
    assert said(model, "fixed ratio to revenue")


def test_a_channel_that_starts_with_a_step_in_sales_does_not_take_the_credit(rng):
    spend, started = budgets(rng), np.arange(N_WEEKS) >= 100
    spend["podcast"] = started * rng.normal(60, 3, N_WEEKS)
    model = fit(history(spend, rng.normal(2000, 40, N_WEEKS) + 600 * started, TRUE | {"podcast": 1.0}))
    assert model.marginal_roas["podcast_spend"].mean < 4  # the step would make it 11
