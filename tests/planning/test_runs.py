"""The solver's quick ways, for runs of arms and for curved tables, against its general one."""

from dataclasses import replace

import numpy as np
import pytest

from uncurse.solver.local import LocalModel
from uncurse.solver.region import Region
from uncurse.solver.runs import runs_of
from uncurse.solver.separable import maximize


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


@pytest.mark.parametrize("seed", range(20))
def test_calling_a_table_curved_does_not_change_its_optimum_even_where_it_is_straight(seed):
    rng = np.random.default_rng(seed)
    spend = rng.lognormal(5, 1, 48)
    matrix = np.vstack([np.repeat(np.eye(6), 8, axis=1), np.tile(np.eye(8), 6)])
    box = Region.box(0.5 * spend, 2 * spend, spend.sum())
    region = with_rows(box, matrix, 0.9 * matrix @ spend, 1.1 * matrix @ spend)
    slope = rng.lognormal(0, 0.5, (3, 48))
    curvature = slope / spend * (rng.random(slope.shape) < seed / 19)
    table = LocalModel(np.tile(spend, (3, 1)), slope, curvature).table(region)
    bold, firm = (maximize(table, region, spend, precision=2e-4, is_curved=flag) for flag in (True, False))
    assert all(map(region.allows, bold.spend))
    assert bold.value == pytest.approx(firm.value, abs=1e-4 * spend.sum())
    assert (bold.bound >= firm.value - 1e-9 * spend.sum()).all()
