"""How near the hot kernels come to one core's arithmetic limit: `python -m benchmarks.kernels`.

The limit is a large matrix product in BLAS, which keeps every multiply-add unit busy. A kernel's operations
are counted from its source: each addition, multiplication and division is one.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import cpu_seconds
from benchmarks.synthetic import media_model
from uncurse.response.saturation import Family
from uncurse.response.window import Window, curves_of

N_DRAWS, N_GEOS, N_LAGS, MATRIX = 256, 100, 9, 1000
# For one period of one draw: the curve's value and slope, adding them up, and carry-over and worth.
CURVE = {Family.HYPERBOLA: 4, Family.AVERAGED: 12, Family.TANH: 44, Family.HILL: 71}
ADDING, CARRYING = 8, 2 * N_LAGS + 2


def limit():
    matrix = np.random.default_rng(0).random((MATRIX, MATRIX))
    return 2 * MATRIX**3 / cpu_seconds(lambda: matrix @ matrix, 9)


def response_kernel(family, n_points):
    """Seconds and operations for one period of one draw. With no past spend, every period costs the same."""
    model = media_model(N_DRAWS, 1, n_geos=N_GEOS, n_lags=N_LAGS, s_shaped=True)
    channel = replace(model.channels[0], saturation=replace(model.channels[0].saturation, family=family))
    (timeline,) = curves_of(replace(model, channels=(channel,)), Window(history=True)).timelines
    spend = np.full((1, n_points, N_DRAWS), channel.spend.sum())
    seconds = cpu_seconds(partial(timeline.respond, spend, np.arange(N_DRAWS)), 9)
    return seconds / (N_DRAWS * channel.spend.size), CARRYING + n_points * (CURVE[family] + ADDING)


def main():
    most = limit()
    print(f"Matrix product: {most / 1e9:.1f} billion operations a second")
    for family in CURVE:
        for n_points in (1, 12):
            seconds, operations = response_kernel(family, n_points)
            print(
                f"{family.name.lower():10} at {n_points:2} spends: {1e9 * seconds / n_points:5.2f} ns each, "
                f"{operations / seconds / most:.0%} of the limit"
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
