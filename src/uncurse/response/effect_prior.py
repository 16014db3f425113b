"""What an imported model assumed about the size of a channel's effect."""

from dataclasses import dataclass

from uncurse.arrays import FloatArray


@dataclass(frozen=True, eq=False, repr=False)
class EffectPrior:
    """A prior on the logarithm of a number to which the channel's whole curve is proportional.

    Attributes
    ----------
    log_density
        At each draw, up to a constant, shape (draw,).
    spread
        About the SD of that logarithm.
    """

    log_density: FloatArray
    spread: float
