"""The browser of the tests. A new tab costs as much as a page, so the tests of a module share one."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.planner import CHROMIUM

# Pages are open for a moment, so neither an emulated GPU nor optimized scripts repay their start.
_OPTIONS = ["--disable-quic", "--disable-sync", "--disable-gpu", "--disable-software-rasterizer"]
_OPTIONS += ["--js-flags=--no-opt"]


@contextmanager
def chromium():
    if CHROMIUM is None:
        pytest.skip("there is no Chromium on PATH; .ci/run installs it")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=_OPTIONS)


@contextmanager
def listening(source, **listeners):
    """Listen to a tab's or a context's events, for one test."""
    for event, listener in listeners.items():
        source.on(event, listener)
    try:
        yield
    finally:
        for event, listener in listeners.items():
            source.remove_listener(event, listener)
