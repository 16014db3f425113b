"""The baseline of all geos: its terms at their learned sizes, and what they say of a history."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.model.baseline.covariance import Covariance
from uncurse.model.baseline.kernel import Gradient, Kernel
from uncurse.model.baseline.terms import (
    SHOCK_WIDENING,
    Part,
    Shocks,
    Term,
    control_columns,
    shock_terms,
    smooth_terms,
)
from uncurse.model.baseline.timeframe import YEAR, Timeframe

PARTS: tuple[Part, ...] = get_args(Part)
# Variances, in squared mean outcomes, that leave a geo's level free and a missing outcome without weight.
_FREE, _UNKNOWN = 4.0, 1e5


@dataclass(frozen=True, eq=False)
class BaselineDesign:
    """The terms of one history's baseline. `controls` has shape (control, geo, period)."""

    frame: Timeframe
    terms: list[Term]
    shocks: list[Shocks]
    control_names: tuple[str, ...]
    controls: FloatArray

    @classmethod
    def of(cls, history: History) -> "BaselineDesign":
        frame = Timeframe.of(history)
        named = control_columns(frame, history)
        controls = np.array(list(named.values())).reshape(len(named), *frame.outcome.shape)
        multiplying = controls * frame.size * frame.loading
        return cls(
            frame, smooth_terms(frame, controls), shock_terms(frame, history), tuple(named), multiplying
        )

    def kernel(self, by_term: FloatArray) -> Kernel:
        """The sum of the terms at these variances."""
        whole, diagonals, owners = self._stacked
        return Kernel(
            by_term @ diagonals, whole.earlier * (by_term @ owners)[:, None], whole.later, whole.carry
        )

    def by_variance(self, gradient: Gradient) -> FloatArray:
        """From a gradient in that sum to one in each term's variance, shape (..., term)."""
        whole, diagonals, owners = self._stacked
        return gradient.diagonal @ diagonals.T + np.vecdot(gradient.earlier, whole.earlier) @ owners.T

    def noise_in(self, by_term: FloatArray) -> float:
        """The sum of the noise terms' variances."""
        return float(by_term @ [term.part == "noise" for term in self.terms])

    @cached_property
    def _stacked(self) -> tuple[Kernel, FloatArray, FloatArray]:
        """The terms' sum, their diagonals (term, period), and which strands each has (term, strand)."""
        kernels = [term.kernel for term in self.terms]
        owners = np.repeat(np.eye(len(kernels)), [len(kernel.carry) for kernel in kernels], axis=1)
        return Kernel.sum(kernels), np.array([kernel.diagonal for kernel in kernels]), owners


@dataclass(frozen=True, eq=False)
class Variances:
    """The learned size of everything in a baseline.

    Attributes
    ----------
    national, local
        By term: of what all geos share, and of each geo's own part.
    geos
        What multiplies each geo's own part.
    shocks
        Of each shock, by the name of its kind.
    outliers, local_outliers
        Of the extra noise in each period, and in each geo and period.
    outlier_rates
        How often there is extra noise, nationally and in a geo.
    drift, geo_effects
        Of a medium's change in a year, and of its effect in a geo, as shares of the effect.
    geo_controls
        By control, of a geo's departure from the common response.
    """

    national: FloatArray
    local: FloatArray
    geos: FloatArray
    shocks: dict[str, FloatArray]
    outliers: FloatArray
    local_outliers: FloatArray
    outlier_rates: tuple[float, float]
    drift: float
    geo_effects: float
    geo_controls: FloatArray


