"""Periods as people label them, and periods that are blank, missing, partial or still to come."""

import numpy as np
import pandas as pd
import pytest
from fitting.exports import CHANNELS, assert_same, long_form, read, refusal, regions, said, shop

from uncurse.errors import InputError

MONEY = ["revenue", *CHANNELS]


def spans(first, last):
    return lambda days: {"week": days.strftime(first) + (days + pd.Timedelta(days=6)).strftime(last)}


LABELS = {
    "year and week": lambda d: {"Year": d.strftime("%G"), "Week": d.strftime("%V").astype(int)},
    "year of monday": lambda d: {"year": d.year, "week": d.strftime("%V")},
    "year of sunday": lambda d: {"year": (d + pd.Timedelta(days=6)).year, "week": d.strftime("%V")},
    "german": lambda d: {"Jahr": d.strftime("%G"), "KW": d.strftime("KW %V")},
    "201927": lambda d: {"yearweek": d.strftime("%G%V").astype(int)},
    "period": lambda d: {"period": d.strftime("%G%V")},
    "2019-27": lambda d: {"week": d.strftime("%G-%V")},
    "2019-W27": lambda d: {"week": d.strftime("%G-W%V")},
    "W27 2019": lambda d: {"week": d.strftime("W%V %G")},
    "27/2019": lambda d: {"week": d.strftime("%V/%G")},
    "iso range": spans("%Y-%m-%d to ", "%Y-%m-%d"),
    "pandas range": spans("%Y-%m-%d/", "%Y-%m-%d"),
    "dotted range": spans("%d.%m.%Y – ", "%d.%m.%Y"),
    "us range": spans("%m/%d/%Y - ", "%m/%d/%Y"),
    "tight range": spans("%d/%m/%Y-", "%d/%m/%Y"),
    "one year": spans("%b %d - ", "%b %d, %Y"),
}


@pytest.mark.parametrize("label", LABELS)
def test_weeks_are_read_as_people_label_them(label, tmp_path):
    frame = shop(start="2019-07-01")  # 2020 has a week 53
    labelled = frame.drop(columns="date").assign(**LABELS[label](pd.DatetimeIndex(frame.date)))
    labelled.to_csv(tmp_path / "h.csv", index=False)
    history = read(tmp_path / "h.csv")
    assert_same(history, read(frame))
    assert list(history.controls) == ["price"]


@pytest.mark.parametrize(
    "label",
    [
        lambda d: {"year": d.year, "month": d.month},
        lambda d: {"year": d.year, "month": d.strftime("%B")},
        lambda d: {"month": d.strftime("%Y%m").astype(int)},
    ],
)
def test_months_are_read_as_people_label_them(label):
    frame = shop(periods=36, freq="MS")
    assert_same(read(frame.drop(columns="date").assign(**label(pd.DatetimeIndex(frame.date)))), read(frame))


@pytest.mark.parametrize("weeks", [np.arange(104) + 1, (np.arange(104) + 20) % 52 + 1])
def test_bare_week_numbers_are_dated_and_get_no_holidays(weeks):
    history = read(shop().drop(columns="date").assign(week=weeks, country="US"))
    assert np.array_equal(history.outcome[:, 0], shop().revenue)
    assert (history.cadence.name, history.country, "gives no year" in said(history)) == ("week", None, True)


@pytest.mark.parametrize(
    ("year", "week", "message"),
    [(2023, 54, "week from 1 to 53"), (2023, "x", "number of a week"), ("soon", 5, "not a year")],
)
def test_a_bad_week_label_is_refused_by_place(year, week, message):
    frame = shop().drop(columns="date").assign(year=np.repeat([2023, 2024], 52), week=[*range(1, 53)] * 2)
    frame = frame.astype({"year": object, "week": object})
    frame.loc[4, ["year", "week"]] = year, week
    with pytest.raises(InputError, match=f"row 5.*{message}"):
        read(frame)


def test_each_geo_may_run_through_the_weeks_of_one_year():
    frame = regions().groupby("geo").head(52)
    assert_same(read(frame.drop(columns="date").assign(year=2023, week=[*range(1, 53)] * 3)), read(frame))


