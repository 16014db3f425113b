"""From a history and a baseline to what the chains sample: whitened candidates, priors and proposals."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.data.history import History
from uncurse.fitting.demand import is_tied_to_sales, signs_of_demand, untied
from uncurse.fitting.lifts import candidate_lifts
from uncurse.fitting.media import MediaSeries, lags_of, media_series, unit_return
from uncurse.fitting.sampling.records import Beliefs, Evidence, Guide
from uncurse.model.baseline.baseline import BaselineDesign
from uncurse.model.baseline.covariance import Covariance
from uncurse.model.bias import HABITS, biases
from uncurse.model.forms import Forms
from uncurse.model.lift_tests import variance_today
from uncurse.model.settings import FitSettings

_RANGE_IN_SDS = 2 * NormalDist().inv_cdf(0.95)
_LEVEL_DAYS = 182.0
_TEMPERATURES = (np.inf, 5.0, 1.5)  # proposals blend the prior with ever sharper guesses at the posterior


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that stays the same while a history is fitted. Series are in the units of its `Timeframe`.

    Attributes
    ----------
    is_tied
        By medium, whether its spend is a share of sales, so that only when and where it ran is evidence.
    signs
        Of demand, shape (medium, sign, geo, period).
    """

    history: History
    settings: FitSettings
    design: BaselineDesign
    forms: Forms
    media: tuple[MediaSeries, ...]
    is_tied: BoolArray
    signs: FloatArray

    @classmethod
    def of(cls, history: History, settings: FitSettings) -> "Inputs":
        design, n_lags = BaselineDesign.of(history), lags_of(history, settings.max_lag)
        forms = Forms.of(
            settings.carryover, settings.saturation, settings.priors, n_lags, history.period_days / 7
        )
        doubted = history.spend if settings.follows_demand is None else settings.follows_demand
        tied = [name in doubted and is_tied_to_sales(history.spend[name], history) for name in history.media]

        def shown(series: dict[str, FloatArray]) -> list[tuple[str, FloatArray]]:
            return [
                (name, untied(x) if flat else x) for (name, x), flat in zip(series.items(), tied, strict=True)
            ]

        media = media_series(shown(history.media), history, design.frame, forms)
        signs = [signs_of_demand(x, design.frame) for _, x in shown({**history.spend, **history.organic})]
        return cls(history, settings, design, forms, media, np.array(tied), np.array(signs))

    @cached_property
    def is_paid(self) -> BoolArray:
        return np.array([medium.is_paid for medium in self.media])

    @cached_property
    def prior_levels(self) -> FloatArray:
        """The mean and SD of each medium's log return, were it alone, shape (medium, 2)."""
        priors = self.settings.priors
        return np.array([_in_logs(priors.level if paid else priors.organic) for paid in self.is_paid])

    def multiplied(self, effects: FloatArray, multiplier: FloatArray) -> FloatArray:
        """Effects (..., geo, period) under a multiplier, less the part that their slow level would add.

        The multiplier is read from the outcome, so that part would let any medium explain the baseline.
        """
        if (multiplier == 1).all():
            return effects
        return effects + (effects - self.design.frame.smoothed(effects, _LEVEL_DAYS)) * (multiplier - 1)


@dataclass(frozen=True, eq=False)
class Whitened:
    """The outcome, and each medium's basis and signs, in as few rows as hold them. Rows come last."""

    outcome: FloatArray
    bases: list[FloatArray]
    signs: FloatArray

    @classmethod
    def of(cls, inputs: Inputs, covariance: Covariance, multiplier: FloatArray) -> "Whitened":
        frame, n_media = inputs.design.frame, len(inputs.media)
        bases = [inputs.multiplied(medium.basis, multiplier) for medium in inputs.media]
        series = np.concatenate([*bases, *inputs.signs, frame.outcome[None]])
        rows = covariance.whiten(frame.centred(series))
        if rows.shape[1] > len(rows):  # a rotation that keeps every length and angle
            rows = np.transpose(np.linalg.qr(rows.T, mode="r"))
        rows = np.ascontiguousarray(rows)  # any other layout would compile the chains a second time
        n_basis = n_media * len(bases[0])
        signs = rows[n_basis:-1].reshape(n_media, -1, rows.shape[1])
        return cls(rows[-1].copy(), np.split(rows[:n_basis], n_media), signs)

    @cached_property
    def sign_lengths(self) -> FloatArray:
        return np.linalg.norm(self.signs, axis=-1) + 1e-3


