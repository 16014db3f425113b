"""All that the planner sees of a model: outcome and slope for any spend, under each draw."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.parallel import in_order
from uncurse.response.arms import Arms
from uncurse.response.source import Source

_BLOCK_CELLS = 2**21  # numbers in one block's arrays, which caps working memory
# Draws in a block: so few that the rows of a kernel stay in cache, or so many that calls cost little.
FEW_DRAWS, MANY_DRAWS = 1024, 4096


class Surface(ABC):
    """The response to a whole spend vector. Arms may interact; in `Curves` they do not.

    Attributes
    ----------
    dates
        The first and last period of the window, where there is one.
    channels_interact
        Whether one channel's spend changes what another's brings.
    most_in_a_block
        Of the draws that are evaluated together.
    n_terms
        How many periods, geos and channels are summed for one draw's response; 0 if it is only read.
    precision
        The share of a response by which it may differ from the model's own.
    """

    arms: Arms
    source: Source
    n_draws: int
    dates: tuple[str, str] | None = None
    channels_interact = False
    most_in_a_block = FEW_DRAWS
    n_terms = 0
    precision = 0.0

    @abstractmethod
    def _evaluate(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        """`evaluate` for one block of draws, with spend of shape (draw or 1, arm)."""

    @abstractmethod
    def carried_in(self, draws: IntArray) -> FloatArray:
        """What past spend yields in the window anyway, shape (draw,)."""

    def evaluate(self, spend: FloatArray, draws: IntArray | None = None) -> tuple[FloatArray, FloatArray]:
        """Each arm's response, and the slope of the total in its spend, both of shape (draw, arm).

        `spend` has shape (arm,), or (draw, arm) to give each draw its own plan. Responses add up to
        the total; where arms interact they are attributions.
        """
        spend = np.atleast_2d(np.asarray(spend, dtype=float))
        draws = np.arange(self.n_draws) if draws is None else draws
        response, slope = np.empty((2, len(draws), len(self.arms)))

        def fill(block: slice) -> None:
            response[block], slope[block] = self._evaluate(
                spend[block] if len(spend) > 1 else spend, draws[block]
            )

        list(in_order(fill, self.blocks(len(draws)), compiled=True))
        return response, slope

    def total(self, spend: FloatArray, draws: IntArray | None = None) -> tuple[FloatArray, FloatArray]:
        """As `evaluate`, with the response summed over arms."""
        response, slope = self.evaluate(spend, draws)
        return response.sum(axis=1), slope

    def envelope(self) -> "Surface | None":
        """A surface, concave in every draw, whose total is nowhere lower: itself, another, or None."""
        return None

    def blocks(self, n_draws: int, n_points: int = 1) -> Iterator[slice]:
        """Runs of draws that are small enough to evaluate at `n_points` spends for each arm."""
        size = self.block_size(n_points)
        return (slice(start, min(start + size, n_draws)) for start in range(0, n_draws, size))

    def block_size(self, n_points: int) -> int:
        return int(min(max(_BLOCK_CELLS // (len(self.arms) * max(n_points, 8)), 16), self.most_in_a_block))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.source.tool}: {len(self.arms)} arms, {self.n_draws} draws)"


class Derived(Surface):
    """Another surface, seen through a change that keeps concave curves concave."""

    def __init__(self, inner: Surface) -> None:
        self.inner, self.arms, self.n_draws = inner, inner.arms, inner.n_draws
        self.source, self.dates, self.channels_interact = inner.source, inner.dates, inner.channels_interact
        self.most_in_a_block, self.n_terms = inner.most_in_a_block, inner.n_terms

    def carried_in(self, draws: IntArray) -> FloatArray:
        return self.inner.carried_in(draws)

    def envelope(self) -> Surface | None:
        inner = self.inner.envelope()
        if inner is None or inner is self.inner:
            return inner and self
        outer = copy(self)
        outer.inner = inner
        return outer
