"""A typed plan's score."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from uncurse.inference.estimate import Estimate
from uncurse.inference.plain import as_frame, as_plain
from uncurse.planning.results.base import Context, Labelled, Result, Return, Uplift

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class ArmScore(Labelled):
    """One arm's typed spend, what it brings, and what the best plan gives it."""

    channel: str
    current_spend: float | None
    spend: float
    best_spend: float | None
    response: Estimate
    marginal_roas: Return
    extrapolated: bool


@dataclass(frozen=True, eq=False)
class BrokenRule:
    """A rule, the amount that it sets, and what the plan has instead."""

    name: str
    amount: float
    actual: float


@dataclass(frozen=True, eq=False, repr=False)
class Score(Result):
    """A typed plan against today's and the best.

    Attributes
    ----------
    expected_uplift, net_uplift, pooled_uplift, unpooled_uplift
        Its gain over today's plan, as a `Plan` has them.
    best_response, shortfall
        The response of the best allowed plan for `budget`, on draws that did not choose it, and how far
        the typed plan is under that. None if the rules allow no plan for that budget.
    """

    budget: float
    spent: float
    current_budget: float | None
    response: Estimate
    current_response: Estimate | None
    expected_uplift: Uplift | None
    net_uplift: Uplift | None
    pooled_uplift: Uplift | None
    unpooled_uplift: Uplift | None
    best_response: Estimate | None
    shortfall: Uplift | None
    broken_rules: tuple[BrokenRule, ...]
    channels: tuple[ArmScore, ...]
    context: Context = field(repr=False)

    def table(self) -> "pd.DataFrame":
        return as_frame(as_plain(self.channels))

    def __repr__(self) -> str:
        return (
            f"Score(response {self.response.mean:,.6g} for {self.spent:,.6g}, {len(self.broken_rules)} "
            "rules broken)"
        )
