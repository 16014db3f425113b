"""Channels by name: the one that a user means, and those whose spend follows demand."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.formats.histories.vocabulary import words
from uncurse.model.priors import Priors
from uncurse.names import match

# Channels that are bought by the click or the sale, from people who are already looking.
_BIDDERS = ("search", "shopping", "pmax", "performance", "retarget", "remarket", "affil", "adwords", "coupon")
_BIDDERS_IN_SHORT = {"sem", "sea", "ppc", "pla", "dpa", "bing", "criteo", "cashback"}


def channel_named(name: str, channels: Collection[str]) -> str:
    """The channel that `name` means; "tv" or "TV spend" will do for "tv_spend"."""
    short = [channel for channel in channels if words(channel)[:-1] == words(name)]
    exact = [channel for channel in channels if words(channel) == words(name)]
    alike = exact or short
    return alike[0] if len(alike) == 1 else match(name, list(channels), kind="channel")


def stated_followers(given: Sequence[str] | str | None, channels: Collection[str]) -> tuple[str, ...] | None:
    """The channels that --follows-demand names, or None if it was not given."""
    if given is None:
        return None
    names = [name.strip() for name in (given.split(",") if isinstance(given, str) else given)]
    word = names[0].lower() if len(names) == 1 and names[0] not in channels else None
    if word in ("none", "all"):
        return tuple(channels) if word == "all" else ()
    return tuple(channel_named(name, channels) for name in names)


def chances_by_name(channels: Iterable[str], priors: Priors) -> FloatArray:
    """Each channel's chance of following demand, before any data."""
    return np.array([priors.bidder_follows if _bids(name) else priors.follows for name in channels])


def _bids(channel: str) -> bool:
    return any(word.startswith(_BIDDERS) or word in _BIDDERS_IN_SHORT for word in words(channel))
