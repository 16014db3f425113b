"""Nothing is counted twice or mixed: totals, campaigns, national spend, businesses and currencies."""

import numpy as np
import pandas as pd
import pytest
from fitting.exports import CHANNELS, assert_same, long_form, read, refusal, regions, said, shop, wobble
from hypothesis import given, settings
from hypothesis import strategies as st

from uncurse.errors import InputError
from uncurse.formats.histories.reading import read_history
from uncurse.formats.tables.table import read_table

MONEY = ["revenue", *CHANNELS]


def rolled_up(frame, label, times=1.0):
    return (times * frame.groupby("date")[MONEY].sum()).reset_index().assign(geo=label, price=20.0)


@pytest.mark.parametrize("options", [{}, {"spend": "*_spend"}])
def test_subtotals_of_channels_are_left_out(options):
    frame = shop()
    digital = (frame.search_spend + frame.social_spend).round()
    history = read(frame.assign(online_spend=digital, media_spend=digital + frame.tv_spend), **options)
    assert_same(history, read(frame))
    assert list(history.controls) == ["price"]
    assert "online_spend: the sum of search_spend and social_spend" in said(history)


def test_a_total_with_more_in_it_and_a_second_copy_are_left_out():
    frame = shop()
    total = frame[CHANNELS].sum(axis=1) * (1.1 + wobble(frame, 0.5) / 10)
    assert_same(read(frame.assign(total_spend=total, tv_cost_net=0.85 * frame.tv_spend)), read(frame))


def test_one_mediums_total_is_a_channel():
    frame = shop()
    assert "total_radio_spend" in read(frame.assign(total_radio_spend=40_000 * wobble(frame, 0.1))).spend


def test_a_channel_that_adds_up_others_is_left_out():
    frame = shop()
    online = frame.drop(columns=CHANNELS).assign(
        channel="Online", spend=frame.search_spend + frame.social_spend
    )
    history = read(pd.concat([long_form(frame), online]))
    assert_same(history, read(frame))
    assert "--where channel=Online" in said(history)


@pytest.mark.parametrize(("label", "parts"), [("Bund", ["r0", "r1", "r2"]), ("Nord", ["r0", "r1"])])
def test_a_geo_that_adds_up_others_is_left_out(label, parts):
    frame = regions()
    history = read(pd.concat([frame, rolled_up(frame[frame.geo.isin(parts)], label)]))
    assert_same(history, read(frame))
    assert repr(label) in said(history)


def test_a_total_that_the_geos_fall_short_of_is_read_alone():
    total = rolled_up(regions(), "All markets", 1.3)
    assert_same(read(pd.concat([regions(), total])), read(total))


def test_geos_in_several_currencies(tmp_path):
    frame = regions().assign(ccy=lambda f: np.where(f.geo == "r0", "GBP", "USD"))
    message, options = refusal(frame, tmp_path)
    assert "GBP and USD, by its column 'ccy'" in message
    assert_same(read(frame, **options), read(shop()))
    total = rolled_up(frame, "All markets", 0.85).assign(ccy="GBP")
    history = read(pd.concat([frame, total]))
    assert_same(history, read(total))
    assert ("several currencies" in said(history), history.country) == (True, "GB")


def test_columns_in_several_currencies_are_refused():
    frame = shop().rename(columns={"tv_spend": "tv_spend_eur"})
    with pytest.raises(InputError, match="'tv_spend_eur' in EUR and 'revenue' in GBP"):
        read(frame.assign(revenue=frame.revenue.map("£{:,.2f}".format)))


@pytest.mark.parametrize(
    ("columns", "country"),
    [
        ({"country": "United Kingdom"}, "GB"),
        ({"Territory": "uk", "currency": "USD"}, "GB"),
        ({"Land": "Deutschland"}, "DE"),
        ({"currency_code": "SEK"}, "SE"),
        ({"currency": "EUR"}, None),
        ({"market": "North"}, None),
        ({}, None),
    ],
)
def test_the_country_is_kept(columns, country):
    assert read(shop().assign(**columns)).country == country


@pytest.mark.parametrize("shape", [lambda frame: frame, long_form], ids=["wide", "long"])
@pytest.mark.parametrize(("column", "labels"), [("marque", ["Ann's", "B"]), ("shop", [7, 12])])
def test_several_businesses_are_refused_with_the_command_for_one(tmp_path, shape, column, labels):
    frame = shape(pd.concat([shop(seed).assign(**{column: label}) for seed, label in enumerate(labels)]))
    message, options = refusal(frame, tmp_path)
    assert f"2 businesses, each with its own outcome: {column!r}" in message
    assert_same(read(frame, **options), read(shop(0)))
    assert_same(read(frame, where={column: labels[1]}), read(shop(1)))


def test_businesses_that_take_turns_are_refused(tmp_path):
    frame = pd.concat([shop(0).assign(brand="A"), shop(1, start="2024-12-30").assign(brand="B")])
    assert refusal(frame, tmp_path)[1] == {"where": ["brand=A"]}


def test_one_command_answers_every_question(tmp_path):
    frame = pd.concat([shop(0).assign(client="A"), shop(1).assign(client="B")], ignore_index=True)
    frame = frame.rename(columns={"revenue": "purchases_gross"}).assign(purchases_discount=wobble(frame, 0.3))
    frame.loc[20, "search_spend"] = np.nan
    assert refusal(frame, tmp_path, decimal="point")[1] == {
        "where": ["client=A"],
        "date": "date",
        "outcome": "purchases_gross - purchases_discount",
        "blank_spend": "zero",
        "decimal": "point",
    }


