"""PyMC Labs' four parameter-recovery presets: `python -m benchmarks.arena.presets [NAME ...]`."""

import sys
import time

import numpy as np
import pandas as pd

import uncurse
from benchmarks.harness import SHARED

FOLDER = SHARED / "benchmarks" / "param_recovery"


def history_and_truth(preset):
    """The table, and each channel's true national average ROAS."""
    table, truth = (pd.read_csv(FOLDER / f"{preset}_{part}.csv") for part in ("history", "params"))
    spend = table.groupby("geo").sum(numeric_only=True).filter(regex="^x")
    return table, (truth.pivot(index="geo", columns="channel", values="roas") * spend).sum() / spend.sum()


def timed_fit(table):
    started = time.process_time()
    model = uncurse.fit(table, outcome="y", spend="x*", controls="c*", keep="small")
    return model, time.process_time() - started


def median_error(found, true):
    return np.median([abs(found[name] / true[name] - 1) for name in found])


def recovery(preset):
    table, true = history_and_truth(preset)
    model, seconds = timed_fit(table)
    found = model.roas
    covered = sum(found[name].low <= true[name] <= found[name].high for name in found)
    error = median_error({name: roas.mean for name, roas in found.items()}, true)
    return (
        f"| {preset} | {table['geo'].nunique()} × {len(found)} | {covered} of {len(found)} | {error:.0%} | "
        f"{model.diagnostics.max_rhat:.3f} | {seconds:.0f} |"
    )


if __name__ == "__main__":
    print(
        "| Preset | Geos × channels | Covered | Median error | R-hat | CPU seconds |\n" + "| --- " * 6 + "|"
    )
    for name in sys.argv[1:] or ("small", "growing", "medium", "large"):
        print(recovery(name), flush=True)
