"""Do the default fit's intervals hold? It is told nothing of the curves' forms, nor of what follows demand.

The worlds are the arena's, whose generators share no code with the fitter. One channel a world keeps the
trials independent. That the chains sample the stated posterior exactly is test_sampler.py's part.
"""

from dataclasses import replace

import pytest
from scipy import stats

from benchmarks.arena.worlds import world
from uncurse.fitting.fit import fit_history, prepare
from uncurse.inference.estimate import Estimate
from uncurse.response.window import Window, curves_of

FIRST, N_WORLDS = 1000, 210  # worlds that the arena neither tunes on nor reports


def is_covered(number):
    where = world("confirmation", number)
    history, settings = prepare(where.history(), draws=300, chains=2, keep="small,partial")
    model = fit_history(history, replace(settings, validate=False, retries=0))
    slopes = curves_of(model, Window(last_year=True)).evaluate(where.today)[1]
    i = number % len(where.names)
    found = Estimate.of(slopes[:, i], 0.9)
    return found.low <= where.returns[i] <= found.high


@pytest.mark.slow
def test_ninety_percent_intervals_hold_the_marginal_return_about_that_often():
    covered = sum(map(is_covered, range(FIRST, FIRST + N_WORLDS)))
    print(f"Covered in {covered} of {N_WORLDS} worlds")
    assert stats.binomtest(covered, N_WORLDS, 0.9, alternative="less").pvalue > 0.01
    assert stats.binomtest(covered, N_WORLDS, 0.95, alternative="greater").pvalue > 0.01