def test_weeks_that_are_cut_at_each_new_year_are_refused():
    frame = shop(periods=106).drop(columns="date")
    with pytest.raises(InputError, match="week 53 in 2022 and 2023"):
        read(frame.assign(year=np.repeat([2022, 2023], 53), week=[*range(1, 54)] * 2))


@pytest.mark.parametrize(("cadence", "rule", "n_days"), [("weekly", "W-SUN", 7), ("monthly", "M", 28)])
def test_days_add_up_as_in_pandas_without_partial_periods(cadence, rule, n_days):
    frame = shop(periods=400, freq="D", start="2023-01-12")
    groups = frame.groupby(pd.PeriodIndex(frame.date, freq=rule).start_time)
    whole = groups[MONEY].sum().assign(price=groups.price.mean())[groups.size() >= n_days]
    history = read(frame, cadence=cadence)
    assert_same(history, read(whole.rename_axis("date")))
    np.testing.assert_allclose(history.controls["price"][:, 0], whole.price)
    assert "leaving out the partial" in said(history)


def test_weeks_are_split_among_months_by_their_days():
    frame = shop(start="2024-01-01")
    history = read(frame, cadence="monthly")
    assert history.outcome[0, 0] == pytest.approx(frame.revenue[:4].sum() + 3 / 7 * frame.revenue[4])


def blanked(frame, column, rows):
    return frame.assign(**{column: frame[column].mask(frame.index.isin(rows))})


@pytest.mark.parametrize(
    ("column", "rows"),
    [("social_spend", range(30, 44)), ("tv_spend", range(20)), ("tv_spend", range(90, 104))],
    ids=["a pause", "before it starts", "after it stops"],
)
def test_plain_blanks_are_no_spend(column, rows):
    frame = blanked(shop(), column, rows)
    history = read(frame)
    assert_same(history, read(frame.fillna(0)))
    assert f"no spend, in {column}" in said(history)


@pytest.mark.parametrize(("column", "rows"), [("social_spend", [30]), ("tv_spend", range(32, 36))])
def test_a_blank_that_may_be_a_missing_figure_is_a_question(column, rows, tmp_path):
    frame = blanked(shop(), column, rows)
    message, options = refusal(frame, tmp_path)
    assert f"line {rows[0] + 2}, column {column!r}" in message
    assert_same(read(frame, **options), read(frame.fillna(0)))


def test_impressions_settle_a_blank():
    frame = shop().assign(social_impressions=lambda f: 90 * f.social_spend)
    assert read(blanked(blanked(frame, "social_spend", [30]), "social_impressions", [30])).notes
    with pytest.raises(InputError, match="blank_spend='zero'"):
        read(blanked(frame, "social_spend", range(30, 44)))


@pytest.mark.parametrize("shape", [lambda frame: frame, long_form], ids=["wide", "long"])
@pytest.mark.parametrize(("outcome", "spend"), [(0, 0), (np.nan, np.nan), (np.nan, 5000), (0, 5000)])
def test_weeks_to_come_are_left_out(shape, outcome, spend):
    frame = shop(periods=124)
    frame.loc[104:, MONEY] = [outcome, spend, spend, spend]
    history = read(shape(frame))
    assert_same(history, read(frame[:104]))
    assert "Left out 2024-12-30 to 2025-05-12" in said(history)


@pytest.mark.parametrize("row", [0, 103])
def test_a_partial_week_at_either_end_is_left_out(row):
    frame = shop()
    frame.loc[row, MONEY] *= 2 / 7
    history = read(frame)
    assert_same(history, read(frame.drop(index=row)))
    assert "--keep partial" in said(history)
    assert len(read(frame, keep="partial").dates) == 104


def test_a_first_week_that_starts_late_is_left_out():
    frame = shop()
    frame.loc[0, "date"] = "2023-01-04"
    assert_same(read(frame), read(frame[1:]))


def test_the_end_of_a_flight_is_not_a_partial_week():
    frame = shop()
    frame["tv_spend"] = np.where(frame.index.isin(range(20, 103)), 60_000, 0)
    assert len(read(frame.assign(revenue=frame.revenue + frame.tv_spend)).dates) == 104


