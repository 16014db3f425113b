"""Results in a notebook, and charts on their own."""

import json
from html import escape
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uncurse import InputError
from uncurse.report.charts.marks import bins


def test_every_result_shows_itself_without_a_script(result):
    shown = result._repr_html_()
    assert '<img src="data:image/svg+xml' in shown
    assert "<script" not in shown


def test_names_stay_text_in_a_notebook(made, names):
    shown = made("plan")._repr_html_()
    assert all(f">{escape(name)}</td>" in shown for name in names)


@pytest.mark.parametrize(
    ("kind", "charts"),
    [
        ("plan", ["allocation", "frontier", "next_dollar", "returns", "ladder", "gain", "curves"]),
        ("score", ["allocation", "totals", "returns"]),
        ("frontier", ["frontier", "allocation"]),
        ("fit", ["roas", "returns", "fit", "contributions"]),
        ("audit", ["arrival", "refits", "luck", "lucky_refits"]),
        ("choice_long", ["options", "shrinkage"]),
    ],
)
def test_each_chart_stands_alone_with_its_title_and_legend(made, kind, charts):
    found = made(kind).charts()
    assert list(found) == charts
    for chart in found.values():
        words = {text.text for text in ElementTree.fromstring(chart._repr_svg_()).findall(".//{*}text")}
        assert {chart.title, *(key.label for key in chart.keys)} <= words


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<svg"), ("pdf", b"%PDF")])
def test_a_chart_saves_as_an_image(made, tmp_path, suffix, start):
    made("curse").chart("gain").save(tmp_path / f"gain.{suffix}")
    assert (tmp_path / f"gain.{suffix}").read_bytes().startswith(start)


def test_a_chart_draws_the_plans_own_numbers(made, tmp_path):
    made("plan").chart("Allocation").save(tmp_path / "chart.json")
    layers = json.loads((tmp_path / "chart.json").read_text())["concat"][0]["layer"]
    (dots,) = (layer["data"]["values"] for layer in layers if layer["mark"].get("filled"))
    assert {dot["y"][4:]: dot["x"] for dot in dots} == pytest.approx(made("plan").spend)


def test_an_unknown_chart_or_format_is_refused(made, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'ladder'"):
        made("plan").chart("lader")
    with pytest.raises(InputError, match=r"cannot be saved as '\.gif'"):
        made("plan").chart("ladder").save(tmp_path / "ladder.gif")


@given(st.integers(0, 1000), st.floats(-3, 3), st.floats(1e-3, 1e3))
def test_bins_keep_nearly_all_draws_and_never_straddle_break_even(seed, centre, scale):
    draws = centre + scale * np.random.default_rng(seed).standard_t(3, 400)
    edges, shares = bins(draws, 30, edge=1.0)
    assert shares.sum() >= 0.989
    assert not ((edges[:-1] < 1 - 1e-9) & (edges[1:] > 1 + 1e-9)).any()
    assert shares[edges[1:] <= 1 + 1e-9].sum() == pytest.approx(np.mean(draws < 1), abs=0.011)
