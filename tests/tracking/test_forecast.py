"""Forecasts and explanations, against a business whose truth is known."""

import json
from dataclasses import replace

import builders
import numpy as np
import pandas as pd
import pytest

import uncurse
from uncurse.data.history import History
from uncurse.errors import InputError
from uncurse.model.national import national
from uncurse.model.prediction import backtests, extended, predicted
from uncurse.response.arrivals import past_arrivals
from uncurse.response.carryover import Carryover
from uncurse.response.model import Channel, MediaModel
from uncurse.response.saturation import Family, Saturation
from uncurse.response.window import replay


@pytest.fixture
def future(business):
    return business.with_spend({}, 26).iloc[104:]


def means(forecast, part):
    return np.array([getattr(period, part).mean for period in forecast.periods])


def gain_in_all(forecast):
    return forecast.change_from_today.mean + forecast.change_after.mean


def imported(**traits):
    rng = np.random.default_rng(0)
    spend, height = rng.uniform(5, 15, (60, 2)), rng.uniform(20, 30, (8, 2))
    curve, carried = Saturation(Family.TANH, height, spend[:1]), Carryover("geometric", (height / 50,), 4)
    channel = Channel("tv", spend, 2 * spend, curve, carried, **traits)
    return MediaModel((channel,), np.datetime64("2024-01-01") + 7 * np.arange(60), geos=("a", "b"))


@pytest.mark.parametrize("traits", [{}, {"saturate_first": True}, {"frequency": np.full((60, 2), 3.0)}])
def test_arrivals_add_up_to_the_planners_response(traits):
    model = imported(**traits)
    response = replay(model).evaluate([model.channels[0].spend.sum()])[0][:, 0]
    assert past_arrivals(model, model.channels[0], np.arange(8)).sum(axis=1) == pytest.approx(response)


def test_a_forecast_finds_the_future_and_its_parts_add_up(model, future):
    found, actual = uncurse.forecast(model, future.drop(columns="revenue")), future["revenue"].to_numpy()
    assert np.abs(means(found, "outcome") - actual).mean() < 2 * 15  # twice the noise
    assert found.total.low < actual.sum() < found.total.high < 1.05 * actual.sum()
    assert means(found, "outcome") == pytest.approx(means(found, "baseline") + means(found, "media"))
    assert found.total.mean == pytest.approx(means(found, "outcome").sum())
    assert [period.date for period in found.periods] == list(future["date"].astype(str))


def test_a_given_price_moves_the_baseline_and_spend_does_not(model, future, business):
    usual = uncurse.forecast(model, future)
    dearer = uncurse.forecast(model, future.assign(price=future["price"] + 1))
    assert (dearer.total.mean - usual.total.mean) / 26 == pytest.approx(-40, rel=0.25)
    louder = uncurse.forecast(model, future.assign(tv_spend=2 * future["tv_spend"]))
    assert louder.baseline.mean == usual.baseline.mean
    doubled = business.with_spend({"tv_spend": 2 * future["tv_spend"].to_numpy()}, 26)["revenue"][104:]
    true = doubled.sum() - future["revenue"].sum()
    assert louder.media.mean - usual.media.mean == pytest.approx(true, rel=0.4)
    assert "price: taken to go on" in " ".join(uncurse.forecast(model, future.drop(columns="price")).notes)


def test_every_way_to_give_a_plan_gives_its_forecast(model, plan, tmp_path):
    plan.save(tmp_path / "plan.json")
    saved = json.loads((tmp_path / "plan.json").read_text())
    by_date = pd.DataFrame({"date": saved["record"]["dates"], **saved["record"]["spend"]})
    long = by_date.melt("date", var_name="channel", value_name="spend").sample(frac=1, random_state=0)
    forecasts = [uncurse.forecast(model, given) for given in (plan, tmp_path / "plan.json", by_date, long)]
    forecasts += [uncurse.forecast(model, given, periods=26) for given in ("best", plan.spend)]
    assert [each.total.mean for each in forecasts] == pytest.approx([saved["forecast"]["mean"]] * 6)
    assert forecasts[0].change_from_today.mean == pytest.approx(plan.expected_uplift.mean, rel=0.05)
    assert [gain_in_all(each) for each in forecasts] == pytest.approx([plan.in_sample_uplift] * 6)
    promised = plan.expected_uplift.mean
    assert [each.plan_uplift for each in forecasts] == [promised, promised, None, None, promised, None]
    today = uncurse.forecast(model, periods=26).total.mean
    assert forecasts[0].total.mean - today == pytest.approx(forecasts[0].change_from_today.mean)


