"""The manual's examples run, each page's in order and in one folder, and its links lead somewhere."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from uncurse.cli.app import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
VERDICT = re.compile(r"Test first.*|Move |Hold")  # the figures after it may differ between machines
NEEDS_A_PEER = "mmm-framework.md"  # run with that reader's tests, on their stand-ins


def run(command, monkeypatch):
    monkeypatch.setattr(sys, "argv", shlex.split(command, comments=True))
    with pytest.raises(SystemExit) as stopped:
        main()
    assert stopped.value.code == 0, command


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if re.search("```(sh|console|python)", page.read_text()) and page.name != NEEDS_A_PEER
    ],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"uncurse": __import__("uncurse")}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path("rules.toml").write_text(code)
        elif language == "sh":
            for command in re.findall(r"^uncurse .*", code, re.MULTILINE):
                run(command, monkeypatch)
        elif language == "text" and (verdict := VERDICT.match(code)):
            assert verdict[0] in capsys.readouterr().out
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", code, re.MULTILINE):
                if command.startswith("cat "):
                    Path(command.removeprefix("cat ")).write_text(shown)
                else:
                    run(command, monkeypatch)
                    assert " ".join(shown.split()) in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_figures_are_drawn(tmp_path):
    from examples import figures

    figures.main(tmp_path, runs=1)
    assert "Held out" in (tmp_path / "overstatement.svg").read_text()
    assert len(list(tmp_path.glob("*.svg"))) == 3


def test_the_reference_is_that_of_the_code():
    from docs import make_reference

    stored = make_reference.PAGE.read_text(encoding="utf-8")
    assert stored == make_reference.text(), "run `python docs/make_reference.py`"
