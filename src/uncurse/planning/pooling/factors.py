"""The pooled reading of an imported model: its curves, had its channels been taken to be alike."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, ratio
from uncurse.planning.pooling.level import level_factors
from uncurse.planning.pooling.returns import pooled_returns
from uncurse.response.model import MediaModel
from uncurse.response.source import Source
from uncurse.response.surface import Surface

# A draw whose slope is near zero may be a tall curve that has flattened, and must not be blown up.
_MOST_STRETCH = 4.0
_LEAST_FACTOR = 1e-6
_WIDE = 0.6  # a prior with a smaller log SD may hold an experiment, so more and more of it stays


@dataclass(frozen=True, eq=False)
class Pooling:
    """The positive number that multiplies each curve, shape (draw, arm), and a sentence on its origin."""

    factors: FloatArray = field(repr=False)
    note: str


def pooling_of(
    source: MediaModel | Surface,
    surface: Surface,
    prior: tuple[float, float] | None = None,
    slopes: FloatArray | None = None,
) -> Pooling | None:
    """Shrink the channels' marginal returns at today's spend toward each other, with no refit.

    Parameters
    ----------
    source, surface
        What was loaded, and what is planned. All of a channel's arms get the same factors.
    prior
        A 90% range for any channel's marginal return, in outcome per unit of spend, to shrink toward instead.
    slopes
        The surface's slopes at today's spend, shape (draw, arm), if they are at hand.

    Returns
    -------
    None where there is nothing to pool: one draw, under two channels with spend, or no channel that pays.
    """
    if surface.n_draws < 2 or surface.arms.current is None:
        return None
    channels = surface.arms.by_channel
    returns, spend = _marginal_returns(surface, slopes)
    returns, is_live = returns[spend > 0], spend > 0
    if len(returns) < 2 or not (returns.mean(axis=1) > 0).any():
        return None
    log_prior = _log_priors(source, list(compress(channels.names, is_live)), surface.n_draws)
    factors = np.ones((len(is_live), surface.n_draws))
    pooled = pooled_returns(returns, log_prior, prior)
    found, moved = _factors(returns, pooled), (pooled != returns).any(axis=1)
    if prior is None:
        found[moved] *= level_factors(returns[moved], (found * returns)[moved], spend[is_live][moved])
    factors[is_live] = found
    return Pooling(factors.T[:, channels.of_arm], _note(prior, ~np.isnan(log_prior[:, 0]), surface.source))


def _marginal_returns(surface: Surface, slopes: FloatArray | None) -> tuple[FloatArray, FloatArray]:
    """The return on raising all of a channel's spend in step, (channel, draw), and that spend."""
    spend, usual, channels = surface.arms.current, surface.arms.usual, surface.arms.by_channel
    assert spend is not None
    is_dark = (channels.total(spend) == 0)[channels.of_arm]
    if usual is not None and usual[is_dark].any():
        # The slope at zero is no match for the others', so a dark channel is read at its usual spend.
        spend, slopes = np.where(is_dark, usual, spend), None
    slopes = surface.evaluate(spend)[1] if slopes is None else slopes
    totals = channels.total(spend)
    returns = channels.total(slopes * ratio(spend, totals[channels.of_arm]))
    return returns.T, totals


def _log_priors(source: MediaModel | Surface, names: list[str], n_draws: int) -> FloatArray:
    """The part of each channel's own prior to take out, shape (channel, draw), or NaN where none is known."""
    channels = source.channels if isinstance(source, MediaModel) else ()
    priors = {channel.name: channel.prior for channel in channels}
    found = np.full((len(names), n_draws), np.nan)
    for row, name in enumerate(names):
        if (prior := priors.get(name)) and len(prior.log_density) == n_draws:
            found[row] = prior.log_density * min(1.0, prior.spread / _WIDE) ** 2
    return found


def _factors(returns: FloatArray, pooled: FloatArray) -> FloatArray:
    """Factors that take each draw near its pooled return, and each channel's mean to its pooled mean.

    A factor cannot change a sign, so a draw that should cross zero stops there.
    """
    factors = np.divide(pooled, returns, out=np.ones_like(returns), where=returns != 0)
    overall = _stretch(np.abs(pooled).sum(axis=1), np.abs(returns).sum(axis=1))
    factors = np.clip(factors, _LEAST_FACTOR, _MOST_STRETCH * np.maximum(overall, 1))
    reached = factors * returns
    gains = np.maximum(reached, 0).sum(axis=1)
    mend = _stretch(pooled.sum(axis=1) - reached.sum(axis=1) + gains, gains)
    return factors * np.where(returns > 0, np.clip(mend, 1 / _MOST_STRETCH, _MOST_STRETCH), 1)


def _stretch(above: FloatArray, below: FloatArray) -> FloatArray:
    return np.divide(above, below, out=np.ones_like(below), where=below > 0)[:, None]


def _note(prior: tuple[float, float] | None, has_prior: BoolArray, source: Source) -> str:
    toward = f"the stated range of {prior[0]:g} to {prior[1]:g}" if prior else "each other"
    moves = f"Pooling moves marginal returns toward {toward}, as far as"
    if not source.is_posterior:
        return f"{moves} the models' disagreement allows."
    if has_prior.all():
        priors = "in place of the model's own wide priors"
    elif has_prior.any():
        priors = "in place of the model's own wide priors where they could be read"
    else:
        priors = "on top of any priors behind these curves, which could not be read"
    return f"{moves} their uncertainty allows, {priors}."
