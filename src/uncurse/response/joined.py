"""Several surfaces side by side, as one. Spend on one of them changes nothing in the others."""

from collections.abc import Iterator, Sequence

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.response.arms import Arms
from uncurse.response.curves import Curves
from uncurse.response.source import Source
from uncurse.response.surface import Surface


class Joined(Surface):
    """The parts' arms in order, each part's response multiplied by its `worth`.

    There are as many draws as the smallest posterior has. Larger ones are thinned evenly, and a part with
    one draw repeats it.
    """

    def __init__(self, parts: Sequence[Surface], worth: Sequence[float], arms: Arms, source: Source) -> None:
        self.parts, self.worth, self.arms, self.source = parts, worth, arms, source
        self.n_draws = min((part.n_draws for part in parts if part.n_draws > 1), default=1)
        self.dates = next((part.dates for part in parts if part.dates), None)
        self.n_terms = sum(part.n_terms for part in parts)

    def _each(self, draws: IntArray) -> Iterator[tuple[Surface, float, slice, IntArray]]:
        """Each part, its worth, its arms, and those of its own draws that stand for `draws`."""
        first = 0
        for part, worth in zip(self.parts, self.worth, strict=True):
            yield part, worth, slice(first, first + len(part.arms)), draws * part.n_draws // self.n_draws
            first += len(part.arms)

    def _evaluate(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        response, slope = np.empty((2, len(draws), len(self.arms)))
        for part, worth, arms, own in self._each(draws):
            response[:, arms], slope[:, arms] = (worth * each for each in part.evaluate(spend[:, arms], own))
        return response, slope

    def carried_in(self, draws: IntArray) -> FloatArray:
        carried = (worth * part.carried_in(own) for part, worth, _, own in self._each(draws))
        return sum(carried, np.zeros(len(draws)))

    def envelope(self) -> Surface | None:
        envelopes = [found for part in self.parts if (found := part.envelope())]
        if len(envelopes) < len(self.parts):
            return None
        if all(envelope is part for envelope, part in zip(envelopes, self.parts, strict=True)):
            return self
        return joined(envelopes, self.worth, self.arms, self.source)


class JoinedCurves(Joined, Curves):
    def __init__(self, parts: Sequence[Curves], worth: Sequence[float], arms: Arms, source: Source) -> None:
        super().__init__(parts, worth, arms, source)
        grids = [part.grid for part in parts if part.grid is not None]
        if len(grids) == len(parts):
            most = max(grid.shape[1] for grid in grids)
            self.grid = np.vstack([np.pad(g, [(0, 0), (0, most - g.shape[1])], mode="edge") for g in grids])

    def sample(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        value, slope = np.empty((2, len(draws), *spend.shape[1:]))
        for part, worth, arms, own in self._each(draws):
            assert isinstance(part, Curves)
            sampled = part.sample(np.ascontiguousarray(spend[:, arms]), own)
            value[:, arms], slope[:, arms] = (worth * each for each in sampled)
        return value, slope


def joined(parts: Sequence[Surface], worth: Sequence[float], arms: Arms, source: Source) -> Joined:
    curves = [part for part in parts if isinstance(part, Curves)]
    if len(curves) == len(parts):
        return JoinedCurves(curves, worth, arms, source)
    return Joined(parts, worth, arms, source)


def joined_arms(parts: Sequence[Arms]) -> Arms:
    """The parts' arms in order. Today's plan is known only if every part's is."""

    def known(name: str) -> FloatArray | None:
        values = [getattr(arms, name) for arms in parts]
        return None if any(each is None for each in values) else np.concatenate(values)

    def labels(name: str) -> tuple[str, ...]:
        return tuple(label for arms in parts for label in getattr(arms, name))

    floors = [np.zeros(len(arms)) if arms.floor is None else arms.floor for arms in parts]
    return Arms(
        labels("channels"),
        known("current"),
        known("usual"),
        np.concatenate([arms.least for arms in parts]),
        np.concatenate([arms.most for arms in parts]),
        np.concatenate([arms.observed for arms in parts]),
        labels("geos"),
        labels("periods"),
        np.concatenate(floors) if any(arms.floor is not None for arms in parts) else None,
    )
