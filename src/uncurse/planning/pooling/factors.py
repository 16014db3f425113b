"""The pooled reading of an imported model: its curves, had its channels been taken to be alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, ratio
from uncurse.planning.pooling.corrections import MOST_STRETCH, Heights, loosened
from uncurse.planning.pooling.demand import chances_of_bias, if_biased, standard_errors_in_bias
from uncurse.planning.pooling.level import level_factors
from uncurse.planning.pooling.priors import Likelihoods, SharedPrior
from uncurse.planning.pooling.returns import Measured
from uncurse.response.model import MediaModel
from uncurse.response.source import Source
from uncurse.response.surface import Surface

if TYPE_CHECKING:
    from uncurse.planning.pooling.lift_tests import Tested

_LEAST_FACTOR = 1e-6
_WIDE = 0.6  # a prior with a smaller log SD may hold an experiment, so more and more of it stays
_RANGE_IN_SDS = 2 * NormalDist().inv_cdf(0.95)


@dataclass(frozen=True)
class Knowledge:
    """What is known of returns besides the model.

    Attributes
    ----------
    prior
        A 90% range for any channel's marginal return, in outcome per unit of spend, to shrink toward.
    follows_demand
        The channels whose spend follows demand, or None to judge that.
    """

    prior: tuple[float, float] | None = None
    follows_demand: tuple[str, ...] | None = ()
    tests: Mapping[str, "Tested"] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Pooling:
    """The positive number that multiplies each curve, shape (draw, arm), and a sentence on its origin.

    The rest is for the `Source` of a plan that is chosen on these curves.
    """

    factors: FloatArray = field(repr=False)
    note: str
    prob_follows_demand: Mapping[str, float]
    tested: tuple[str, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def pooling_of(
    source: MediaModel | Surface,
    surface: Surface,
    known: Knowledge = Knowledge(),
    today: tuple[FloatArray, FloatArray] | None = None,
) -> Pooling | None:
    """Shrink the channels' marginal returns at today's spend toward each other, with no refit.

    Parameters
    ----------
    source, surface
        What was loaded, and what is planned. All of a channel's arms get the same factors.
    today
        The surface's response and slopes at today's spend, each of shape (draw, arm), if they are at hand.

    Returns
    -------
    None where there is nothing to pool: one draw, under two channels with spend, or no channel that pays.
    """
    if surface.n_draws < 2 or surface.arms.current is None:
        return None
    channels = surface.arms.by_channel
    response, returns, spend = _at_todays_spend(surface, today)
    is_live = spend > 0
    response, returns, spend = response[is_live], returns[is_live], spend[is_live]
    if len(returns) < 2 or not (returns.mean(axis=1) > 0).any():
        return None
    names = list(compress(channels.names, is_live))
    log_prior, widths = _own_priors(source, names, surface.n_draws)
    measured = Measured.of(returns, log_prior)
    sizes = ratio(response, np.abs(response).mean(axis=1, keepdims=True))
    chances = chances_of_bias(source, names, known.follows_demand, widths)
    units = sizes.std(axis=1) * np.abs(returns).mean(axis=1) * standard_errors_in_bias(source, names)
    tests = [known.tests.get(name) for name in names]
    for tested, own in zip(tests, returns, strict=True):
        if tested:
            tested.require_bearable(own)
    found, follows = _Reading(measured, sizes, tests).factors(chances, units, spend, known.prior)
    factors = np.ones((len(is_live), surface.n_draws))
    factors[is_live] = found
    used = [(tested, own) for tested, own in zip(tests, found, strict=True) if tested]
    idle = [
        f"{name} has no spend in today's plan, so it is not pooled and its lift test was not used."
        for name in known.tests
        if name not in names
    ]
    return Pooling(
        factors.T[:, channels.of_arm],
        _note(known, ~np.isnan(log_prior[:, 0]), surface.source),
        {} if known.follows_demand == () else dict(zip(names, follows.tolist(), strict=True)),
        tuple(tested.channel for tested, _ in used),
        (*(tested.note(own) for tested, own in used), *idle),
        tuple(warning for tested, own in used for warning in tested.warnings(own)),
    )


@dataclass(frozen=True, eq=False)
class _Reading:
    """The channels that have spend. `sizes` is each draw's response over the mean, shape (channel, draw)."""

    measured: Measured
    sizes: FloatArray
    tests: Sequence["Tested | None"]

    def factors(
        self, chances: FloatArray, units: FloatArray, spend: FloatArray, prior: tuple[float, float] | None
    ) -> tuple[FloatArray, FloatArray]:
        """The factors (channel, draw), and each channel's chance of following demand."""
        measured, stated = self.measured, None
        if prior:
            low, high = np.arcsinh(np.array(prior) / measured.knee)
            stated = (low + high) / 2, (high - low) / _RANGE_IN_SDS
        known = self._likelihoods(chances, units)
        shared = SharedPrior.of(known, self.sizes.shape[1], stated)
        pooled = measured.toward_range(*stated) if stated else measured.toward_each_other(shared.densities)
        returns = measured.returns
        factors, moved = _factors(returns, pooled), (pooled != returns).any(axis=1)
        if not stated:
            factors[moved] *= level_factors(returns[moved], (factors * returns)[moved], spend[moved])
        for c, (tested, follows) in enumerate(zip(self.tests, shared.follows.T[..., None], strict=True)):
            if tested:
                either = (1 - follows) * known.fair[c] + follows * known.biased[c]
                factors[c] = self._heights(c).corrected(
                    factors[c], shared.densities * either, np.ones(len(follows))
                )
            elif follows.any():
                factors[c] = self._heights(c).corrected(
                    factors[c], shared.densities * known.biased[c], shared.after[:, c]
                )
        return np.maximum(factors, _LEAST_FACTOR**2), shared.after.mean(axis=0)

    def _heights(self, channel: int) -> Heights:
        tested, measured = self.tests[channel], self.measured
        return Heights.of(
            tested.sizes if tested else self.sizes[channel], measured.returns[channel] / measured.knee
        )

    def _likelihoods(self, chances: FloatArray, units: FloatArray) -> Likelihoods:
        fair = self.measured.likelihood.copy()
        biased = np.zeros_like(fair)
        for c, tested in enumerate(self.tests):
            if tested:
                fair[c] = loosened(fair[c])
            if chances[:, c].any():
                biased[c] = if_biased(fair[c], units[c] / self.measured.knee)
            if tested:
                found = self._heights(c).likelihood_of(*tested.multiple)
                fair[c], biased[c] = fair[c] * found, biased[c] * found
        return Likelihoods(fair, biased, chances)


