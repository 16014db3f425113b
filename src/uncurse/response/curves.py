"""Responses that are a sum over arms."""

from abc import abstractmethod
from collections.abc import Sequence

from numpy.typing import ArrayLike

from uncurse.arrays import FloatArray, IntArray
from uncurse.response.source import Source
from uncurse.response.surface import Surface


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
        from uncurse.response.sampled import SampledCurves

        return SampledCurves(
            spend, response, channels=channels, current=current, geos=geos, observed=observed, source=source
        )
