"""Workbooks, read back by another library."""

import json
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from uncurse import InputError, choose
from uncurse.model.trust import graded
from uncurse.report import workbook


@pytest.fixture
def book(tmp_path):
    def opened(result):
        result.save(tmp_path / "report.xlsx")
        return openpyxl.load_workbook(tmp_path / "report.xlsx")

    return opened


def records(sheet):
    headers, *rows = sheet.values
    return {row[0]: dict(zip(headers, row, strict=True)) for row in rows}


def same(value):
    """A sheet keeps sixteen digits."""
    return pytest.approx(value, rel=1e-15)


def test_every_workbook_has_a_summary_assumptions_and_no_formula(book, result):
    sheets = book(result).worksheets
    assert (sheets[0].title, sheets[-1].title) == ("Summary", "Assumptions")
    cells = [cell for sheet in sheets for row in sheet.iter_rows() for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} <= {"s", "n", "d"}
    assert all(cell.number_format not in ("General", "@") for cell in cells if cell.data_type == "n")


def test_a_plans_numbers_are_those_of_its_json(book, made):
    sheets, plan = book(made("plan")), made("plan").to_dict()
    spend, returns = records(sheets["Plan"]), records(sheets["Marginal returns"])
    for arm in plan["channels"]:
        row, roas = spend[arm["channel"]], returns[arm["channel"]]
        assert [row["Today"], row["Plan"]] == same([arm["current_spend"], arm["spend"]])
        assert row["Best spend, 90% range: high"] == same(arm["spend_high"])
        assert row["Plan's revenue, 90% range: low"] == same(arm["response"]["low"])
        assert list(roas.values())[1:] == same(list(arm["marginal_roas"].values()))
    summary = {row[0]: row[1:4] for row in sheets["Summary"].values}
    for label, key in (
        ("Expected gain in revenue", "expected_uplift"),
        ("The next dollar returns", "shadow_price"),
    ):
        assert summary[label] == same(tuple(plan[key][part] for part in ("mean", "low", "high")))
    assert "検索" in {row[0]: row[1] for row in sheets["Assumptions"].values}["Setting: rules"]


def test_a_fits_numbers_are_those_of_its_json(book, made):
    sheets, model = book(made("fit")), made("fit")
    returns = records(sheets["Returns"])
    for row in model.to_dict()["channels"]:
        assert list(returns[row["channel"]].values())[1:8] == same(
            [row["spend"], *row["roas"].values(), *row["marginal_roas"].values()]
        )
    series = records(sheets["Over time"])
    assert [when.date() for when in series] == model.history.dates.tolist()
    assert [row["Fitted"] for row in series.values()] == same(model.fitted.sum(axis=1).tolist())


def test_a_workbook_holds_the_rows_that_a_page_cuts(book, made):
    assert book(made("plan_geos"))["Plan by channel and geo"].max_row == 451
    options = records(book(made("choice_long"))["Every option"])
    assert {name: row["Adjusted"] for name, row in options.items()} == same(
        {option.name: option.adjusted.mean for option in made("choice_long").group}
    )


@pytest.mark.parametrize("kind", ["plan", "score", "fit", "choice"])
def test_names_stay_text(book, made, names, kind):
    assert set(records(book(made(kind)).worksheets[1])) == set(names)


def test_more_rows_than_a_sheet_holds_are_refused(made, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_ROWS", 399)
    with pytest.raises(InputError, match=r"cannot hold 400 rows\. Write a \.csv"):
        made("choice_long").save(tmp_path / "long.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["plan", "choice_groups"])
def test_a_streamed_workbook_has_the_same_cells(book, made, monkeypatch, kind):
    def cells():
        sheets = book(made(kind)).worksheets
        return [
            (c.coordinate, c.value, c.number_format) for s in sheets for row in s.iter_rows() for c in row
        ]

    whole = cells()
    monkeypatch.setattr(workbook, "_MOST_IN_MEMORY", 0)
    assert cells() == whole


def test_groups_on_other_scales_keep_their_own_decimals(book):
    table = {"group": list("xxyy"), "estimate": [900, 700, 0.009, 0.007], "se": [100, 100, 0.002, 0.002]}
    raw = book(choose(table))["Every option"]["C"]
    assert [cell.number_format for cell in raw[1:]] == ["#,##0"] * 2 + ["#,##0.0000"] * 2


def test_a_missing_outcome_is_a_blank_and_is_left_out_of_the_grade(book, made):
    model = made("fit")
    outcome = model.history.outcome.copy()
    outcome[3], outcome[5, 0] = np.nan, np.nan
    gappy = graded(replace(model, history=replace(model.history, outcome=outcome)))
    rows = list(records(book(gappy)["Over time"]).values())
    assert rows[3]["Actual"] is None
    assert (rows[5]["Actual"], rows[5]["Fitted"]) == same((outcome[5, 1], model.fitted[5, 1]))
    assert gappy.trust == model.trust
    json.dumps(gappy.chart("fit").to_dict(), allow_nan=False)
