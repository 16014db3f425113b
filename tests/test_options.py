"""Options as classes, as keywords and as flags, and the errors that name them."""

import inspect
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import uncurse
from uncurse import FitOptions, InputError, Settings
from uncurse.cli.app import app
from uncurse.errors import naming_keywords
from uncurse.fitting.fit import prepare
from uncurse.request import Request

SPEND = np.linspace(0, 200, 201)
CURVES = uncurse.Curves.from_grid(
    SPEND, [8 * SPEND**0.5, 6 * SPEND**0.5], channels=["tv", "search"], current=[50, 50]
)
HISTORY = "examples/history.csv"
ESTIMATES = {"name": ["a", "b"], "estimate": [1, 2], "se": [1, 1]}


def in_python(message):
    @naming_keywords
    def fail():
        raise InputError(message)

    with pytest.raises(InputError) as raised:
        fail()
    assert raised.value.with_flags == message
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)  # as from another process
    return str(raised.value)


def test_every_verb_takes_settings():
    narrow = Settings(range=(0.9, 1.1))
    bounded = pytest.approx({"tv": 55, "search": 45})
    assert uncurse.optimize(CURVES, narrow).spend == bounded
    assert uncurse.optimize(CURVES, 100, settings=narrow).spend == bounded
    assert uncurse.optimize(CURVES, narrow, range=(0, 2)).spend["tv"] == pytest.approx(64, rel=1e-3)
    score = uncurse.score(CURVES, {"tv": 50, "search": 50}, narrow)
    assert score.best_response.mean == pytest.approx(8 * 55**0.5 + 6 * 45**0.5)
    points = uncurse.frontier(CURVES, narrow, points=3).points
    assert [point.budget for point in points] == pytest.approx([90, 100, 110])
    with pytest.raises(InputError, match="Leave out the budget"):
        uncurse.audit(HISTORY, Settings(budget=5))


def test_settings_hold_tables_as_keywords_do():
    today = pd.DataFrame({"channel": ["tv", "search"], "spend": [20, 60]})
    assert uncurse.optimize(CURVES, Settings(today=today)).current_budget == 80


def test_settings_are_checked_as_they_are_made():
    assert Settings(by="GEO", start="2027-03") == Settings(by="geo", start="2027-03-01")
    with pytest.raises(InputError, match="Unknown `by` value 'goe'"):
        Settings(by="goe")
    with pytest.raises(InputError, match="`pool` must be True or False, not 'no'"):
        Settings(pool="no")
    with pytest.raises(InputError, match="Settings`, not a dict"):
        uncurse.optimize(CURVES, settings={"budget": 5})


def test_fit_takes_its_options_and_a_keyword_wins(monkeypatch):
    monkeypatch.setattr(
        "uncurse.fitting.fit.fit_history", lambda history, chosen, level: (history, chosen, level)
    )
    options = FitOptions(spend=["tv_spend", "search_spend"], draws=50, chains=3, level=0.8)
    history, chosen, level = uncurse.fit(HISTORY, options, chains=2)
    assert (set(history.spend), chosen.draws, chosen.chains, level) == (
        {"tv_spend", "search_spend"},
        50,
        2,
        0.8,
    )


