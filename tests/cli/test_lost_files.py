"""No command replaces what it was given, and each reads the sheet that was meant."""

import json
import os
import shlex
import stat
import sys

import numpy as np
import pandas as pd
import pytest
from formats.peer_models import archives
from formats.peer_models.robyn_exports import IDS, write_export

import uncurse
from uncurse.cli.app import main
from uncurse.formats.atomic import replacing

posix = pytest.mark.skipif(os.name != "posix", reason="uses links and modes")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """A command's exit status, and its error or else its output."""
    monkeypatch.chdir(tmp_path)

    def command(line):
        monkeypatch.setattr(sys, "argv", ["uncurse", *shlex.split(line)])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        return stopped.value.code, printed.err if stopped.value.code else printed.out

    return command


@pytest.mark.parametrize("source", ["run", f"run/RobynModel-{IDS[0]}.json"])
def test_no_part_of_a_robyn_export_is_replaced_but_our_own_output_is(source, run, tmp_path):
    (folder := tmp_path / "run").mkdir()
    write_export(folder)
    (folder / "weekly.csv").write_bytes((folder / "raw_data.csv").read_bytes())
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for path in before:
        code, error = run(f"plan {source} -o run/../run/{path.name}")
        assert (code, "Choose another name" in error) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    for name in ("plan.csv", "plan.json") * 2:
        assert run(f"plan {source} --by period --periods 3 -o run/{name}")[0] == 0


@pytest.mark.parametrize("taken", ["history.csv", "truth.csv"])
def test_a_simulation_replaces_only_itself_unless_told(taken, run, tmp_path):
    line = "simulate -o history.csv --truth truth.csv --channels 2 --years 1"
    (tmp_path / taken).write_text("date,revenue\n2024-01-01,5\n")
    code, error = run(line)
    assert (code, f"{taken} is already there" in error) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        taken: "date,revenue\n2024-01-01,5\n"
    }
    assert run(f"{line} --overwrite")[0] == run(line)[0] == 0
    assert len(pd.read_csv("history.csv")) == 52


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions_and_its_link(mode, tmp_path):
    file, link = tmp_path / "plan.csv", tmp_path / "latest.csv"
    file.write_text("earlier")
    file.chmod(mode)
    if os.geteuid() == 0:
        os.chown(file, 1234, 5678)
    before = file.stat()
    link.symlink_to(file)
    with replacing(link) as draft:
        draft.write_text("later")
    after = file.stat()
    assert (file.read_text(), link.is_symlink()) == ("later", True)
    assert (stat.S_IMODE(after.st_mode), after.st_uid, after.st_gid) == (mode, before.st_uid, before.st_gid)


@posix
def test_what_is_not_a_file_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "plan.csv")
    with pytest.raises(uncurse.InputError, match="not a file"), replacing(tmp_path / "plan.csv"):
        pass
    assert (tmp_path / "plan.csv").is_fifo()


def test_score_reads_the_sheet_that_is_named(run, tmp_path):
    rows = [(name, 50, x, 9 * x**0.5) for name in ("tv", "search") for x in np.linspace(0, 200, 9)]
    curves = pd.DataFrame(rows, columns=["channel", "current_spend", "spend", "response"])
    curves.to_csv("curves.csv", index=False)
    with pd.ExcelWriter("book.xlsx", engine="xlsxwriter") as book:
        for sheet, spend in {"Base": [50, 50], "Growth": [70, 60]}.items():
            pd.DataFrame({"channel": ["tv", "search"], "spend": spend}).to_excel(book, sheet_name=sheet)
        curves.to_excel(book, sheet_name="Curves", index=False)
    for line, budget in {
        "curves.csv book.xlsx": 100,
        "curves.csv book.xlsx --sheet Growth": 130,
        "curves.csv book.xlsx --plan-sheet Growth": 130,
        "book.xlsx book.xlsx --sheet Curves --plan-sheet Growth": 130,
    }.items():
        assert json.loads(run(f"score {line} --json")[1])["budget"] == budget
    assert "Growth" in run("score curves.csv book.xlsx --sheet Grwth")[1]
    for line, way in {
        "score curves.csv": "give --plan-sheet",
        "plan curves.csv --today": "save it as",
    }.items():
        shown = " ".join(run(f"{line} book.xlsx")[1].split())
        assert f"Read sheet 'Base' of book.xlsx. To read 'Growth' and 'Curves' instead, {way}" in shown


@pytest.mark.parametrize("by", ["channel", "geo", "period", "month"])
def test_score_reads_our_own_workbooks(by, tmp_path):
    model = uncurse.load(archives.unpacked("meridian-2.1.0/geo_priced.binpb", tmp_path))
    result = plan = uncurse.optimize(model, by=by, periods=6)
    for name in ("plan.xlsx", "score.xlsx"):
        result.save(tmp_path / name)
        result = uncurse.score(model, tmp_path / name, periods=6)
        np.testing.assert_allclose(result.table()["spend"], plan.table()["spend"], rtol=1e-12)
