"""The things that money can go to."""

from dataclasses import dataclass

from uncurse.arrays import FloatArray


@dataclass(frozen=True, eq=False, repr=False)
class Arms:
    """Names and spend levels, one entry per arm. All money is a total over the window.

    Attributes
    ----------
    channels, geos, periods
        Each arm's labels. `geos` and `periods` are empty where money is not split that way.
    current
        Today's plan, or None where it is not known.
    usual
        What default bounds are multiples of: `current`, or for an arm that is dark in the window,
        its average over a window's length of the last year.
    least, most
        The spends between which the curve is defined.
    observed
        The most that the arm can get without passing its highest spend in any observed period.
    trickle
        Where arms are periods: a small spend for those whose curve is vertical at zero, and else 0. Such
        an arm is always worth some money, and a climb cannot work with the slope that it has at none.
    """

    channels: tuple[str, ...]
    current: FloatArray | None
    usual: FloatArray | None
    least: FloatArray
    most: FloatArray
    observed: FloatArray
    geos: tuple[str, ...] = ()
    periods: tuple[str, ...] = ()
    trickle: FloatArray | None = None

    def __len__(self) -> int:
        return len(self.channels)

    def extrapolated(self, spend: FloatArray) -> list[bool]:
        """For each arm, whether a plan passes the highest spend observed."""
        return (spend > self.observed * (1 + 1e-9)).tolist()

    def moved(self, spend: FloatArray) -> float:
        """The money that a plan takes from some arms' current spend and gives to others."""
        assert self.current is not None
        change = spend - self.current
        return float(min(change[change > 0].sum(), -change[change < 0].sum())) + 0.0

    @property
    def names(self) -> tuple[str, ...]:
        """A name for each arm: "tv", or "tv / north"."""
        return tuple(
            map(" / ".join, zip(*filter(None, (self.channels, self.geos, self.periods)), strict=True))
        )
