"""Channels with no history, whose returns the rules state or borrow from the other channels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from uncurse.arrays import FloatArray, IntArray, ratio
from uncurse.errors import InputError, UnsupportedModel
from uncurse.names import figure, folded, listed, match
from uncurse.response.arms import Arms, Grouping
from uncurse.response.curves import Curves
from uncurse.response.joined import joined, joined_arms
from uncurse.response.source import Source
from uncurse.response.surface import Surface

if TYPE_CHECKING:
    from uncurse.planning.rules.schema import ChannelRules

_TRIAL = 0.05  # of today's total
_HALF_SATURATION = 2.0  # in trial spends
_UNLIKENESS = 0.5  # the SD of the log return, around that of the channel it is likened to
_NORMAL = NormalDist()


@dataclass(eq=False, repr=False)
class _NewCurves(Curves):
    """Each arm brings `returns` (draw,) per unit of money at its `trial` spend, and less beyond."""

    returns: FloatArray
    trial: FloatArray
    arms: Arms
    n_draws: int
    source: Source

    def sample(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        fade = 1 / (1 + ratio(spend, _HALF_SATURATION * self.trial[:, None]))
        first = self.returns[draws, None, None] * (1 + 1 / _HALF_SATURATION)
        return first * spend * fade, first * fade**2

    def carried_in(self, draws: IntArray) -> FloatArray:
        return np.zeros(len(draws))

    def envelope(self) -> Surface:
        return self


def with_new_channels(surface: Surface, rules: Mapping[str, "ChannelRules"], unit_value: float) -> Surface:
    """The surface with arms for each of `rules`, split over geos or periods as today's money is."""
    if not rules:
        return surface
    if surface.channels_interact:
        raise UnsupportedModel(
            "Under a log link every channel changes what the others bring, so a channel with no history "
            f"cannot be added. Remove {listed(map(repr, rules))} from the rules."
        )
    parts, notes = [surface], []
    for number, (name, rule) in enumerate(rules.items()):
        if folded(name) in map(folded, surface.arms.channels):
            raise InputError(
                f"{name!r} has a curve already, and `roas` and `like` are for a channel without one. Remove "
                "them; to state what you know of a fitted channel's return, fit with --roas-prior."
            )
        trial, rng = rule.trial or _TRIAL * _today(surface, name).sum(), np.random.default_rng(number)
        if rule.roas:
            returns = _stated(rule.roas, surface.n_draws, rng) / unit_value
            origin = f"is taken to be {rule.roas[0]:g} to {rule.roas[1]:g}, as the rules state"
        else:
            returns = _borrowed(surface, name, rule.like, rng)
            origin = f"is guessed from what the next unit of money brings in {listed(rule.like)}"
        parts.append(_curves(surface, name, returns, trial))
        notes.append(
            f"{name} has no history. Its return on a trial of {figure(trial)} {origin}, and falls with more. "
            "By default it gets no more than that trial."
        )
    source = surface.source
    source = replace(source, notes=(*notes, *source.notes), prior_led=(*source.prior_led, *rules))
    return joined(parts, [1.0] * len(parts), joined_arms([part.arms for part in parts]), source)


def _today(surface: Surface, name: str) -> FloatArray:
    if surface.arms.current is None or not surface.arms.current.any():
        raise InputError(
            f"Today's spend is not known, so nothing sizes the new channel {name!r}. Give its `trial` and "
            "`roas` in the rules, or add a current_spend column."
        )
    return surface.arms.current


def _stated(ends: list[float], n_draws: int, rng: np.random.Generator) -> FloatArray:
    """Log-normal returns with these 5% and 95% points."""
    low, high = np.log(ends)
    return np.sqrt(ends[0] * ends[1]) * np.exp(
        (high - low) / 2 / _NORMAL.inv_cdf(0.95) * _scores(n_draws, rng)
    )


def _borrowed(surface: Surface, name: str, like: list[str], rng: np.random.Generator) -> FloatArray:
    """In each draw, the marginal return of one of the channels that it is `like`, give or take."""
    today, channels = _today(surface, name), surface.arms.by_channel
    spend, is_like = channels.total(today), np.ones(len(channels.names), dtype=bool)
    if list(map(folded, like)) != ["others"]:
        is_like = np.isin(channels.names, [match(each, channels.names, kind="channel") for each in like])
    if not (is_like := is_like & (spend > 0)).any():
        raise InputError(
            f"{name!r} is likened to {listed(like)}, with no spend today and so no return to borrow. Name a "
            "running channel, or give its `roas`."
        )
    marginal = channels.total(surface.evaluate(today)[1] * today)[:, is_like] / spend[is_like]
    if surface.n_draws == 1:
        return marginal.mean(axis=1)
    picked = marginal[np.arange(len(marginal)), rng.permutation(len(marginal)) % marginal.shape[1]]
    return np.maximum(picked, 0) * np.exp(_UNLIKENESS * _scores(len(picked), rng) - _UNLIKENESS**2 / 2)


def _scores(n_draws: int, rng: np.random.Generator) -> FloatArray:
    """Evenly spaced normal quantiles, shuffled: a sample with no luck in its mean or spread."""
    return rng.permutation([_NORMAL.inv_cdf((rank + 0.5) / n_draws) for rank in range(n_draws)])


def _curves(surface: Surface, name: str, returns: FloatArray, trial: float) -> Curves:
    arms = surface.arms
    places = Grouping(arms.geos or arms.periods or [""] * len(arms))
    weights = places.total(
        np.ones(len(arms)) if arms.current is None or not arms.current.any() else arms.current
    )
    trials, none = trial * weights / weights.sum(), np.zeros(len(weights))
    # The default range ends at twice the usual spend. Without today's plan there is no default range.
    most = np.where((trials > 0) & (arms.current is not None), np.inf, trials)
    labels = {"geos": places.names if arms.geos else (), "periods": places.names if arms.periods else ()}
    own = Arms((name,) * len(trials), none, trials / 2, none, most, trials, labels["geos"], labels["periods"])
    return _NewCurves(returns, trials, own, len(returns), surface.source)