def test_a_cut_to_a_slow_channel_gains_more_within_the_window_than_in_all():
    # Both are straight lines. The slow one returns 2, of which 1 arrives a week late; the quick one 3.
    slow = builders.channel("slow", [100] * 60, Family.LINEAR, 1.0, weights=(1.0, 1.0))
    quick = builders.channel("quick", [100] * 60, Family.LINEAR, 3.0)
    lines = builders.model(slow, quick)
    plan = uncurse.optimize(lines, periods=4, range=(0.5, 1.5))
    found = uncurse.forecast(lines, plan)
    assert plan.expected_uplift.mean == pytest.approx(4 * 50 * (3 - 2))
    assert (found.change_from_today.mean, found.change_after.mean) == pytest.approx((250, -50))
    assert "Carry-over after it adds -50.0, which makes +200 in all." in found._repr_html_()


def test_the_gain_from_another_frequency_is_in_the_forecast():
    model = imported(frequency=np.full((60, 2), 30.0))
    plan = uncurse.optimize(model, periods=8, best_frequency=True, pool=False)
    assert plan.in_sample_uplift > 0.1 * plan.current_response.mean
    assert gain_in_all(uncurse.forecast(model, plan)) == pytest.approx(plan.in_sample_uplift)


def test_a_plan_by_month_that_starts_later_with_a_new_channel(model):
    rules = {"channels": {"audio": {"roas": [8, 9]}}}
    plan = uncurse.optimize(model, periods=9, start="2024-03-01", by="month", rules=rules)
    found = uncurse.forecast(model, plan)
    assert found.periods[0].date == "2024-03-04"
    assert sum(period.spend for period in found.periods[:4]) == pytest.approx(plan.totals["period"][0].spend)
    assert found.change_from_today.mean == pytest.approx(plan.expected_uplift.mean, rel=0.15)


def test_the_chance_of_a_target_agrees_with_the_interval(model):
    total = uncurse.forecast(model, periods=13, level=0.8).total
    chances = [
        uncurse.forecast(model, periods=13, target=end).prob_reaching for end in (total.low, total.high)
    ]
    assert chances == pytest.approx([0.9, 0.1], abs=0.002)


def test_an_imported_model_gives_medias_part():
    model = imported(saturate_first=True)
    found, plan = uncurse.forecast(model, periods=8, by="geo"), uncurse.optimize(model, periods=8)
    assert found.is_media_only
    assert found.baseline is None
    assert plan.forecast is None
    assert "media's part only" in found._repr_html_().replace("&#39;", "'")
    spend = model.channels[0].spend[8:16]
    by_geo = pd.DataFrame({"date": np.repeat([p.date for p in found.periods], 2), "geo": ["a", "b"] * 8})
    assert uncurse.forecast(model, by_geo.assign(tv=spend.ravel())).total.mean == pytest.approx(
        found.total.mean
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(date=t["date"] + pd.Timedelta(days=1)), "does not line up"),
        (lambda t: t.assign(date=t["date"] - pd.Timedelta(days=7)), "history runs to 2023-12-25"),
        (lambda t: t.drop(index=110), "no row for 2024-02-12"),
        (lambda t: t.rename(columns={"tv_spend": "telly"}), "no spend for the model's channel 'tv_spend'"),
        (lambda t: t.rename(columns={"tv_spend": "tv_impressions"}), "no spend for the model's channel"),
        (lambda t: t.assign(tv_spend=-1), "negative"),
    ],
)
def test_a_table_that_does_not_fit_the_model_is_refused(model, future, change, message):
    with pytest.raises(InputError, match=message):
        uncurse.forecast(model, change(future))


def test_a_row_per_channel_is_read_as_in_the_history_and_each_keeps_its_own_impressions(business):
    wide = business.with_spend({}, 4).rename(columns={"tv_spend": "tv", "radio_spend": "radio"})
    long = wide.melt(["date", "revenue", "price"], var_name="platform", value_name="cost")
    long["impressions"] = 50 * long["cost"]
    is_past = long["date"] <= wide["date"][103]
    model = uncurse.fit(long[is_past], draws=100, chains=2)
    assert set(model.history.exposure) == {"tv", "radio"}
    by_money = uncurse.forecast(model, wide[104:]).media.mean
    assert uncurse.forecast(model, long[~is_past]).media.mean == pytest.approx(by_money)


def test_options_without_a_bearing_are_refused(model, plan):
    for spend, options in ((plan, {"periods": 4}), (plan.spend, {"budget": 5}), (None, {"history": True})):
        with pytest.raises(InputError, match="Leave"):
            uncurse.forecast(model, spend, **options)
    with pytest.raises(InputError, match="does not line up"):
        uncurse.forecast(replace(model, dates=model.dates + 1), plan)


