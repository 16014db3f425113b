"""Today's plan: last year's calendar at today's level, a stated plan, and a window that opens later."""

import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import model, problem_p, random_model, root, sampled, simulated, spends
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

from benchmarks.arena.worlds import world
from uncurse import InputError, optimize, score
from uncurse.fitting.worlds import simulate
from uncurse.response.today import today_of

WEEKS = np.arange(156)
SEASON = 100 * (1 + 0.3 * np.sin(2 * np.pi * WEEKS / 52) + 1.5 * (WEEKS % 52 // 4 == 11))
FLIGHTS = 100.0 * (WEEKS % 13 < 4)


def noisy(spend, seed=0, sd=0.1):
    return spend * np.random.default_rng(seed).lognormal(0, sd, np.shape(spend))


def business(*series, **options):
    return model(*(root(name, 1, spend) for name, spend in zip("ABCDEFGHIJKLMNOPQRST", series)), **options)  # noqa: B905


def current(fitted, **options):
    return np.array([arm.current_spend for arm in optimize(fitted, **options).channels])


def changes(*series):
    return today_of(business(*series), 52).changes


def test_a_steady_business_keeps_last_years_plan_exactly():
    fitted = business(noisy(SEASON), noisy(FLIGHTS, 1), noisy(SEASON * 1.05 ** (WEEKS / 52), 2))
    plan, old = optimize(fitted), optimize(fitted, today="last-year")
    assert (plan.spend, plan.notes) == (old.spend, old.notes)


def test_steady_worlds_raise_few_false_alarms():
    worlds = [world("tuning", number).spend for number in range(20)]
    worlds += [[spend[:, 0] for spend in simulate(seed=seed).history.spend.values()] for seed in range(10)]
    assert sum(bool(changes(*spend)) for spend in worlds) <= 2


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 51), st.integers(54, 156), st.integers(2, 46), st.integers(0, 99))
def test_no_season_or_flight_is_taken_for_a_change_wherever_the_history_ends(first, length, on, seed):
    weeks = first + np.arange(length)
    series = [100.0 * (weeks % 52 < on), 100.0 * (weeks % 26 < on / 2), SEASON[weeks % 52]]
    assert changes(*noisy(np.array(series), seed)) == ()


@pytest.mark.parametrize("factor", [2, 0.5])
@pytest.mark.parametrize("weeks_ago", [13, 20, 26, 41])
def test_a_new_level_keeps_last_years_calendar(factor, weeks_ago):
    step = np.where(156 - weeks_ago <= WEEKS, factor, 1)
    fitted = business(noisy(SEASON * step, sd=0.05), FLIGHTS * step, noisy(SEASON, 1, sd=0.05))
    for periods in (13, 48, 52):
        wanted = [factor * SEASON[:periods].sum(), factor * FLIGHTS[:periods].sum()]
        found = current(fitted, periods=periods)
        assert found[:2] == approx(wanted, rel=0.07)
        assert found[2] == current(fitted, periods=periods, today="last-year")[2]
    adjustments = optimize(fitted).context.source.adjustments
    assert f"A now runs at a {'higher' if factor > 1 else 'lower'} level" in adjustments[1]


def test_a_change_that_is_over_a_year_old_is_not_counted_again():
    assert changes(noisy(SEASON * np.where(WEEKS >= 102, 2, 1))) == ()


def test_steady_growth_is_brought_up_to_today_and_no_further():
    growing = noisy(100 * 2 ** (WEEKS / 52), sd=0.05)
    assert current(business(growing))[0] == approx(52 * 100 * 2 ** (152 / 52), rel=0.07)


