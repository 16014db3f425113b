"""A model's response curves over one window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.parallel import in_order
from uncurse.response.arms import Arms
from uncurse.response.curves import Curves, Multiples
from uncurse.response.merging import with_heights
from uncurse.response.source import Source
from uncurse.response.surface import MANY_DRAWS
from uncurse.response.timeline import Timeline


@dataclass(eq=False, repr=False)
class ModelCurves(Curves):
    """Exact curves for arms that each follow a fixed pattern. A channel's arms are adjacent."""

    timelines: Sequence[Timeline]
    arms: Arms
    n_draws: int
    source: Source
    dates: tuple[str, str] | None

    def __post_init__(self) -> None:
        if self._shapes() is None:
            self.n_terms = sum(line.pattern.size for line in self.timelines)
        else:
            self.most_in_a_block = MANY_DRAWS

    def as_multiples(self) -> Multiples:
        if (shapes := self._shapes()) is None:
            return super().as_multiples()
        kept, kinds = zip(*(np.unique(each, return_inverse=True) for each in shapes), strict=True)
        ones, draws = np.ones((max(map(len, kept)), 1)), np.arange(self.n_draws)
        timelines = [
            replace(line, channel=with_heights(line.channel, firsts, ones))
            for line, firsts in zip(self.timelines, kept, strict=True)
        ]
        heights = [line.channel.saturation.height[:, 0].take(draws, mode="clip") for line in self.timelines]
        few = replace(self, timelines=timelines, n_draws=len(ones))
        return Multiples(few, np.column_stack(kinds), np.column_stack(heights))

    def _shapes(self) -> list[IntArray] | None:
        """Each channel's `shapes`, if the model is national and all have them."""
        found = []
        for line in self.timelines:
            if len(line.past) > 1 or line.shapes is None:
                return None
            found.append(line.shapes)
        return found

    def sample(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        value, slope = np.empty((2, len(draws), *spend.shape[1:]))
        width = len(self.arms) // len(self.timelines)

        def fill(index: int) -> None:
            arms = slice(index * width, (index + 1) * width)
            # Arms with fewer points repeat their last one, which need not be worked out again.
            distinct = 1 + int((spend[:, arms] != spend[:, arms, -1:]).any(axis=(0, 1)).sum())
            money = np.empty((width, distinct, len(draws)))
            money[:] = spend[:, arms, :distinct].transpose(1, 2, 0)
            for whole, part in zip((value, slope), self.timelines[index].respond(money, draws), strict=False):
                whole[:, arms, :distinct] = part.transpose(2, 0, 1)
                whole[:, arms, distinct:] = whole[:, arms, distinct - 1 : distinct]

        list(in_order(fill, range(len(self.timelines)), compiled=True))
        return value, slope

    def carried_in(self, draws: IntArray) -> FloatArray:
        return unplanned([timeline.stopping for timeline in self.timelines], draws)


def unplanned(timelines: Sequence[Timeline], draws: IntArray) -> FloatArray:
    """What the media bought outside a window yields from its first period on, with no spend in it."""
    no_points = np.empty((1, 0, len(draws)))
    parts = (timeline.respond(no_points, draws)[2] for timeline in timelines if timeline.past.any())
    return sum(parts, np.zeros(len(draws)))