def test_where_takes_alternatives_and_exceptions():
    assert (
        read(regions(), where=["GEO=R0", "geo=r2"]).geos
        == read(regions(), where="geo!=r1").geos
        == ("r0", "r2")
    )


@pytest.mark.parametrize("shape", [lambda frame: frame, long_form], ids=["wide", "long"])
def test_national_spend_in_every_geo_counts_once(shape):
    national = shop().tv_spend.to_numpy()
    frame = regions().assign(tv_spend=np.tile(national, 3))
    history = read(shape(frame))
    sizes = frame.groupby("geo").revenue.sum() / frame.revenue.sum()
    np.testing.assert_allclose(history.spend["tv_spend"], np.outer(national, sizes))
    assert "--national none" in said(history)
    assert read(shape(frame), national="none").spend["tv_spend"].sum() == pytest.approx(3 * national.sum())


def test_equal_spend_in_equal_geos_is_a_question(tmp_path):
    frame = regions((1, 1, 1)).assign(tv_spend=np.tile(shop().tv_spend, 3))
    _, options = refusal(frame, tmp_path)
    assert read(frame, **options).spend["tv_spend"].sum() == pytest.approx(shop().tv_spend.sum())


def test_a_national_row_of_spend_is_shared_out():
    national = shop()[["date", "tv_spend"]].assign(geo="National")
    history = read(pd.concat([regions().assign(tv_spend=0), national]))
    assert history.geos == ("r0", "r1", "r2")
    np.testing.assert_allclose(history.spend["tv_spend"].sum(axis=1), national.tv_spend)


def test_a_national_outcome_in_every_geo_counts_once():
    frame = regions().assign(revenue=np.tile(shop().revenue, 3), price=np.tile(shop().price, 3))
    total = rolled_up(frame, "").assign(revenue=shop().revenue)
    assert_same(read(frame), read(total))


def campaigns(frame, shares=(0.5, 0.3, 0.2)):
    rows = long_form(frame)
    parts = [rows.assign(campaign=f"c{at}", spend=share * rows.spend) for at, share in enumerate(shares)]
    return pd.concat(parts, ignore_index=True)


@settings(max_examples=15)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=5), st.integers(0, 99))
def test_campaigns_add_up_however_they_are_split_and_ordered(weights, seed):
    rows = campaigns(shop(), np.array(weights) / sum(weights)).sample(frac=1, random_state=seed)
    history = read(rows)
    assert_same(history, read(shop()))
    assert list(history.controls) == ["price"]


def test_campaigns_add_up_without_a_column_that_names_them():
    assert_same(read(campaigns(shop()).drop(columns="campaign")), read(shop()))


def test_a_campaign_with_blank_spend_is_named():
    rows = campaigns(shop(), (1, np.nan))
    assert_same(read(rows), read(shop()))
    assert "Blank spend is read as no spend" in said(read(rows))


def test_a_row_for_all_campaigns_is_left_out():
    rows = pd.concat([campaigns(shop()), long_form(shop()).assign(campaign="All campaigns")])
    assert_same(read(rows), read(shop()))


def test_wide_campaign_rows_count_a_repeated_column_once():
    frame = shop()
    parts = [
        frame.assign(campaign=f"c{share}", search_spend=share * frame.search_spend) for share in (0.7, 0.3)
    ]
    assert_same(read(pd.concat(parts)), read(frame))


@pytest.mark.parametrize(
    "rows", [campaigns(shop()), long_form(shop()), shop()], ids=["campaigns", "long", "wide"]
)
@pytest.mark.parametrize("again", [slice(3, 4), slice(None)], ids=["one", "all"])
def test_rows_pasted_twice_are_refused(rows, again):
    with pytest.raises(InputError, match="is repeated from"):
        read(pd.concat([rows, rows[again]]))


def test_an_unrecognized_channel_column_is_asked_for(tmp_path):
    rows = campaigns(shop(), (0.4, 0.3, 0.2, 0.1)).rename(columns={"channel": "werbeträger"})
    assert_same(read(rows, **refusal(rows, tmp_path)[1]), read(shop()))


def test_revenue_by_campaign_is_refused():
    rows = campaigns(shop())
    with pytest.raises(InputError, match="attributes to itself"):
        read(rows.assign(revenue=3 * rows.spend))


def test_small_channels_are_one_and_keep_their_money():
    frame = shop()
    frame = frame.assign(
        a_spend=20 * wobble(frame, 1), b_spend=9 * wobble(frame, 1, 2), c_spend=wobble(frame, 1, 3)
    )
    frame["new_spend"] = np.where(frame.index > 100, 2000, 0)
    history = read(frame)
    assert list(history.spend) == [*CHANNELS, "new_spend", "small channels"]
    assert history.roles["small channels"] == ("a_spend", "b_spend", "c_spend")
    np.testing.assert_allclose(sum(history.spend.values())[:, 0], frame.filter(like="spend").sum(axis=1))
    assert len(read(frame, keep="small").spend) == 7
    assert "a_spend" in read(frame, roas_priors={"a": (1, 3)}).spend


def test_a_panel_needs_no_spend():
    panel = regions()[["date", "geo", "revenue"]].drop(index=5)
    history = read_history(read_table(panel), needs_spend=False, where="geo!=r2")
    assert (history.geos, history.spend, int((~history.observed).sum())) == (("r0", "r1"), {}, 1)
