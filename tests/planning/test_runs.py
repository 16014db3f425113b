"""The solver's quick step for runs of arms, against its general one."""

from dataclasses import replace

import numpy as np
import pytest

from uncurse.solver.local import LocalModel
from uncurse.solver.region import Region
from uncurse.solver.runs import runs_of


def with_rows(region, matrix, low, high):
    matrix, low, high = (np.array(part, dtype=float) for part in (matrix, low, high))
    return replace(region, matrix=matrix, row_lower=low, row_upper=high, row_least=np.zeros(len(low)))


@pytest.mark.parametrize("seed", range(40))
def test_the_step_is_the_general_solvers(seed):
    """Slopes may be negative or zero, bounds may bind, some arms are in no run, and budgets may be spare."""
    rng = np.random.default_rng(seed)
    n_runs, width = rng.integers(1, 6, 2)
    spend = rng.lognormal(rng.uniform(0, 12), 1, n_runs * width + 2)
    matrix = np.pad(np.repeat(np.eye(n_runs), width, axis=1), ((0, 0), (1, 1)))
    budget = spend.sum() * rng.choice([1, 1.1, 10, np.inf])
    box = Region.box(spend * rng.choice([0, 0.7], len(spend)), spend * rng.uniform(1, 3, len(spend)), budget)
    region = with_rows(
        box, matrix, matrix @ spend * rng.choice([0.5, 1]), matrix @ spend * rng.choice([1, 1.3])
    )
    slope = rng.normal(rng.choice([0, 2]), 1, (5, len(spend))) * (rng.random(len(spend)) < 0.9)
    model = LocalModel(
        np.tile(spend, (5, 1)), slope, np.abs(slope) * rng.lognormal(-1, 1, slope.shape) / spend
    )
    quick, general = model.best_in_runs(region, runs_of(region)), model.best(region)
    assert all(map(region.allows, quick.spend))
    assert quick.value == pytest.approx(general.value, rel=1e-6, abs=1e-8 * spend.sum())


@pytest.mark.parametrize("matrix", [[[1, 0, 1]], [[1, 2, 0]], [[1, 1, 0], [0, 1, 1]], [[1, 1, 1], [0, 1, 0]]])
def test_rules_that_skip_weigh_or_overlap_are_left_to_the_general_solver(matrix):
    box = Region.box(np.zeros(3), np.ones(3), 2.0)
    assert runs_of(with_rows(box, matrix, np.zeros(len(matrix)), np.ones(len(matrix)))) is None
    assert runs_of(replace(box, least=np.full(3, 0.1))) is None
