"""The terms of a baseline. Each is known but for its size, which is learned from the history."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.data.history import History
from uncurse.model.baseline.calendar import events
from uncurse.model.baseline.kernel import Gradient, Kernel
from uncurse.model.baseline.timeframe import YEAR, Timeframe

Part = Literal["noise", "trend", "calendar", "controls"]

# Budgets follow growth and the broad swings of the year, so those few terms are left all but free. The many
# others can mimic most slow changes in spend, and freeing them would leave media little to go by.
_BROAD_WIDENING, _PEAK_WIDENING, _WANDERING_WIDENING = 10.0, 4.0, 2.0
SHOCK_WIDENING = 2.0
_RECURRING_PEAK = 0.08  # the chance of one in any week of the year
_JUMPS_A_YEAR, _JUMP_AT_A_LAUNCH = 0.3, 0.3


@dataclass(frozen=True, eq=False)
class Term:
    """A normal process over the periods.

    Attributes
    ----------
    kernel
        Its covariance, at a size that moves the baseline by about 1.
    usual
        Its SD before the data are seen, as a multiple of the noise's.
    widening
        How many times wider it is when media are measured than when the baseline is forecast. The size that
        forecasts best shrinks the baseline, and media that move with it would take the credit for what was
        shrunk away (Hahn, Carvalho, Puelz and He, 2018).
    """

    name: str
    part: Part
    kernel: Kernel
    usual: float
    widening: float


@dataclass(frozen=True, eq=False)
class Shocks:
    """Changes that are mostly absent and sometimes large.

    Attributes
    ----------
    shapes
        How they move the periods, shape (shape, period).
    chance
        That each is present, before the data are seen.
    firsts, sizes
        There is a shock for each shape and each of these periods. It starts there, at that size.
    """

    name: str
    part: Part
    shapes: FloatArray
    chance: FloatArray
    firsts: IntArray = field(default_factory=lambda: np.zeros(1, np.int64))
    sizes: FloatArray | float = 1.0

    def kernel(self, variances: FloatArray) -> Kernel:
        started = np.searchsorted(self.firsts, np.arange(self.shapes.shape[1]), side="right")
        so_far = np.zeros((len(self.shapes), 1 + len(self.firsts)))
        so_far[:, 1:] = np.cumsum(variances.reshape(len(self.shapes), -1) * self.sizes**2, axis=1)
        return Kernel.columns(self.shapes, so_far[:, started])

    def by_variance(self, gradient: Gradient) -> FloatArray:
        """From a gradient in their kernel to one in each shock's variance, shape (..., shock)."""
        between = np.add.reduceat(gradient.earlier * self.shapes, self.firsts, axis=-1)
        onward = np.cumsum(between[..., ::-1], axis=-1)[..., ::-1] * self.sizes**2
        return onward.reshape(*onward.shape[:-2], -1)


def smooth_terms(frame: Timeframe, controls: FloatArray) -> list[Term]:
    """Noise, trend and season. Most come in proportion to the business's size; "steady" ones do not."""
    days, size, swing = frame.days, frame.size, frame.swing
    mean, of = frame.seen / frame.seen.sum(), Kernel.columns
    terms = []

    def add(name: str, part: Part, kernel: Kernel, usual: float = 0.5, widening: float = 1.0) -> None:
        if (variance := mean @ (kernel.variances - kernel.times(mean))) > 1e-12:
            terms.append(Term(name, part, kernel * (1 / variance), usual, widening))

    def fading(within: float) -> Kernel:
        return Kernel.fading(swing, days / within)

    def waves(position: FloatArray, cycle: float, harmonics: range, decay: float) -> FloatArray:
        order = np.array([k for k in harmonics if 2 * k * frame.period_days <= cycle])[:, None]
        angle = 2 * np.pi * order * position / cycle
        return np.concatenate([np.sin(angle), np.cos(angle)]) / np.tile(order, (2, 1)) ** decay

    add("noise", "noise", Kernel.noise(swing**2), usual=0.7)
    add("steady noise", "noise", Kernel.noise(np.ones(len(days))), usual=0.3)
    for within in (2, 9):
        if within > frame.period_days:
            add(f"noise that lasts {within} days", "noise", fading(within), usual=0.3)
    add("good and bad spells", "trend", fading(45), usual=0.3)
    walk = of(np.ones((1, len(days))), np.cumsum(size**2))
    add("wandering level", "trend", walk, widening=_WANDERING_WIDENING)
    bends = np.cumsum(size * (days > np.arange(0, days[-1], YEAR / 4)[:, None]), axis=1)
    add("bending slope", "trend", of(bends), widening=_WANDERING_WIDENING)
    add("growth", "trend", of(np.cumsum(size)[None]), widening=_BROAD_WIDENING)
    # Spend before the history is assumed, and the error of that assumption fades like a carry-over.
    add("lead-in", "trend", of(0.6 ** (days[None] / 7)), usual=0.05)
    season = waves(days, YEAR, range(1, 4), 1.0)
    add("season", "calendar", of(season * size), widening=_BROAD_WIDENING)
    add("steady season", "calendar", of(season), usual=0.2)
    add("peaks", "calendar", of(waves(days, YEAR, range(4, 13), 0.5) * size), widening=_PEAK_WIDENING)
    of_month = (frame.edges - frame.edges.astype("datetime64[M]"))[:-1].astype(float)
    add("days of the month", "calendar", of(waves(of_month, YEAR / 12, range(1, 4), 0.5) * swing), usual=0.1)
    add("weekdays", "calendar", of(waves(days, 7, range(1, 4), 0.0) * swing), widening=_BROAD_WIDENING)
    add("steady controls", "controls", of(frame.shares @ controls * (size - size[frame.seen].mean())), 0.3)
    return terms


