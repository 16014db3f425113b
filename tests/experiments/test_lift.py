"""Reading a geo test."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from geo_panels import as_table, simulated

import uncurse

TREATED = ["geo 00", "geo 01", "geo 02", "geo 03"]
DATES = {"start": "2025-05-19", "end": "2025-06-15"}  # periods 72 to 75
GOOGLE = Path(__file__).parents[3] / "shared/data/geo_panels/google_geo_experiment_daily.csv"


def read(panel, **options):
    return uncurse.lift(panel, **{"treated": TREATED} | DATES | options)


def lifted(panel, by, geos=slice(4), periods=slice(72, 76)):
    outcome = panel.outcome.copy()
    outcome[periods, geos] *= 1 + by
    return replace(panel, outcome=outcome)


def test_an_injected_lift_moves_the_estimate_by_exactly_that_much():
    panel = simulated()
    null, real = read(panel), read(lifted(panel, 0.2), spend=1000)
    assert real.lift.mean - null.lift.mean == pytest.approx(0.2 * panel.outcome[72:76, :4].sum())
    assert real.se == pytest.approx(null.se)
    assert real.relative_lift.low < 0.2 < real.relative_lift.high
    assert real.roas.mean == pytest.approx(real.lift.mean / 1000)
    assert sum(p.actual - p.expected.mean for p in real.periods) == pytest.approx(real.lift.mean)


@pytest.mark.parametrize("seed", range(6))
def test_the_interval_touches_zero_at_the_level_of_the_p_value(seed):
    panel = lifted(simulated(seed), 0.01 * (seed - 3))
    edge = read(panel, level=1 - read(panel).p_value)
    for estimate in (edge.lift, edge.relative_lift):
        assert min(abs(estimate.low), abs(estimate.high)) < 1e-6 * abs(estimate.mean)


def test_the_order_of_rows_and_the_currency_change_nothing():
    table = as_table(simulated())
    other = table.sample(frac=1, random_state=0).assign(revenue=lambda rows: 1e3 * rows.revenue)
    assert read(other).relative_lift.to_dict() == pytest.approx(read(table).relative_lift.to_dict())


def test_a_cooldown_counts_what_arrives_after_the_end():
    panel = simulated()
    late = lifted(panel, 0.3, periods=slice(76, 78))
    assert read(late).lift.mean == read(panel).lift.mean
    gained = read(late, cooldown=2).lift.mean - read(panel, cooldown=2).lift.mean
    assert gained == pytest.approx(0.3 * panel.outcome[76:78, :4].sum())
    assert read(late, cooldown=2).end == DATES["end"]


@pytest.mark.parametrize(
    ("before", "others", "during", "change"),
    [(50, 80, 0, -80), (0, 80, 0, -80), (50, 50, 150, 100), (0, 0, 70, 70)],
)
def test_the_change_of_spend_is_read_from_the_panel(before, others, during, change):
    panel = simulated(noise=0.001)
    size = panel.outcome[:72].mean(axis=0) / 1e3
    spend = np.full(panel.outcome.shape, float(before))
    spend[72:76, :4], spend[72:76, 4:] = during, others
    found = read(replace(panel, spend={"tv_spend": spend * size, "search_spend": 0 * spend + size}))
    assert found.channel == "tv_spend"
    assert found.spend == pytest.approx(4 * change * size[:4].sum(), rel=0.01)


def test_money_withheld_has_a_positive_return_and_a_wrong_sign_is_pointed_out():
    dark = lifted(simulated(), -0.2)
    found = read(dark, spend=-5000)
    assert 0 < found.roas.low < found.roas.mean < found.roas.high
    assert not found.warnings
    assert "as negative" in read(dark, spend=5000).warnings[0]


def test_one_cell_is_no_control_for_another():
    panel, cells = simulated(), {"tv": TREATED, "search": ["geo 04", "geo 05"]}
    quiet = read(panel, treated=cells, spend=[100, -100])
    loud = read(lifted(panel, 0.5), treated=cells, spend={"search": -100, "tv": 100})
    assert loud.cells[1].roas.mean == quiet.cells[1].roas.mean
    assert loud.table().channel.tolist() == ["tv", "search"]


def test_missing_cells_zeros_and_a_huge_geo_are_ordinary():
    panel, rng = lifted(simulated(), 0.15), np.random.default_rng(0)
    panel.outcome[:, 10] *= 100
    panel.outcome[:, 11] = rng.poisson(0.4, 80)
    panel.outcome[:, 12] = 0
    panel.outcome[:60, 13] = np.nan
    found = read(as_table(panel).sample(frac=0.97, random_state=0))
    assert found.relative_lift.low < 0.15 < found.relative_lift.high < 0.22
    assert "Left out geo 12 and geo 13" in " ".join(found.notes)


def test_days_on_which_every_geo_is_shut_are_ordinary():
    panel = lifted(simulated(n_periods=120, days=1), 0.1, periods=slice(99, 120))
    panel.outcome[6::7] = 0
    found = read(panel, start="2024-04-09", end="2024-04-29")
    assert 0.05 < found.relative_lift.low < 0.1 < found.relative_lift.high


def test_an_export_without_rows_for_no_sales_reads_as_one_with_them():
    panel = simulated()
    table = as_table(replace(panel, outcome=1.0 * np.random.default_rng(0).poisson(2, (80, 24))))
    assert read(table[table.revenue > 0]).lift.mean == pytest.approx(read(table, keep="zeros").lift.mean)


def test_a_geo_may_have_a_comma_in_its_name():
    panel = simulated()
    panel = replace(panel, geos=("Albany, NY", "Albany", *panel.geos[2:]))
    assert read(panel, treated="Albany, NY,geo 03").geos == ("Albany, NY", "geo 03")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"treated": "geo 99"}, "Unknown geo"),
        ({"treated": None}, "either `design`"),
        ({"treated": simulated().geos}, "No geo is left"),
        ({"treated": {"a": "geo 00", "b": "geo 00"}}, "two groups"),
        ({"treated": {"a": "geo 00", "b": "geo 01"}, "spend": 5}, "once for each"),
        ({"start": "2024-01-15", "end": "2024-02-11"}, "at least 8 weeks"),
        ({"start": "2024-03-04", "end": "2024-04-28", "control": "geo 09"}, "too few pretend tests"),
        ({"start": "19/05/2025"}, "must be a date"),
        ({"start": "2020-01-01"}, "the panel runs from"),
        ({"end": None}, "`start` and `end`"),
        ({"end": "2025-05-01"}, "ends before it starts"),
        ({"cooldown": 9}, "shorter `cooldown`"),
        ({"cooldown": -1}, "whole number"),
        ({"spend": 0}, "other than 0"),
    ],
)
def test_what_allows_no_honest_answer_is_refused(options, message):
    with pytest.raises(uncurse.InputError, match=message):
        read(simulated(), **options)


def test_stores_are_found_as_geos():
    table = as_table(simulated())
    assert read(table.rename(columns={"geo": "Store ID"})).lift.mean == read(table).lift.mean


def test_spend_that_did_not_change_gives_no_return():
    panel = simulated()
    found = read(replace(panel, spend={"tv_spend": np.ones((80, 24))}), channel="tv")
    assert found.roas is None
    assert "hardly changed" in found.notes[0]


def test_a_national_history_is_refused():
    with pytest.raises(uncurse.InputError, match="`geo`"):
        read(as_table(simulated(n_geos=1)))


@pytest.mark.skipif(not GOOGLE.exists(), reason="needs the shared data")
def test_googles_example_returns_about_three():
    treated = pd.read_csv(GOOGLE).query("group == 2").geo.unique()
    found = uncurse.lift(GOOGLE, treated=treated, start="2015-02-16", end="2015-03-15")
    assert found.spend == pytest.approx(50_000, rel=1e-3)
    assert found.roas.mean == pytest.approx(2.96, abs=0.16)
