"""causal-hybrid-control: `allocate` on one draw of Hill curves, or `cvar_allocate` on many."""

import json
import sys

import jax
import numpy as np
from chc.allocation import allocate, cvar_allocate
from chc.response import Channel, GeometricAdstock, Hill

from benchmarks.harness import cpu_seconds


def plan(arrays, bounds, rtol, level=None):
    """Building the channels is left out of the time, and so is compiling."""
    with np.load(arrays) as file:
        current, height, scale, shape = (file[k] for k in ("current", "height", "scale", "shape"))
    no_carryover = GeometricAdstock(0.0, length=1, normalized=True)
    readings = [
        [Channel(no_carryover, Hill(k, s), b) for b, k, s in zip(*draw, strict=True)]
        for draw in zip(height, scale, shape, strict=True)
    ]
    box = {"lower": bounds[0] * current, "upper": bounds[1] * current, "rtol": rtol, "max_boxes": 5000}
    found = []

    def solve():
        if level is None:
            found.append(allocate(readings[0], current.sum(), 1, **box))
        else:
            found.append(cvar_allocate(readings, current.sum(), 1, level=level, against=current, **box))

    seconds = cpu_seconds(solve, 1)
    last = found[-1]
    return {
        "seconds": seconds,
        "spend": np.asarray(last.spend).tolist(),
        "gap": last.gap,
        "boxes": last.boxes,
    }


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    print(json.dumps(plan(**json.loads(sys.argv[1]))))