@dataclass(frozen=True, eq=False)
class Baseline:
    """The outcome less media is normal, given the variances. Series are in the units of `Timeframe`.

    Attributes
    ----------
    effects
        Media's mean effects, shape (medium, geo, period). How they drift and differ by geo counts as trend.
    weights
        How much each period's national outcome counts, from 1 down. Less is taken as more noise.
    """

    design: BaselineDesign
    variances: Variances
    effects: FloatArray
    weights: FloatArray | float = 1.0

    def covariance(self, columns: FloatArray | None = None, *, widened: bool = False) -> Covariance:
        """Of the outcome less media, with further `columns` whose coefficients are standard normal."""
        whole = self.part(PARTS, widened=widened)
        own = {**whole.own, "missing": Kernel.noise(np.where(self.design.frame.observed, 0.0, _UNKNOWN))}
        columns = whole.columns if columns is None else np.concatenate([whole.columns, columns])
        return replace(whole, own=own, columns=columns)

    def part(self, parts: Collection[Part], *, widened: bool = False) -> Covariance:
        """The covariance of some parts alone. Each geo's level belongs to the trend."""
        design, sizes, frame = self.design, self.variances, self.design.frame
        by_term = np.array([(t.part in parts) * (t.widening**2 if widened else 1.0) for t in design.terms])
        has_noise, has_trend = "noise" in parts, "trend" in parts
        controls = design.controls * ("controls" in parts)
        extra_noise = sizes.outliers + design.noise_in(sizes.national) * (1 / self.weights - 1)
        national = {
            "terms": design.kernel(sizes.national * by_term),
            "outliers": Kernel.noise(has_noise * extra_noise * frame.swing**2),
        }
        national |= {
            shocks.name: shocks.kernel(sizes.shocks[shocks.name] * (SHOCK_WIDENING**2 if widened else 1.0))
            for shocks in design.shocks
            if shocks.part in parts
        }
        if has_trend:
            national["drift"] = self.drift_kernel * sizes.drift
        own = {"level": Kernel.columns(np.ones((1, len(frame.days))), has_trend * _FREE)}
        if len(frame.unit) > 1:
            scale = self.local_scale
            own |= {
                "terms": design.kernel(sizes.local * by_term).scaled(scale),
                "outliers": Kernel.noise(has_noise * sizes.local_outliers * (scale * frame.swing) ** 2),
                "effects": Kernel.columns(self.effects.transpose(1, 0, 2), has_trend * sizes.geo_effects),
                "controls": Kernel.columns(controls.transpose(1, 0, 2), sizes.geo_controls[:, None]),
            }
        return Covariance(own, national, frame.loading, controls)

    @property
    def drift_kernel(self) -> Kernel:
        """How far media's effects were from today's, and will be, if each wanders by 1 a year."""
        frame = self.design.frame
        national, ago = frame.shares @ self.effects, (frame.days[frame.seen][-1] - frame.days) / YEAR
        past = Kernel.lasting(national, national * np.maximum(ago, 0))
        return past if frame.seen[-1] else Kernel.sum([past, Kernel.columns(national, np.maximum(-ago, 0))])

    @property
    def local_scale(self) -> FloatArray:
        """What multiplies each geo's own terms, shape (geo, period)."""
        return self.design.frame.loading * np.sqrt(self.variances.geos)[:, None]

    def pull(self, rest: FloatArray, columns: FloatArray | None = None) -> FloatArray:
        """The inverse covariance times `rest`, the outcome less media. Each part's share follows from it."""
        covariance = self._plain if columns is None else self.covariance(columns)
        return covariance.solve(self.design.frame.centred(rest))

    def share(self, parts: Collection[Part], pull: FloatArray) -> FloatArray:
        """The posterior mean of some parts, shape (geo, period), around each geo's mean."""
        return self.part(parts).times(pull)

    def expected(self, rest: FloatArray, pull: FloatArray) -> FloatArray:
        """The baseline without its noise. Where the outcome is missing, its forecast."""
        observed = self.design.frame.observed
        return np.where(observed, rest - self.share(["noise"], pull), self._filled(rest, pull))

    def surprises(self, rest: FloatArray) -> FloatArray:
        """How far the nation lies, in each period, from what all the other periods would have it be."""
        frame, pull = self.design.frame, self.pull(rest)
        precision = self._plain.national_evidence(pull)["outliers"].diagonal[1]
        return (
            (frame.loading * pull).sum(axis=0) / precision * (frame.shares @ (frame.loading * frame.observed))
        )

    def geo_effects(self, rest: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The mean and the variance of each geo's multiple of each medium's effect, shape (medium, geo)."""
        covariance, prior = self.covariance(widened=True), self.variances.geo_effects
        pull = covariance.solve(self.design.frame.centred(rest))
        traces = covariance.own_evidence(pull)["effects"].earlier[1].transpose(1, 0, 2)
        score, information = np.vecdot(self.effects, pull), np.vecdot(self.effects, traces)
        return 1 + prior * score, prior * np.maximum(1 - prior * information, 1e-6)

    def completed(self, rest: FloatArray) -> FloatArray:
        """The outcome less media (..., geo, period), with its forecast where it is missing."""
        return np.where(self.design.frame.observed, rest, self._filled(rest, self.pull(rest)))

    def errors(self, n_draws: int, rng: np.random.Generator) -> FloatArray:
        """Draws of that forecast's error, shape (draw, geo, period).

        Each is a draw from the prior, less what its known periods foretell (Matheron's rule).
        """
        prior = self.part(PARTS).draw(n_draws, rng)
        return prior - self.completed(prior)

    @cached_property
    def _plain(self) -> Covariance:
        return self.covariance()

    def _filled(self, rest: FloatArray, pull: FloatArray) -> FloatArray:
        """A missing outcome enters as its geo's mean with a vast noise. This takes that noise away."""
        return self.design.frame.mean(rest) - _UNKNOWN * pull