def test_a_low_last_week_that_comes_every_year_stays():
    frame = shop()
    frame.loc[[51, 103], MONEY] *= 0.3
    assert len(read(frame).dates) == 104


@pytest.mark.parametrize("value", [np.nan, 0])
def test_a_blank_or_an_outage_is_a_missing_outcome_and_spend_stays(value):
    frame = shop()
    frame.loc[40:43, "revenue"] = value
    history = read(frame)
    assert np.flatnonzero(~history.observed).tolist() == [40, 41, 42, 43]
    assert np.array_equal(history.spend["search_spend"][:, 0], frame.search_spend)
    assert "2023-10-09 to 2023-10-30" in said(history)
    assert history.sizes.tolist() == [1]


@pytest.mark.parametrize("spoil", ["absent", "zeros", "blanks"])
def test_spend_is_interpolated_where_nothing_was_recorded(spoil):
    frame = shop()
    frame.loc[40:42, MONEY] = 0 if spoil == "zeros" else np.nan
    history = read(frame.dropna() if spoil == "absent" else frame)
    assert np.flatnonzero(~history.observed).tolist() == [40, 41, 42]
    assert history.spend["search_spend"][41, 0] == pytest.approx(frame.search_spend[[39, 43]].mean())
    assert np.isfinite(history.controls["price"]).all()
    assert "Nothing was recorded" in said(history)


def test_zeros_can_be_kept():
    frame = shop()
    frame.loc[40:43, "revenue"] = 0
    assert read(frame, keep="zeros").observed.all()


@pytest.mark.parametrize("mean", [0.2, 1, 3, 6])
@pytest.mark.parametrize("worth", [1, 49.9])
def test_true_zeros_of_a_small_count_stay(mean, worth):
    frame = shop(periods=700, freq="D")
    history = read(frame.assign(revenue=worth * np.random.default_rng(0).poisson(mean, 700)))
    assert (history.observed.all(), len(history.dates)) == (True, 700)


@pytest.mark.parametrize("spoil", ["absent", "zeros"])
def test_a_geo_that_opens_late_or_closes_early_spends_nothing_meanwhile(spoil):
    frame = regions()
    is_closed = ((frame.geo == "r0") & (frame.index < 30)) | ((frame.geo == "r2") & (frame.index >= 300))
    frame.loc[is_closed, MONEY] = 0
    history = read(frame[~is_closed] if spoil == "absent" else frame)
    assert np.array_equal(~history.observed, is_closed.to_numpy().reshape(3, -1).T)
    assert not history.spend["search_spend"][~history.observed].any()
    sizes = frame[~is_closed].groupby("geo").revenue.mean()
    np.testing.assert_allclose(history.sizes, sizes / sizes.sum())
    assert "2023-01-02 to 2023-07-24 in r0" in said(history)


def test_a_geo_without_any_outcome_is_a_question(tmp_path):
    frame = regions()
    frame.loc[frame.geo == "r1", "revenue"] = np.nan
    assert read(frame, **refusal(frame, tmp_path)[1]).geos == ("r0", "r2")


def test_a_misspelled_geo_is_not_a_new_market():
    frame = regions()
    frame.loc[7, "geo"] = "rO"
    with pytest.raises(InputError, match=r"'rO', first at row 8.*misspelled"):
        read(frame)


def test_no_money_is_made_up_for_days_that_are_always_closed():
    frame = shop(periods=280, freq="D")
    frame = frame[frame.index % 7 < 6]
    assert read(frame).spend["search_spend"].sum() == pytest.approx(frame.search_spend.sum())
    weekly = read(frame, cadence="weekly")
    assert weekly.observed.all()
    assert weekly.outcome[0, 0] == pytest.approx(frame.revenue[:6].sum())


def test_a_date_far_from_the_others_is_refused():
    frame = shop()
    frame.loc[103, "date"] = "2029-12-24"
    with pytest.raises(InputError, match=r"row 104.*is followed by 2029-12-24"):
        read(frame)
