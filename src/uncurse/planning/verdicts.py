"""Whether the evidence supports a plan: move, test first or hold."""

from dataclasses import replace

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.planning.comparisons import Comparison
from uncurse.planning.results.base import Context, Uplift
from uncurse.planning.results.plan import PossibleTest
from uncurse.planning.results.verdict import Action, Verdict
from uncurse.response.source import Source
from uncurse.spoken import Spoken

# The chance of a gain that a move needs, from a sound model and from one with a warning.
_ENOUGH, _ENOUGH_IF_WEAK = 0.85, 0.9
_PLAUSIBLE_BIAS = 0.5  # of a return that nothing has measured well
_RIVAL_TEST = 0.5  # a doubted channel is tested first if that is worth this share of the best test


def verdict_on(
    comparison: Comparison | None,
    context: Context,
    possible_tests: tuple[PossibleTest, ...],
    other_reading: FloatArray | None,
) -> Verdict:
    """`other_reading` is how much more each draw gains under the reading that did not choose the plan."""
    source = context.source
    if comparison is None:
        reason = "Today's spend is not known, so this is the best plan found, compared with nothing."
        return _verdict("test_first" if source.is_approximate else "move", source, reason)
    verdict = _Case(comparison, context, possible_tests, other_reading).verdict()
    return replace(verdict, is_against_mix=not comparison.is_today)


def other_reading_lead(chosen: Uplift | None, *readings: Uplift | None) -> FloatArray | None:
    other = next((each for each in readings if each is not chosen), None)
    return None if other is None or chosen is None else other.draws - chosen.draws


def _verdict(action: Action, source: Source, *reasons: str, test: tuple[str, ...] = ()) -> Verdict:
    return Verdict(action, (*filter(None, reasons), *source.doubts), test)


