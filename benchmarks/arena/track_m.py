"""Track M v2 of causaldyn-bench: spend that anticipates promotions and follows sales, with lift tests."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.arena.truth import N_LAGS, YEAR, Curve
from benchmarks.arena.world import World
from benchmarks.harness import SHARED

_N_TUNING = 30
_WEEKS, _TEST_WEEKS, _CARRYOVER = 13, 4, 6


class FlatQuarter(Curve):
    """The benchmark's decision: one weekly rate for a quarter, with nothing spent after it."""

    def response(self, past, multiples):
        coming = np.pad(np.full(_WEEKS, past[-YEAR:].mean()), (len(past), N_LAGS))
        plans = np.pad(past, (0, _WEEKS + N_LAGS)) + np.append(multiples, 0)[:, None] * coming
        totals = self.effect(plans).sum(axis=1)
        return totals[:-1] - totals[-1]

    def marginal_return(self, past, multiple=1.0):
        return super().marginal_return(past, multiple) * YEAR / _WEEKS


@cache
def _read(name):
    return pd.read_csv(SHARED / "benchmarks" / "track_m2" / f"{name}.csv")


def world(which, number, *, has_tests):
    """The first worlds are for tuning, and the rest for confirmation."""
    seed = _read("params")["seed"].unique()[number + _N_TUNING * (which == "confirmation")]
    table, truth, tests = (
        _read(name).query(f"seed == {seed}").drop(columns="seed").reset_index(drop=True)
        for name in ("histories", "params", "lift_tests")
    )
    names = list(truth["channel"] + "_spend")
    spend = np.pad(table[names].to_numpy().T, ((0, 0), (N_LAGS, 0)))
    curves, returns = [], []
    for past, channel in zip(spend, truth.itertuples(), strict=True):
        weights = channel.alpha ** np.arange(_CARRYOVER)
        strength = np.full(len(past) + YEAR + N_LAGS, channel.beta)
        curve = FlatQuarter(weights / weights.sum(), "tanh", 1.1 / channel.lam, 1.0, strength)
        returns.append(curve.marginal_return(past))
        curves.append(replace(curve, strength=strength / returns[-1]))
    starts = pd.to_datetime(tests["start"])
    ours = {"channel": tests["channel"], "start": starts, "end": starts + pd.Timedelta(weeks=_TEST_WEEKS - 1)}
    ours |= {"spend": tests["x"], "lift": -tests["delta_y"], "se": tests["sigma"]}
    ours = pd.DataFrame(ours)
    ours[["spend", "lift", "se"]] *= _TEST_WEEKS
    return World(
        name=f"track-m-{seed}",
        traits={"follows": True, "kind": "with tests" if has_tests else "no tests"},
        table=table.rename(columns={"sales": "revenue"}).assign(date=pd.to_datetime(table["date"])),
        names=names,
        spend=spend,
        curves=tuple(curves),
        returns=np.array(returns),
        lift_tests=ours if has_tests else None,
        followers=tuple(names),
        n_weeks=_WEEKS,
        window={
            "periods": _WEEKS + N_LAGS,
            "pattern": dict.fromkeys(names, [1.0] * _WEEKS + [0.0] * N_LAGS),
            "today": dict(zip(names, _WEEKS * spend[:, -YEAR:].mean(axis=1), strict=True)),
        },
    )
