"""Learning the size of each baseline term from the outcome less media.

Smooth terms climb the marginal likelihood by MacKay's fixed point. A shock or an outlier is never in or out:
it gets the variance under which it is shrunk as much as it would be on average over being absent, small and
large. So every size moves smoothly as a history grows.
"""

from dataclasses import replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.model.baseline.baseline import Baseline, BaselineDesign, Variances
from uncurse.model.baseline.covariance import Covariance
from uncurse.model.baseline.kernel import Gradient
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
        shocks={shocks.name: 3 * noise * shocks.chance for shocks in design.shocks},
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
        pull = covariance.solve(rest)
        sizes = _national_step(baseline, covariance, pull, priors)
        if len(rest) > 1:
            sizes = _local_step(baseline, sizes, covariance, pull, priors)
        baseline = replace(baseline, variances=sizes)
    return baseline


def noise_variance(baseline: Baseline) -> float:
    """Of the national outcome, outliers aside."""
    sizes, frame = baseline.variances, baseline.design.frame
    local = _noise(baseline.design, sizes.local) / (1 / sizes.geos).sum() if len(frame.unit) > 1 else 0.0
    return _noise(baseline.design, sizes.national) + local


def _noise(design: BaselineDesign, by_term: FloatArray) -> float:
    return max(design.noise_in(by_term), _LEAST_NOISE)


# Below, the evidence on a variance is the pair that `Covariance.national_evidence` describes, along a first
# axis: the square of its coefficients' scores, and their information.


def _national_step(baseline: Baseline, covariance: Covariance, pull: FloatArray, priors: Priors) -> Variances:
    design, sizes, frame = baseline.design, baseline.variances, baseline.design.frame
    noise, evidence = noise_variance(baseline), covariance.national_evidence(pull)
    by_outlier = evidence["outliers"].diagonal * frame.swing**2
    outliers, are_outliers = _averaged(sizes.outliers, by_outlier, sizes.outlier_rates[0], noise)
    by_drift = evidence["drift"].along(baseline.drift_kernel)
    return replace(
        sizes,
        national=_terms_step(design, sizes.national, evidence["terms"], noise),
        shocks={
            kind.name: _averaged(
                sizes.shocks[kind.name], kind.by_variance(evidence[kind.name]), kind.chance, noise
            )[0]
            for kind in design.shocks
        },
        outliers=outliers,
        outlier_rates=(_rate(are_outliers[frame.seen]), sizes.outlier_rates[1]),
        drift=min(float(_resized(sizes.drift, by_drift, priors.drift**2, _DRIFT_WEIGHT)), _MOST_DRIFT),
    )


def _local_step(
    baseline: Baseline, sizes: Variances, covariance: Covariance, pull: FloatArray, priors: Priors
) -> Variances:
    design, frame, noise = baseline.design, baseline.design.frame, _noise(baseline.design, sizes.local)
    scale, own, evidence = baseline.local_scale, covariance.own, covariance.own_evidence(pull)
    by_outlier = evidence["outliers"].diagonal * (scale * frame.swing) ** 2
    outliers, are_outliers = _averaged(sizes.local_outliers, by_outlier, sizes.outlier_rates[1], noise)
    by_geo = evidence["terms"].along(own["terms"]) + evidence["outliers"].along(own["outliers"])
    geos = sizes.geos * _resized(1.0, by_geo, 1.0, _GEO_WEIGHT)
    by_effect, by_control = (
        np.vecdot(evidence[name].earlier, own[name].later).sum(axis=1) for name in ("effects", "controls")
    )
    terms = evidence["terms"]
    all_geos = Gradient(
        (terms.diagonal * scale**2).sum(axis=1), np.einsum("egkt,gt->ekt", terms.earlier, scale)
    )
    return replace(
        sizes,
        local=_terms_step(design, sizes.local, all_geos, noise),
        # A geo whose outcome never moves would otherwise look noiseless, and outweigh all the others.
        geos=np.maximum(geos, max(0.02 * np.median(geos), _LEAST_NOISE / noise)),
        local_outliers=outliers,
        outlier_rates=(sizes.outlier_rates[0], _rate(are_outliers[frame.observed])),
        geo_effects=float(_resized(sizes.geo_effects, by_effect.sum(axis=1), priors.geo_spread**2, 1.0)),
        geo_controls=_resized(sizes.geo_controls, by_control, noise, _USUAL_WEIGHT),
    )


def _terms_step(design: BaselineDesign, variance: FloatArray, evidence: Gradient, noise: float) -> FloatArray:
    usual = noise * np.array([term.usual for term in design.terms]) ** 2
    return _resized(variance, design.by_variance(evidence), usual, _USUAL_WEIGHT)


def _resized(
    variance: FloatArray | float, evidence: FloatArray, usual: FloatArray | float, weight: float
) -> FloatArray:
    """The sum of a term's squared coefficients, over the number of them that the data determine."""
    squares, trace = np.maximum(evidence, 0)
    return np.asarray((variance**2 * squares + weight * usual) / (variance * trace + weight))


def _rate(are_outliers: FloatArray) -> float:
    prior = _OUTLIER_RATE_WEIGHT * _USUAL_OUTLIER_RATE
    return float((are_outliers.sum() + prior) / (are_outliers.size + _OUTLIER_RATE_WEIGHT))


def _averaged(
    variance: FloatArray, evidence: FloatArray, chance: FloatArray | float, noise: float
) -> tuple[FloatArray, FloatArray]:
    """Each shock's next variance, and the chance that it is present.

    All shocks move at once, and neighbours can explain the same thing, so each goes only half of the way.
    """
    information = np.maximum(evidence[1], 1e-9 / noise)
    squared_estimate = np.maximum(evidence[0], 0) / information**2
    error = np.maximum(1 / information - variance, 1e-3 * noise)  # without the shock itself
    options = noise * _SHOCK_SDS**2
    spread = np.add.outer(options, error)
    present = chance * np.ones(error.shape)
    log_weight = np.log([1 - present, *np.multiply.outer(_SHOCK_CHANCES, present)])
    log_weight -= 0.5 * (np.log(spread) + squared_estimate / spread)
    weight = np.exp(log_weight - log_weight.max(axis=0))
    weight /= weight.sum(axis=0)
    unshrunk = weight / spread
    return (variance + (unshrunk.T @ options).T / unshrunk.sum(axis=0)) / 2, 1 - weight[0]
