import json

import pytest
import typer
from typer.testing import CliRunner

from uncurse.choosing.choose import choose as choose_among
from uncurse.cli import choose, curse
from uncurse.errors import InputError
from uncurse.report import choice_json

ARMS = (
    "Arm;Conversions;Visitors\ncontrol;300;10.000\n[red]B\x1b;345;10.050\nC;390;9.980\nTotal;1.035;30.030\n"
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command("choose")(choose.command)
    app.command("curse")(curse.command)

    def run(line, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        return CliRunner().invoke(app, line, catch_exceptions=False).stdout

    return run


def test_choose_prints_both_views_and_keeps_names_as_text(run):
    shown = run("choose arms.csv --status-quo control --crossfit --bootstrap", arms=ARMS)
    for part in ("Choose C: worth 3.", "claim 3.9", "Hybrid", "Cross-fitted", r"[red]B\x1b", "row of totals"):
        assert part in shown
    assert "Keep the status quo" in run("choose arms.csv --status-quo 5%")
    assert "Choose control and" in run("choose arms.csv --lower-is-better --top 2")


def test_choose_writes_json_and_csv(run, tmp_path):
    files = {"x": "name,estimate,err\na,2,1\nb,0,1\n", "r": ",a,b\na,1,0.5\nb,0.5,1\n"}
    line = "choose x.csv --column se=err --prior-mean 0 --prior-sd 1 --json -o out.csv --correlation"
    found = json.loads(run(f"{line} r.csv", **files))
    assert found == json.loads(run(f"{line} 0.5"))
    assert found["groups"][0]["options"][0]["adjusted"]["mean"] == pytest.approx(16 / 15)
    assert (
        (tmp_path / "out.csv").read_text().startswith("name,estimate,se,adjusted,low,high,prob_best,chosen")
    )


def test_json_in_pieces_is_the_whole(monkeypatch):
    monkeypatch.setattr(choice_json, "_OPTIONS_AT_A_TIME", 2)
    table = {"group": list("xxxxxyy"), "name": [*"abcdef", '"]}'], "estimate": range(7), "se": [1] * 7}
    choice = choose_among(table, top=2, status_quo=1)
    assert json.loads("".join(choice_json.json_pieces(choice))) == choice.to_dict()


def test_many_groups_get_an_overview(run):
    rows = "".join(f"g{group},{name},{group * at},1\n" for group in range(25) for at, name in enumerate("ab"))
    shown = run("choose x.csv --bootstrap --status-quo 1", x="group,name,estimate,se\n" + rows)
    assert "of 25 groups" in shown
    assert "And 5 more groups" in shown


def test_curse(run):
    assert "disappoint by 0.846" in run("curse --options 3")
    assert json.loads(run("curse --value -1 --value 0 --value 1 --json"))[
        "expected_disappointment"
    ] == pytest.approx(0.543168)
    assert "add 5.00 over the average" in run("curse x.csv --noise 10%", x="name,value\na,100\nb,110\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("curse", "Give one of"),
        ("curse --options 3 --status-quo a", "need a table"),
        ("curse x.csv --spread 1", "--spread is for a planned study"),
        ("choose x.csv --column year", "group=year"),
        ("choose x.csv --covariance r.csv -o r.csv", "also an input"),
    ],
)
def test_faults_are_named(run, line, message):
    with pytest.raises(InputError, match=message):
        run(line, x=ARMS, r="")
