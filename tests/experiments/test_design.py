"""Designing a geo test, and going on from a design to its reading."""

import json
from dataclasses import replace

import builders
import numpy as np
import pandas as pd
import pytest
from geo_panels import as_table, simulated
from scipy.stats import norm
from typer.testing import CliRunner

import uncurse
from uncurse.cli.app import app
from uncurse.experiments.worth import Appraiser
from uncurse.response.model import Channel, MediaModel
from uncurse.response.saturation import Family, Saturation
from uncurse.response.source import Source

WHOLE = simulated(n_periods=84)
PAST = replace(WHOLE, dates=WHOLE.dates[:80], outcome=WHOLE.outcome[:80])
WEEKLY = 20_000.0


def straight_lines(**returns):
    """A model in which each channel spends WEEKLY, and returns a normal (mean, sd) on all of it."""
    rng, spend = np.random.default_rng(0), np.full((80, 1), WEEKLY)
    scores = norm.ppf((np.arange(2000) + 0.5) / 2000)
    channels = []
    for name, (mean, sd) in returns.items():
        height = 1e9 * (mean + sd * rng.permutation(scores))[:, None]
        channels.append(
            Channel(name, spend, spend, Saturation(Family.HILL, height, 0 * height + 1e9, 0 * height + 1))
        )
    return MediaModel(tuple(channels), PAST.dates, Source("a test", "revenue", is_money=True))


def test_the_limits_on_geos_hold_and_the_seed_picks_among_designs():
    limits = {"must_treat": "geo 05", "never_treat": ["geo 06", "geo 07"], "exclude": "geo 08"}
    designs = [uncurse.design(PAST, 4, max_share=0.2, seed=seed, **limits) for seed in (0, 0, 1, 2, 3)]
    sizes = pd.Series(PAST.outcome[-26:].sum(axis=0), PAST.geos)
    for design in designs:
        geos = design.cells[0].geos
        assert sizes[list(geos)].sum() <= 0.2 * sizes.sum()
        assert "geo 05" in geos
        assert {"geo 06", "geo 07"} <= set(design.control)
        assert sorted([*geos, *design.control, "geo 08"]) == list(PAST.geos)
    assert designs[0].to_dict() == designs[1].to_dict()
    assert len({design.cells[0].geos for design in designs}) > 1


@pytest.mark.slow
def test_the_promised_lift_is_found_about_four_times_in_five():
    found = []
    for seed in range(40):
        panel = simulated(seed, n_periods=64, n_geos=12)
        design = uncurse.design(panel, 4, start=panel.dates[60])
        panel.outcome[60:, np.isin(panel.geos, design.cells[0].geos)] *= 1 + design.cells[0].detectable_lift
        found.append(uncurse.lift(panel, design=design).lift.low > 0)
    assert np.mean(found) == pytest.approx(0.8, abs=2.5 * np.sqrt(0.16 / 40))


def test_money_is_sized_by_the_return_or_the_cap():
    (cell,) = uncurse.design(PAST, 4, roas=2).cells
    assert 2 * cell.spend == pytest.approx(cell.detectable_lift * cell.expected_outcome)
    (capped,) = uncurse.design(PAST, 4, roas=2, max_cost=cell.spend / 2).cells
    assert capped.cost == pytest.approx(cell.spend / 2)
    assert capped.roas_error == pytest.approx(2 * cell.roas_error)


def test_the_sheet_moves_the_panels_own_spend_at_an_unchanged_budget():
    panel = replace(PAST, spend={"tv_spend": PAST.outcome / 10, "search_spend": PAST.outcome / 30})
    sheet = uncurse.design(panel, 4, channels="tv,search").table()
    assert sheet.change.sum() == pytest.approx(0, abs=0.1)
    assert (sheet[sheet.channel == "search"].spend == 0).all()
    assert set(zip(sheet.start, sheet.end, strict=True)) == {("2025-07-14", "2025-08-10")}


