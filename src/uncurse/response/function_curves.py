"""Curves from a user's function of spend: sampled on a grid, then checked to be a sum over channels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from uncurse.arrays import FloatArray, IntArray
from uncurse.errors import InputError, UnsupportedModel
from uncurse.names import figure, listed, require_distinct
from uncurse.response.sampled import Samples, per_arm
from uncurse.response.sizes import require_plannable
from uncurse.response.source import Source

_REACH = 4.0  # times current spend
_FEWEST_POINTS, _MOST_POINTS = 17, 257
_GRID_TOLERANCE = 2e-4  # of a channel's response, before the last doubling of the grid
_SUM_TOLERANCE = 1e-5  # of the response of all channels
_N_MIXES = 8


def sample_function(
    function: Callable[[FloatArray], ArrayLike],
    *,
    channels: Sequence[str],
    current: ArrayLike | None,
    most: ArrayLike | None,
    source: Source,
) -> tuple[Samples, Source]:
    """See `Curves.from_function`. The source gains a note if the function is not smooth."""
    if isinstance(channels, str) or not len(channels):
        raise InputError("`channels` must list the channels' names, in the order that the function takes.")
    names = [str(name) for name in channels]
    require_distinct(names, kind="channel")
    today, top = _extent(names, current, most)
    model = _Function(function, names, top)
    # Curves bend most at low spend, so points are even in its square root. Today's is then among them.
    grid = top[:, None] * np.linspace(0, 1, _FEWEST_POINTS) ** 2
    samples = model.sampled(grid)
    model.require_additive(grid, samples)
    grid, samples, error = _refined(model, grid, samples)
    if error > 10 * _GRID_TOLERANCE:
        note = (
            f"The function is not smooth: between the {grid.shape[1]} spends at which it was sampled, "
            f"a curve may be off by about {error:.1%} of its size."
        )
        source = replace(source, notes=(*source.notes, note))
    return Samples(grid, samples, channels=names, current=today), source


def _extent(
    names: list[str], current: ArrayLike | None, most: ArrayLike | None
) -> tuple[FloatArray | None, FloatArray]:
    """Today's spends, and the spends at which the curves end."""
    today = None if current is None else per_arm(current, names, "current")
    if today is not None and not (np.isfinite(today) & (today >= 0)).all():
        raise InputError(f"`current` is {today.tolist()}. Give spends that are finite and zero or more.")
    if most is not None:
        top = per_arm(np.full(len(names), most) if isinstance(most, Real) else most, names, "most")
        if not (np.isfinite(top) & (top > 0)).all():
            raise InputError(f"`most` is {top.tolist()}. Give spends that are finite and above zero.")
        return today, top
    if today is None or not today.any():
        raise InputError("Nothing says how far to sample the function. Give `current` spends, or `most`.")
    return today, _REACH * np.where(today > 0, today, today[today > 0].mean())


