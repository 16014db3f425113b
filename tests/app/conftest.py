"""One planner, on loopback, and one browser. `UNCURSE_BROWSER=firefox` drives Debian's Firefox instead."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from browsing import chromium, listening
from playwright.sync_api import sync_playwright

import uncurse
from benchmarks.planner import SETTLED, planner
from uncurse.fitting.worlds import simulate
from uncurse.formats.histories.writing import history_table


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("planner")


@pytest.fixture(scope="package")
def address(folder):
    with planner(folder, "--max-upload", 2) as printed:
        yield printed


@pytest.fixture(scope="module")
def browser():
    if os.environ.get("UNCURSE_BROWSER") == "firefox":
        with sync_playwright() as driver:
            yield driver.firefox.launch(channel="moz-firefox", executable_path=shutil.which("firefox-esr"))
        return
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def tab(browser):
    context = browser.new_context()
    context.set_default_timeout(120_000)  # a first run compiles
    return context.new_page()


@pytest.fixture
def page(tab, address):
    """The start screen. A script error, or a request to anywhere but loopback, fails the test."""
    trouble, local = [], ("http://127.0.0.1:", "blob:", "data:")
    with listening(
        tab.context,
        weberror=lambda error: trouble.append(error.error.message),
        request=lambda request: request.url.startswith(local) or trouble.append(request.url),
    ):
        tab.goto(address)
        tab.set_viewport_size({"width": 1280, "height": 720})
        tab.evaluate("sessionStorage.clear()")
        yield tab
    assert trouble == []


@pytest.fixture(scope="package")
def history(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "history.csv"
    history_table(simulate(channels=3, years=2, seed=1).history).to_csv(path, index=False)
    return path


@pytest.fixture(scope="package")
def model(history):
    uncurse.fit(history, draws=250, chains=2).save(path := history.with_name("fitted.nc"))
    return path


@pytest.fixture
def roots(tmp_path, request):
    """Writes curves `height * sqrt(spend)`, with 50 of today's spend each, to this test's own file."""

    def written(**heights):
        spend = np.linspace(0, 20, 41) ** 2
        rows = [
            (draw, name, at, height * at**0.5, 50)
            for name, draws in heights.items()
            for draw, height in enumerate(np.atleast_1d(draws))
            for at in spend
        ]
        path = tmp_path / f"{request.node.originalname[-40:]}.csv"
        table = pd.DataFrame(rows, columns=["draw", "channel", "spend", "revenue", "current_spend"])
        table.rename(columns={"revenue": "response"}).to_csv(path, index=False)
        return path

    return written


@pytest.fixture
def planning(page):
    """Opens a file, and waits for its plan."""

    def opened(path):
        page.set_input_files(".drop input", path)
        page.wait_for_selector(SETTLED)
        return page

    return opened
