"""The plans along a range of budgets."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from uncurse.inference.estimate import Estimate
from uncurse.inference.plain import as_frame, as_plain
from uncurse.planning.results.base import Context, Result, ShadowPrice, Uplift
from uncurse.response.arms import Arms

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class FrontierPoint:
    """The best plan for one budget. Uplift and shadow price are held out, as a plan's are.

    `unpooled_uplift` is the model's own figure, where the plans rest on its pooled reading.
    """

    budget: float
    spent: float
    response: Estimate
    expected_uplift: Uplift | None
    net_uplift: Uplift | None
    shadow_price: ShadowPrice
    spend: dict[str, float]
    unpooled_uplift: Uplift | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Frontier(Result):
    """Response, shadow price and allocation against the budget.

    Attributes
    ----------
    best_budget
        The budget with the most expected outcome net of spend, where the mean shadow price is 1.
    breakeven_budget
        The budget at which the next unit of money stops paying, draw by draw, along these plans.
        Both are None where the outcome has no value.
    at_least
        Whether a default bound, the end of a curve or the largest budget here came before break-even, so
        that spend pays up to at least these budgets.
    """

    current_budget: float | None
    current_spend: dict[str, float] | None
    best_budget: float | None
    breakeven_budget: Estimate | None
    at_least: bool
    points: tuple[FrontierPoint, ...]
    context: Context = field(repr=False)
    arms: Arms = field(repr=False)

    @property
    def prior_led(self) -> bool:
        """Whether the returns around today's budget are mostly the prior's."""
        priced = [point for point in self.points if point.shadow_price.draws.any()] or self.points
        nearest = min(priced, key=lambda point: abs(point.budget - (self.current_budget or 0)))
        return nearest.shadow_price.prior_led

    def table(self) -> "pd.DataFrame":
        """One row per budget, with a `spend_<name>` column per arm."""
        return as_frame(as_plain(self.points))

    def __repr__(self) -> str:
        return (
            f"Frontier({len(self.points)} budgets from {self.points[0].budget:,.6g} to "
            f"{self.points[-1].budget:,.6g})"
        )