def shock_terms(frame: Timeframe, history: History) -> list[Shocks]:
    """Holidays, other peaks that come every year, and jumps to a new level."""
    first, last = frame.edges[[0, -1]].astype("datetime64[Y]").astype(int) + 1970
    known = events(history.country, int(first), int(last))
    covered = np.array([event.coverage(frame.edges) for event in known])
    covered /= np.maximum(covered.max(axis=1, keepdims=True), 1e-9)
    of_year = (frame.edges[:-1].astype(float) + frame.period_days / 2) % YEAR
    away = np.abs(of_year - np.linspace(0, YEAR, 52, endpoint=False)[:, None])
    peaks = np.exp(-0.5 * (np.minimum(away, YEAR - away) / max(5.0, frame.period_days / 2)) ** 2)
    n_periods, stride = len(frame.days), max(1, round(7 / frame.period_days))
    launches = _launches(history)
    firsts = np.union1d(np.arange(2 * stride, n_periods, stride), launches)
    by_chance = _JUMPS_A_YEAR * min(1.0, stride * frame.period_days / YEAR)
    chances = np.where(np.isin(firsts, launches), _JUMP_AT_A_LAUNCH, by_chance)
    return [
        Shocks("holidays", "calendar", covered * frame.size, np.array([event.chance for event in known])),
        Shocks("recurring peaks", "calendar", peaks * frame.size, np.full(len(peaks), _RECURRING_PEAK)),
        Shocks("jumps", "trend", np.ones((1, n_periods)), chances, firsts, frame.size[firsts]),
    ]


def _launches(history: History) -> IntArray:
    """Where an always-on channel starts or stops. Other things, such as a new range, often change with it."""
    quarter, found = max(2, history.cadence.per_year // 4), []
    for spend in history.spend.values():
        running = np.flatnonzero(spend.any(axis=1))
        if len(running) and len(running) > 0.8 * (running[-1] + 1 - running[0]) >= quarter / 2:
            found += [running[0]] * int(running[0] >= quarter)
            found += [running[-1] + 1] * int(running[-1] < len(spend) - quarter)
    return np.array(found, dtype=np.int64)


def control_columns(frame: Timeframe, history: History) -> dict[str, FloatArray]:
    """Each control's push on each geo, shape (geo, period). Those that never vary are left out."""
    columns = {}
    for name, values in history.controls.items():
        seen = values[frame.seen]
        if not (varies := np.ptp(seen, axis=0) > 0).any():
            continue
        # A count, such as a rival's sales, already grows with the geo. An index, such as a price, does not.
        log_size = np.log(frame.unit[varies]) - np.log(frame.unit[varies]).mean()
        is_count = np.log(seen[:, varies].std(axis=0)) @ log_size > 0.5 * log_size @ log_size > 1e-12
        column = ((values - seen.mean(axis=0)) / (frame.shares if is_count else 1.0)).T
        columns[name] = column / np.abs(column[:, frame.seen]).max()
    return columns