def test_a_misspelt_keyword_is_matched_among_all_options():
    with pytest.raises(InputError, match="Did you mean 'max_lag'"):
        uncurse.optimize(HISTORY, maxlag=3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: uncurse.optimize(CURVES, encoding="cp1252"), "`encoding` is for reading a table"),
        (lambda: uncurse.optimize(CURVES, sheet="A"), "`sheet` names the sheet of the source"),
        (lambda: uncurse.optimize(CURVES, roas_priors={"tv": (1, 2)}), "`roas_priors` is for fitting"),
        (lambda: uncurse.frontier(CURVES, test_precision=0.1), "`test_precision` is for"),
        (lambda: uncurse.score(CURVES, [50, 50], test_precision=0.1), "`test_precision` is for"),
        (lambda: uncurse.load(CURVES, decimal="comma"), "`decimal` is for reading a table"),
        (lambda: uncurse.fit(pd.read_csv(HISTORY), encoding="cp1252"), "`encoding` is for a text file"),
        (lambda: uncurse.read_table({"a": [1]}, sheet="A"), "no sheets"),
        (lambda: uncurse.frontier(CURVES, [90, 100], points=5), "`budgets` and `points` each"),
        (lambda: uncurse.score(CURVES, [50, 50], plan_sheet="A"), "not a workbook"),
        (lambda: uncurse.score(CURVES, [50, 50], decimal="comma"), "`decimal` is for reading a table"),
        (lambda: uncurse.score(CURVES, [50, 50], spend_columns="tv"), "`spend_columns` is for fitting"),
        (lambda: uncurse.fit(HISTORY, national="tv_spend"), "`national` is for a history with several"),
        (lambda: uncurse.choose(ESTIMATES, interval_level=0.8), "`interval_level` is for a table with"),
        (lambda: uncurse.fit(prepare(HISTORY)[0], outcome="x"), "`outcome` is for a table"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_encoding_holds_for_a_second_file(tmp_path):
    (tmp_path / "today.csv").write_text("channel,spend\ntv,20\nsearch,60\n", encoding="utf-16")
    assert uncurse.optimize(CURVES, today=tmp_path / "today.csv", encoding="utf-16").current_budget == 80


def test_evidence_about_imported_curves_reaches_their_settings():
    tests = {"channel": ["tv"], "lift": [3.0]}
    _, chosen = Request(None, {"lift_tests": tests, "follows_demand": "tv"}).opened(CURVES)
    assert (chosen.lift_tests.numbers("lift").tolist(), chosen.follows_demand) == ([3.0], "tv")


def test_plan_has_a_flag_for_every_option():
    (plan,) = (command.callback for command in app.registered_commands if command.name == "plan")
    assert inspect.signature(plan).parameters.keys() >= {*Settings.names(), *FitOptions.names()}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Today's plan needs --max-lag, or the model's.", "Today's plan needs `max_lag`, or the model's."),
        ("Add --by geo or --no-pool.", "Add `by='geo'` or `pool=False`."),
        ("It is above --max-share 0.25. Raise it.", "It is above `max_share=0.25`. Raise it."),
        ("Give --where 'brand=A B' (--geo or not).", "Give `where='brand=A B'` (`geo` or not)."),
        ("Give --column se=ERR or --roas-prior.", "Give `columns={'se': 'ERR'}` or `roas_priors`."),
        (
            "Check --spend:\n  uncurse fit h.csv --spend a,b",
            "Check `spend`:\n  uncurse fit h.csv --spend a,b",
        ),
        ("Run `uncurse fit --draws 9` with --seed.", "Run `uncurse fit --draws 9` with `seed`."),
    ],
)
def test_an_error_in_python_names_keywords(message, expected):
    assert in_python(message) == expected


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from(["--by", "geo", "tv", " ", "--no-pool", "=", "é"])).map("".join))
def test_a_quoted_name_is_never_reworded(name):
    assert in_python(f"Unknown channel {name!r} in --rules.") == f"Unknown channel {name!r} in `rules`."


def test_several_sources_share_one_budget(tmp_path):
    for brand, height in (("north", 8), ("south", 6)):
        table = {"channel": "tv", "current_spend": 50, "spend": SPEND, "response": height * SPEND**0.5}
        pd.DataFrame(table).to_csv(tmp_path / f"{brand}.csv", index=False)
    files = [str(tmp_path / f"{brand}.csv") for brand in ("north", "south")]
    printed = json.loads(CliRunner().invoke(app, ["plan", *files, "--json"]).stdout)
    spend = {arm["channel"]: arm["spend"] for arm in printed["channels"]}
    assert spend == pytest.approx({"north: tv": 64, "south: tv": 36}, rel=1e-3)
    named = uncurse.optimize({"N": files[0], "S": uncurse.load(files[1])})
    assert named.spend == pytest.approx({"N: tv": 64, "S: tv": 36}, rel=1e-3)
    with pytest.raises(InputError, match="`follows_demand` is about one brand"):
        uncurse.optimize(files, follows_demand="tv")


def test_a_replanner_counts_evidence_once():
    def uplift(plan):
        return pytest.approx(plan.expected_uplift.mean, rel=1e-5)

    curves = uncurse.load("examples/curves.csv")
    doubted = uplift(uncurse.optimize(curves, follows_demand="all"))
    assert uncurse.optimize(curves).expected_uplift.mean != doubted
    assert uncurse.Replanner(curves, follows_demand="all").optimize().expected_uplift.mean == doubted
    fitted = uncurse.Replanner(HISTORY, follows_demand="all", draws=50, chains=2).optimize()
    assert "follows_demand" not in fitted.to_dict()["settings"]
