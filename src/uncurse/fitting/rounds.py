"""Learning the baseline and the media in turn, until each is measured against a settled other.

Every round learns the baseline's sizes from the outcome less media, and then samples the media with the
baseline integrated out. The last round's draws are the posterior.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.fitting.demand import chances_of_following
from uncurse.fitting.evidence import Inputs, Whitened, beliefs_of, evidence_of, guide_of
from uncurse.fitting.sampling.chains import Target, sample
from uncurse.fitting.sampling.records import NO_BIAS, State
from uncurse.model.baseline.baseline import Baseline
from uncurse.model.baseline.covariance import Covariance
from uncurse.model.baseline.learning import first_guess, learn
from uncurse.model.bias import HABITS

_STEPS = (12, 6, 6)  # of learning the baseline, in each round
_PILOT = {"tune": 40, "draws": 200, "sweeps": 2}
_UNSURE = 2.0  # how many times its size a medium's effect may be off while the baseline is learned
_STRENGTHS = np.array([0.0, 0.5, 1.0])  # how far media's effect may follow the level of demand
_FAINT = 0.25  # a strength under this is none
# Demand is read from the same outcome, so a few peaks can seem to prove that it multiplies media. Taken at
# face value, one week's evidence would switch that on or off.
_DISCOUNT = 5.0
_LOWEST_DEMAND = 0.25  # of the business's size


@dataclass(frozen=True, eq=False)
class MediaEstimates:
    """The media, as far as a round has learned them. Series have shape (medium, geo, period).

    Attributes
    ----------
    chances, weighted
        Each candidate's chance, and that times its mean return, shape (medium, candidate).
    multiplier
        What scales every effect in each period.
    follows
        The chance that each medium's spend follows demand.
    biases
        What is credited to unrecorded demand that moves with each medium.
    """

    inputs: Inputs
    chances: FloatArray
    weighted: FloatArray
    multiplier: FloatArray
    follows: FloatArray
    biases: FloatArray

    @classmethod
    def prior(cls, inputs: Inputs) -> "MediaEstimates":
        chances = np.tile(inputs.forms.chance, (len(inputs.media), 1))
        concave = chances * np.tile(
            inputs.forms.shape <= max(1, inputs.forms.shape.min()), len(inputs.forms.peak)
        )
        weighted = concave / concave.sum(axis=1, keepdims=True) * np.exp(inputs.prior_levels[:, :1])
        multiplier = np.ones(len(inputs.history.dates))
        return cls(inputs, chances, weighted, multiplier, 1.0 * inputs.is_tied, 0 * inputs.signs[:, 0])

    @property
    def returns(self) -> FloatArray:
        return self.weighted.sum(axis=1)

    @cached_property
    def sizes(self) -> FloatArray:
        """Each medium's return, or the typical one if that is more: what it might plausibly be."""
        typical = max(np.median(self.returns[self.inputs.is_paid]), 1e-4)
        return np.maximum(
            self.returns, np.where(self.inputs.is_paid, typical, np.exp(self.inputs.prior_levels[:, 0]))
        )

    @cached_property
    def shape_weights(self) -> FloatArray:
        """Of the candidates, for each medium's usual effect at a return of 1. A dead one has it too."""
        weights = self.weighted + 0.05 * self.sizes[:, None] * self.chances
        return weights / weights.sum(axis=1, keepdims=True)

    @cached_property
    def effects(self) -> FloatArray:
        return self.series(self.weighted)

    @cached_property
    def shapes(self) -> FloatArray:
        """Each medium's effect at its plausible size."""
        return self.series(self.shape_weights * self.sizes[:, None])

    @property
    def rest(self) -> FloatArray:
        return self.inputs.design.frame.outcome - (self.effects + self.biases).sum(axis=0)

    def series(self, returns: FloatArray) -> FloatArray:
        """The effects that the chains measure, given a return for each medium and candidate."""
        return self.inputs.multiplied(self.plain(returns), self.multiplier)

    def plain(self, returns: FloatArray) -> FloatArray:
        pairs = zip(self.inputs.media, returns, strict=True)
        return np.array([medium.effect(each * medium.heights(self.multiplier)) for medium, each in pairs])


@dataclass(frozen=True, eq=False)
class Round:
    """A baseline, the media as they were known when it was learned, and their posterior against it."""

    baseline: Baseline
    before: MediaEstimates
    white: Whitened
    target: Target

    def after(self, draws: State) -> MediaEstimates:
        """The estimates from draws shaped (chain, draw, ...)."""
        candidates, returns, kinds, sizes, _ = draws.each(lambda part: part.reshape(-1, part.shape[-1]).T)
        evidence, before = self.target.evidence, self.before

        def mean(places: np.ndarray, values: FloatArray, length: int) -> FloatArray:
            pairs = zip(places, values, strict=True)
            return np.array([np.bincount(at, value, length) for at, value in pairs]) / places.shape[1]

        n_candidates, own = evidence.squares.shape[1], evidence.signs.shape[1]
        directions = self.target.beliefs.bias_direction[kinds] * (kinds != NO_BIAS)
        along_own = mean(candidates, sizes * (directions == own), n_candidates) / np.sqrt(evidence.squares)
        along_signs = mean(directions, sizes, own + 1)[:, :own] / self.white.sign_lengths
        biases = before.series(along_own) + np.einsum("is,isgt->igt", along_signs, before.inputs.signs)
        chances, weighted = (mean(candidates, v, n_candidates) for v in (np.ones(returns.shape), returns))
        follows = np.maximum((kinds != NO_BIAS).mean(axis=1), before.inputs.is_tied)
        return replace(before, chances=chances, weighted=weighted, follows=follows, biases=biases)