def test_the_value_of_a_test_matches_the_closed_form():
    appraiser = Appraiser(straight_lines(known=(2, 0), unknown=(2, 0.5)), 28, "2025-07-14", {})
    trial = appraiser.trial([1], np.zeros(1), np.array([0.25]), np.array([0.4 * WEEKLY]))
    # Half a channel's year moves either way, on a posterior mean whose SD is 0.5² / hypot(0.5, 0.4).
    assert trial.value == pytest.approx(
        26 * WEEKLY * 0.25 / np.hypot(0.5, 0.4) * np.sqrt(2 / np.pi), rel=0.05
    )
    assert trial.lifts == pytest.approx([-2 * WEEKLY], rel=1e-3)


def test_a_model_picks_the_channel_in_doubt_within_the_cap_on_cost():
    model = straight_lines(radio=(2, 0.01), tv=(2, 1), search=(2, 0.01))
    design = uncurse.design(PAST, 4, model=model, max_cost=500)
    assert design.worth_running
    assert max(design.cells, key=lambda cell: cell.value).channel == "tv"
    assert sum(cell.cost for cell in design.cells) <= 500


def test_a_model_that_leaves_no_doubt_about_the_plan_advises_no_test():
    model = straight_lines(tv=(1, 0.05), search=(3, 0.05))
    design = uncurse.design(PAST, 4, model=model)
    assert (design.worth_running, design.cells) == (False, ())
    asked = uncurse.design(PAST, 4, model=model, channels="tv,search")
    assert not asked.worth_running
    assert sum(cell.spend for cell in asked.cells) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("multiple", "is_kept"), [(0.9, True), (-2.4, False), (0.5, False), (0, False)])
def test_a_test_that_did_not_run_as_designed_is_warned_of_and_loses_its_promise(multiple, is_kept):
    design = uncurse.design(PAST, 4, channels="tv", spend=4000).to_dict()
    design["cells"][0]["promised_lift"] = 6500.0
    spend, treated = np.full(WHOLE.outcome.shape, 5000.0), np.isin(WHOLE.geos, design["cells"][0]["geos"])
    spend[80:, treated] += multiple * 1000 / treated.sum()
    found = uncurse.lift(replace(WHOLE, spend={"tv": spend}), design=design)
    assert found.promised_lift == (6500 if is_kept else None)
    assert any("design was to spend 4,000 more on tv" in each for each in found.warnings) != is_kept


def test_a_test_that_was_cut_short_spent_less_and_promises_nothing():
    design = uncurse.design(PAST, 4, channels="tv", spend=4000).to_dict()
    design["cells"][0]["promised_lift"] = 6500.0
    found = uncurse.lift(WHOLE, design=design, end=WHOLE.dates[81])
    assert (found.spend, found.promised_lift) == (pytest.approx(2000), None)


@pytest.mark.parametrize(("outcome", "is_money"), [("sales", False), ("sales_usd", True), ("Umsatz", True)])
def test_only_an_outcome_that_is_money_sizes_a_test_by_itself(outcome, is_money):
    (cell,) = uncurse.design(as_table(PAST).rename(columns={"revenue": outcome}), 4).cells
    assert (cell.spend is not None) == is_money


def test_geos_kept_on_todays_plan_measure_the_plans_uplift():
    plan = uncurse.optimize(straight_lines(tv=(1, 0.05), search=(9, 0.05)))
    design = uncurse.design(PAST, 4, plan=plan)
    (cell,) = design.cells
    assert design.table().groupby("channel").spend.sum().tolist() == pytest.approx(
        [4 * WEEKLY * cell.share] * 2, rel=1e-3
    )
    weekly = plan.expected_uplift.mean / 52
    outcome, sizes = WHOLE.outcome.copy(), PAST.outcome[-26:].sum(axis=0)
    outcome[80:] += weekly * sizes / sizes.sum() * np.isin(WHOLE.geos, design.control)
    found = uncurse.lift(replace(WHOLE, outcome=outcome), design=design)
    assert cell.promised_lift == pytest.approx(-4 * weekly * cell.share)
    assert found.plan_uplift.low < 4 * weekly < found.plan_uplift.high
    assert found.plan_uplift.low > 0


