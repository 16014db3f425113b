"""Meridian GeoX reads pretend tests with its defaults. Where a test names no geos, it designs one first.

It refuses weekly dates, so every period is labelled as a day.
"""

import json
import sys
import time
from datetime import timedelta

import meridian_geox as geox
import numpy as np
import pandas as pd


def long_table(outcome):
    dates = pd.date_range("2020-01-06", periods=len(outcome), name="date")
    geos = pd.Index([str(geo) for geo in range(outcome.shape[1])], name="location")
    return pd.DataFrame(outcome, dates, geos).stack().rename("conversions").reset_index(), dates


def given(past, treated, periods):
    geos, rows = {str(geo) for geo in treated}, long_table(past)[0]
    design = geox.Design(
        designs={"cell_1": geox.api.PerCellDesign(geos, 0.0, 1.0, 1.0, 1.0)},
        control_geos=set(rows.location) - geos,
        excluded_geos=set(),
        design_config=geox.DesignConfig(
            timedelta(periods), geo_assignment_rule=geox.GeoAssignmentRule.RANDOM
        ),
        constraints=geox.Constraints(),
        data=rows,
    )
    return design, {}


def designed(past, seed, periods, share):
    began = time.process_time()
    config, limits = (
        geox.DesignConfig(timedelta(periods), seed=seed),
        geox.Constraints(max_conversions_percent=share),
    )
    found = geox.run_design(long_table(past)[0], config, limits)
    design = found.designs[found.design_metrics.design_id.iloc[0]]
    promised = float(design.designs["cell_1"].minimum_detectable_effect)
    return design, {"design_seconds": time.process_time() - began, "promised": promised}


def read(outcome, start, design):
    (rows, dates), began = long_table(outcome), time.process_time()
    lift = (
        geox.analyze(rows, geox.AnalysisConfig(design, dates[start], dates[-1]))
        .results["cell_1"]
        .percent_lift
    )
    row = {"mean": lift.point_estimate, "low": lift.lower_bound, "high": lift.upper_bound}
    return {name: float(value) for name, value in row.items()} | {"seconds": time.process_time() - began}


def run(outcome, starts, geos, seed, job):
    periods = job["periods"]
    try:
        if geos:
            design, row = given(outcome[: starts[0]], geos, periods)
        else:
            design, row = designed(outcome[: job["past"]], seed, periods, job["share"])
        row["treated"] = sorted(map(int, design.designs["cell_1"].treatment_geos))
        return [row | read(outcome[: start + periods], start, design) for start in starts]
    except ValueError as refusal:
        return [{"refused": str(refusal)}] * len(starts)


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    print(json.dumps([row for test in job["tests"] for row in run(np.load(job["panel"]), *test, job)]))