def _at_todays_spend(
    surface: Surface, today: tuple[FloatArray, FloatArray] | None
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each channel's response and its return on raising all its spend in step (channel, draw); that spend."""
    spend, usual, channels = surface.arms.current, surface.arms.usual, surface.arms.by_channel
    assert spend is not None
    is_dark = (channels.total(spend) == 0)[channels.of_arm]
    if usual is not None and usual[is_dark].any():
        # The slope at zero is no match for the others', so a dark channel is read at its usual spend.
        spend, today = np.where(is_dark, usual, spend), None
    response, slopes = today or surface.evaluate(spend)
    totals = channels.total(spend)
    returns = channels.total(slopes * ratio(spend, totals[channels.of_arm]))
    return channels.total(response).T, returns.T, totals


def _own_priors(
    source: MediaModel | Surface, names: list[str], n_draws: int
) -> tuple[FloatArray, FloatArray]:
    """The part of each channel's own prior to take out, and how large a part that is.

    The first is a log density (channel, draw), or NaN where none is known.
    """
    channels = source.channels if isinstance(source, MediaModel) else ()
    priors = {channel.name: channel.prior for channel in channels}
    found, parts = np.full((len(names), n_draws), np.nan), np.ones(len(names))
    for row, name in enumerate(names):
        if (prior := priors.get(name)) and len(prior.log_density) == n_draws:
            parts[row] = min(1.0, prior.spread / _WIDE) ** 2
            found[row] = prior.log_density * parts[row]
    return found, parts


def _factors(returns: FloatArray, pooled: FloatArray) -> FloatArray:
    """Factors that take each draw near its pooled return, and each channel's mean to its pooled mean.

    A factor cannot change a sign, so a draw that should cross zero stops there.
    """
    factors = np.divide(pooled, returns, out=np.ones_like(returns), where=returns != 0)
    overall = _stretch(np.abs(pooled).sum(axis=1), np.abs(returns).sum(axis=1))
    factors = np.clip(factors, _LEAST_FACTOR, MOST_STRETCH * np.maximum(overall, 1))
    reached = factors * returns
    gains = np.maximum(reached, 0).sum(axis=1)
    mend = _stretch(pooled.sum(axis=1) - reached.sum(axis=1) + gains, gains)
    return factors * np.where(returns > 0, np.clip(mend, 1 / MOST_STRETCH, MOST_STRETCH), 1)


def _stretch(above: FloatArray, below: FloatArray) -> FloatArray:
    return np.divide(above, below, out=np.ones_like(below), where=below > 0)[:, None]


def _note(known: Knowledge, has_prior: BoolArray, source: Source) -> str:
    prior = known.prior
    toward = f"the stated range of {prior[0]:g} to {prior[1]:g}" if prior else "each other"
    moves = f"Pooling moves marginal returns toward {toward}, as far as"
    if not source.is_posterior:
        return f"{moves} the {source.draw_name}s' disagreement allows."
    if has_prior.all():
        priors = "in place of the model's own wide priors"
    elif has_prior.any():
        priors = "in place of the model's own wide priors where they could be read"
    else:
        priors = "on top of any priors behind these curves, which could not be read"
    doubt = (
        " It also allows for spend that follows demand, judged by each channel's name, its spend and how "
        "far its return stands out. --follows-demand names such channels, or none."
    )
    return f"{moves} their uncertainty allows, {priors}." + doubt * (known.follows_demand is None)