class _Case:
    """The evidence on one plan."""

    def __init__(
        self,
        comparison: Comparison,
        context: Context,
        possible_tests: tuple[PossibleTest, ...],
        other_reading: FloatArray | None,
    ) -> None:
        self.comparison, self.source, self.channels = comparison, context.source, context.channels
        self.possible_tests, self.spoken = possible_tests, Spoken(context.channels)
        self.rival = "today's plan" if comparison.is_today else "today's mix under the same budget and rules"
        own = comparison.gain
        self.gains = [own] if other_reading is None else [own, own + other_reading]
        self.odds = [float(np.mean(gain > 0)) for gain in self.gains]
        self.needed = _ENOUGH_IF_WEAK if self.source.doubts else _ENOUGH

    def verdict(self) -> Verdict:
        if self.source.is_unusable:
            return _verdict(
                "hold", self.source, "The model is unusable, so it gives no reason to move money."
            )
        if not self.comparison.is_noticeable:
            return self._held(f"No allowed plan does better than {self.rival}.")
        gains_nothing = min(self.odds) <= 0.5 or min(gain.mean() for gain in self.gains) <= 0
        if gains_nothing and (max(self.odds) < self.needed or self.gains[0].mean() <= 0):
            return self._held(self._no_gain())
        if self.source.trust and not self.source.trust.intervals_hold:
            return self._test_first("The model has a fault that its ranges do not allow for.")
        if suspect := self._carrying(self.source.follows_demand):
            return self._test_first("The gain rests on a return that demand may have inflated.", suspect)
        if suspect := self._carrying(self.source.prior_led):
            return self._test_first("The gain rests on a return that is mostly the prior's.", suspect)
        if gains_nothing or min(self.odds) < self.needed:
            return self._test_first(self._too_uncertain())
        if len(self.comparison.gain) == 1 and (suspect := self._carrying(self.channels)):
            reason = "The curves carry no measure of doubt, and a plausible error would erase the gain."
            return self._test_first(reason, suspect)
        if self.source.is_approximate:
            return self._test_first(f"The draws only approximate the model's doubt.{self._support()}")
        return _verdict("move", self.source, self._supported(), self._following())

    def _held(self, reason: str) -> Verdict:
        """A plan may stand still only because a channel is doubted, and then a test could release it."""
        doubted = self._untested((*self.source.follows_demand, *self.source.prior_led))
        if channel := self._worth_testing(doubted):
            return self._test_first(reason, channel)
        return _verdict("hold", self.source, reason, self._following())

    def _test_first(self, reason: str, channel: str | None = None) -> Verdict:
        channel = channel or self._worth_testing(self._untested(self.source.follows_demand))
        if channel is None:
            shares = self._variance_shares()
            at_stake = shares if shares.any() else self.comparison.response.mean(axis=0)  # a single draw
            channel = self.channels[int(at_stake.argmax())]
        advice = (
            f"A lift test of {self.spoken(channel)} would do most to settle it: `uncurse design` plans one."
        )
        return _verdict("test_first", self.source, reason, self._following(), advice, test=(channel,))

    def _untested(self, names: tuple[str, ...]) -> BoolArray:
        return np.isin(self.channels, names) & ~np.isin(self.channels, self.source.tested)

    def _carrying(self, names: tuple[str, ...]) -> str | None:
        """If plausible bias in these channels would erase the gain, the one that adds the most."""
        comparison, among = self.comparison, self._untested(names)
        share = comparison.bias_to_erase(among)
        if share is None or share > _PLAUSIBLE_BIAS:
            return None
        added = np.where(among & comparison.raised, comparison.response.mean(axis=0), -np.inf)
        return self.channels[int(added.argmax())]

    def _variance_shares(self) -> FloatArray:
        """Each channel's part in the variance of the gain."""
        gain = self.comparison.gain
        return (gain - gain.mean()) @ self.comparison.response

    def _worth_testing(self, among: BoolArray) -> str | None:
        """One of these channels whose test rivals any other, in settling this gain or finding a new one."""
        worth = {test.channel: test.value_of_test for test in self.possible_tests}
        measures = [np.array([worth.get(name, 0.0) for name in self.channels])]
        if self.comparison.is_noticeable:
            measures.insert(0, self._variance_shares())
        for values in measures if among.any() else ():
            best = int(np.where(among, values, -np.inf).argmax())
            if values[best] > max(_RIVAL_TEST * values.max(), 0):
                return self.channels[best]
        return None

    def _following(self) -> str:
        return self.source.following_demand(self.spoken)

    def _support(self) -> str:
        """The odds, where the plan's own figures do not give them."""
        if self.comparison.is_today and self.source.is_posterior:
            return ""
        odds = np.clip(min(self.odds), 0.01, 0.99)
        if not self.source.is_posterior:
            return f" It beats {self.rival} in {min(self.odds):.0%} of the {self.source.draw_name}s."
        return f" The chance that it beats {self.rival} is {odds:.0%}{' or more' * (min(self.odds) > 0.99)}."

    def _supported(self) -> str:
        if len(self.comparison.gain) == 1:
            return f"The curves carry no measure of doubt. Taken at their word, it beats {self.rival}."
        both = ", on either reading of the channels' returns" * (len(self.gains) > 1)
        return f"The gain is likely enough to act on{both}.{self._support()}"

    def _too_uncertain(self) -> str:
        if max(self.odds) >= self.needed:
            return (
                f"The gain is likely only on one of two readings of the channels' returns.{self._support()}"
            )
        bar = f": a move needs a chance of {self.needed:.0%}" * self.source.is_posterior
        weak = " from a model with warnings" * bool(bar and self.source.doubts)
        nearly = ", and this falls just short" * bool(bar and round(min(self.odds), 2) >= self.needed)
        return f"The gain is too uncertain to act on{bar}{weak}{nearly}.{self._support()}"

    def _no_gain(self) -> str:
        if len(self.gains) > 1 and self.odds[0] > 0.5 and self.gains[0].mean() > 0:
            return f"The gain is gone on the other reading of the channels' returns.{self._support()}"
        return f"The best allocation found is no more likely to beat {self.rival} than to fall short."
