"""Whether spend has started or stopped, as against being between flights or out of season.

A gap marks a change only if it is far longer than the channel's other gaps, and is not there every year.
"""

import math

import numpy as np

from uncurse.arrays import BoolArray

_TIMES_LONGER = 3  # than any other gap
_LEAST_GAP, _LEAST_RUN, _QUARTER = 4, 3, 13  # weeks
_ALWAYS_ON = 0.85  # of periods


class Gaps:
    """The stretches in which a series was dark, given the periods in which it was on, of which it has some.

    `caution` multiplies how long a gap must be, for when many series are searched.
    """

    def __init__(self, on: BoolArray, per_year: int, caution: int = 1) -> None:
        self._on, self._per_year, self._caution = on, per_year, caution
        self._runs = np.flatnonzero(on)
        self._between = np.diff(self._runs) - 1
        self._leading, self._trailing = int(self._runs[0]), len(on) - 1 - int(self._runs[-1])

    def stop(self) -> int | None:
        """The first period of the last gap, if spend has stopped."""
        first = len(self._on) - self._trailing
        if not self._stands_out(self._trailing, self._between.max(initial=0)):
            return None
        # What did not run in its first year is no yearly campaign.
        was_a_trial = self._leading >= self._per_year and self._trailing >= self._periods(_QUARTER)
        return first if was_a_trial or self._is_unseasonal(first, len(self._on)) else None

    def start(self) -> tuple[int, int] | None:
        """The first period of the gap before spend started or came back, and the period in which it did."""
        n_periods, lengths = len(self._on), np.append(self._leading, self._between)
        for longest in dict.fromkeys((0, int(lengths.argmax()))):
            end = int(self._runs[longest])
            first, others = end - int(lengths[longest]), np.delete(lengths, longest).max(initial=0)
            if (
                end > n_periods - self._per_year
                and (longest == 0 or self._is_a_pause(first, end))
                and self._trailing <= others
                and self._stands_out(end - first, others)
                and self._is_unseasonal(first, end)
            ):
                return first, end
        return None

    def _periods(self, weeks: int) -> int:
        return math.ceil(weeks * self._per_year / 52.2)

    def _is_a_pause(self, first: int, end: int) -> bool:
        """Whether a gap was long, is well over, and broke spend that otherwise hardly lets up."""
        is_long = min(end - first, len(self._on) - end) >= self._periods(_QUARTER)
        return is_long and len(self._runs) >= _ALWAYS_ON * (len(self._on) - self._leading - (end - first))

    def _stands_out(self, length: int, longest_other: int) -> bool:
        return bool(length >= self._caution * (_TIMES_LONGER * longest_other + self._periods(_LEAST_GAP)))

    def _is_unseasonal(self, first: int, end: int) -> bool:
        """Whether, in other years, this time of year was on at least half as often as usual."""
        periods = np.arange(len(self._on))
        outside = (periods < first) | (periods >= end)
        alike = self._on[outside & ((periods - first) % self._per_year < end - first)]
        return bool(alike.sum() >= self._periods(_LEAST_RUN) and alike.mean() >= self._on[outside].mean() / 2)
