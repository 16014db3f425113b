"""The baseline of all geos: its terms at their learned sizes, and what they say of a history."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.model.baseline.covariance import Covariance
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

    @cached_property
    def kernels(self) -> FloatArray:
        return np.array([term.kernel for term in self.terms])

    @cached_property
    def shapes(self) -> FloatArray:
        """Every shock's, shape (shock, period)."""
        return np.concatenate([shocks.shapes for shocks in self.shocks])

    def by_shock(self, values: Sequence[FloatArray | float]) -> FloatArray:
        """One value for every shock, from one or more for each kind."""
        pairs = zip(values, self.shocks, strict=True)
        return np.concatenate([np.broadcast_to(value, shocks.chance.shape) for value, shocks in pairs])

    def noise_in(self, by_term: FloatArray) -> float:
        """The sum of the noise terms' variances."""
        return float(by_term @ [term.part == "noise" for term in self.terms])

    def drift_kernel(self, effects: FloatArray) -> FloatArray:
        """How far media's effects (medium, geo, period) were from today's, if each wanders by 1 a year."""
        days, national = self.frame.days, self.frame.shares @ effects
        ago = (days[self.frame.seen][-1] - days) / YEAR
        past, future = np.maximum(ago, 0), np.maximum(-ago, 0)
        return national.T @ national * (np.minimum.outer(past, past) + np.minimum.outer(future, future))


@dataclass(frozen=True, eq=False)
class Variances:
    """The learned size of everything in a baseline.

    Attributes
    ----------
    national, local
        By term: of what all geos share, and of each geo's own part.
    geos
        What multiplies each geo's own part.
    shocks, outliers, local_outliers
        Of each shock; and of the extra noise in each period, and in each geo and period.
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
    shocks: FloatArray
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
    drift_kernel
        `BaselineDesign.drift_kernel` of those effects.
    """

    design: BaselineDesign
    variances: Variances
    effects: FloatArray
    drift_kernel: FloatArray

    def covariance(self, columns: FloatArray | None = None, *, widened: bool = False) -> Covariance:
        """Of the outcome less media, with further `columns` whose coefficients are standard normal."""
        whole = self.part(PARTS, widened=widened)
        periods = np.arange(len(whole.national))
        whole.own[:, periods, periods] += _UNKNOWN * ~self.design.frame.observed
        return whole if columns is None else replace(whole, columns=np.concatenate([whole.columns, columns]))

    def part(self, parts: Collection[Part], *, widened: bool = False) -> Covariance:
        """The covariance of some parts alone. Each geo's level belongs to the trend."""
        design, sizes, frame = self.design, self.variances, self.design.frame
        (n_geos, n_periods), periods = frame.outcome.shape, np.arange(len(frame.days))
        weights = np.array([(t.part in parts) * (t.widening**2 if widened else 1.0) for t in design.terms])
        shocks = sizes.shocks * design.by_shock([float(s.part in parts) for s in design.shocks])
        shapes = design.shapes * np.sqrt(shocks)[:, None] * (SHOCK_WIDENING if widened else 1.0)
        national = shapes.T @ shapes
        national += np.tensordot(sizes.national * weights, design.kernels, 1)
        national[periods, periods] += ("noise" in parts) * sizes.outliers * frame.swing**2
        if "trend" in parts:
            national += sizes.drift * self.drift_kernel
        own = np.full((n_geos, n_periods, n_periods), _FREE * ("trend" in parts))
        controls = design.controls * ("controls" in parts)
        if n_geos > 1:
            effects = self.effects * np.sqrt(sizes.geo_effects) * ("trend" in parts)
            slopes = np.concatenate([effects, controls * np.sqrt(sizes.geo_controls)[:, None, None]])
            own += slopes.transpose(1, 2, 0) @ slopes.transpose(1, 0, 2)
            own += self.local(weights, has_outliers="noise" in parts)
        return Covariance(own, national, frame.loading, controls)

    def local(self, weights: FloatArray | float = 1.0, *, has_outliers: bool = True) -> FloatArray:
        """Each geo's own terms, weighted by term, shape (geo, period, period)."""
        frame, sizes = self.design.frame, self.variances
        scale, periods = frame.loading * np.sqrt(sizes.geos)[:, None], np.arange(len(frame.days))
        local = (
            np.tensordot(sizes.local * weights, self.design.kernels, 1) * scale[:, None] * scale[..., None]
        )
        local[:, periods, periods] += has_outliers * sizes.local_outliers * (scale * frame.swing) ** 2
        return local

    def pull(self, rest: FloatArray, columns: FloatArray | None = None) -> FloatArray:
        """The inverse covariance times `rest`, the outcome less media. Each part's share follows from it."""
        return self.covariance(columns).solve(self.design.frame.centred(rest))

    def share(self, parts: Collection[Part], pull: FloatArray) -> FloatArray:
        """The posterior mean of some parts, shape (geo, period), around each geo's mean."""
        covariance = self.part(parts)
        national = covariance.national @ (covariance.loading * pull).sum(axis=0)
        columns = np.tensordot(np.tensordot(covariance.columns, pull, 2), covariance.columns, 1)
        return (covariance.own @ pull[..., None])[..., 0] + covariance.loading * national + columns

    def expected(self, rest: FloatArray, pull: FloatArray) -> FloatArray:
        """The baseline without its noise. Where the outcome is missing, its forecast."""
        observed = self.design.frame.observed
        return np.where(observed, rest - self.share(["noise"], pull), self._filled(rest, pull))

    def surprises(self, rest: FloatArray) -> FloatArray:
        """How far the nation lies, in each period, from what all the other periods would have it be."""
        frame, covariance = self.design.frame, self.covariance()
        pull = (frame.loading * covariance.solve(frame.centred(rest))).sum(axis=0)
        return pull / covariance.precisions[1].diagonal() * (frame.shares @ (frame.loading * frame.observed))

    def draw(self, rest: FloatArray, rng: np.random.Generator) -> FloatArray:
        """The outcome less media where it is missing, once for each draw of `rest` (draw, geo, period).

        A draw from the prior is moved by as much as its error in the known periods implies (Matheron's rule).
        """
        prior = self.part(PARTS).draw(len(rest), rng)
        return np.where(
            self.design.frame.observed, rest, prior + self._filled(rest - prior, self.pull(rest - prior))
        )

    def _filled(self, rest: FloatArray, pull: FloatArray) -> FloatArray:
        """A missing outcome enters as its geo's mean with a vast noise. This takes that noise away."""
        return self.design.frame.mean(rest) - _UNKNOWN * pull
