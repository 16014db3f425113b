"""Learning the baseline and the media in turn, until each is measured against a settled other.

Every round learns the baseline's sizes from the outcome less media, and then samples the media with the
baseline integrated out. The last round's draws are the posterior.
"""

from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.fitting.demand import chances_of_following
from uncurse.fitting.estimates import MediaEstimates
from uncurse.fitting.evidence import Inputs, Whitened, beliefs_of, evidence_of, guide_of
from uncurse.fitting.multiplier import likely_multiplier
from uncurse.fitting.sampling.chains import Target, sample
from uncurse.fitting.sampling.records import NO_BIAS, State
from uncurse.model.baseline.baseline import Baseline
from uncurse.model.baseline.covariance import Covariance
from uncurse.model.baseline.learning import first_guess, learn
from uncurse.model.baseline.timeframe import Timeframe
from uncurse.model.bias import as_stated, room_for_bias

_STEPS = (12, 6, 6)  # of learning the baseline, in each round
_PLENTY, _STEPS_WITH_PLENTY = 700, (7, 3, 3)  # so many observations settle it sooner
_PILOT = {"tune": 40, "draws": 1000, "sweeps": 2}
_PHASE_IN_DAYS, _PHASE_IN_SHARE, _PHASE_IN_POWER = 49.0, 0.1, 2.5


@dataclass(frozen=True, eq=False)
class Round:
    """A baseline, the media as they were known when it was learned, and their posterior against it."""

    baseline: Baseline
    before: MediaEstimates
    white: Whitened
    target: Target

    def guided_by(self, draws: State) -> Target:
        """The same posterior, with proposals that favour the candidates which these chains found."""
        media, prior = self.after(draws), self.before.inputs.forms.chance
        return replace(self.target, guide=guide_of(self.target.evidence, prior, media.chances, media.sizes))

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
        return replace(before, chances=chances, weighted=weighted, biases=biases).doubting(
            (sizes > 0).mean(axis=1)
        )


def settled(inputs: Inputs, n_rounds: int = len(_STEPS)) -> Round:
    """The last round, ready to be sampled. Nothing in it depends on the user's seed."""
    steps = _STEPS if inputs.design.frame.observed.sum() < _PLENTY else _STEPS_WITH_PLENTY
    current = _round(MediaEstimates.prior(inputs), None, steps[0])
    for number, n_steps in enumerate(steps[1:n_rounds]):
        media = current.after(sample(current.target, [[number]], **_PILOT))
        current = _round(media, current.baseline, n_steps)
    return current


def _round(media: MediaEstimates, earlier: Baseline | None, n_steps: int) -> Round:
    inputs, design, priors = media.inputs, media.inputs.design, media.inputs.settings.priors
    variances = earlier.variances if earlier else first_guess(design, media.rest, priors)
    baseline = Baseline(design, variances, media.effects, _phased_in(design.frame))
    baseline = learn(baseline, media.rest, media.unsure, priors, n_steps)
    pull = baseline.pull(media.rest, media.unsure)
    follows = _follows(inputs, design.frame.shares @ baseline.share(["calendar", "controls"], pull))
    if earlier:
        media = replace(media, multiplier=likely_multiplier(media, baseline, pull))
    covariance = baseline.covariance(media.own_errors, widened=True)
    white = Whitened.of(inputs, covariance, media.multiplier)
    evidence = evidence_of(inputs, white, media.multiplier, baseline.variances.drift)
    beliefs = beliefs_of(inputs, follows, media.inflated, _bias_units(media, baseline, covariance))
    guide = guide_of(evidence, inputs.forms.chance, media.shape_weights, media.sizes)
    return Round(baseline, media, white, Target(evidence, beliefs, guide, media.sizes))


def _phased_in(frame: Timeframe) -> FloatArray:
    """The weight of each period, which grows to 1 over its first weeks in the history.

    Until later periods come, a spike in the newest cannot be told from a step or from a campaign's effect,
    and at full weight it could overturn the returns in one refit.
    """
    span = frame.days[frame.seen][-1] + frame.period_days
    ages = np.maximum(span - frame.days, frame.period_days)
    return np.minimum(ages / min(_PHASE_IN_DAYS, _PHASE_IN_SHARE * span), 1) ** _PHASE_IN_POWER


def _bias_units(media: MediaEstimates, baseline: Baseline, covariance: Covariance) -> FloatArray:
    """By medium and direction, the whitened length of a bias that is as large as the noise.

    The noise is the baseline's. Drift and the model's own error also blur an effect, but are not demand.
    """
    frame, history = baseline.design.frame, media.inputs.history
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
    n_observations = frame.seen.sum() * (1 - differs) + frame.observed.sum() * differs
    room = room_for_bias(history.media.values(), len(history.spend))
    return np.sqrt(n_observations * blurred / whole) * room[:, None]


def _follows(inputs: Inputs, known_demand: FloatArray) -> FloatArray:
    history, stated = inputs.history, inputs.settings.follows_demand
    if stated is None:
        chances = chances_of_following(history, inputs.design.frame, known_demand, inputs.settings.priors)
    else:
        chances = as_stated(history.spend, stated)
    return chances * ~inputs.is_tied[: len(history.spend)]
