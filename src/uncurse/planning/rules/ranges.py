"""The bounds that come from `--range`, or from its default."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import FloatArray, ratio
from uncurse.errors import InputError
from uncurse.planning.rules.limits import Limit
from uncurse.response.arms import Arms, Grouping

DEFAULT, OPEN = (0.5, 2.0), (0.0, 2.0)  # for a budget; under a goal and on the frontier


@dataclass(frozen=True, eq=False, repr=False)
class Range:
    """Bounds on each arm, or where arms are periods, on each channel's total.

    Attributes
    ----------
    on
        What `lower` and `upper` bound: each arm alone, or each channel's periods together.
    ceiling, floor
        Where arms are periods, a default cap on each, twice the most ever observed, and a default floor.
    given
        Whether the user gave the multiples. Only a default gives way to rules and budgets.
    """

    lower: FloatArray
    upper: FloatArray
    on: Grouping
    ceiling: FloatArray
    floor: FloatArray
    given: bool
    widened: bool = False

    @classmethod
    def of(
        cls, arms: Arms, limits: Sequence[Limit], multiples: Sequence[float] | None, budget: float | None
    ) -> "Range":
        """Without a budget the default is `OPEN`; with one it is `DEFAULT`, scaled with the budget."""
        on = arms.by_channel if arms.periods else Grouping(arms.names)
        if arms.current is None or arms.usual is None or not (arms.usual.any() or multiples is not None):
            if multiples is not None:
                raise InputError(
                    "--range is in multiples of today's spend, which is not known. Add a current_spend "
                    "column."
                )
            none = np.zeros(len(on.names))
            return cls(none, none + np.inf, on, np.full(len(arms), np.inf), np.zeros(len(arms)), given=False)
        scale = 1.0 if budget is None else budget / (arms.current.sum() or arms.usual.sum() or budget)
        current = on.total(arms.current)
        if multiples is None:
            low, high = np.multiply(OPEN if budget is None else DEFAULT, scale)
            lower, upper = low * current, high * on.total(arms.usual)
        else:
            lower, upper = multiples[0] * current, np.where(current > 0, multiples[1], 0) * current
        ceiling = 2 * max(scale, 1) * arms.observed if arms.periods else np.full(len(arms), np.inf)
        # A floor must not keep a channel from being switched off, or from staying as it is.
        held = [limit.weights for limit in limits if limit.side in ("on", "moved") or not limit.amount]
        free = ~np.any([np.zeros(len(arms)), *held], axis=0)
        floor = np.zeros(len(arms)) if arms.floor is None else arms.floor * free
        plain = cls(lower, upper, on, ceiling, floor, given=multiples is not None)
        return plain._replaced_by(limits, arms, budget or float(arms.current.sum()))

    def loosened(self, down: float, up: float) -> "Range":
        """Defaults with floors divided by `down` and caps multiplied by `up`; either may be infinite."""

        def raised(caps: FloatArray) -> FloatArray:
            return caps * up if np.isfinite(up) else caps + up

        if self.given:
            return replace(self, ceiling=raised(self.ceiling), floor=self.floor / down, widened=True)
        return replace(
            self,
            lower=self.lower / down,
            upper=raised(self.upper),
            ceiling=raised(self.ceiling),
            floor=self.floor / down,
            widened=True,
        )

    def dropped(self) -> "Range":
        return replace(self, given=False).loosened(np.inf, np.inf)

    def admitting(self, spend: FloatArray) -> "Range":
        """Defaults that are wide enough to hold a plan."""
        wider = replace(self, ceiling=np.maximum(self.ceiling, spend), floor=np.minimum(self.floor, spend))
        totals = self.on.total(spend)
        if self.given:
            return wider
        return replace(wider, lower=np.minimum(self.lower, totals), upper=np.maximum(self.upper, totals))

    def _replaced_by(self, limits: Sequence[Limit], arms: Arms, budget: float) -> "Range":
        """A rule on a channel replaces the range on its own side; a default that it meets on the other
        side moves to half or twice the rule."""
        assert arms.usual is not None
        lower, upper, ceiling = self.lower.copy(), self.upper.copy(), self.ceiling.copy()
        usual = self.on.total(arms.usual)
        for limit in limits:
            if limit.section == "periods" and (limit.key == "budget" or limit.side in ("min", "fixed")):
                growth = ratio(np.array(limit.money(budget)), limit.weights @ arms.usual)
                ceiling = np.maximum(ceiling, 2 * growth * limit.weights * arms.observed)
            if limit.section not in ("channels", "geos"):
                continue
            inside = self.on.total(limit.weights) > 0
            alone, weights = inside.sum() == 1, usual[inside] + (not usual[inside].any())
            # Where the rule is on a total over geos, each arm's range stretches to its part of that total.
            part = limit.money(budget) * ratio(weights, weights.sum())
            if limit.side in ("min", "fixed", "on"):
                lower[inside] = 0 if alone or limit.side == "on" else np.minimum(lower[inside], part)
                upper[inside] = np.where(
                    (upper[inside] > part) | self.given, upper[inside], DEFAULT[1] * part
                )
            if limit.side in ("max", "fixed"):
                upper[inside] = np.inf if alone else np.maximum(upper[inside], part)
                lower[inside] = np.where(
                    (lower[inside] < part) | self.given, lower[inside], DEFAULT[0] * part
                )
        if not arms.periods and not self.given:
            lower, upper = np.minimum(lower, arms.most), np.maximum(upper, arms.least)
        return replace(self, lower=lower, upper=upper, ceiling=ceiling)