@pytest.mark.parametrize("seed", range(8))
def test_mild_growth_in_one_channel_does_not_make_anothers_noise_a_new_level(seed):
    """Alone, a spell of higher spend may be read either way. Beside such growth it must be read alike."""
    spell = noisy(np.where(WEEKS >= 140, 140.0, 100.0), seed, sd=0.3)
    growing = noisy(100 * 1.15 ** (WEEKS / 52), seed + 100, sd=0.02)
    others = [noisy(SEASON, seed + 200 + at, sd=0.3) for at in range(3)]
    beside_growth = current(business(spell, growing, *others))
    assert beside_growth[1] == approx(growing[-52:].sum())
    assert beside_growth[0] == approx(current(business(spell, np.full(156, 100.0), *others))[0])


def test_a_change_lost_in_each_channels_noise_shows_in_the_business():
    series = noisy(np.tile(np.where(WEEKS >= 143, 150.0, 100.0), (12, 1)), sd=0.4)
    alone = sum(bool(changes(spend)) for spend in series)
    assert alone <= 4
    assert current(business(*series)).sum() == approx(12 * 52 * 150 * np.exp(0.08), rel=0.1)


@pytest.mark.parametrize("by", ["channel", "month"])
def test_a_started_channel_runs_and_a_stopped_one_does_not(by):
    fitted = business(noisy(SEASON), 30.0 * (WEEKS >= 152), 40.0 * (WEEKS < 120))
    table = optimize(fitted, by=by).table().groupby("channel").sum(numeric_only=True)
    assert table.current_spend[["B", "C"]].tolist() == approx([52 * 30, 0])
    assert table.spend["B"] >= 52 * 15
    assert table.spend["C"] == 0
    notes = " ".join(optimize(fitted).notes)
    assert "B started on 2026-11-30, so today's plan gives it 1,560 a year, against 120 last year" in notes
    assert "C stopped after 2026-04-13, so today's plan gives it nothing, against 640 last year" in notes
    assert current(fitted, today="last-year")[1:] == approx([120, 640])


def test_a_rule_can_bring_back_a_channel_that_ran_only_last_year():
    fitted = business(np.full(156, 100.0), 40.0 * (abs(WEEKS - 115) < 8))
    arm = optimize(fitted, rules={"channels": {"B": {"max": 520}}}).channels[1]
    assert (arm.current_spend, arm.spend, arm.response.mean) == approx((0, 520, 52 * 10**0.5))


@pytest.mark.parametrize(
    ("spend", "yearly"),
    [
        (FLIGHTS * (WEEKS < 110), 0),
        (FLIGHTS * (WEEKS >= 130), 1600),
        (100.0 * (abs(WEEKS - 120) > 10), 5200),
        (np.where(WEEKS < 140, 100, 0.01), 0),
        (np.where(WEEKS < 140, 0.01, 100), 5200),
        (100.0 * (WEEKS < 154), 5000),
        (100.0 * (WEEKS >= 155), 100),
        (100.0 * (abs(WEEKS - 147) < 2), 300),
    ],
    ids=["flights end", "flights begin", "pause", "to pennies", "from pennies", "dip", "one week", "burst"],
)
def test_ways_to_start_and_stop(spend, yearly):
    assert current(business(SEASON, spend))[1] == approx(yearly)


def test_a_business_that_has_stopped_all_spend_needs_a_budget():
    fitted = business(100.0 * (WEEKS < 146), 50.0 * (WEEKS < 146))
    with pytest.raises(InputError, match="only paused, give `today='last-year'`"):
        optimize(fitted)
    assert spends(optimize(fitted, 1000)) == approx([500, 500])


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.integers(0, 10**6), st.integers(53, 170), st.sampled_from([1, 1, 3]))
def test_today_is_sound_and_owes_nothing_to_the_currency_however_ragged_the_spend(seed, n_weeks, n_geos):
    rng = np.random.default_rng(seed)
    levels = rng.lognormal(0, 2, (3, 5, n_geos)) * (rng.random((3, 5, n_geos)) < 0.6)
    series = noisy(levels[:, np.searchsorted(np.sort(rng.integers(0, n_weeks, 4)), np.arange(n_weeks))], seed)
    geos = tuple("xyz") * (n_geos > 1)
    found, scaled = (today_of(business(*series * unit, geos=geos), 52) for unit in (1, 2.0**20))
    for past, now, other in zip(series, found.channels, scaled.channels, strict=True):
        assert 0 <= now.spend.min() <= now.spend.max() <= 4 * past.max()
        assert other.spend == approx(now.spend * 2.0**20, rel=1e-6)
    assert found.changes or all(map(np.array_equal, series, (now.spend for now in found.channels)))


