"""Learning the size of each baseline term from the outcome less media.

Smooth terms climb the marginal likelihood by MacKay's fixed point. A shock or an outlier is never in or out:
it gets the variance under which it is shrunk as much as it would be on average over being absent, small and
large. So every size moves smoothly as a history grows.
"""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.model.baseline.baseline import Baseline, BaselineDesign, Variances
from uncurse.model.priors import Priors

# A shock's possible SDs, in units of the noise's, and their chances if it is present at all.
_SHOCK_SDS, _SHOCK_CHANCES = np.array([0.0, 2.5, 7.0, 20.0]), np.array([0.65, 0.3, 0.05])
_USUAL_OUTLIER_RATE, _OUTLIER_RATE_WEIGHT = 0.05, 20
# Each size is drawn toward its usual one with the weight of this many observations, so that a trend which
# the data barely show is not declared absent.
_USUAL_WEIGHT, _GEO_WEIGHT = 1.0, 4.0
_DRIFT_WEIGHT, _MOST_DRIFT = 3.0, 0.35**2  # left free, drift would stand in for any missing term
_LEAST_NOISE = 1e-7  # a variance: keeps a noiseless history from dividing by zero


def first_guess(design: BaselineDesign, rest: FloatArray, priors: Priors) -> Variances:
    """Usual sizes, for a noise that is judged from the changes between periods."""
    frame = design.frame
    both = frame.observed[:, 1:] & frame.observed[:, :-1]
    changes = np.diff(rest) * both
    national = frame.shares @ changes
    noise = max(np.abs(national).sum() / max(both.any(axis=0).sum(), 1), 1e-3) ** 2
    local = (
        np.maximum(np.abs(changes - national * both).sum(axis=1) / np.maximum(both.sum(axis=1), 1), 1e-3) ** 2
    )
    usual = np.array([term.usual for term in design.terms]) ** 2
    return Variances(
        national=noise * usual,
        local=local.mean() * usual,
        geos=local / local.mean(),
        shocks=3 * noise * design.by_shock([shocks.chance for shocks in design.shocks]),
        outliers=np.zeros(rest.shape[1]),
        local_outliers=np.zeros(rest.shape),
        outlier_rates=(0.1, 0.1),
        drift=priors.drift**2,
        geo_effects=priors.geo_spread**2,
        geo_controls=np.full(len(design.controls), local.mean()),
    )


def learn(
    baseline: Baseline, rest: FloatArray, columns: FloatArray, priors: Priors, n_steps: int
) -> Baseline:
    """Improve the variances. `columns` say what is uncertain in the media that `rest` is without."""
    rest = baseline.design.frame.centred(rest)
    for _ in range(n_steps):
        covariance = baseline.covariance(columns)
        pull, (within, across) = covariance.solve(rest), covariance.precisions
        sizes = _national_step(baseline, (covariance.loading * pull).sum(axis=0), across, priors)
        if len(rest) > 1:
            sizes = _local_step(baseline, sizes, pull, within, priors)
        baseline = replace(baseline, variances=sizes)
    return baseline


def noise_variance(baseline: Baseline) -> float:
    """Of the national outcome, outliers aside."""
    sizes, frame = baseline.variances, baseline.design.frame
    local = _noise(baseline.design, sizes.local) / (1 / sizes.geos).sum() if len(frame.unit) > 1 else 0.0
    return _noise(baseline.design, sizes.national) + local


def _noise(design: BaselineDesign, by_term: FloatArray) -> float:
    return max(design.noise_in(by_term), _LEAST_NOISE)


def _national_step(baseline: Baseline, pull: FloatArray, precision: FloatArray, priors: Priors) -> Variances:
    design, sizes, frame = baseline.design, baseline.variances, baseline.design.frame
    noise, shapes, drift = noise_variance(baseline), design.shapes, baseline.drift_kernel
    chance = design.by_shock([shocks.chance for shocks in design.shocks])
    outliers, are_outliers = _averaged(
        sizes.outliers,
        pull * frame.swing,
        precision.diagonal() * frame.swing**2,
        sizes.outlier_rates[0],
        noise,
    )
    by_drift = float(pull @ drift @ pull), float(np.vdot(precision, drift))
    return replace(
        sizes,
        national=_terms_step(design, sizes.national, np.outer(pull, pull), precision, noise),
        shocks=_averaged(
            sizes.shocks, shapes @ pull, (shapes @ precision * shapes).sum(axis=1), chance, noise
        )[0],
        outliers=outliers,
        outlier_rates=(_rate(are_outliers[frame.seen]), sizes.outlier_rates[1]),
        drift=min(float(_resized(sizes.drift, *by_drift, priors.drift**2, _DRIFT_WEIGHT)), _MOST_DRIFT),
    )


