"""The baseline's algebra against one dense matrix, and its calendar against known dates."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.stats import norm

from uncurse.errors import InputError
from uncurse.fitting.worlds import simulate
from uncurse.model.baseline.baseline import PARTS, Baseline, BaselineDesign
from uncurse.model.baseline.calendar import country_code, events
from uncurse.model.baseline.covariance import Covariance
from uncurse.model.baseline.kernel import Kernel, blocks_of
from uncurse.model.baseline.learning import first_guess, learn, noise_variance
from uncurse.model.baseline.terms import Shocks
from uncurse.model.baseline.timeframe import Timeframe
from uncurse.model.priors import Priors


def matrix_of(product, shape):
    """The dense matrix of a product with series of this shape."""
    return np.array([product(unit.reshape(shape)).ravel() for unit in np.eye(np.prod(shape))])


def some_terms(n, rng):
    """Kernels of every kind, and their dense matrices from their definitions."""
    sd, times, steps = rng.uniform(0.5, 2, n), np.cumsum(rng.uniform(0.005, 0.02, n)), rng.uniform(0, 0.1, n)
    columns, walked = rng.normal(size=(3, n)), np.cumsum(steps)
    gaps = np.abs(times[:, None] - times)
    return {
        "noise": (Kernel.noise(sd**2), np.diag(sd**2)),
        "slow": (Kernel.fading(sd, times), np.outer(sd, sd) * np.exp(-gaps)),
        "fast": (Kernel.fading(sd, 50 * times) * 0.5, 0.5 * np.outer(sd, sd) * np.exp(-50 * gaps)),
        "columns": (Kernel.columns(columns, 2.0), 2 * columns.T @ columns),
        "walks": (Kernel.columns(columns, walked), columns.T @ columns * np.minimum.outer(walked, walked)),
    }


def learned(history, n_steps=15):
    design = BaselineDesign.of(history)
    rest = design.frame.outcome
    nothing = np.zeros((1, *rest.shape))
    start = Baseline(design, first_guess(design, rest, Priors()), nothing)
    return learn(start, rest, nothing, Priors(), n_steps)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(1, 3), st.integers(2, 400), st.integers(0, 3), st.integers(0, 1000))
@example(1, 600, 2, 0)
@example(2, 400, 2, 0)
def test_a_panel_s_covariance_acts_as_its_dense_matrix(n_geos, n, n_columns, seed):
    rng = np.random.default_rng(seed)
    own, national = some_terms(n, rng), some_terms(n, rng)
    scale, loading = rng.uniform(0.5, 2, (2, n_geos, n)) ** (n_geos > 1)
    columns, series = rng.normal(size=(n_columns, n_geos, n)), rng.normal(size=(3, n_geos, n))
    covariance = Covariance(
        {name: kernel.scaled(scale) for name, (kernel, _) in own.items()},
        {name: kernel for name, (kernel, _) in national.items()},
        loading,
        columns,
    )
    reach, flat_columns = np.vstack([np.diag(row) for row in loading]), columns.reshape(n_columns, n_geos * n)
    dense = {("national", name): reach @ matrix @ reach.T for name, (_, matrix) in national.items()}
    dense |= {("own", name): block_diag(*[np.outer(s, s) * m for s in scale]) for name, (_, m) in own.items()}
    whole = sum(dense.values()) + flat_columns.T @ flat_columns
    inverse, flat = np.linalg.inv(whole), series.reshape(3, -1)
    white, pull = covariance.whiten(series), covariance.solve(series[0])

    def same(found, expected):
        assert np.abs(found - expected).max() <= 1e-6 * np.abs(expected).max()

    same(covariance.times(series[0]).ravel(), whole @ flat[0])
    same(white @ white.T, flat @ inverse @ flat.T)
    same(covariance.solve(series).reshape(3, -1), flat @ inverse)
    same(covariance.national_kernel.with_next, sum(matrix for _, matrix in national.values()).diagonal(1))
    evidence = {"national": covariance.national_evidence(pull)}
    evidence |= {"own": covariance.own_evidence(pull)} if n_geos > 1 else {}
    same(evidence["national"]["noise"].diagonal[1], (reach.T @ inverse @ reach).diagonal())
    for side, gradients in evidence.items():
        for name, kernel in getattr(covariance, side).items():
            found, matrix = gradients[name].along(kernel).reshape(2, -1).sum(axis=1), dense[side, name]
            same(found, np.array([pull.ravel() @ matrix @ pull.ravel(), np.vdot(inverse, matrix)]))


def test_each_shock_has_the_score_and_information_of_its_own_column():
    n, rng = 500, np.random.default_rng(0)
    shapes, firsts, sizes = rng.normal(size=(2, n)), np.array([3, 166, 167, 499]), rng.uniform(0.5, 2, 4)
    shocks, variances = Shocks("", "trend", shapes, np.ones(8), firsts, sizes), rng.uniform(0, 1, 8)
    columns = (shapes[:, None] * sizes[:, None] * (np.arange(n) >= firsts[:, None])).reshape(8, n)
    national = {"shocks": shocks.kernel(variances)}
    covariance = Covariance({"": Kernel.noise(np.ones(n))}, national, np.ones((1, n)), np.empty((0, 1, n)))
    inverse, series = np.linalg.inv(np.eye(n) + columns.T * variances @ columns), rng.normal(size=(1, n))
    squares, information = shocks.by_variance(
        covariance.national_evidence(covariance.solve(series))["shocks"]
    )
    assert len(blocks_of(n)) > 2
    assert squares == pytest.approx((columns @ inverse @ series[0]) ** 2, rel=1e-5)
    assert information == pytest.approx((columns @ inverse * columns).sum(axis=1), rel=1e-5)


@pytest.mark.parametrize(("geos", "years"), [(1, 1), (3, 1), (1, 8)])
def test_missing_outcomes_get_the_conditional_normal_s_mean_and_spread(geos, years):
    history = simulate(channels=1, years=years, geos=geos).history
    history.outcome[20:23, 0] = history.outcome[-4:] = np.nan
    baseline = learned(history, 4)
    rest, known = baseline.design.frame.outcome, history.observed.T.ravel()
    whole = matrix_of(baseline.part(PARTS).times, rest.shape)
    gain = whole[~known][:, known] @ np.linalg.inv(whole[known][:, known])
    mean = rest.ravel()[~known] + gain @ baseline.design.frame.centred(rest).ravel()[known]
    sd = np.sqrt(np.diag(whole[~known][:, ~known] - gain @ whole[known][:, ~known]))
    for expected in (baseline.expected(rest, baseline.pull(rest)), baseline.completed(rest)):
        assert (np.abs(expected.ravel()[~known] - mean) < 0.01 * sd).all()
    errors = baseline.errors(2000, np.random.default_rng(0)).reshape(2000, -1)[:, ~known]
    assert (np.abs(errors.mean(axis=0)) < 4 * sd / 2000**0.5).all()
    assert errors.std(axis=0) == pytest.approx(sd, rel=4 / 4000**0.5)


def test_a_running_mean_is_weighted_by_a_bell_and_bridges_a_long_gap():
    frame = Timeframe.of(simulate(channels=1, years=3, cadence="daily").history)
    n = len(frame.days)
    spike = frame.smoothed(np.eye(1, n, 500)[0], 20.0)
    assert spike == pytest.approx(norm.pdf(np.arange(n), 500, 20), abs=1e-5)
    assert frame.smoothed(np.full((2, n), 3.0), 20.0) == pytest.approx(3)
    known = (np.arange(n) < 50).astype(float)
    assert frame.smoothed(np.where(known, 3.0, 9.0), 5.0, known) == pytest.approx(3)


def test_noise_is_learned_in_proportion_to_a_growing_business():
    history, rng = simulate(channels=1, years=4).history, np.random.default_rng(0)
    size = np.geomspace(1, 6, len(history.dates))[:, None]
    baseline = learned(replace(history, outcome=size * (1 + 0.04 * rng.normal(size=size.shape)), controls={}))
    sd = np.sqrt(baseline.part(["noise"]).national_kernel.variances) * size.mean() / size[:, 0]
    assert np.median(sd[-26:]) == pytest.approx(0.04, rel=0.25)
    assert np.median(sd[:26]) == pytest.approx(0.04, rel=0.5)
    assert (baseline.variances.outliers < 4 * noise_variance(baseline)).all()


def test_geos_without_noise_are_learned_and_forecast():
    history = simulate(channels=1, years=2, geos=3).history
    line = np.outer(np.linspace(1, 2, len(history.dates)), [1, 2, 3])
    hidden = np.where(np.arange(len(line))[:, None] < len(line) - 2, line, np.nan)
    baseline = learned(replace(history, outcome=hidden, controls={}), 24)
    frame = baseline.design.frame
    assert baseline.completed(frame.outcome).T * frame.unit == pytest.approx(line, rel=0.01)


def test_a_vast_national_spike_leaves_the_geos_noise_finite():
    history = simulate(channels=1, years=2, geos=4).history
    history.outcome[50] *= 1e5
    baseline = learned(history, 24)
    assert noise_variance(baseline) < baseline.design.frame.outcome.var()


def test_holidays_fall_on_their_dates():
    def days(country, name):
        return next(event for event in events(country, 2024, 2025) if event.name == name).days.astype(str)

    assert {"2024-11-29", "2025-11-28"} < set(days(None, "Black Friday"))
    assert {"2024-03-31", "2025-04-20"} < set(days(None, "Easter"))
    assert "2025-01-29" in days(None, "Chinese New Year (Spring Festival)")
    assert events("IN", 1998, 2000)  # before its calendar starts, and without a warning
    assert "2024-07-14" in days(country_code(" fra"), "National Day")
    with pytest.raises(InputError, match="no holiday calendar for the country 'Atlantis'"):
        country_code("Atlantis")
