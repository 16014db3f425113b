"""From a source and the settings to the surfaces on which the plan and today's plan are valued."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from uncurse.errors import InputError
from uncurse.names import match
from uncurse.planning.new_channels import with_new_channels
from uncurse.planning.rules.stated_today import with_stated_today
from uncurse.planning.settings import LAST_YEAR, Settings
from uncurse.response.joined import Joined
from uncurse.response.model import Channel, MediaModel
from uncurse.response.pricing import Prices, repriced
from uncurse.response.surface import Surface
from uncurse.response.window import Window, curves_of

if TYPE_CHECKING:
    from uncurse.planning.rules.schema import ChannelRules


def surfaces(
    source: MediaModel | Surface, settings: Settings, rules: Mapping[str, "ChannelRules"]
) -> tuple[Surface, Surface, dict[str, float]]:
    """The plan's surface, today's, and the frequencies by which they differ."""
    if isinstance(source, Joined):  # brands, each of which has been laid out under its own rules
        return (surface := _against(source, settings)), surface, {}
    new = {name: channel for name, channel in rules.items() if channel.is_new}
    planned, today, frequencies = _of_known(source, settings, {n: rules[n] for n in rules if n not in new})
    extended = with_new_channels(today, new, settings.value_per_unit or 1.0)
    if planned is today:
        return extended, extended, frequencies
    return with_new_channels(planned, new, settings.value_per_unit or 1.0), extended, frequencies


def _of_known(
    source: MediaModel | Surface, settings: Settings, rules: Mapping[str, "ChannelRules"]
) -> tuple[Surface, Surface, dict[str, float]]:
    names = source.channel_names if isinstance(source, MediaModel) else source.arms.by_channel.names
    rules = {match(name, names, kind="channel"): channel for name, channel in rules.items()}
    if isinstance(source, Surface):
        _refuse_window(source, settings, rules)
        return (surface := _priced(_against(source, settings), rules)), surface, {}
    window = window_of(source, settings, rules)
    if window.patterns and settings.by in ("period", "month"):
        raise InputError(
            f"--by {settings.by} chooses when money is spent, so it cannot also follow a pattern. Leave out "
            "one of them; `dark` in the rules keeps a channel out of some periods."
        )
    today = _priced(_against(_over(source, window, settings.by), settings), rules)
    frequencies = _frequencies(source, window, settings, rules)
    if not frequencies:
        return today, today, {}
    planned = _over(source, replace(window, frequencies=frequencies), settings.by)
    return _priced(_against(planned, settings), rules), today, frequencies


def window_of(model: MediaModel, settings: Settings, rules: Mapping[str, "ChannelRules"]) -> Window:
    names = model.channel_names
    rules = {match(name, names, kind="channel"): rule for name, rule in rules.items() if not rule.is_new}
    flat = settings.pattern == "flat"
    given = {} if flat else settings.pattern or {}
    patterns = {match(name, names, kind="channel"): shares for name, shares in given.items()}
    return Window(
        periods=settings.periods,
        start=None if settings.start is None else np.datetime64(settings.start),
        last_year=settings.today == LAST_YEAR,
        is_today_stated=isinstance(settings.today, Mapping),
        history=settings.history,
        flat=flat,
        patterns=patterns | {name: channel.pattern for name, channel in rules.items() if channel.pattern},
        prices={name: channel.price for name, channel in rules.items() if isinstance(channel.price, list)},
        discount_rate=settings.discount_rate,
    )


def _against(surface: Surface, settings: Settings) -> Surface:
    """The surface with the user's own plan as today's, if one was given."""
    if not isinstance(settings.today, Mapping):
        return surface
    stated, note = copy(surface), "Today's plan is the one given with --today."
    stated.arms = with_stated_today(surface.arms, settings.today)
    stated.source = replace(surface.source, notes=(*surface.source.notes, note))
    return stated


def _over(model: MediaModel, window: Window, by: str) -> Surface:
    if model.log_link_baseline is not None:
        from uncurse.response.log_link import log_linked

        return log_linked(model, window, by)
    if by in ("period", "month"):
        from uncurse.response.by_period import period_surface

        return period_surface(model, window, by_month=by == "month")
    return curves_of(model, window, by_geo=by == "geo")


def _refuse_window(surface: Surface, settings: Settings, rules: Mapping[str, "ChannelRules"]) -> None:
    """Ready-made curves have no dates, so an option that needs them cannot be honoured."""
    asked = {
        "--periods": settings.periods is not None,
        "--start": settings.start is not None,
        f"--today {LAST_YEAR}": settings.today == LAST_YEAR,
        "--history": settings.history,
        "--pattern": settings.pattern is not None,
        "--discount-rate": settings.discount_rate > 0,
        "--best-frequency": settings.best_frequency,
        f"--by {settings.by}": settings.by in ("period", "month"),
        "a pattern, a frequency or prices by period in the rules": any(
            channel.pattern or channel.frequency or isinstance(channel.price, list)
            for channel in rules.values()
        ),
    }
    if any(asked.values()):
        raise InputError(
            "These curves are totals over one window, with no dates, so they cannot take "
            f"{max(asked, key=asked.__getitem__)}. Leave it out, or plan from a model."
        )
    if settings.by == "geo" and not surface.arms.geos:
        raise InputError("These curves have no geos, so they cannot be planned by geo. Leave out --by geo.")


def _priced(surface: Surface, rules: Mapping[str, "ChannelRules"]) -> Surface:
    priced = {
        name: rule for name, rule in rules.items() if isinstance(rule.price, float) or rule.price_elasticity
    }
    if not priced:
        return surface
    arms = surface.arms
    prices = Prices(np.ones(len(arms)), np.zeros(len(arms)), np.ones(len(arms)))
    for name, rule in priced.items():
        members = np.array(arms.channels) == name
        prices.level[members] = rule.price if isinstance(rule.price, float) else 1.0
        prices.elasticity[members] = rule.price_elasticity
        usual = np.zeros(members.sum()) if arms.usual is None else arms.usual[members]
        if rule.price_elasticity and not (rule.price_reference or usual.any()):
            raise InputError(
                f"The price of {name!r} rises with volume, but it has no current spend to rise from. Give "
                "its price_reference, the volume at which the price is as stated."
            )
        usual = np.where(usual > 0, usual, usual[usual > 0].mean() if usual.any() else 1.0)
        prices.reference[members] = usual * (
            rule.price_reference / usual.sum() if rule.price_reference else 1.0
        )
    return repriced(surface, prices)


def _frequencies(
    model: MediaModel, window: Window, settings: Settings, rules: Mapping[str, "ChannelRules"]
) -> dict[str, float]:
    if settings.best_frequency and all(channel.frequency is None for channel in model.channels):
        raise InputError("This model has no reach-and-frequency channel. Leave out --best-frequency.")
    chosen = {}
    for channel in model.channels:
        wanted = rules[channel.name].frequency if channel.name in rules else None
        if wanted and channel.frequency is None:
            raise InputError(
                f"{channel.name!r} is not modelled by reach and frequency. Remove its frequency from the "
                "rules."
            )
        if isinstance(wanted, float):
            chosen[channel.name] = wanted
        elif channel.frequency is not None and (wanted or settings.best_frequency):
            chosen[channel.name] = _best_frequency(model, channel, window)
    return chosen


def _best_frequency(model: MediaModel, channel: Channel, window: Window) -> float:
    """The frequency, from 1 to the highest observed, at which impressions yield the most.

    The response is proportional to spend, so the answer is the same for every budget and level.
    """
    assert channel.frequency is not None
    alone = replace(model, channels=(channel,))

    def mean_response(frequency: float) -> float:
        curves = curves_of(alone, replace(window, last_year=True, frequencies={channel.name: frequency}))
        return float(curves.total(np.ones(1))[0].mean())

    low, high = 1.0, max(float(channel.frequency.max()), 1.0)
    for n_points in (17, 9, 9, 9):
        tried = np.geomspace(low, high, n_points)
        best = int(np.argmax([mean_response(frequency) for frequency in tried]))
        low, high = tried[max(best - 1, 0)], tried[min(best + 1, n_points - 1)]
    return float(tried[best])