def test_geos_start_and_stop_by_themselves():
    spend = np.column_stack([np.full(156, 100.0), 50.0 * (WEEKS >= 140), 70.0 * (WEEKS < 130)])
    fitted = business(spend, geos=("old", "new", "closed"))
    assert current(fitted, by="geo") == approx([5200, 2600, 0])
    assert current(fitted) == approx([7800])
    assert any("A has started in new and has stopped in closed" in note for note in optimize(fitted).notes)


@pytest.mark.parametrize(("unit", "per_year"), [("D", 365), ("M", 12)])
def test_days_and_months(unit, per_year):
    years = np.arange(3 * per_year) / per_year
    series = [np.where(years >= 2.5, 20.0, 10.0), 5.0 * (years >= 2.75), 5.0 * (years < 2.75)]
    assert current(business(*series, unit=unit)) == approx([20 * per_year, 5 * per_year, 0], rel=0.03)


def test_more_spend_buys_media_at_the_same_price_and_frequency():
    spend = np.where(WEEKS >= 136, 200.0, 100.0)[:, None]
    bought = root("A", 1, spend, media=7 * spend, frequency=np.full((156, 1), 4.0))
    assert optimize(model(bought)).current_response.mean == approx(52 * 1400 * 2, rel=0.01)


def test_a_later_window_takes_its_own_season_and_carries_in_todays_spend():
    fitted = random_model(1)
    plan = optimize(fitted, periods=6, start="2025-04-30")
    assert plan.context.dates == ("2025-05-05", "2025-06-09")
    today = np.array([media.spend[-52:][:16] for media in fitted.channels])
    assert plan.budget == approx(today[:, 10:].sum())
    planned, none = today.copy(), today.copy()
    planned[:, 10:] *= (spends(plan) / today[:, 10:].sum(axis=(1, 2)))[:, None, None]
    none[:, 10:] = 0
    assert plan.response.draws == approx(simulated(fitted, planned) - simulated(fitted, none), rel=1e-9)
    assert optimize(fitted, start="2025-02-24").spend == optimize(fitted).spend


@pytest.mark.parametrize("start", ["2025-06", datetime.date(2025, 6, 1), pd.Timestamp("2025-05-20")])
def test_a_start_of_any_type(start):
    plan = optimize(business([50] * 14, unit="M"), start=start)
    assert plan.context.dates == ("2025-06-01", "2026-05-01")


@pytest.mark.parametrize("by", ["channel", "geo", "month"])
def test_a_stated_plan_sets_the_budget_the_bounds_and_the_comparison(by, tmp_path):
    fitted, options = random_model(5, n_geos=2, n_draws=8), {"periods": 6, "by": by}
    other = optimize(fitted, 40_000, **options)
    other.table().to_csv(tmp_path / "agreed.csv", index=False)
    plan = optimize(fitted, today=tmp_path / "agreed.csv", range=(1, 1), **options)
    assert plan.budget == approx(40_000)
    assert plan.current_response.draws == approx(other.response.draws)
    assert score(fitted, other.table(), today=other.table(), **options).expected_uplift.mean == approx(0)
    totals = {"c0": 9000, "c1": 0, "c2": 100, "c3": 5000}
    table = optimize(fitted, today=totals, **options).table().groupby("channel").sum(numeric_only=True)
    assert table.current_spend.to_dict() == approx(totals)
    assert table.spend["c1"] == 0


