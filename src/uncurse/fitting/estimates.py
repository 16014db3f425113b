"""The media of a fit in progress: their mean effects, as series that a baseline can be learned against."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uncurse.arrays import FloatArray, ratio
from uncurse.fitting.evidence import Inputs

_SURENESS = 4  # the power of a chance of following demand, so that only a high one counts
_INFLATED = (1.7, 3.0)  # the apparent sizes at which a follower starts to count as inflated, and does in full
_UNSURE = 2.0  # how many times its size a medium's effect may be off while the baseline is learned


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
        The chance that each medium's spend follows demand, so that the history overstates it.
    apparent
        Each medium's effect and bias together, as a multiple of its effect at its plausible size.
    biases
        What is credited to unrecorded demand that moves with each medium.
    """

    inputs: Inputs
    chances: FloatArray
    weighted: FloatArray
    multiplier: FloatArray
    follows: FloatArray
    apparent: FloatArray
    biases: FloatArray

    @classmethod
    def prior(cls, inputs: Inputs) -> "MediaEstimates":
        chances = np.tile(inputs.forms.chance, (len(inputs.media), 1))
        concave = chances * np.tile(
            inputs.forms.shape <= max(1, inputs.forms.shape.min()), len(inputs.forms.peak)
        )
        weighted = concave / concave.sum(axis=1, keepdims=True) * np.exp(inputs.prior_levels[:, :1])
        multiplier, tied = np.ones(len(inputs.history.dates)), inputs.is_tied.astype(float)
        return cls(inputs, chances, weighted, multiplier, tied, 0 * tied, 0 * inputs.signs[:, 0])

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

    @cached_property
    def unsure(self) -> FloatArray:
        """Columns for how far the effects and biases may be off while a baseline is learned."""
        return self.inputs.design.frame.centred(np.concatenate([_UNSURE * self.shapes, self.biases]))

    @property
    def own_errors(self) -> FloatArray:
        """Columns for the errors in measuring effects that no amount of data shrinks."""
        of_any = self.inputs.settings.priors.own_error * self.effects
        errors = np.concatenate([of_any, self._between_candidates(), self._mistaken_demand()])
        return self.inputs.design.frame.centred(errors)

    def _between_candidates(self) -> FloatArray:
        """How the effects would differ half a step away on the grid, where the true curves may well lie.

        Counting that as noise keeps strong data from singling out one candidate, with all its misfit.
        """
        n_candidates = self.weighted.shape[1]
        moved = [
            [np.bincount(to, each, n_candidates) for each in self.weighted]
            for to in self.inputs.forms.neighbours
        ]
        return np.concatenate([self.series(np.array(each)) - self.effects for each in moved]) / 2

    def _mistaken_demand(self) -> FloatArray:
        """How much of what moves with a follower of demand may be on the wrong side of effect and bias.

        The signs only approximate the shape of demand, so their small differences from an effect's shape must
        not settle which of the two it is.
        """
        share = self.inputs.settings.priors.follower_error * self._surely_follows * ~self.inputs.is_tied
        return (share * np.maximum(self.apparent, 1))[:, None, None] * self.shapes

    @property
    def inflated(self) -> FloatArray:
        """From 0 to 1, how far demand makes each medium look much better than the rest."""
        by_bias = self._surely_follows * np.interp(self.apparent, _INFLATED, (0, 1))
        return np.maximum(by_bias, self.inputs.is_tied)

    @property
    def _surely_follows(self) -> FloatArray:
        return self.follows**_SURENESS

    def doubting(self, follows: FloatArray) -> "MediaEstimates":
        """With what these effects and biases, and these chances of following demand, add to the doubt.

        Doubt never falls from one round to the next, since its wider error hides the evidence that led to it.
        """
        frame = self.inputs.design.frame
        whole, usual = (
            np.diff(x * frame.observed / frame.swing) for x in (self.effects + self.biases, self.shapes)
        )
        apparent = ratio((whole * usual).sum(axis=(1, 2)), (usual**2).sum(axis=(1, 2)))
        return replace(
            self, follows=np.maximum(follows, self.follows), apparent=np.maximum(apparent, self.apparent)
        )

    @property
    def rest(self) -> FloatArray:
        return self.inputs.design.frame.outcome - (self.effects + self.biases).sum(axis=0)

    def series(self, returns: FloatArray) -> FloatArray:
        """The effects that the chains measure, given a return for each medium and candidate."""
        return self.inputs.multiplied(self.plain(returns), self.multiplier)

    def plain(self, returns: FloatArray) -> FloatArray:
        pairs = zip(self.inputs.media, returns, strict=True)
        return np.array([medium.effect(each * medium.heights(self.multiplier)) for medium, each in pairs])