def _local_step(
    baseline: Baseline, sizes: Variances, pull: FloatArray, precision: FloatArray, priors: Priors
) -> Variances:
    design, frame, noise = baseline.design, baseline.design.frame, _noise(baseline.design, sizes.local)
    scale, own = frame.loading * np.sqrt(sizes.geos)[:, None], baseline.local()
    scaled, summed = pull * scale, np.einsum("gs,gst,gt->st", scale, precision, scale)
    information = precision.diagonal(axis1=1, axis2=2) * (scale * frame.swing) ** 2
    outliers, are_outliers = _averaged(
        sizes.local_outliers, scaled * frame.swing, information, sizes.outlier_rates[1], noise
    )
    squares = ((own @ pull[..., None])[..., 0] * pull).sum(axis=1)
    geos = sizes.geos * _resized(1.0, squares, np.einsum("gst,gst->g", precision, own), 1.0, _GEO_WEIGHT)
    effects, controls = (slope_evidence(x, pull, precision) for x in (baseline.effects, design.controls))
    by_effects = (effects[0] ** 2).sum(), effects[1].sum()
    by_controls = (controls[0] ** 2).sum(axis=1), controls[1].sum(axis=1)
    return replace(
        sizes,
        local=_terms_step(design, sizes.local, scaled.T @ scaled, summed, noise),
        # A geo whose outcome never moves would otherwise look noiseless, and outweigh all the others.
        geos=np.maximum(geos, 0.02 * np.median(geos)),
        local_outliers=outliers,
        outlier_rates=(sizes.outlier_rates[0], _rate(are_outliers[frame.observed])),
        geo_effects=float(_resized(sizes.geo_effects, *by_effects, priors.geo_spread**2, 1.0)),
        geo_controls=_resized(sizes.geo_controls, *by_controls, noise, _USUAL_WEIGHT),
    )


def slope_evidence(
    columns: FloatArray, pull: FloatArray, precision: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The score and the information of each geo's own coefficient on each column, shape (column, geo)."""
    by_geo = columns.transpose(1, 0, 2)
    return (columns * pull).sum(axis=2), (by_geo @ precision * by_geo).sum(axis=2).T


def _terms_step(
    design: BaselineDesign, variance: FloatArray, pulls: FloatArray, precision: FloatArray, noise: float
) -> FloatArray:
    kernels = design.kernels.reshape(len(variance), -1)
    usual = noise * np.array([term.usual for term in design.terms]) ** 2
    squares, traces = np.stack([pulls.ravel(), precision.ravel()]) @ kernels.T
    return _resized(variance, squares, traces, usual, _USUAL_WEIGHT)


def _resized(
    variance: FloatArray | float,
    squares: FloatArray | float,
    trace: FloatArray | float,
    usual: FloatArray | float,
    weight: float,
) -> FloatArray:
    """The sum of a term's squared coefficients, over the number of them that the data determine."""
    return np.asarray((variance**2 * squares + weight * usual) / (np.maximum(variance * trace, 0) + weight))


def _rate(are_outliers: FloatArray) -> float:
    prior = _OUTLIER_RATE_WEIGHT * _USUAL_OUTLIER_RATE
    return float((are_outliers.sum() + prior) / (are_outliers.size + _OUTLIER_RATE_WEIGHT))


def _averaged(
    variance: FloatArray, score: FloatArray, information: FloatArray, chance: FloatArray | float, noise: float
) -> tuple[FloatArray, FloatArray]:
    """Each shock's next variance, and the chance that it is present.

    All shocks move at once, and neighbours can explain the same thing, so each goes only half of the way.
    """
    information = np.maximum(information, 1e-9 / noise)
    estimate = (score / information)[..., None]
    error = np.maximum(1 / information - variance, 1e-3 * noise)[..., None]  # without the shock itself
    options, present = noise * _SHOCK_SDS**2, np.broadcast_to(chance, score.shape)[..., None]
    log_weight = np.log(np.concatenate([1 - present, present * _SHOCK_CHANCES], axis=-1))
    log_weight = log_weight - 0.5 * (np.log(error + options) + estimate**2 / (error + options))
    weight = np.exp(log_weight - log_weight.max(axis=-1, keepdims=True))
    weight /= weight.sum(axis=-1, keepdims=True)
    unshrunk = weight / (error + options)
    return (variance + unshrunk @ options / unshrunk.sum(axis=-1)) / 2, 1 - weight[..., 0]