def _refined(
    model: "_Function", grid: FloatArray, samples: FloatArray
) -> tuple[FloatArray, FloatArray, float]:
    """Double the grid until it foretells the spends in between. Also returns its last relative error."""
    while True:
        n_draws, n_channels, n_points = samples.shape
        require_plannable(n_draws, n_channels, n_points=2 * n_points - 1, fewer_arms="give fewer channels")
        between = (0.5 * (grid[:, 1:] ** 0.5 + grid[:, :-1] ** 0.5)) ** 2
        found, some = model.sampled(between), np.arange(0, n_draws, -(-n_draws // 64))
        foretold = Samples(grid, samples[some]).read(between[None], np.arange(len(some)))[0]
        # A curve that is vertical at zero has no cubic there, and its first intervals hold next to no money.
        misses = np.abs(foretold + samples[some, :, :1] - found[some])[:, :, n_points // 8 :].mean(axis=0)
        sizes = np.ptp(samples[some], axis=2).mean(axis=0)
        error = float((np.maximum(misses.max(axis=1) - model.rounding.mean(), 0) / (sizes + 1e-300)).max())
        gaps = np.arange(1, n_points)
        grid, samples = np.insert(grid, gaps, between, axis=1), np.insert(samples, gaps, found, axis=2)
        if error <= _GRID_TOLERANCE or grid.shape[1] >= _MOST_POINTS:
            return grid, samples, error


class _Function:
    """The user's function, with every answer checked and shaped (draw, channel or 1).

    Attributes
    ----------
    rounding
        How far floating point alone may move each draw's answer, shape (draw,).
    """

    def __init__(self, function: Callable[[FloatArray], Any], names: list[str], top: FloatArray) -> None:
        if not callable(function):
            raise InputError(f"A function of spend is needed, not a {type(function).__name__}.")
        self._function, self._names = function, names
        self._shape: tuple[int, ...] = ()
        first = self(top)
        require_plannable(len(first), len(names), n_points=_FEWEST_POINTS, fewer_arms="give fewer channels")
        self._nothing = self(0 * top)
        # Many samplers work in single precision, whatever type they hand back.
        precision = np.finfo(np.float32 if (first.astype(np.float32) == first).all() else float).eps
        level = np.maximum(np.abs(first), np.abs(self._nothing)).max(axis=1)
        self.rounding = (4 + len(names)) * float(precision) * level
        self._tolerance = (_SUM_TOLERANCE * np.abs(first - self._nothing).sum(axis=1) + self.rounding)[
            :, None
        ]
        if (np.abs(self(top) - first) > self._tolerance).any():
            raise InputError(
                "The function gave different draws on two calls with the same spend, so plans cannot be "
                "compared draw by draw. Draw the parameters once, outside it, and return the expected "
                "response without noise."
            )

    def __call__(self, spend: FloatArray) -> FloatArray:
        answer = self._function(spend.copy())
        try:
            values = np.array(answer, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"The function must return an array of numbers: {error}") from error
        self._check_shape(values.shape)
        if hasattr(answer, "columns"):
            values = self._in_order(values, list(answer.columns))
        values = values.reshape(len(values), -1)
        if (bad := ~np.isfinite(values)).any():
            draw, column = np.argwhere(bad)[0]
            whose = f" for {self._names[column]!r}" if values.shape[1] > 1 else ""
            raise InputError(
                f"The function returned {values[draw, column]}{whose} in draw {draw}, at a spend of "
                f"{self._shown(spend)}. It must be finite from zero spend up to `most`."
            )
        return values

    def sampled(self, grid: FloatArray) -> FloatArray:
        """Responses (draw, channel, point). A total at zero spend is put to the first channel."""
        if self._nothing.shape[1] == len(grid):
            return np.stack([self(spend) for spend in grid.T], axis=2)
        samples = np.empty((len(self._nothing), *grid.shape))
        for channel, point in np.ndindex(grid.shape):
            alone = np.where(np.arange(len(grid)) == channel, grid[:, point], 0.0)
            samples[:, channel, point] = (self(alone) - self._nothing * (channel > 0))[:, 0]
        return samples

    def require_additive(self, grid: FloatArray, samples: FloatArray) -> None:
        """Mix the channels' sampled spends, and compare the function there with the samples' sum."""
        n_channels, n_points = grid.shape
        each, ends = np.arange(n_channels), np.eye(n_channels, dtype=np.int64) * (n_points - 1)
        mixes: IntArray = np.random.default_rng(0).integers(n_points, size=(_N_MIXES, n_channels))
        for points in (ends.sum(axis=0), *mixes, *ends):
            spend, expected = grid[each, points], samples[:, each, points]
            found = self(spend)
            summed = found.shape != expected.shape
            expected = expected.sum(axis=1, keepdims=True) if summed else expected
            excess = np.abs(found - expected) - self._tolerance
            if excess.max() > 0:
                draw, column = np.unravel_index(excess.argmax(), excess.shape)
                subject = "the total" if summed else f"the response of {self._names[column]!r}"
                other = (
                    "its channels one at a time add up to" if summed else "with other spends elsewhere it is"
                )
                raise UnsupportedModel(
                    f"The function's channels interact: at a spend of {self._shown(spend)}, {subject} is "
                    f"{found[draw, column]:,.8g} in draw {draw}, but {other} {expected[draw, column]:,.8g}. "
                    "Curves must add up. Join the channels that interact into one, or, for PyMC-Marketing's "
                    "log link, give the model itself."
                )

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        n_channels = len(self._names)
        if self._shape and shape != self._shape:
            raise InputError(
                f"The function returned shape {self._shape} and then {shape}. It must return the same draws "
                "on every call."
            )
        if not shape or not shape[0] or shape[1:] not in ((), (n_channels,)):
            raise InputError(
                f"The function returned shape {shape}. It must return (draw, {n_channels}), a response for "
                "each channel, or (draw,), the total. Sum over dates, and stack chains into one axis."
            )
        if shape == (n_channels,) and n_channels > 1:
            raise InputError(
                f"The function returned {n_channels} numbers, which could be channels or draws. Return shape "
                f"(1, {n_channels}) for one draw of each channel, or another number of draws of the total."
            )
        self._shape = shape

    def _in_order(self, values: FloatArray, columns: list[Any]) -> FloatArray:
        """A data frame's columns are matched by name, where they have names."""
        if not all(isinstance(column, str) for column in columns):
            return values
        places = per_arm(dict(zip(columns, range(len(columns)), strict=True)), self._names, "the result")  # type: ignore[arg-type]
        return values[:, places.astype(np.int64)]

    def _shown(self, spend: FloatArray) -> str:
        return listed(f"{figure(money)} on {name}" for name, money in zip(self._names, spend, strict=True))
