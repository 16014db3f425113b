"""Roles of columns, and histories that are wrong."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import uncurse
from uncurse.errors import InputError
from uncurse.fitting.fit import prepare
from uncurse.fitting.worlds import simulate
from uncurse.formats.histories.channel_names import channel_named
from uncurse.formats.histories.writing import history_table

CHANNELS = ["search_spend", "tv_spend", "social_spend"]
CONTROLS = ["price_index", "promotion"]


def read(table, **options):
    return prepare(table, **options)[0]


def noise(frame):
    return np.random.default_rng(0).uniform(1, 2, len(frame))


def export_of(frame):
    long = frame.melt(["date", "revenue", *CONTROLS], var_name="Platform", value_name="Cost")
    return long[long["Cost"] > 0].assign(Clicks=noise)


def test_a_written_history_reads_back(world, frame):
    history = read(frame)
    assert (history.outcome_name, list(history.controls)) == ("revenue", CONTROLS)
    assert list(history.spend) == CHANNELS
    assert np.array_equal(history.spend["tv_spend"], world.history.spend["tv_spend"])


@pytest.mark.parametrize(
    "name", ["tv_cost", "tv_S", "TV Spend (USD)", "spend_tv", "tvSpend", "Amount spent", "mdsp_tv_spend"]
)
def test_spend_is_found_by_its_usual_names(frame, name):
    assert name in read(frame.rename(columns={"tv_spend": name})).spend


@pytest.mark.parametrize(
    "name",
    [
        *("tv_clicks", "search_clicks_P", "facebook_impressions", "tv", "tv_reach", "orders", "Units sold"),
        *("revenue_per_order", "population", "week_number", "new_customers", "site_visits"),
        *("conversion_rate", "search_conversions", "log_revenue", "revenue_index", "promo_revenue"),
        *("tv_adstock", "tv_spend_lag1", "quantity"),
    ],
)
def test_a_column_that_would_absorb_media_is_left_out(frame, name):
    history = read(frame.assign(**{name: noise(frame)}))
    assert (list(history.controls), list(history.spend)) == (CONTROLS, CHANNELS)
    assert history.roles["left out"][0].startswith(name)


@pytest.mark.parametrize(
    "name",
    [
        *("competitor_sales_B", "competitor_spend", "temperature", "shipping_cost", "sales_promotion"),
        *("unemployment_rate", "black_friday_sale", "avg_unit_price", "cost_of_living"),
    ],
)
def test_an_outside_driver_is_a_control(frame, name):
    assert list(read(frame.assign(**{name: noise(frame)})).controls) == [*CONTROLS, name]


def test_totals_row_numbers_and_copies_of_the_outcome_are_left_out(frame):
    extra = {"all_spend": frame[CHANNELS].sum(axis=1), "t": range(len(frame)), "umsatz": frame.revenue / 1.19}
    history = read(frame.assign(**extra))
    assert (list(history.spend), list(history.controls)) == (CHANNELS, CONTROLS)
    assert len(history.roles["left out"]) == 3


def test_given_roles_win(frame):
    history = read(frame.assign(orders=noise(frame)), spend="TV_spend,search_spend", controls=["orders"])
    assert (list(history.spend), list(history.controls)) == (["tv_spend", "search_spend"], ["orders"])


def test_categories_organic_media_and_impressions(frame):
    event = np.where(frame.index % 10 == 0, "Sale", "none")
    history = read(frame.assign(event=event, newsletter=noise(frame), tv_impressions=frame.tv_spend * 90))
    assert history.controls["event=sale"].sum() == (event == "Sale").sum()
    assert (list(history.organic), list(history.exposure)) == (["newsletter"], ["tv_spend"])


@pytest.mark.parametrize("none", ["none", "None"])
def test_none_switches_a_role_off(frame, none):
    history = read(frame.assign(tv_impressions=frame.tv_spend * 90), exposure=none, controls=none)
    assert (history.exposure, history.controls) == ({}, {})


def test_unclear_roles_show_a_command(frame, tmp_path):
    frame = frame.rename(columns=dict(zip(CHANNELS, "abc", strict=True)))
    frame.to_csv(path := tmp_path / "my data.csv")
    with pytest.raises(InputError) as refusal:
        read(path)
    assert str(refusal.value).endswith(f"uncurse fit '{path}' --date date --outcome revenue --spend a,b,c")
    with pytest.raises(InputError, match="outcome='revenue', spend='a,b,c'"):
        read(frame)


def test_an_ad_platform_export_is_the_same_history(frame):
    wide, long = read(frame), read(export_of(frame))
    assert all(np.array_equal(long.spend[name], wide.spend[name]) for name in CHANNELS)
    assert np.array_equal(long.outcome, wide.outcome)
    assert list(long.controls) == CONTROLS
    assert "no spend" in long.notes[0]


def test_revenue_that_a_platform_credits_to_itself_is_refused(frame):
    with pytest.raises(InputError, match=r"'revenue'.*attributes to itself"):
        read(export_of(frame).assign(revenue=noise))


@given(st.randoms(use_true_random=False))
def test_the_order_of_rows_does_not_matter(random):
    history = simulate(channels=1, years=1, geos=3, cadence="monthly").history
    shuffled = history_table(history).sample(frac=1, random_state=random.randrange(2**31))
    assert np.array_equal(read(shuffled).outcome, history.outcome)


def with_cell(column, value):
    return lambda frame: frame.assign(**{column: frame[column].astype(object).mask(frame.index == 10, value)})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (with_cell("date", "2023-03-15"), r"line 12.*'date'.*2023-03-13 is missing"),
        (lambda f: pd.concat([f, f[10:11]]), r"line 106.*2023-03-13 is repeated from line 12"),
        (with_cell("tv_spend", None), r"line 12.*'tv_spend'"),
        (with_cell("tv_spend", "tbd"), r"line 12.*'tv_spend'"),
        (with_cell("revenue", "#REF!"), r"line 12.*'revenue'"),
        (with_cell("price_index", "ask Finance"), r"line 12.*'price_index'"),
        (with_cell("date", None), r"line 12.*'date'"),
        (with_cell("tv_spend", -5), r"line 12.*'tv_spend'.*negative"),
        (lambda f: f[:12], r"12 weeks.*at least 26"),
        (lambda f: f[:1], r"two dates"),
        (lambda f: f.assign(revenue=7), r"'revenue' never changes"),
        (lambda f: f.assign(**dict.fromkeys(CHANNELS, 0)), r"No channel has any spend"),
        (lambda f: f.drop(columns="date"), r"no column of dates"),
        (lambda f: f.drop(columns="revenue"), r"no column is named like an outcome"),
    ],
)
def test_a_bad_history_is_refused_by_place(frame, tmp_path, spoil, message):
    spoil(frame).to_csv(tmp_path / "h.csv", index=False)
    with pytest.raises(InputError, match=message):
        uncurse.fit(tmp_path / "h.csv")


def test_a_row_that_one_geo_lacks_is_a_missing_outcome():
    history = read(history_table(simulate(channels=1, geos=2).history).drop(index=3))
    assert np.argwhere(~history.observed).tolist() == [[1, 1]]
    assert "2023-01-09 in region_2" in history.notes[0]


def test_monthly_rows_are_read_as_months_and_a_missing_one_is_named():
    frame = history_table(simulate(channels=2, cadence="monthly").history)
    assert read(frame).cadence.name == "month"
    history = read(frame.drop(index=2))
    assert (history.cadence.name, len(history.dates)) == ("month", len(frame))
    assert "missing for 2023-03-01" in history.notes[0]


TEST = {"channel": "search", "start": "2023-03-06", "end": "2023-03-19", "spend": 9, "lift": 20, "se": 5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lift_tests": TEST | {"channel": "serch"}}, "search_spend"),
        ({"lift_tests": TEST | {"start": "2002-01-07"}}, "within 10 years of the history"),
        ({"lift_tests": TEST | {"se": 0}}, "standard error above 0"),
        ({"lift_tests": TEST | {"spend": 1e9}}, "more than the"),
        ({"lift_tests": TEST | {"spend": -9}}, "lift is positive"),
        ({"roas_priors": {"tv": (3, 1)}}, "smaller first"),
        ({"roas_priors": "tv=2"}, "tv=1.5:4"),
        ({"spend": "tv_spend", "controls": "tv_spend"}, "two roles"),
        ({"exposure": "tv_spend"}, "takes pairs"),
        ({"max_lag": 80}, "half of the history"),
        ({"draws": 2}, "`draws`"),
        ({"draws": "many"}, "`draws`"),
        ({"seed": -1}, "seed"),
        ({"carryover": "delay"}, "delayed"),
        ({"chain": 2}, "chains"),
    ],
)
def test_a_bad_option_is_refused(frame, options, message):
    if "lift_tests" in options:
        options = {"lift_tests": pd.DataFrame([options["lift_tests"]])}
    with pytest.raises(InputError, match=message):
        uncurse.fit(frame, **options)


@pytest.mark.parametrize("name", ["tv", "tv_spend", "TV spend", "tvSpend"])
def test_a_channel_is_known_however_its_words_are_joined(name):
    assert channel_named(name, ["TV spend", "Radio spend"]) == "TV spend"