@pytest.mark.parametrize(
    ("unit", "periods", "days"),
    [("D", 31, 31), ("D", 92, 92), ("W", 14, 98), ("M", 4, 122), ("M", None, 365)],
)
@pytest.mark.parametrize("has_record", [True, False])
def test_a_holdout_gets_the_part_of_the_plan_that_falls_in_its_days(unit, periods, days, has_record):
    channels = (builders.root(name, height, [100] * 27) for name, height in (("tv", 8), ("search", 6)))
    plan = uncurse.optimize(builders.model(*channels, unit=unit), periods=periods).to_dict()
    design = uncurse.design(PAST, 4, plan=plan if has_record else plan | {"record": None})
    expected = plan["current_budget"] * 28 / days * design.cells[0].share
    assert design.table().spend.sum() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"), [({"periods": 1}, "too short"), ({"history": True}, "replays")]
)
def test_a_plan_whose_length_is_not_known_is_not_tested(options, message):
    with pytest.raises(uncurse.InputError, match=message):
        uncurse.design(PAST, 4, plan=uncurse.optimize(builders.problem_p(), **options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"periods": 0}, "whole number"),
        ({"periods": 50}, "at least 100 weeks"),
        ({"max_share": 25}, "between 0 and 1"),
        ({"max_share": 0.001}, "no room"),
        ({"must_treat": PAST.geos[:15]}, "above `max_share"),
        ({"must_treat": "geo 01", "never_treat": "geo 01"}, "also barred"),
        ({"spend": 5, "roas": 2}, "one of them"),
        ({"max_cost": -1}, "above zero"),
        ({"kind": "heavy-up", "spend": -5}, "no heavy-up"),
        ({"kind": "sideways"}, "Unknown `kind`"),
        ({"plan": {"channels": 3}}, "cannot be used as a plan"),
        ({"plan": "absent.json"}, "Cannot read"),
    ],
)
def test_a_design_that_cannot_be_made_is_refused(options, message):
    with pytest.raises(uncurse.InputError, match=message):
        uncurse.design(PAST, **{"periods": 4} | options)


def test_from_design_to_lift_tests_on_the_command_line(tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    past, whole, test = tmp_path / "past.csv", tmp_path / "whole.csv", tmp_path / "test.json"
    as_table(PAST).to_csv(past, index=False)
    as_table(WHOLE).to_csv(whole, index=False)
    assert "5,000 less on TV" in run(
        "design", past, "--periods", 4, "--channels", "tv", "--spend", "-5k", "-o", test
    )
    (cell,) = json.loads(test.read_text())["cells"]
    printed = json.loads(run("lift", whole, "--design", test, "--json", "-o", tmp_path / "tests.csv"))
    (row,) = pd.read_csv(tmp_path / "tests.csv").to_dict("records")
    assert row == pytest.approx(
        {
            "channel": "tv",
            "start": "2025-07-14",
            "end": "2025-08-10",
            "spend": -5000,
            "geo": "|".join(cell["geos"]),
        }
        | {"lift": printed["lift"]["mean"], "se": printed["se"], "share": cell["share"]}
    )
    cells = ("--treated", "tv=geo 01,geo 02", "--treated", "radio=geo 03", "--spend", "1k", "--spend", "-1k")
    for suffix in ("html", "xlsx"):
        run("design", past, "--periods", 4, "--channels", "tv,radio", "-o", tmp_path / f"design.{suffix}")
        run(
            "lift",
            whole,
            *cells,
            "--start",
            "2025-07-14",
            "--end",
            "2025-08-10",
            "-o",
            tmp_path / f"lift.{suffix}",
        )
    assert len(pd.read_excel(tmp_path / "design.xlsx", "Media buyer's sheet", engine="openpyxl")) > 1
    assert "Actual against expected: radio" in (tmp_path / "lift.html").read_text(encoding="utf-8")
