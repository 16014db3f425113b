"""Which columns become controls, and which are offered as spend."""

import numpy as np
import pytest
from fitting.exports import CHANNELS, read, refusal, regions, said, shop, wobble

from uncurse.errors import InputError
from uncurse.formats.histories.channel_names import find_channel

CAUSED = {
    "wareneinsatz": lambda f: 0.4 * f.revenue * wobble(f, 0.01),
    "iva": lambda f: f.revenue * 0.21 / 1.21,
    "retouren": lambda f: -0.08 * f.revenue * wobble(f, 0.08),
    "returns": lambda f: 0.08 * f.revenue * wobble(f, 0.2),
    "first_time_price": lambda f: 0.6 * f.revenue * wobble(f, 0.04),
    "lager": lambda f: 9000 + 0.05 * f.revenue * wobble(f, 0.02),
    "pakete": lambda f: np.random.default_rng(1).poisson(f.revenue / 80),
    "vorwoche": lambda f: f.revenue.shift(1).bfill(),
    "kontakte": lambda f: (90 * f.tv_spend * wobble(f, 0.3)).round(),
    "visitas_pagadas": lambda f: (0.7 * f.search_spend * wobble(f, 0.2)).round(),
    "einblendungen": lambda f: (100 * f[CHANNELS].sum(axis=1) * wobble(f, 0.1)).round(),
}


@pytest.mark.parametrize("name", CAUSED)
@pytest.mark.parametrize("frame", [shop(), regions()], ids=["national", "geos"])
def test_what_sales_or_spend_cause_is_left_out_and_can_be_brought_back(frame, name):
    frame = frame.assign(**{name: CAUSED[name]})
    history = read(frame)
    assert list(history.controls) == ["price"]
    assert f"--controls auto,{name}" in said(history)
    assert set(read(frame, controls=f"auto,{name}").controls) == {"price", name}


def test_a_cause_that_only_the_sum_of_small_geos_shows():
    rng, demand = np.random.default_rng(0), np.tile(wobble(shop(), 0.2), 30)
    frame = regions([1] * 30).assign(revenue=rng.poisson(4 * demand))
    frame["warenkorb"] = (300 * demand * wobble(frame, 0.5)).round()
    assert list(read(frame).controls) == ["price"]


@pytest.mark.parametrize("seed", range(8))
def test_true_drivers_get_in_whatever_they_are_called(seed):
    frame, rng = shop(seed), np.random.default_rng(100 + seed)
    weeks = np.arange(len(frame))
    drivers = {
        "grad": 55 + 18 * np.sin(2 * np.pi * weeks / 52) + rng.normal(0, 4, len(frame)),
        "filialen": 300 + np.cumsum(rng.poisson(1, len(frame))),
        "aktion": frame.tv_spend.gt(0).astype(int),
        "nachlass": rng.choice([0, 0, 0.1, 0.2, 0.3], len(frame)),
    }
    lift = drivers["filialen"] / 300 * (0.7 + 0.006 * drivers["grad"]) * (1 + drivers["nachlass"])
    frame = frame.assign(revenue=frame.revenue * lift, **drivers).rename(columns={"price": "k"})
    assert list(read(frame).controls) == ["k", *drivers]


@pytest.mark.parametrize("seed", range(8))
def test_a_driver_of_most_of_the_swings_gets_in_and_what_it_causes_through_sales_does_not(seed):
    frame = shop(seed)
    demand = wobble(frame, 0.25, seed=100 + seed)
    returning = 60_000 * demand * wobble(frame, 0.02, seed=200 + seed)
    frame["revenue"] = (frame.revenue + 60_000) * demand
    caused = {
        "stammkunden": returning,
        "pakete": (returning / 900).round(),
        "gebuehr": 0.004 * frame.revenue * wobble(frame, 0.03),
    }
    assert list(read(frame.assign(nachfrage=100 * demand, **caused)).controls) == ["price", "nachfrage"]


@pytest.mark.parametrize("name", ["affiliate_spend", "affiliate_cost", "awin_cost"])
def test_a_commission_is_still_a_channel(name):
    frame = shop()
    assert name in read(frame.assign(**{name: 0.02 * frame.revenue})).spend


def test_a_cost_of_sales_is_not_a_channel():
    frame = shop()
    history = read(frame.assign(product_cost=0.4 * frame.revenue * wobble(frame, 0.01)))
    assert (list(history.spend), list(history.controls)) == (CHANNELS, ["price"])
    assert "product_cost: a cost of sales" in said(history)


