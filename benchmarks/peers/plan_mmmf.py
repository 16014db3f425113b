"""mmm-framework: `optimize_budget` on sampled curves, from arrays (timed) or from a curve table."""

import json
import sys
import time

import numpy as np
import pandas as pd
from mmm_framework.planning.budget import ResponseCurves, optimize_budget


def from_arrays(arrays, options):
    with np.load(arrays) as file:
        names, multiples, current, response = (file[k] for k in ("names", "multiples", "current", "response"))

    def solve(draws):
        curves = ResponseCurves(names.tolist(), multiples, current, draws)
        return optimize_budget(curves=curves, max_draws=len(draws), **options)

    # Nothing is compiled, so a few draws warm it up as well as all of them would.
    solve(response[:5])
    start = time.process_time()
    found = solve(response)
    return {"seconds": time.process_time() - start, "spend": found.optimal_alloc.tolist()}


def from_table(table):
    """The table's rows run by draw, then channel, then spend."""
    rows = pd.read_csv(table)
    current = rows.groupby("channel", sort=False)["current_spend"].first()
    shape = (rows["draw"].nunique(), len(current), -1)
    spend, response = (rows[name].to_numpy().reshape(shape) for name in ("spend", "response"))
    curves = ResponseCurves(list(current.index), spend[0, 0] / current.iloc[0], current.to_numpy(), response)
    return {"spend": optimize_budget(curves=curves, max_draws=len(response)).optimal_alloc.tolist()}


if __name__ == "__main__":
    arguments = json.loads(sys.argv[1])
    print(json.dumps((from_table if "table" in arguments else from_arrays)(**arguments)))
