"""Starting `uncurse app` and a browser, for its benchmark, its tests and its picture."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
SETTLED = "main.what-if:not([aria-busy]) #summary .answer"


@contextmanager
def planner(folder, *arguments):
    """The address that a new planner prints."""
    command = [sys.executable, "-m", "uncurse", "app", "--no-browser", "--folder", folder, *arguments]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic", "--disable-sync"])
