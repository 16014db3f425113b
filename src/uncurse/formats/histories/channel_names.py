"""Channels by name: the one that a user means, and those whose spend follows demand."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.formats.histories.vocabulary import CURRENCIES, SPEND, words
from uncurse.model.priors import Priors
from uncurse.names import match

# Channels that are bought by the click or the sale, from people who are already looking.
_BIDDERS = ("search", "shopping", "pmax", "performance", "retarget", "remarket", "affil", "adwords", "coupon")
_BIDDERS_IN_SHORT = {"sem", "sea", "ppc", "pla", "dpa", "bing", "criteo", "cashback"}


def find_channel(name: str, channels: Collection[str]) -> str | None:
    """The one channel that `name` can mean; "tv" or "TV spend" will do for "tv_spend"."""
    if name in channels:
        return name
    same_words = [channel for channel in channels if words(channel) == words(name)]
    same_medium = [channel for channel in channels if _medium(channel) == _medium(name) != []]
    one_word_more = [channel for channel in channels if words(channel)[:-1] == words(name)]
    alike = same_words or same_medium or one_word_more
    return alike[0] if len(alike) == 1 else None


def channel_named(name: str, channels: Collection[str]) -> str:
    """As `find_channel`, but a name that means no channel, or several, is refused."""
    return find_channel(name, channels) or match(name, list(channels), kind="channel")


def _medium(name: str) -> list[str]:
    return [word for word in words(name) if word not in SPEND | CURRENCIES]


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
