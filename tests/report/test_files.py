"""Writing files, from Python and from the command line."""

import hashlib
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import platformdirs
import pytest
from builders import problem_p

import uncurse
from uncurse.cli.app import main
from uncurse.report import vega
from uncurse.report.numbers import amount


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, names):
    spend = np.linspace(0, 1e5, 11)
    rows = [(name, 2e4, x, (300 + 40 * at) * x**0.5) for at, name in enumerate(names) for x in spend]
    pd.DataFrame(rows, columns=["channel", "current_spend", "spend", "response"]).to_csv(
        tmp_path / "my curves.csv", index=False
    )
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["uncurse", "plan", "my curves.csv", *arguments])
        with pytest.raises(SystemExit, match="0"):
            main()
        return capsys.readouterr().out

    return command


def test_a_number_is_the_same_in_the_terminal_json_page_and_workbook(run, tmp_path, names):
    terminal, plan = run("-o", "plan.html"), json.loads(run("--json", "-o", "plan.xlsx"))
    page = (tmp_path / "plan.html").read_text(encoding="utf-8").partition("</main>")[0]
    sheet = pd.read_excel("plan.xlsx", sheet_name="Plan", index_col=0, engine="openpyxl")
    for arm in plan["channels"]:
        assert any(
            arm["channel"] in line and f" {amount(arm['spend'])}" in line for line in terminal.splitlines()
        )
        assert f"<td>{amount(arm['spend'])}</td>" in page
        assert sheet["Plan"][arm["channel"]] == pytest.approx(arm["spend"], rel=1e-15)
    for key in ("expected_uplift", "shadow_price", "response"):
        assert amount(plan[key]["mean"]) in terminal
        assert amount(plan[key]["mean"]) in page
    assert {arm["channel"] for arm in plan["channels"]} == set(names)


def test_a_page_records_its_command_and_input(run, tmp_path):
    run("--json", "-o", "plan.html", "--budget", "150k")
    page = (tmp_path / "plan.html").read_text(encoding="utf-8")
    assert "<code>uncurse plan &#39;my curves.csv&#39; --budget 150k</code>" in page
    assert hashlib.sha256((tmp_path / "my curves.csv").read_bytes()).hexdigest() in page


@pytest.mark.parametrize("suffix", ["html", "xlsx"])
def test_the_same_input_gives_the_same_bytes(run, tmp_path, suffix):
    run("-o", f"a.{suffix}")
    run(f"--output=b.{suffix}")
    assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()


def test_json_files_hold_the_results_dictionary(result, tmp_path):
    result.save(tmp_path / "result.json")
    assert json.loads((tmp_path / "result.json").read_text()) == result.to_dict()


def test_a_choice_is_streamed_and_never_built_whole(made, tmp_path, monkeypatch):
    whole = uncurse.Choice.to_dict
    monkeypatch.setattr(
        uncurse.Choice,
        "to_dict",
        lambda choice: pytest.fail("built whole") if choice.groups else whole(choice),
    )
    made("choice_long").save(tmp_path / "choice.json")
    assert json.loads((tmp_path / "choice.json").read_text()) == whole(made("choice_long"))


def test_a_csv_cannot_run_a_name_as_a_formula(made, tmp_path):
    made("plan").save(tmp_path / "plan.csv")
    assert "'=1+1" in set(pd.read_csv(tmp_path / "plan.csv")["channel"])


def test_an_unknown_format_or_a_result_without_a_report_is_refused(made, tmp_path):
    with pytest.raises(uncurse.InputError, match=r"the formats are \.html, \.xlsx"):
        made("plan").save(tmp_path / "plan.doc")
    with pytest.raises(uncurse.InputError, match="A MediaModel has no report"):
        uncurse.write(problem_p(), tmp_path / "model.html")
    assert not list(tmp_path.iterdir())


def test_the_chart_library_is_kept_on_disk_where_that_is_possible(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    for folder in (tmp_path / "file" / "impossible", tmp_path / "cache"):
        monkeypatch.setattr(platformdirs, "user_cache_path", lambda name, folder=folder: folder)
        script = vega.library.__wrapped__()
        assert "vegaEmbed" in script
    (kept,) = (tmp_path / "cache").iterdir()
    assert kept.read_text(encoding="utf-8") == script
    assert "</script" not in script.lower()


@pytest.mark.parametrize(
    ("module", "unneeded"),
    [("report.files", "rich numpy"), ("report.html", "rich numba"), ("choosing.curse", "pyarrow numba")],
)
def test_a_module_loads_only_what_it_needs(module, unneeded):
    code = f"import sys, uncurse.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {*unneeded.split(), "pandas"} & set(loaded)
