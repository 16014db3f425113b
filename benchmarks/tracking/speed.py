"""The three commands on a saved three-year model, and two brands against the same curves as one table."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import uncurse
from benchmarks.arena.businesses import weekly
from benchmarks.harness import cpu_seconds, run_process


def timings():
    table = weekly("retailer").reset_index()
    with TemporaryDirectory() as folder:
        old, new, plan = (str(Path(folder, name)) for name in ("old.nc", "new.nc", "plan.json"))
        uncurse.fit(table[:156]).save(old)
        uncurse.fit(table[:169]).save(new)
        uncurse.optimize(old).save(plan)
        print(f"{'':10} {'in Python':>10} {'command':>8}  (CPU seconds)")
        for verb, *files in (("plan", old), ("forecast", old, plan), ("explain", old), ("review", plan, new)):
            function = getattr(uncurse, "optimize" if verb == "plan" else verb)
            warm = cpu_seconds(lambda function=function, files=files: function(*files), repeats=3)
            command = min(
                run_process([sys.executable, "-m", "uncurse", verb, *files]).cpu_seconds for _ in "ab"
            )
            print(f"{verb:10} {warm:10.2f} {command:8.2f}")


def brands(n_problems=20):
    worst, spend = 0.0, np.linspace(0, 20, 81) ** 2
    for rng in map(np.random.default_rng, range(n_problems)):
        heights, margins = rng.uniform(4, 9, 6) * rng.lognormal(0, 0.3, (200, 6)), rng.uniform(0.2, 0.7, 2)
        response = heights[..., None] * spend ** rng.uniform(0.3, 0.8, (6, 1))

        def curves(values):
            return uncurse.Curves.from_grid(spend, values, current=np.full(values.shape[1], 50.0))

        rules = {"brands": {"a": {"margin": margins[0]}, "b": {"margin": margins[1]}}}
        together = uncurse.optimize({"a": curves(response[:, :3]), "b": curves(response[:, 3:])}, rules=rules)
        table = uncurse.optimize(curves(response * np.repeat(margins, 3)[:, None]))
        gaps = np.subtract(list(together.spend.values()), list(table.spend.values()))
        worst = max(worst, np.abs(gaps).max() / table.budget)
    print(
        f"Two brands against one table, {n_problems} problems: spends differ by at most {worst:.0e} of budget"
    )