def test_curves_take_a_stated_plan_and_are_not_changed_by_it():
    curves = sampled(lambda x: 8 * x**0.5, lambda x: 6 * x**0.5)
    assert optimize(curves, today={"a": 50, "b": 50}).expected_uplift.mean == approx(100 - 14 * 50**0.5, 1e-3)
    assert curves.arms.current is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": "2025-01-01"}, "history runs to 2025-01-01. Give a `start` from 2026-01-01"),
        ({"start": "2099-01-01"}, "cannot start on 2099-01-01"),
        ({"start": "1/2/2026"}, "year first"),
        ({"start": "2026-01-01", "history": True}, "cannot go with `start`"),
        ({"today": "last-year", "history": True}, "cannot go with `today"),
        ({"today": "lats-year"}, "takes last-year or the file of a plan"),
        ({"today": [1, 2]}, "must name its channels"),
        ({"today": {"A": 1}}, "no spend for 'B'"),
        ({"today": {"A": 1, "B": -1}}, "on 'B' must be zero or more"),
        ({"today": {"A": 1, "a": 1}}, "appears twice"),
        ({"today": {"A": 1, "B": 1, "C": 1}}, "Unknown `today` row 'C'"),
        ({"today": {("A", "north"): 1}}, "split by geo or period"),
    ],
)
def test_a_bad_start_or_today_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        optimize(problem_p(), **options)


def test_what_has_no_dates_or_no_history_is_refused():
    curves = sampled(np.sqrt, np.sqrt)
    for options, cause in [
        ({"start": "2026-01-01"}, "cannot take `start`"),
        ({"today": "last-year"}, "cannot take `today='last-year'`"),
        ({"today": {"A": 500, "B": 1}}, "covers spends of 0 to 100"),
    ]:
        with pytest.raises(InputError, match=cause):
            optimize(curves, 10, **options)
    with pytest.raises(InputError, match="'B', but it has no history of spend"):
        optimize(business([1, 1], [0, 0]), today={"A": 1, "B": 1})


@pytest.mark.parametrize("log_link", [False, True])
def test_a_weekly_plan_for_a_steady_business_does_not_pile_money_into_its_last_weeks(log_link):
    """With nothing changing, even spend meets the conditions for an optimum in every week."""
    fitted = model(root("A", 0.01, [50] * 60, weights=(0.5, 0.3, 0.2)))
    fitted = replace(fitted, log_link_baseline=np.full((1, 1, 60), 1e4) if log_link else None)
    assert spends(optimize(fitted, by="period", periods=10)) == approx([50] * 10, rel=1e-3)


def test_nor_does_it_ahead_of_a_dark_spell_and_every_split_values_today_alike():
    fitted = model(root("A", 1, [0] * 26 + [100] * 26, weights=(0.5, 0.3, 0.2)))
    weekly = optimize(fitted, by="period")
    assert spends(weekly)[-1] == approx(50, rel=0.05)
    assert weekly.current_response.mean == approx(optimize(fitted).current_response.mean)


def test_the_shared_cases(shared_data):
    def today(name, periods):
        frame = pd.read_csv(shared_data.parent / "cases" / "exports" / f"{name}.csv").fillna(0)
        channels = [root(column, 1, frame[column]) for column in frame if column.endswith("_spend")]
        return dict(zip(frame.columns[2:], current(model(*channels), periods=periods), strict=True))

    assert today("started_channel", 52)["tiktok_spend"] == approx(1.5e6, rel=0.05)
    assert today("stopped_channel", 52)["radio_spend"] == 0
    quarter = today("today_is_last_year", 13)
    assert sum(quarter.values()) == approx(63_900, rel=0.15)
    assert quarter["search_spend"] < 1000


def test_large_amounts_in_the_adjustments_are_written_as_elsewhere():
    spend = np.r_[np.full(90, 8.7e6), np.zeros(14)]
    (_, sentence) = changes(spend, np.full(104, 1e6))
    assert sentence.endswith("against 331M last year.")
