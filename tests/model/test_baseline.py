"""The baseline's algebra against one dense matrix, and its calendar against known dates."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag

from uncurse.errors import InputError
from uncurse.fitting.worlds import simulate
from uncurse.model.baseline.baseline import PARTS, Baseline, BaselineDesign
from uncurse.model.baseline.calendar import country_code, events
from uncurse.model.baseline.covariance import Covariance
from uncurse.model.baseline.learning import first_guess, learn, noise_variance
from uncurse.model.priors import Priors


def dense(covariance):
    loading = np.vstack([np.diag(row) for row in covariance.loading])
    columns = covariance.columns.reshape(len(covariance.columns), len(loading))
    return block_diag(
        *covariance.own
    ) + loading @ covariance.national @ loading.T + columns.T @ columns, loading


def learned(history, n_steps=15):
    design = BaselineDesign.of(history)
    rest = design.frame.outcome
    nothing = np.zeros((1, *rest.shape))
    start = Baseline(design, first_guess(design, rest, Priors()), nothing, design.drift_kernel(nothing))
    return learn(start, rest, nothing, Priors(), n_steps)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 4), st.integers(2, 200), st.integers(0, 3), st.integers(0, 1000))
def test_a_panel_s_covariance_acts_as_its_dense_matrix(n_geos, n, n_columns, seed):
    rng = np.random.default_rng(seed)
    roots = rng.normal(size=(n_geos + 1, n, n + 5))
    squares = roots @ roots.transpose(0, 2, 1)
    covariance = Covariance(
        squares[1:],
        squares[0],
        rng.uniform(0.5, 2, (n_geos, n)) ** (n_geos > 1),
        rng.normal(size=(n_columns, n_geos, n)),
    )
    whole, loading = dense(covariance)
    inverse, series = np.linalg.inv(whole), rng.normal(size=(3, n_geos, n))
    flat, close = series.reshape(3, -1), {"abs": 1e-4 * np.abs(inverse).max(), "rel": 1e-4}
    white, (within, across) = covariance.whiten(series), covariance.precisions
    assert white @ white.T == pytest.approx(flat @ inverse @ flat.T, **close)
    assert covariance.solve(series).reshape(3, -1) == pytest.approx(flat @ inverse, **close)
    assert within[-1] == pytest.approx(inverse[-n:, -n:], **close)
    assert across == pytest.approx(loading.T @ inverse @ loading, **close)


@pytest.mark.parametrize("geos", [1, 3])
def test_missing_outcomes_get_the_conditional_normal_s_mean_and_spread(geos):
    history = simulate(channels=1, years=1, geos=geos).history
    history.outcome[20:23, 0] = history.outcome[-4:] = np.nan
    baseline = learned(history, 4)
    rest, known = baseline.design.frame.outcome, history.observed.T.ravel()
    whole = dense(baseline.part(PARTS))[0]
    gain = whole[~known][:, known] @ np.linalg.inv(whole[known][:, known])
    mean = rest.ravel()[~known] + gain @ baseline.design.frame.centred(rest).ravel()[known]
    sd = np.sqrt(np.diag(whole[~known][:, ~known] - gain @ whole[known][:, ~known]))
    expected = baseline.expected(rest, baseline.pull(rest)).ravel()[~known]
    assert (np.abs(expected - mean) < 0.01 * sd).all()
    draws = baseline.draw(np.tile(rest, (2000, 1, 1)), np.random.default_rng(0)).reshape(2000, -1)[:, ~known]
    assert (np.abs(draws.mean(axis=0) - mean) < 4 * sd / 2000**0.5).all()
    assert draws.std(axis=0) == pytest.approx(sd, rel=4 / 4000**0.5)


def test_noise_is_learned_in_proportion_to_a_growing_business():
    history, rng = simulate(channels=1, years=4).history, np.random.default_rng(0)
    size = np.geomspace(1, 6, len(history.dates))[:, None]
    baseline = learned(replace(history, outcome=size * (1 + 0.04 * rng.normal(size=size.shape)), controls={}))
    sd = np.sqrt(baseline.part(["noise"]).national.diagonal()) * size.mean() / size[:, 0]
    assert np.median(sd[-26:]) == pytest.approx(0.04, rel=0.25)
    assert np.median(sd[:26]) == pytest.approx(0.04, rel=0.5)
    assert (baseline.variances.outliers < 4 * noise_variance(baseline)).all()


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
