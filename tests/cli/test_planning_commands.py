"""The planning commands, run through the entry point as a shell would."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from uncurse import __version__, load, optimize
from uncurse.cli.app import main

NAMES = ["[bold]tv", "=1+1", "検索"]


@pytest.fixture
def run(monkeypatch, capsys):
    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["uncurse", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return invoke


@pytest.fixture
def curves(tmp_path):
    heights = np.random.default_rng(0).lognormal(np.log([30, 20, 25]), 0.2, (40, 3))
    rows = [
        (name, draw, spend, heights[draw, i] * spend**0.5, 100)
        for i, name in enumerate(NAMES)
        for draw in range(40)
        for spend in range(0, 301, 25)
    ]
    pd.DataFrame(rows, columns=["channel", "draw", "spend", "response", "current_spend"]).to_csv(
        tmp_path / "curves.csv", index=False
    )
    return tmp_path / "curves.csv"


def test_the_plan_opens_with_the_decision_and_keeps_names_as_text(run, curves):
    code, out, _ = run("plan", curves, "--value-per-unit", "1")
    assert code == 0
    action = optimize(curves, value_per_unit=1).verdict.action
    assert out.lower().startswith(action.replace("_", " "))
    assert all(
        phrase in " ".join(out.split())
        for phrase in (*NAMES, "beats today's plan", "The next dollar", "Equal return")
    )


def test_json_is_alone_on_standard_output_and_equals_the_api(run, curves, tmp_path):
    code, out, _ = run(
        "plan", curves, "--budget", "$330", "--range", 0.8, 1.5, "--json", "-o", tmp_path / "plan.json"
    )
    printed, direct = json.loads(out), optimize(curves, 330, range=(0.8, 1.5)).to_dict()
    assert code == 0
    assert printed == json.loads((tmp_path / "plan.json").read_text()) == direct
    assert set(printed) >= {
        "format",
        "level",
        "n_draws",
        "budget",
        "spent",
        "response",
        "current_response",
        "carried_in_response",
        "expected_uplift",
        "in_sample_uplift",
        "pooled_uplift",
        "shadow_price",
        "expected_regret",
        "solver_gap",
        "sampling_gap",
        "notes",
        "channels",
        "constraints",
    }
    assert set(printed["channels"][0]) >= {
        "channel",
        "geo",
        "current_spend",
        "spend",
        "spend_low",
        "spend_high",
        "allocation_instability",
        "response",
        "current_response",
        "marginal_roas",
        "binding",
        "extrapolated",
    }


def test_a_written_plan_holds_no_formula_and_can_be_scored(run, curves, tmp_path):
    run("plan", curves, "-o", tmp_path / "plan.csv")
    assert "\n'=1+1," in (tmp_path / "plan.csv").read_text(encoding="utf-8-sig")
    code, out, _ = run("score", curves, tmp_path / "plan.csv", "--json")
    assert code == 0
    assert json.loads(out)["response"] == pytest.approx(optimize(curves).response.to_dict())


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["plan", "--goal", "break-even", "--value-per-unit", 1], "breaks even"),
        (["plan", "--goal", "response=700", "--probability", 0.8], "with an 80% chance"),
        (["plan", "--objective", "cvar10", "--holdout", "split", "--pool"], "adds to cvar10"),
        (["frontier", "--points", 9, "--value-per-unit", 1], "stops paying"),
        (["frontier", "--budgets", "100,200,0.3k"], "(today)"),
    ],
)
def test_options_reach_the_planner(run, curves, arguments, phrase):
    code, out, _ = run(arguments[0], curves, *arguments[1:])
    assert code == 0
    assert phrase in " ".join(out.split())


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["--range", 1.5, 2], "over the budget"),
        (["--budget", "lots"], "lots"),
        (["--goal", "raos=2"], "Did you mean 'roas'"),
        (["--budget", "+10%"], "is a change or a share"),
        (["--budget", "+200k"], "is a change or a share"),
        (["-o", "plan.pdf"], "formats are"),
        (["-o", "no/such/plan.csv"], "does not exist"),
    ],
)
def test_bad_input_exits_2_with_its_cause(run, curves, arguments, phrase):
    code, out, error = run("plan", curves, "--json", *arguments)
    assert (code, out) == (2, "")
    assert phrase in error


def test_an_output_never_overwrites_an_input(run, curves):
    before = curves.read_bytes()
    assert run("plan", curves, "-o", curves)[0] == 2
    assert curves.read_bytes() == before


def test_importing_and_help_load_nothing_heavy():
    script = "import sys, uncurse.cli.app; print({'numpy', 'numba', 'pandas', 'pydantic'} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
        == "set()\n"
    )


def test_every_reference_model_is_planned(run, shared_data):
    for path in [*shared_data.glob("models/*/*.nc"), *shared_data.glob("models/*/*.binpb")]:
        code, out, _ = run("plan", path)
        assert code == 0
        assert out.startswith(("Move ", "Test first", "Hold ")), path.name
        assert ("WARNING" in out.partition("\n\n")[0]) == path.name.startswith("d_"), path.name


def test_separators_inside_a_list_of_budgets_are_refused(run, curves):
    code, _, error = run("frontier", curves, "--budgets", "1,000,2,000")
    assert code == 2
    assert "Commas separate the budgets" in error


def test_a_typed_plan_takes_thousands_and_millions(run, curves, tmp_path):
    names = [arm["channel"] for arm in json.loads(run("plan", curves, "--json")[1])["channels"]]
    rows = [f"{name},{spend}" for name, spend in zip(names, ["0.12k", "$0.0001M", "80"], strict=True)]
    (typed := tmp_path / "typed.csv").write_text("\n".join(["channel,spend", *rows]), encoding="utf-8")
    scored = json.loads(run("score", curves, typed, "--json")[1])
    assert [arm["spend"] for arm in scored["channels"]] == [120, 100, 80]


def test_every_output_is_written_and_none_if_one_cannot_be(run, curves, tmp_path):
    table, saved = tmp_path / "plan.csv", tmp_path / "plan.json"
    assert run("plan", curves, "-o", table, "-o", tmp_path / "plan.doc")[0] == 2
    assert not table.exists()
    assert run("plan", curves, "-o", table, "--output", saved)[0] == 0
    spend = [row["spend"] for row in json.loads(saved.read_text())["channels"]]
    assert pd.read_csv(table)["spend"].tolist() == pytest.approx(spend)


def test_a_fit_saves_its_model_and_its_report_at_once(run, tmp_path):
    history, model, report = (tmp_path / name for name in ("history.csv", "model.nc", "fit.json"))
    run("simulate", "--channels", 2, "--years", 1, "-o", history)
    assert run("fit", history, "--draws", 50, "--chains", 2, "-o", model, "-o", report)[0] == 0
    assert load(model).to_dict()["channels"] == json.loads(report.read_text())["channels"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("plan c.csv --budget 1 --budget=2", "--budget is given 2 times. Give it once."),
        ("plan c.csv --range 0 2 --range 1 3", "--range is given 2 times."),
        ("plan c.csv --pool --no-pool", "--pool or --no-pool is given 2 times."),
        ("fit h.csv --spend tv --spend radio", "Give it once, with commas between the names."),
        ("simulate -o a.csv --output b.csv", "--output or -o is given 2 times."),
    ],
)
def test_an_option_is_not_silently_overwritten(run, words, message):
    code, _, error = run(*words.split())
    assert code == 2
    assert message in error


def test_the_version_is_printed_and_help_gives_switches_no_value(run):
    assert run("--version")[:2] == (0, f"uncurse {__version__}\n")
    for words in (["--help"], ["plan", "--help"]):
        code, out, _ = run(*words)
        assert (code, "--help" in out, "bool" in out) == (0, True, False)
