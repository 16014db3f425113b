"""A surface with each draw's response to each channel multiplied by a factor."""

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.response.by_period import PeriodSurface
from uncurse.response.curves import Curves
from uncurse.response.pricing import Repriced
from uncurse.response.surface import Derived, Surface


class Rescaled(Derived):
    """`factors` are positive, of shape (draw, arm), and equal among arms that interact."""

    def __init__(self, inner: Surface, factors: FloatArray) -> None:
        super().__init__(inner)
        self.factors = factors

    def _evaluate(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        response, slope = self.inner.evaluate(spend, draws)
        return response * self.factors[draws], slope * self.factors[draws]

    def total(self, spend: FloatArray, draws: IntArray | None = None) -> tuple[FloatArray, FloatArray]:
        if draws is None or not isinstance(self.inner, PeriodSurface):
            return super().total(spend, draws)
        # Sharing a channel's response among its periods would take as long as working it out.
        response, slope = self.inner.by_channel(np.atleast_2d(spend), draws)
        factors = self.factors[draws, :: slope.shape[1] // response.shape[1]]
        slope = slope.reshape(*factors.shape, -1) * factors[..., None]
        return (response * factors).sum(axis=1), slope.reshape(len(draws), -1)


class RescaledCurves(Rescaled, Curves):
    inner: Curves

    def __init__(self, inner: Curves, factors: FloatArray) -> None:
        super().__init__(inner, factors)
        self.grid = inner.grid

    def sample(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        value, slope = self.inner.sample(spend, draws)
        factors = self.factors[draws, :, np.newaxis]
        return value * factors, slope * factors


def rescaled(surface: Surface, factors: FloatArray, today: FloatArray | None = None) -> Surface:
    """A surface whose slopes at today's plan are multiplied by `factors`, one for all of a channel's arms."""
    if surface.channels_interact:
        from uncurse.response.log_link import LogLinked

        today = surface.arms.current if today is None else today
        assert today is not None
        if isinstance(surface, Repriced):
            return Repriced(rescaled(surface.inner, factors, surface.prices.units(today)[0]), surface.prices)
        assert isinstance(surface, LogLinked)
        return surface.rescaled(factors, today)
    return RescaledCurves(surface, factors) if isinstance(surface, Curves) else Rescaled(surface, factors)
