"""How long an edit takes to show its plan: `python -m benchmarks.app_latency`.

The model is the built-in one, with ten channels and 4,000 draws. Chromium times each edit, from its input
event to the frame after the new plan is in the page. No edit is repeated, so none is answered from memory.
These are times on the clock: run it on a quiet machine. On a busy one, `--server` gives the CPU time of the
server's part alone.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np

import uncurse
from benchmarks.planner import SETTLED, chromium, planner
from uncurse.fitting.worlds import simulate

TARGET = 150  # milliseconds, at the 95th percentile
PAUSES = (0, 600)  # between edits, so that some meet the forecast that a pause asks for
TIMER = """([selector, value]) => new Promise((resolve, reject) => {
  const [screen, control] = [document.querySelector("main"), document.querySelector(selector)];
  const watcher = new MutationObserver(() => {
    if (screen.hasAttribute("aria-busy")) return;
    watcher.disconnect();
    const conflict = document.getElementById("conflict").textContent;
    if (conflict) reject(new Error(conflict));
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - started)));
  });
  watcher.observe(screen, { attributeFilter: ["aria-busy"] });
  control.value = value;
  const started = performance.now();
  control.dispatchEvent(new Event("input", { bubbles: true }));
})"""


def group(page):
    page.click("#add-group")
    for box in page.locator(".group [type=checkbox]").all()[:3]:
        box.check()


def choosing(name, value):
    return lambda page: page.select_option(f"[name={name}]", value)


# Each kind of edit: what is set up first, the control, and the values that it runs through.
EDITS = {
    "drag the budget": (None, "#budget-slider", lambda n: np.linspace(51, 150, n).round().astype(int)),
    "drag a channel": (None, "#channels [type=range]", lambda n: np.linspace(30, 220, n).round().astype(int)),
    "type a margin": (None, "[name=margin]", lambda n: np.linspace(20, 99, n).round(1)),
    "cap a group": (group, ".group [name=amount]", lambda n: [f"{x:.1f}%" for x in np.linspace(25, 40, n)]),
    "limit money moved": (None, "[name=max_moved]", lambda n: [f"{x:.1f}%" for x in np.linspace(2, 12, n)]),
    "goal: marginal ROAS": (
        choosing("goal", "marginal_roas"),
        "[name=target]",
        lambda n: np.linspace(0.7, 1.4, n),
    ),
    "goal: average ROAS": (choosing("goal", "roas"), "[name=target]", lambda n: np.linspace(1.7, 2.3, n)),
    "budget, when cautious": (choosing("objective", "cvar10"), "#budget-slider", lambda n: range(51, 51 + n)),
    "change the window": (None, "[name=periods]", lambda n: range(10, 10 + n)),
}


def timed(page, set_up, control, values):
    page.click("#reset")
    page.wait_for_selector(SETTLED)
    if set_up:
        set_up(page)
        page.wait_for_selector(SETTLED)
    times, rng = [], np.random.default_rng(0)
    for value in values:
        page.wait_for_timeout(rng.uniform(*PAUSES))
        times.append(page.evaluate(TIMER, [control, str(value)]))
    return times


def on_the_server(model, n_edits):
    from uncurse.app.desk import Desk
    from uncurse.app.edits import Edits
    from uncurse.app.screens import Screens
    from uncurse.app.store import Store

    desk = Desk(Store(model.parent))
    saved, screens = desk.imported(desk.store.admit(model), {}), Screens(desk, None, "")
    budgets = desk.plan(saved.id, Edits()).budget * np.linspace(0.5, 1.5, n_edits)
    kinds = {
        "the budget": ({}, "budget", budgets),
        "goal: marginal ROAS": ({"goal": "marginal_roas"}, "target", np.linspace(0.7, 1.4, n_edits)),
        "goal: average ROAS": ({"goal": "roas"}, "target", np.linspace(1.7, 2.3, n_edits)),
        "budget, when cautious": ({"objective": "cvar10"}, "budget", budgets),
        "change the window": ({}, "periods", range(10, 10 + n_edits)),
    }
    print(f"{'CPU ms':24}{'median':>8}{'95%':>8}")
    for name, (fixed, field, values) in kinds.items():
        times = []
        for value in values:
            started = time.process_time()
            screens.plan(saved.id, fixed | {field: str(round(value, 2))})
            times.append(1000 * (time.process_time() - started))
        median, tail = np.percentile(times[1:], [50, 95])  # the first may load or compile code
        print(f"{name:24}{median:8.0f}{tail:8.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=60, help="of each kind, up to 100")
    parser.add_argument("--server", action="store_true", help="time the server alone, with no browser")
    parser.add_argument("kinds", nargs="*", help=f"the start of any of: {', '.join(EDITS)}")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        uncurse.fit(simulate(channels=10).history).save(model := Path(folder, "model.nc"))
        if asked.server:
            on_the_server(model, asked.edits)
            return
        with planner(folder, model) as address, chromium() as browser:
            page = browser.new_page(viewport={"width": 1360, "height": 900})
            page.goto(address)
            page.wait_for_selector(SETTLED, timeout=300_000)
            print(
                f"{'ms':24}{'median':>8}{'95%':>8}{'worst':>8}  {TARGET} ms  load on {os.cpu_count()} cores"
            )
            for name, (set_up, control, values) in EDITS.items():
                if name.startswith(tuple(asked.kinds or [""])):
                    times = timed(page, set_up, control, values(asked.edits))
                    median, tail, worst = np.percentile(times, [50, 95, 100])
                    met = "met" if tail <= TARGET else "MISSED"
                    figures = f"{median:8.0f}{tail:8.0f}{worst:8.0f}"
                    print(f"{name:24}{figures}  {met:8}{os.getloadavg()[0]:.1f}", flush=True)


if __name__ == "__main__":
    main()
