"""Curves given as samples on a grid of spends."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from uncurse.arrays import ABSURD, FloatArray, IntArray
from uncurse.errors import InputError
from uncurse.names import match, require_distinct
from uncurse.numerics import spline
from uncurse.response.arms import Arms
from uncurse.response.knot_slopes import knot_slopes, stencils
from uncurse.response.sizes import require_plannable


class Samples:
    """Checked samples, and the splines through them. The arguments are those of `Curves.from_grid`."""

    def __init__(
        self,
        spend: ArrayLike,
        response: ArrayLike,
        *,
        channels: Sequence[str] | None = None,
        current: ArrayLike | None = None,
        geos: Sequence[str] | None = None,
        observed: ArrayLike | None = None,
    ) -> None:
        if len(shape := getattr(response, "shape", ())) in (2, 3):
            _require_small(shape)  # before a copy is made in double precision
        self.grid, samples = _shaped(_numbers(spend, "spend"), _numbers(response, "response"))
        self.n_draws, n_arms, _ = samples.shape
        if channels is None:
            channels = [f"channel {i + 1}" for i in range(n_arms)]
        labels = {
            "channels": tuple(map(str, channels)),
            "geos": tuple(map(str, () if geos is None else geos)),
        }
        for kind, given in labels.items():
            if len(given) != n_arms and (given or kind == "channels"):
                raise InputError(
                    f"There are {n_arms} curves but {len(given)} {kind}. Give one name per curve."
                )
        least, most = self.grid[:, 0].copy(), self.grid[:, -1].copy()
        names = Arms(labels["channels"], None, None, least, most, most, labels["geos"]).names
        require_distinct(names, kind="curve")
        counts = _point_counts(self.grid, names)
        _check_samples(samples, self.grid, names)
        today = (
            None if current is None else _within_grid(per_arm(current, names, "current"), self.grid, names)
        )
        limit = most if observed is None else per_arm(observed, names, "observed")
        self.arms = Arms(labels["channels"], today, today, least, most, limit, labels["geos"])
        self.carried_in = samples[:, :, 0] @ (least == 0).astype(float)
        self._values = samples - samples[:, :, :1] * (least == 0)[:, None]
        self._slopes = np.empty_like(self._values)
        knot_slopes(self.grid, counts, stencils(self.grid, counts), self._values, self._slopes)

    def read(self, spend: FloatArray, draws: IntArray) -> tuple[FloatArray, FloatArray]:
        if np.array_equal(spend, self.grid[None]):
            in_a_run = len(draws) and (np.diff(draws) == 1).all()  # then a view saves the copy
            rows = slice(draws[0], draws[-1] + 1) if in_a_run else draws
            return self._values[rows], self._slopes[rows]
        return spline.read(self.grid[None], self._values, self._slopes, spend, draws)


def _check_samples(samples: FloatArray, grid: FloatArray, names: Sequence[str]) -> None:
    if (np.abs([samples.min(), samples.max()]) < ABSURD).all():
        return
    draw, arm, point = np.argwhere(~(np.abs(samples) < ABSURD))[0]
    raise InputError(
        f"The response of {names[arm]!r} is {samples[draw, arm, point]} in draw {draw} at spend "
        f"{grid[arm, point]:g}. Correct it or leave that draw out."
    )


def _require_small(shape: tuple[int, ...]) -> None:
    n_draws, n_arms, n_points = (1, *shape)[-3:]
    require_plannable(n_draws, n_arms, n_points=n_points, fewer_arms="join some of the curves")


def _numbers(values: ArrayLike, name: str) -> FloatArray:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must be a rectangular array of numbers: {error}") from error


def _shaped(spend: FloatArray, response: FloatArray) -> tuple[FloatArray, FloatArray]:
    samples = response[None] if response.ndim == 2 else response
    if samples.ndim != 3 or not samples.size or spend.shape not in (samples.shape[1:], samples.shape[2:]):
        raise InputError(
            f"`spend` has shape {spend.shape} and `response` has shape {response.shape}. They must be "
            "(channel, point) and (draw, channel, point)."
        )
    _require_small(samples.shape)
    return np.array(np.broadcast_to(spend, samples.shape[1:]), order="C"), np.ascontiguousarray(samples)


def _point_counts(grid: FloatArray, names: Sequence[str]) -> IntArray:
    """How many distinct spends each arm has before its padding."""
    counts = 1 + (grid < grid[:, -1:]).sum(axis=1)
    rises = np.diff(grid, axis=1)
    padding = np.arange(1, grid.shape[1]) >= counts[:, None]
    problems = {
        "are not all finite and zero or more": ~((grid < ABSURD) & (grid >= 0)).all(axis=1),
        "do not increase from one point to the next": np.where(padding, rises != 0, rises <= 0).any(axis=1),
        "are a single point, and a curve needs two": counts < 2,
    }
    for problem, arms in problems.items():
        if arms.any():
            raise InputError(f"The spends of {names[arms.argmax()]!r} {problem}. Correct that curve's grid.")
    return counts


def per_arm(values: ArrayLike, names: Sequence[str], name: str) -> FloatArray:
    """One number for each of `names`, from a sequence or by name. `name` words the errors."""
    labelled = hasattr(values, "items") and all(isinstance(key, str) for key, _ in values.items())
    if labelled or isinstance(values, Mapping):
        by_name = {match(str(key), names, kind="channel"): value for key, value in values.items()}  # type: ignore[union-attr]
        if missing := [arm for arm in names if arm not in by_name]:
            raise InputError(f"`{name}` has no entry for {missing[0]!r}. Give one for every channel.")
        values = [by_name[arm] for arm in names]
    numbers = _numbers(values, name)
    if numbers.shape != (len(names),):
        raise InputError(
            f"`{name}` has shape {numbers.shape}. Give one number for each of {len(names)} curves."
        )
    return numbers


def _within_grid(current: FloatArray, grid: FloatArray, names: Sequence[str]) -> FloatArray:
    tolerance = 1e-9 * grid[:, -1]
    inside = (current >= grid[:, 0] - tolerance) & (current <= grid[:, -1] + tolerance)
    if not inside.all():
        arm = int(inside.argmin())
        raise InputError(
            f"The current spend of {names[arm]!r}, {current[arm]:g}, is outside its curve, which runs from "
            f"{grid[arm, 0]:g} to {grid[arm, -1]:g}. Correct it, or sample the curve that far."
        )
    return np.clip(current, grid[:, 0], grid[:, -1])