def settled(inputs: Inputs, n_rounds: int = len(_STEPS)) -> Round:
    """The last round, ready to be sampled. Nothing in it depends on the user's seed."""
    current = _round(MediaEstimates.prior(inputs), None, _STEPS[0])
    for number, n_steps in enumerate(_STEPS[1:n_rounds]):
        current = _round(
            current.after(sample(current.target, [[number]], **_PILOT)), current.baseline, n_steps
        )
    return current


def _round(media: MediaEstimates, earlier: Baseline | None, n_steps: int) -> Round:
    inputs, design, priors = media.inputs, media.inputs.design, media.inputs.settings.priors
    variances = earlier.variances if earlier else first_guess(design, media.rest, priors)
    unsure = design.frame.centred(np.concatenate([_UNSURE * media.shapes, media.biases]))
    baseline = Baseline(design, variances, media.effects, design.drift_kernel(media.effects))
    baseline = learn(baseline, media.rest, unsure, priors, n_steps)
    pull = baseline.pull(media.rest, unsure)
    follows = _follows(inputs, design.frame.shares @ baseline.share(["calendar", "controls"], pull))
    if earlier:
        media = replace(media, multiplier=_multiplier(media, baseline, pull))
    covariance = baseline.covariance(priors.own_error * design.frame.centred(media.effects), widened=True)
    white = Whitened.of(inputs, covariance, media.multiplier)
    evidence = evidence_of(inputs, white, media.multiplier, baseline.variances.drift)
    beliefs = beliefs_of(inputs, follows, media.follows, _bias_units(media, baseline, covariance))
    guide = guide_of(evidence, inputs.forms.chance, media.shape_weights, media.sizes)
    return Round(baseline, media, white, Target(evidence, beliefs, guide, media.sizes))


def _bias_units(media: MediaEstimates, baseline: Baseline, covariance: Covariance) -> FloatArray:
    """By medium and direction, the whitened length of a bias that is as large as the noise.

    The noise is the baseline's. Drift and the model's own error also blur an effect, but are not demand.
    """
    frame = baseline.design.frame
    plain = replace(baseline, variances=replace(baseline.variances, drift=0.0, geo_effects=0.0))
    noise = plain.covariance(widened=True)
    directions = frame.centred(np.concatenate([media.inputs.signs, media.shapes[:, None]], axis=1))
    by_geo = directions - (frame.shares @ directions)[:, :, None]
    blurred, whole, local = (
        (each.whiten(series) ** 2).sum(axis=-1) + 1e-30
        for each, series in ((covariance, directions), (noise, directions), (noise, by_geo))
    )
    # What differs between geos has every geo's evidence; what does not, the nation's alone.
    differs = np.minimum(local / whole, 1)
    return np.sqrt((frame.seen.sum() * (1 - differs) + frame.observed.sum() * differs) * blurred / whole)


def _follows(inputs: Inputs, known_demand: FloatArray) -> FloatArray:
    history, stated = inputs.history, inputs.settings.follows_demand
    if stated is None:
        chances = chances_of_following(history, inputs.design.frame, known_demand, inputs.settings.priors)
    else:
        chances = np.tile([float(name in stated) for name in history.spend], (len(HABITS), 1))
    return chances * ~inputs.is_tied[: len(history.spend)]


def _multiplier(media: MediaEstimates, baseline: Baseline, pull: FloatArray) -> FloatArray:
    """The level of demand, to the mean strength with which media's effects seem to follow it."""
    inputs, frame, chance = media.inputs, media.inputs.design.frame, media.inputs.settings.priors.multiplies
    without_media = baseline.expected(media.rest, pull) + media.biases.sum(axis=0)
    without_media += (media.effects - media.plain(media.weighted) * media.multiplier).sum(axis=0)
    demand = np.maximum(frame.shares @ without_media, _LOWEST_DEMAND * frame.size)
    demand /= demand[-inputs.history.cadence.per_year :].mean()
    covariance = baseline.covariance(frame.centred(media.biases), widened=True)
    outcome = covariance.whiten(frame.centred(frame.outcome - media.biases.sum(axis=0)))
    log_evidence = []
    for strength in _STRENGTHS:
        columns = covariance.whiten(
            frame.centred(replace(media, multiplier=1 + strength * (demand - 1)).shapes)
        )
        rest, inner = (
            outcome - media.returns / media.sizes @ columns,
            columns @ columns.T + np.eye(len(columns)),
        )
        explained = columns @ rest @ np.linalg.solve(inner, columns @ rest)
        log_evidence.append(-0.5 * (rest @ rest - explained + np.linalg.slogdet(inner)[1]))
    likelihood = np.exp((np.array(log_evidence) - max(log_evidence)) / _DISCOUNT)
    odds = likelihood * [1 - chance, 0.3 * chance, 0.7 * chance]
    return 1 + max(odds @ _STRENGTHS / odds.sum() - _FAINT, 0) / (1 - _FAINT) * (demand - 1)
