import sys
from pathlib import Path

import pytest

from uncurse.cli.app import main
from uncurse.cli.groups import input_files

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_text_is_an_input_only_if_it_names_a_file(tmp_path):
    (today := tmp_path / "today.csv").touch()
    found = input_files([tmp_path / "model.nc"], today=str(today), spend="tv," * 200, geo=str(tmp_path))
    assert found == [tmp_path / "model.nc", today]


def test_a_list_longer_than_a_file_name_can_be_does_not_stop_the_output(tmp_path, monkeypatch):
    (page := tmp_path / "plan.html").write_text("an earlier page")
    followers = "search," + " " * 300 + "tv"
    words = ["plan", str(EXAMPLES / "curves.csv"), "--follows-demand", followers, "-o", str(page)]
    monkeypatch.setattr(sys, "argv", ["uncurse", *words])
    with pytest.raises(SystemExit) as stopped:
        main()
    assert stopped.value.code == 0
    assert "<html" in page.read_text(encoding="utf-8")
