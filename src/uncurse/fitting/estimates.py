"""The media of a fit in progress: their mean effects, as series that a baseline can be learned against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.fitting.evidence import Inputs


@dataclass(frozen=True, eq=False)
class MediaEstimates:
    """The media, as far as a round has learned them. Series have shape (medium, geo, period).

    Attributes
    ----------
    chances, weighted
        Each candidate's chance, and that times its mean return, shape (medium, candidate).
    multiplier
        What scales every effect in each period.
    follows
        The chance that each medium's spend follows demand.
    biases
        What is credited to unrecorded demand that moves with each medium.
    """

    inputs: Inputs
    chances: FloatArray
    weighted: FloatArray
    multiplier: FloatArray
    follows: FloatArray
    biases: FloatArray

    @classmethod
    def prior(cls, inputs: Inputs) -> "MediaEstimates":
        chances = np.tile(inputs.forms.chance, (len(inputs.media), 1))
        concave = chances * np.tile(
            inputs.forms.shape <= max(1, inputs.forms.shape.min()), len(inputs.forms.peak)
        )
        weighted = concave / concave.sum(axis=1, keepdims=True) * np.exp(inputs.prior_levels[:, :1])
        multiplier = np.ones(len(inputs.history.dates))
        return cls(
            inputs, chances, weighted, multiplier, inputs.is_tied.astype(float), 0 * inputs.signs[:, 0]
        )

    @property
    def returns(self) -> FloatArray:
        return self.weighted.sum(axis=1)

    @cached_property
    def sizes(self) -> FloatArray:
        """Each medium's return, or the typical one if that is more: what it might plausibly be."""
        typical = max(np.median(self.returns[self.inputs.is_paid]), 1e-4)
        return np.maximum(
            self.returns, np.where(self.inputs.is_paid, typical, np.exp(self.inputs.prior_levels[:, 0]))
        )

    @cached_property
    def shape_weights(self) -> FloatArray:
        """Of the candidates, for each medium's usual effect at a return of 1. A dead one has it too."""
        weights = self.weighted + 0.05 * self.sizes[:, None] * self.chances
        return weights / weights.sum(axis=1, keepdims=True)

    @cached_property
    def effects(self) -> FloatArray:
        return self.series(self.weighted)

    @cached_property
    def shapes(self) -> FloatArray:
        """Each medium's effect at its plausible size."""
        return self.series(self.shape_weights * self.sizes[:, None])

    @property
    def between_candidates(self) -> FloatArray:
        """How the effects would differ half a step away on the grid, where the true curves may well lie.

        Counting that as noise keeps strong data from singling out one candidate, with all its misfit.
        """
        n_candidates = self.weighted.shape[1]
        moved = [
            [np.bincount(to, each, n_candidates) for each in self.weighted]
            for to in self.inputs.forms.neighbours
        ]
        return np.concatenate([self.series(np.array(each)) - self.effects for each in moved]) / 2

    @property
    def rest(self) -> FloatArray:
        return self.inputs.design.frame.outcome - (self.effects + self.biases).sum(axis=0)

    def series(self, returns: FloatArray) -> FloatArray:
        """The effects that the chains measure, given a return for each medium and candidate."""
        return self.inputs.multiplied(self.plain(returns), self.multiplier)

    def plain(self, returns: FloatArray) -> FloatArray:
        pairs = zip(self.inputs.media, returns, strict=True)
        return np.array([medium.effect(each * medium.heights(self.multiplier)) for medium, each in pairs])
