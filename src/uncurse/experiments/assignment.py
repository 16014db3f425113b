"""Which geos to treat: a search for the cells whose totals the other geos foretell best."""

from dataclasses import dataclass

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, IntArray

CONTROL = -1
_SEARCHES = 8
_ROUNDS = 16
_GOOD = 1.1  # a design is good if its error is within this multiple of the best one found


@dataclass(frozen=True, eq=False)
class Room:
    """What an assignment must respect. `fixed` holds the cells of the geos that must be treated."""

    fixed: IntArray
    eligible: BoolArray
    n_cells: int
    max_share: float

    @property
    def max_cell(self) -> float:
        return 1.25 * self.max_share / self.n_cells


def assign(covariance: FloatArray, share: FloatArray, room: Room, rng: np.random.Generator) -> IntArray:
    """Each geo's cell, or CONTROL: one of several good assignments, drawn at random.

    `share` is each geo's share of the outcome. A cell that nothing fits into is left empty.
    """
    precision = np.linalg.inv(covariance).astype(float)
    found = [_search(precision, share, room, rng) for _ in range(_SEARCHES)]
    least = min(variance for variance, _ in found)
    good = [cells for variance, cells in found if variance <= least * _GOOD**2]
    return good[rng.integers(len(good))]


def _search(
    precision: FloatArray, share: FloatArray, room: Room, rng: np.random.Generator
) -> tuple[float, IntArray]:
    """From a random start, drop some geos and refill greedily, for as long as that helps."""
    best = _filled(precision, share, room, room.fixed, rng)
    for _ in range(_ROUNDS):
        kept = np.where(rng.random(len(share)) < 0.35, room.fixed, best[1])
        best = min(best, _filled(precision, share, room, kept, rng), key=lambda each: each[0])
    return best


def _filled(
    precision: FloatArray, share: FloatArray, room: Room, cells: IntArray, rng: np.random.Generator
) -> tuple[float, IntArray]:
    """Add geos to the smallest cell while any fits, the first at random; the best assignment on the way."""
    growing = _Growing(precision, share, room.n_cells)
    for geo in np.flatnonzero(cells != CONTROL).tolist():
        growing.add(geo, cells[geo])
    best, at_random = (growing.variance(), growing.cells.copy()), True
    while np.count_nonzero(growing.cells != CONTROL) < max(len(share) // 2, room.n_cells):
        cell = int(np.argmin(growing.totals))
        left = min(room.max_share - growing.totals.sum(), room.max_cell - growing.totals[cell])
        fitting = np.flatnonzero(room.eligible & (growing.cells == CONTROL) & (share <= left))
        if not len(fitting):
            break
        order = rng.random(len(fitting)) if at_random else growing.variance_with(fitting, cell)
        growing.add(fitting[np.argmin(order)], cell)
        at_random = not growing.totals.all()
        if growing.variance() <= best[0]:
            best = growing.variance(), growing.cells.copy()
    return best


class _Growing:
    """The variance of each cell's total given the control geos, kept up as geos leave the control.

    With S the treated geos and m a cell's shares, it is m' inv(precision[S, S]) m. Adding a geo is one more
    step of that matrix's Cholesky factorization.
    """

    def __init__(self, precision: FloatArray, share: FloatArray, n_cells: int) -> None:
        self.precision, self.share = precision, share
        self.cells = np.full(len(share), CONTROL)
        self.totals, self.variances = np.zeros((2, n_cells))
        self.columns, self.count = np.empty_like(precision), 0
        self.pivots = np.diag(precision).copy()
        self.explained = np.zeros((n_cells, len(share)))

    def variance(self) -> float:
        """The sum over cells of the variance of the relative error."""
        return float((self.variances / self.totals**2).sum()) if self.totals.all() else np.inf

    def variance_with(self, geos: IntArray, cell: int) -> FloatArray:
        added = np.outer(np.arange(len(self.totals)) == cell, self.share[geos])
        variances = self.variances[:, None] + (added - self.explained[:, geos]) ** 2 / self.pivots[geos]
        return (variances / (self.totals[:, None] + added) ** 2).sum(axis=0)

    def add(self, geo: int, cell: int) -> None:
        root, columns = np.sqrt(self.pivots[geo]), self.columns[: self.count]
        column = (self.precision[geo] - columns[:, geo] @ columns) / root
        step = -self.explained[:, geo] / root
        step[cell] += self.share[geo] / root
        self.variances += step**2
        self.explained += step[:, None] * column
        self.pivots -= column**2
        self.columns[self.count] = column
        self.count += 1
        self.cells[geo] = cell
        self.totals[cell] += self.share[geo]
