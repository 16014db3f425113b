"""PyMC Labs' four parameter-recovery presets: `python -m benchmarks.arena.presets [NAME ...]`."""

import sys
import time

import numpy as np
import pandas as pd

import uncurse
from benchmarks.harness import SHARED

FOLDER = SHARED / "benchmarks" / "param_recovery"


def recovery(preset):
    """How well the national average ROAS of each channel is recovered."""
    table, truth = (pd.read_csv(FOLDER / f"{preset}_{part}.csv") for part in ("history", "params"))
    spend = table.groupby("geo").sum(numeric_only=True).filter(regex="^x")
    true = (truth.pivot(index="geo", columns="channel", values="roas") * spend).sum() / spend.sum()
    started = time.process_time()
    model = uncurse.fit(table, outcome="y", spend="x*", controls="c*", keep="small")
    seconds, found = time.process_time() - started, model.roas
    covered = sum(found[name].low <= true[name] <= found[name].high for name in found)
    error = np.median([abs(found[name].mean / true[name] - 1) for name in found])
    return (
        f"| {preset} | {len(spend)} × {len(found)} | {covered} of {len(found)} | {error:.0%} | "
        f"{model.diagnostics.max_rhat:.3f} | {seconds:.0f} |"
    )


if __name__ == "__main__":
    print(
        "| Preset | Geos × channels | Covered | Median error | R-hat | CPU seconds |\n" + "| --- " * 6 + "|"
    )
    for name in sys.argv[1:] or ("small", "growing", "medium", "large"):
        print(recovery(name), flush=True)
