"""Responses that are a sum over arms."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from uncurse.arrays import FloatArray, IntArray
from uncurse.response.function_curves import sample_function
from uncurse.response.sampled import Samples
from uncurse.response.source import Source
from uncurse.response.surface import MANY_DRAWS, Surface


class Multiples(NamedTuple):
    """Curves as multiples of a few. `kind` is a draw of `shapes`; it and `height` are (draw, arm)."""

    shapes: "Curves"
    kind: IntArray
    height: FloatArray


class Curves(Surface):
    """One response curve for each draw and arm, with value and slope at any spend.

    Attributes
    ----------
    grid
        For sampled curves, the spends at which they were sampled, shape (arm, point). Their
        values and slopes there fix them everywhere.
    """

    grid: FloatArray | None = None

    @abstractmethod
    def sample(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        """Response and slope, each (draw, arm, point), at spend of shape (draw or 1, arm, point)."""

    def _evaluate(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        response, slope = self.sample(spend[:, :, None], draws)
        return response[:, :, 0], slope[:, :, 0]

    def as_multiples(self) -> Multiples:
        """Unless draws share their shapes, each is its own."""
        kind = np.repeat(np.arange(self.n_draws)[:, None], len(self.arms), axis=1)
        return Multiples(self, kind, np.ones(kind.shape))

    @staticmethod
    def from_grid(
        spend: ArrayLike,
        response: ArrayLike,
        *,
        channels: Sequence[str] | None = None,
        current: ArrayLike | None = None,
        geos: Sequence[str] | None = None,
        observed: ArrayLike | None = None,
        source: Source = Source(),  # noqa: B008  (frozen)
    ) -> "Curves":
        """Curves through sampled points, with continuous slopes and the samples' shape.

        Parameters
        ----------
        spend
            Increasing spends, shape (arm, point), or (point,) for all arms. An arm with fewer points
            repeats its last one.
        response
            Shape (draw, arm, point), or (arm, point) for one draw. A response at zero spend is
            counted as carried in.
        channels, geos
            One name per arm.
        current
            Today's spend on each arm, as a sequence or by name.
        observed
            The spend on each arm beyond which a plan counts as extrapolated.

        Examples
        --------
        >>> spend = np.linspace(0, 100, 101)
        >>> curves = Curves.from_grid(spend, [8 * spend**0.5, 6 * spend**0.5], channels=["tv", "search"])
        >>> curves.evaluate([64, 36])[0]
        array([[64., 36.]])
        """
        samples = Samples(spend, response, channels=channels, current=current, geos=geos, observed=observed)
        return SampledCurves(samples, source)

    @staticmethod
    def from_function(
        function: Callable[[FloatArray], ArrayLike],
        *,
        channels: Sequence[str],
        current: ArrayLike | None = None,
        most: ArrayLike | None = None,
        source: Source = Source("a function of spend"),  # noqa: B008  (frozen)
    ) -> "Curves":
        """Curves for any model whose channels add up, sampled from a function of spend.

        Parameters
        ----------
        function
            Takes each channel's total spend, shape (channel,), and returns draws of each channel's
            response, shape (draw, channel), or of the total, shape (draw,). Every call must use the same
            draws. What it returns at zero spend is counted as carried in. It is called 45 to 300 times,
            or that many for each channel if it returns totals, and never again.
        channels
            The names, in the order of the spends.
        current
            Today's spend on each channel, as a sequence or by name.
        most
            The spend at which the curves end: one number, or one per channel. By default, four times
            `current`, or four times its mean for a channel without spend.

        Raises
        ------
        InputError
            If an answer has the wrong shape, is not finite, or changes between calls, or, as
            `UnsupportedModel`, if one channel's response depends on another's spend.

        Examples
        --------
        >>> effects = np.array([[7.0, 6.0], [9.0, 6.0], [8.0, 6.0]])
        >>> curves = Curves.from_function(lambda x: effects * x**0.5, channels=["tv", "search"], most=100)
        >>> curves.evaluate([64, 36])[0].mean(axis=0).round(3)
        array([64., 36.])
        """
        return SampledCurves(
            *sample_function(function, channels=channels, current=current, most=most, source=source)
        )


class SampledCurves(Curves):
    """Curves through samples on a grid of spends."""

    most_in_a_block = MANY_DRAWS

    def __init__(self, samples: Samples, source: Source) -> None:
        self._samples, self.source = samples, source
        self.grid, self.arms, self.n_draws = samples.grid, samples.arms, samples.n_draws

    def sample(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        return self._samples.read(spend, draws)

    def carried_in(self, draws: IntArray) -> FloatArray:
        return self._samples.carried_in[draws]