def test_coded_calendar_columns_are_left_out():
    frame = shop()
    assert list(read(frame.assign(prd=frame.index // 4 % 13 + 1, gj=2023 + frame.index // 52)).controls) == [
        "price"
    ]


def test_blank_controls():
    frame = shop()
    frame["promo"] = np.where(frame.index % 9 == 0, 1, np.nan)
    frame["survey"] = np.where(frame.index > 80, wobble(frame, 0.1), np.nan)
    frame.loc[10, "price"] = np.nan
    history = read(frame)
    assert history.controls["price"][10, 0] == pytest.approx(frame.price[[9, 11]].mean())
    assert np.array_equal(history.controls["promo"][:, 0], frame.promo.fillna(0))
    assert "price had no value" in said(history)
    assert "survey (mostly blank)" in said(history)


def coded(frame):
    columns = {f"inv_{name[:3]}": frame[name] for name in CHANNELS}
    columns |= {f"ots_{name[:3]}": (80 * frame[name] * wobble(frame, 0.2)).round() for name in CHANNELS}
    return frame.drop(columns=CHANNELS).assign(**columns, n_st=700 + 9 * wobble(frame, 0.5).round(2))


def test_only_money_is_suggested_as_spend(tmp_path):
    frame = coded(shop())
    _, options = refusal(frame, tmp_path)
    assert options["spend"] == "inv_tv_,inv_sea,inv_soc"
    assert list(read(frame, **options).controls) == ["price", "n_st"]


def test_it_asks_where_money_cannot_be_told(tmp_path):
    frame = coded(shop()).round()
    message, options = refusal(frame, tmp_path)
    assert (options["spend"], "nor is any plainly money" in message) == ("COLUMN,COLUMN", True)
    with pytest.raises(InputError, match="no column 'COLUMN'"):
        read(frame, **options)


def test_spend_in_another_language_is_suggested(tmp_path):
    names = {"revenue": "Umsatz", "tv_spend": "Kosten TV", "search_spend": "Kosten Suche, Marke"}
    frame = shop().drop(columns="social_spend").round().rename(columns=names)
    frame["Kosten Versand"] = (0.05 * frame.Umsatz).round()
    history = read(frame, **refusal(frame, tmp_path)[1])
    assert (list(history.spend), history.is_money) == (["Kosten TV", "Kosten Suche, Marke"], True)
    assert list(history.controls) == ["price"]


def test_patterns_name_columns_in_any_list():
    frame = coded(shop())
    history = read(frame, spend="INV_*", exposure="inv_*=ots_*", controls=["n_s?"])
    assert list(history.spend) == list(history.exposure) == ["inv_tv_", "inv_sea", "inv_soc"]
    assert np.array_equal(history.exposure["inv_sea"][:, 0], frame.ots_sea)
    assert list(history.controls) == ["n_st"]
    with pytest.raises(InputError, match=r"No column matches 'mdsp_\*'"):
        read(frame, spend="mdsp_*")


def test_the_outcome_may_be_a_sum_or_difference():
    frame = shop().rename(columns={"revenue": "e-shop gross"})
    frame = frame.assign(discount=0.1 * frame["e-shop gross"], store=500 * wobble(frame, 0.1))
    history = read(frame, outcome="E-shop gross-discount + store")
    np.testing.assert_allclose(history.outcome[:, 0], 0.9 * frame["e-shop gross"] + frame.store)
    assert (history.outcome_name, history.is_money) == ("e-shop gross - discount + store", True)
    assert list(history.controls) == ["price"]
    exact = frame.assign(**{"store - discount": wobble(frame, 0.1)})
    assert np.array_equal(read(exact, outcome="store - discount").outcome[:, 0], wobble(frame, 0.1))
    with pytest.raises(InputError, match=r"Join it with \+"):
        read(frame.assign(discount=-frame.discount), outcome="e-shop gross - discount")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "revenue -"}, "joined by"),
        ({"outcome": "revenue - tax"}, "no column 'tax'"),
        ({"outcome": "revenue + revenue"}, "twice"),
        ({"where": "geo"}, "COLUMN=VALUE"),
        ({"where": "geo=r7"}, "Choose from: r0, r1 and r2"),
        ({"where": ["geo=r1", "geo!=r1"]}, "No row"),
        ({"cadence": "hourly"}, "Unknown `cadence` value"),
        ({"cadence": "daily"}, "adds shorter rows up"),
        ({"blank_spend": "mean"}, "Choose from: zero"),
        ({"keep": "everything"}, "zeros, partial and small"),
        ({"national": "radio"}, "Unknown channel"),
        ({"national": "tv_spend"}, "differs by geo"),
        ({"date": "date,geo,price"}, "the year and the week"),
    ],
)
def test_a_bad_reading_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        read(regions(), **options)


@pytest.mark.parametrize(
    ("name", "meant"),
    [("TV", "tv_spend"), ("tv cost", "tv_spend"), ("radio_spend", "Radio"), ("video_views_spend", None)],
)
def test_a_channel_is_found_with_or_without_its_word_for_money(name, meant):
    assert find_channel(name, ["tv_spend", "tv_regional_spend", "Radio", "video_reach_spend"]) == meant