def evidence_of(inputs: Inputs, white: Whitened, multiplier: FloatArray, drift: float) -> Evidence:
    history, frame = inputs.history, inputs.design.frame
    shape = (len(inputs.media), len(inputs.forms.chance))
    columns = np.empty((*shape, len(white.outcome)), np.float32)
    score, information, share, log_roas = np.zeros((4, *shape))
    roas_precision = np.zeros(shape[0])
    for i, medium in enumerate(inputs.media):
        heights = medium.heights(multiplier)
        columns[i] = (heights[:, None] * medium.mix) @ white.bases[i]
        national = frame.shares @ medium.basis * multiplier
        totals = np.maximum(heights * (medium.mix @ national.sum(axis=1)), 1e-300)
        share[i] = totals / (frame.shares @ np.abs(frame.outcome)).sum()
        for test in (test for test in history.lift_tests if test.channel == medium.name):
            lifts = candidate_lifts(test, history, inputs.forms, medium.typical, multiplier)
            lifts, variance = lifts * heights * frame.unit.sum(), variance_today(test, history, drift)
            score[i] += lifts * np.sign(test.spend) * test.lift / variance
            information[i] += lifts**2 / variance
        if ends := inputs.settings.roas_priors.get(medium.name):
            low, high = np.log(np.array(ends) / unit_return(history, frame))
            log_roas[i] = np.log(totals / medium.total_spend) - (low + high) / 2
            roas_precision[i] = (_RANGE_IN_SDS / (high - low)) ** 2
    signs = (white.signs / white.sign_lengths[..., None]).astype(np.float32)
    squares = np.einsum("ikr,ikr->ik", columns, columns, dtype=float) + 1e-12
    along_signs = np.array([c.astype(float) @ s.T for c, s in zip(columns, signs, strict=True)])
    overlap = np.concatenate([along_signs, np.sqrt(squares)[..., None]], axis=2)
    return Evidence(
        white.outcome, columns, squares, signs, overlap, score, information, share, log_roas, roas_precision
    )


def beliefs_of(inputs: Inputs, follows: FloatArray, inflated: FloatArray, bias_units: FloatArray) -> Beliefs:
    """`follows` is by habit and channel, and `bias_units` by medium and direction.

    `inflated` is `MediaEstimates.inflated`, as far as the fit has learned it.
    """
    priors, forms, kinds = inputs.settings.priors, inputs.forms, biases()
    unit = np.ascontiguousarray(bias_units[:, kinds.direction])
    return Beliefs(
        is_pooled=inputs.is_paid & bool(inputs.settings.pooling),
        own_level=inputs.prior_levels,
        offset=np.log(priors.follower_return) * inflated,
        level=_in_logs(priors.level),
        spread=_in_logs(priors.spread),
        least_spread=priors.least_spread,
        outlier=priors.outlier,
        dead=priors.dead,
        most_media=priors.most_media,
        log_business=np.log(forms.business_chance),
        log_candidate=np.log(forms.chance_given),
        n_saturations=len(forms.scale),
        n_concave=forms.n_concave,
        log_habit=-0.5 * HABITS**2,
        follows=np.pad(follows, ((0, 0), (0, len(inputs.history.organic)))),
        bias_direction=kinds.direction,
        bias_chance=kinds.chance,
        bias_mean=unit * kinds.size,
        bias_variance=(unit * kinds.size_sd) ** 2,
    )


def guide_of(evidence: Evidence, prior: FloatArray, earlier: FloatArray, near: FloatArray) -> Guide:
    """Proposals, given each medium's `earlier` chances of its candidates and a return `near` its own."""
    usual = np.einsum("ik,ikr->ir", earlier * near[:, None], evidence.columns)
    chances = np.empty(earlier.shape)
    for i, columns in enumerate(evidence.columns):
        # Each candidate's evidence, where the other media keep their shapes and may change their sizes.
        others = np.delete(usual, i, axis=0)
        inverse = np.linalg.inv(others @ others.T + np.eye(len(others)))
        rest = evidence.outcome - others.sum(axis=0)
        rest -= rest @ others.T @ inverse @ others
        overlap = columns @ others.T
        information = np.maximum(evidence.squares[i] - (overlap @ inverse * overlap).sum(axis=1), 0)
        information += evidence.test_information[i] + near[i] ** -2
        score = np.maximum(columns @ rest + evidence.test_score[i] + 1 / near[i], 0)
        height = 0.5 * (score**2 / information - np.log(information))
        guesses = [earlier[i], *(prior * np.exp((height - height.max()) / t) for t in _TEMPERATURES)]
        chances[i] = np.mean([guess / guess.sum() for guess in guesses], axis=0)
    directions = usual / (np.linalg.norm(usual, axis=1, keepdims=True) + 1e-12)
    alike = np.argsort(2 * np.eye(len(usual)) - directions @ directions.T, axis=1)
    partners = alike.take([0, 0, 1, 2], axis=1, mode="clip")
    return Guide(np.cumsum(chances, axis=1), np.log(chances), partners)


def _in_logs(prior: tuple[float, float]) -> tuple[float, float]:
    return float(np.log(prior[0])), prior[1]
