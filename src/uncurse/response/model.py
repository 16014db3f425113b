"""A fitted marketing mix model, in the one form that every reader and the fitter produce."""

from dataclasses import dataclass, field

import numpy as np

from uncurse.arrays import DateArray, FloatArray
from uncurse.errors import InputError
from uncurse.names import require_distinct
from uncurse.response.carryover import Carryover
from uncurse.response.effect_prior import EffectPrior
from uncurse.response.saturation import Saturation
from uncurse.response.source import Source


@dataclass(frozen=True, eq=False, repr=False)
class Channel:
    """One paid channel: its history, and draws of its effect.

    With A the carry-over and S the saturation, a period's contribution is `S(A(media))`, or
    `A(S(media))` under `saturate_first`, or `A(media * S(frequency))` where there is a frequency.

    Attributes
    ----------
    spend, media
        Money, and what it bought (impressions, reach, or the money itself), shape (period, geo).
    frequency
        For a reach-and-frequency channel, shape (period, geo); `media` is then the reach.
    prior
        For an imported model, its prior on the size of the effect, if that could be read.
    """

    name: str
    spend: FloatArray
    media: FloatArray
    saturation: Saturation
    carryover: Carryover = field(default_factory=Carryover)
    saturate_first: bool = False
    frequency: FloatArray | None = None
    prior: EffectPrior | None = None

    @property
    def parameters(self) -> dict[str, FloatArray]:
        """Every array of draws, by a name fit for a message."""
        curve = self.saturation
        named = {
            "effect size": curve.height,
            "saturation scale": curve.scale,
            "saturation shape": curve.shape,
        }
        return named | {f"carry-over parameter {i + 1}": p for i, p in enumerate(self.carryover.parameters)}


@dataclass(frozen=True, eq=False, repr=False)
class MediaModel:
    """Posterior draws of each channel's carry-over and saturation, by geo, with the history.

    Attributes
    ----------
    dates
        The date of each period, `datetime64[D]`, lead-in included.
    geos
        Names along the geo axis; empty for a national model, whose geo axis has length 1.
    n_lead_in
        Periods at the start that only feed carry-over. Their outcome was not modelled, and their
        spend is not part of a replayed budget.
    multiplier
        Scales every contribution by the period in which it arrives, shape (draw, geo, period), where
        the first two axes may have length 1: time-varying media, or revenue per unit of outcome.
    multiplier_recurs
        The multiplier is the level of demand, so a future window repeats last year's. Else it takes the mean.
    log_link_baseline
        Under a log link, the outcome without media, shape (draw, geo, period). The channels'
        contributions then add to its logarithm.
    """

    channels: tuple[Channel, ...]
    dates: DateArray
    source: Source = field(default_factory=Source)
    geos: tuple[str, ...] = ()
    n_lead_in: int = 0
    multiplier: FloatArray | None = None
    log_link_baseline: FloatArray | None = None
    multiplier_recurs: bool = False

    def __post_init__(self) -> None:
        if not self.channels:
            raise InputError("The model has no paid channels, so there is nothing to plan.")
        require_distinct(self.channel_names, kind="channel")
        require_distinct(self.geos, kind="geo")
        for channel in self.channels:
            self._check_history(channel)
            for name, draws in channel.parameters.items():
                self._check_draws(draws, f"The {name} of {channel.name!r}")
        if self.multiplier is not None:
            self._check_draws(self.multiplier, "The multiplier on media effects")
        if self.log_link_baseline is not None:
            self._check_draws(self.log_link_baseline, "The outcome without media")

    @property
    def channel_names(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.channels)

    @property
    def n_draws(self) -> int:
        return max(len(draws) for channel in self.channels for draws in channel.parameters.values())

    def __repr__(self) -> str:
        return (
            f"MediaModel({self.source.tool}: {len(self.channels)} channels, {len(self.geos) or 1} geos, "
            f"{self.dates[self.n_lead_in]} to {self.dates[-1]}, {self.n_draws} draws)"
        )

    def _check_history(self, channel: Channel) -> None:
        for name, series in (
            ("spend", channel.spend),
            ("media", channel.media),
            ("frequency", channel.frequency),
        ):
            if series is not None and (bad := ~(np.isfinite(series) & (series >= 0))).any():
                period, geo = np.argwhere(bad)[0]
                place = f" in {self.geos[geo]!r}" if self.geos else ""
                raise InputError(
                    f"The {name} of {channel.name!r}{place} on {self.dates[period]} is "
                    f"{series[period, geo]:g}. It must be zero or more: correct the history and fit again."
                )

    def _check_draws(self, draws: FloatArray, subject: str) -> None:
        if (bad := ~np.isfinite(draws)).any():
            at = tuple(np.argwhere(bad)[0])
            chain, draw = divmod(int(at[0]), max(1, len(draws) // self.source.n_chains))
            raise InputError(
                f"{subject} is {draws[at]} in chain {chain}, draw {draw}. Fit the model again, or save it "
                "without that draw."
            )
