"""panelkit reads pretend tests with its default ensemble. Where a test names no geos, it designs one."""

import json
import sys
import time

import numpy as np
from panelkit.design import GeoDesign

CANDIDATES = 30  # its default is 200, which takes several times as long


def designed(past, seed, periods, share):
    began, size = time.process_time(), round(share * past.shape[1])
    ranked = GeoDesign(past.T).select_markets(
        periods, 0.05, max_treated=size, exact_size=size, n_candidates=CANDIDATES, seed=seed, top=CANDIDATES
    )
    best = next((each for each in ranked if each["holdout_pct"] <= share), ranked[0])
    return best["markets"], {"design_seconds": time.process_time() - began, "promised": best["mde_pct"]}


def read(outcome, start, treated):
    began = time.process_time()
    lift = GeoDesign(outcome.T).evaluate(treated, start).ensemble
    seconds = time.process_time() - began
    return {"mean": lift["lift"], "low": lift["lift_lo"], "high": lift["lift_hi"], "seconds": seconds}


if __name__ == "__main__":
    job, rows = json.loads(sys.argv[1]), []
    outcome, periods = np.load(job["panel"]), job["periods"]
    for starts, geos, seed in job["tests"]:
        treated, row = (geos, {}) if geos else designed(outcome[: job["past"]], seed, periods, job["share"])
        row["treated"] = treated
        rows += [row | read(outcome[: start + periods], start, treated) for start in starts]
    print(json.dumps(rows))
