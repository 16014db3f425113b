"""Lift tests as evidence on the height of an imported model's curves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History, LiftTest
from uncurse.errors import InputError
from uncurse.formats.histories.lift_tests import read_lift_tests
from uncurse.formats.tables.table import Table
from uncurse.model.lift_tests import like_periods, variance_today, with_and_without
from uncurse.model.priors import Priors
from uncurse.names import figure
from uncurse.response.model import Channel, MediaModel
from uncurse.response.timeline import Timeline
from uncurse.response.window import Window

_LEAST_POSITIVE = 0.8  # of the draws; a factor cannot change the sign of the rest
_CONFLICT = 3.0  # standard errors
_MOST_CHANGE = 4.0  # in a curve's height, beyond which its fitted shape is not to be trusted
_BLOCK = 1024
_REFIT = "Fit the model again with the test, in its own tool or with `uncurse fit`"


@dataclass(frozen=True, eq=False)
class Tested:
    """One channel's tests. Lifts are those of adding the money, whether a test added or withheld it.

    Attributes
    ----------
    found, variance
        What each test found, and how far that may be from today's truth, shape (test,).
    fitted
        What each draw of the model expects, shape (test, draw).
    """

    channel: str
    found: FloatArray
    variance: FloatArray
    fitted: FloatArray

    @property
    def _weights(self) -> FloatArray:
        """These turn lifts into the multiple of the model's mean height that fits them best."""
        expected = self.fitted.mean(axis=1)
        return expected / self.variance / (expected**2 / self.variance).sum()

    @property
    def sizes(self) -> FloatArray:
        """Each draw's lift, as a multiple of the mean draw's."""
        return self._weights @ self.fitted

    @property
    def multiple(self) -> tuple[float, float]:
        """What the tests found as such a multiple, and its standard error."""
        return float(self._weights @ self.found), float(self._weights**2 @ self.variance) ** 0.5

    def require_bearable(self, returns: FloatArray) -> None:
        """`returns` are the channel's marginal returns, by draw."""
        positive = float(np.mean((self.fitted.sum(axis=0) > 0) & (returns > 0)))
        if positive < _LEAST_POSITIVE:
            raise InputError(
                f"The model's draws cannot bear the lift test of {self.channel!r}: a test can only scale a "
                f"curve, and this one does not rise in {1 - positive:.0%} of them. {_REFIT}, or "
                "leave the test out."
            )

    def note(self, factors: FloatArray) -> str:
        """What the tests found, beside what the model expects before and after it is scaled by `factors`."""
        before, after = (_rounded((self.fitted * each).mean(axis=1).sum()) for each in (1.0, factors))
        tests = "lift test" if len(self.found) == 1 else f"{len(self.found)} lift tests"
        return (
            f"The {tests} of {self.channel} found {_rounded(self.found.sum())}. The model as fitted expects "
            f"{before}, and the pooled curves {after}."
        )

    def warnings(self, factors: FloatArray) -> Iterator[str]:
        misses = np.abs((self.fitted * factors).mean(axis=1) - self.found) / self.variance**0.5
        (multiple, error), change = self.multiple, float((self.sizes * factors).mean())
        is_far = abs(multiple - 1) > _CONFLICT * np.hypot(error, self.sizes.std())
        cannot = f"The model's draws cannot bear the testing of {self.channel}"
        if (misses**2).mean() > _CONFLICT**2:
            yield f"{cannot}: no height of its curve gives the lift that was found. {_REFIT}."
        elif is_far and not 1 / _MOST_CHANGE < change < _MOST_CHANGE:
            yield (
                f"{cannot} in full: its curve was scaled to {change:.2g} times its height, but keeps a shape "
                f"that was fitted along with the old one. {_REFIT}."
            )


def tested_channels(model: MediaModel, table: Table) -> tuple[dict[str, Tested], tuple[str, ...]]:
    """Each channel's tests, and notes on how they were read."""
    channels = {channel.name: channel for channel in model.channels}
    history = read_lift_tests(
        table,
        History(
            model.dates,
            np.full(model.channels[0].spend.shape, np.nan),
            {name: channel.spend for name, channel in channels.items()},
            {name: channel.media for name, channel in channels.items()},
            geos=model.geos,
        ),
    )
    multiplier, found = _outcome_per_effect(model), {}
    for name, channel in channels.items():
        if tests := [test for test in history.lift_tests if test.channel == name]:
            found[name] = Tested(
                name,
                np.array([np.sign(test.spend) * test.lift for test in tests]),
                np.array([variance_today(test, history, Priors().drift ** 2) for test in tests]),
                np.array([_lifts(test, channel, history, multiplier, model.n_draws) for test in tests]),
            )
    return found, history.notes


def _lifts(
    test: LiftTest, channel: Channel, history: History, multiplier: FloatArray, n_draws: int
) -> FloatArray:
    n_lags = channel.carryover.n_lags
    more, less = with_and_without(test, history, n_lags)
    periods = like_periods(test, history, n_lags - 1, n_lags)
    frequency = np.ones_like(less) if channel.frequency is None else channel.frequency[periods]
    if channel.frequency is not None and channel.frequency.any():  # a dark period has no frequency of its own
        frequency = np.where(frequency > 0, frequency, channel.frequency[channel.frequency > 0].mean())
    past, pattern, frequency = np.ascontiguousarray(np.transpose([less, more - less, frequency], (0, 2, 1)))
    worth = np.full(len(periods), test.share)
    timeline = Timeline(channel, past, pattern, frequency, worth, multiplier[..., periods], len(periods))
    blocks = np.array_split(np.arange(n_draws), -(-n_draws // _BLOCK))
    return np.concatenate([timeline.respond(np.ones((1, 1, len(b))), b)[0][0, 0] for b in blocks])


def _outcome_per_effect(model: MediaModel) -> FloatArray:
    """Shape (draw, geo, period). Under a log link it is the outcome itself, with media at its mean lift."""
    multiplier = np.ones((1, 1, len(model.dates))) if model.multiplier is None else model.multiplier
    if (baseline := model.log_link_baseline) is None:
        return np.broadcast_to(multiplier, (*multiplier.shape[:2], len(model.dates)))
    from uncurse.response.log_link import log_linked

    replay = log_linked(model, Window(history=True), "channel")
    assert replay.arms.current is not None
    growth = 1 + replay.total(replay.arms.current)[0] / baseline.sum(axis=(1, 2))
    return multiplier * baseline * growth[:, None, None]


def _rounded(amount: float) -> str:
    return figure(float(f"{amount:.3g}"))