def test_backtests_never_see_what_they_forecast(model):
    history, media = model.history, np.zeros(104)
    shocked = replace(history, outcome=history.outcome * np.where(np.arange(104) >= 78, 3, 1)[:, None])
    plain, moved = (backtests(each, media, np.random.default_rng(0)) for each in (history, shocked))
    assert [test.first for test in plain] == [52, 65, 78, 91]
    assert [np.array_equal(a.draws, b.draws) for a, b in zip(plain, moved, strict=True)] == [1, 1, 1, 0]
    assert model.diagnostics.holdout_origins == 4
    assert model.diagnostics.holdout_error < model.diagnostics.naive_error / 2
    assert model.diagnostics.holdout_coverage > 0.75


def test_days_keep_their_weekday_and_geos_add_up():
    rng, days = np.random.default_rng(0), np.arange(410)
    truth = 100 + 30 * (days % 7 == 2)
    outcome = (truth[:400, None] + rng.normal(0, 2, (400, 2))) * [0.7, 0.3]
    outcome[200, 0] = np.nan
    history = History(np.datetime64("2023-01-01") + days[:400], outcome, {}, geos=("a", "b"))
    draws = predicted(extended(national(history), 10), np.zeros((500, 400)), rng)
    assert draws.mean(axis=0) == pytest.approx(truth[400:], abs=1.5)
    assert draws.std(axis=0) == pytest.approx(np.full(10, 1.5), abs=0.8)


def test_the_waterfall_adds_up_and_finds_each_cause(model, business):
    found, table = uncurse.explain(model, level=0.99), business.with_spend({}, 0)
    steps = {step.name: step.change for step in found.steps}

    def change(series):
        return np.sum(series[52:]) - np.sum(series[:52])

    assert found.change == pytest.approx(change(table["revenue"]))
    assert sum(step.draws for step in steps.values()) == pytest.approx(found.change)
    truth = {name: change(business.effect(name, table[name])) for name in model.channel_names}
    for name, true in (truth | {"price": -40 * change(table["price"]), "Trend": 2 * 52 * 52}).items():
        assert steps[name].low < true < steps[name].high, name
    assert steps["price"].high < 0 < steps["Trend"].low


def test_spans_of_unequal_length_get_a_step_for_that(model, business):
    found = uncurse.explain(model, ["2023-03", ("2023-10-01", "2023-10-31")])
    steps = {step.kind: step.change for step in found.steps}
    assert (found.before.periods, found.after.periods) == (4, 5)
    assert steps["length"].mean == pytest.approx(found.before.actual / 4)
    assert steps["calendar"].mean == pytest.approx(5 * 150 * (-0.95 - 0.95), rel=0.3)


@pytest.mark.parametrize(
    ("compare", "message"),
    [
        (["2021", "2022"], "not inside the history"),
        (["2022", "2022-06..2023-06"], "overlap"),
        (["last year", "2023"], "Cannot read the span"),
        (["2022-05..2022-03", "2023"], "ends before it starts"),
        (["2022-05-03..2022-05-04", "2023"], "no period"),
        ("2022", "two spans"),
    ],
)
def test_bad_spans_are_refused(model, compare, message):
    with pytest.raises(InputError, match=message):
        uncurse.explain(model, compare)


@pytest.mark.parametrize(("n_periods", "cadence"), [(59, "D"), (26, "7D"), (18, "MS"), (18, "QS")])
def test_the_shortest_histories_are_backtested_and_forecast(n_periods, cadence):
    rng = np.random.default_rng(n_periods)
    table = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=n_periods, freq=cadence)})
    table["tv_spend"] = 100 * rng.lognormal(0, 0.5, n_periods)
    table["launch_spend"] = 300.0 * (table.index < 2)
    table["revenue"] = 2000 + 2 * table["tv_spend"] + rng.normal(0, 30, n_periods)
    model = uncurse.fit(table, draws=100, chains=2)
    assert model.diagnostics.holdout_error < 0.1
    coming = pd.date_range("2020-01-01", periods=n_periods + 4, freq=cadence)[-4:]
    found = uncurse.forecast(model, pd.DataFrame({"date": coming, "tv_spend": 100, "launch_spend": 0}))
    assert found.total.mean == pytest.approx(4 * 2200, rel=0.03)
    assert sum(step.change.mean for step in uncurse.explain(model).steps) == pytest.approx(
        uncurse.explain(model).change
    )
