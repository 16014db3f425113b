"""Which channels' spend follows demand, as far as their names say."""

from collections.abc import Iterable

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.formats.histories.vocabulary import words
from uncurse.model.priors import Priors

# Channels that are bought by the click or the sale, from people who are already looking.
_BIDDERS = ("search", "shopping", "pmax", "performance", "retarget", "remarket", "affil", "adwords", "coupon")
_BIDDERS_IN_SHORT = {"sem", "sea", "ppc", "pla", "dpa", "bing", "criteo", "cashback"}


def chances_by_name(channels: Iterable[str], priors: Priors) -> FloatArray:
    return np.array([priors.bidder_follows if _bids(name) else priors.follows for name in channels])


def _bids(channel: str) -> bool:
    return any(word.startswith(_BIDDERS) or word in _BIDDERS_IN_SHORT for word in words(channel))
