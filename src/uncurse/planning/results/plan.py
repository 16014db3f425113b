"""The best plan for one budget."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.inference.estimate import Estimate
from uncurse.inference.plain import as_frame, as_plain
from uncurse.model.fitted import FittedModel
from uncurse.parallel import single_threaded_blas
from uncurse.planning.problem import Goal, Origin, Problem
from uncurse.planning.record import record_of
from uncurse.planning.results.base import (
    Context,
    Labelled,
    Result,
    Return,
    ShadowPrice,
    Uplift,
)
from uncurse.planning.results.exhibits import Exhibits
from uncurse.planning.results.verdict import Verdict
from uncurse.planning.rollout import Rollout, has_rollout, rollout_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Allocation(Labelled):
    """The money for one arm, or for a total over arms, and what it brings.

    `spend_low` and `spend_high` are the interval of the best spend under each single draw.
    """

    current_spend: float | None
    spend: float
    spend_low: float
    spend_high: float
    allocation_instability: float
    response: Estimate
    current_response: Estimate | None

    @property
    def change(self) -> float | None:
        return None if self.current_spend is None else self.spend - self.current_spend


@dataclass(frozen=True, eq=False)
class ArmPlan(Allocation):
    """One arm's allocation, and why it got that.

    Attributes
    ----------
    binding
        "min", "max" or "fixed" if the arm sits at a bound, "off" if it is under a minimum to be on.
    bound_by
        Where that bound comes from: "default", "range", "rule" or "curve".
    shared_rule
        A binding rule on several arms that includes this one, so that its return need not equal the others'.
    """

    marginal_roas: Return
    binding: str | None
    bound_by: str | None
    shared_rule: str | None
    extrapolated: bool


@dataclass(frozen=True, eq=False)
class RulePrice:
    """A binding rule, its amount, and the gain per unit of money by which it is eased.

    Attributes
    ----------
    gain, eased_by
        What easing it brings, and whether that means "raising" or "lowering" its amount.
    price
        The same as `gain`, except that a fixed amount is always raised, so that its price can be negative.
    """

    name: str
    amount: float
    price: Estimate
    gain: Estimate
    eased_by: str


@dataclass(frozen=True)
class PossibleTest:
    """The expected gain in outcome from learning one channel's return, exactly or from a lift test.

    The return is the channel's outcome per unit of spend between its bounds, and `test_error` is the
    standard error with which the test measures it, in the units of `marginal_roas`.
    """

    channel: str
    value_of_knowing: float
    value_of_test: float
    test_error: float


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Result):
    """The best allocation of a budget, with an interval on every number.

    Fields that compare with today's plan are None where it is not known.

    Attributes
    ----------
    verdict
        Whether the evidence says to move, to test first or to hold, and why.
    at_least
        Whether a default bound or the end of a curve, and not the return, ended a goal's search, so that
        the goal allows at least this budget.
    moved
        The money that leaves one arm for another.
    expected_uplift
        The gain over today's plan, on draws that did not choose the plan.
    net_uplift
        Where total spend changes and the outcome has a value: the gain in money, less the extra spend.
    bias_to_erase_gain
        The share of the return of the channels that the plan raises that would have to be bias for the
        expected gain, net of any extra spend, to vanish. None where it raises none.
    pooled_uplift, unpooled_uplift
        For an imported model: the gain if channels are more alike than its priors assume, and if those
        priors are right. `expected_uplift` is the one that the plan was chosen on.
    objective_price
        Under a risk objective, what one more unit of budget adds to that objective.
    totals
        Where arms are split by geo or period, the totals by "channel" and by "geo" or "period".
    what_to_test
        The channels whose return is most worth learning, best first.
    per_draw_alloc
        The best plan under each single draw, shape (draw, arm).
    origin
        The source and the settings that the plan answers.
    exhibits
        What only a page or workbook shows. It is worked out from `origin` when one is written.
    """

    verdict: Verdict
    budget: float
    at_least: bool
    spent: float
    unspent: float
    moved: float | None
    current_budget: float | None
    goal: Goal | None
    response: Estimate
    current_response: Estimate | None
    carried_in_response: Estimate
    expected_uplift: Uplift | None
    net_uplift: Uplift | None
    bias_to_erase_gain: float | None
    pooled_uplift: Uplift | None
    unpooled_uplift: Uplift | None
    in_sample_uplift: float | None
    shadow_price: ShadowPrice
    objective_price: float | None
    expected_regret: float
    solver_gap: float | None
    sampling_gap: float | None
    holdout: str | None
    frequencies: dict[str, float]
    channels: tuple[ArmPlan, ...]
    totals: dict[str, tuple[Allocation, ...]]
    constraints: tuple[RulePrice, ...]
    what_to_test: tuple[PossibleTest, ...]
    per_draw_alloc: FloatArray = field(repr=False)
    context: Context = field(repr=False)
    origin: Origin = field(repr=False)
    exhibits: Exhibits | None = field(default=None, repr=False)

    @property
    def spend(self) -> dict[str, float]:
        """Each arm's spend, by name."""
        return {arm.name: arm.spend for arm in self.channels}

    @cached_property
    @single_threaded_blas()
    def forecast(self) -> Estimate | None:
        """The whole outcome over the window, under this plan. Only a model from `fit` has one."""
        if not (isinstance(self.origin.source, FittedModel) and has_rollout(self.origin)):
            return None
        outcome = self._rolled_out[1].outcome
        return None if outcome is None else Estimate.of(outcome.sum(axis=1), self.level)

    @cached_property
    def _rolled_out(self) -> tuple[Problem, Rollout]:
        problem = self.origin.problem()
        return problem, rollout_of(problem, np.array([arm.spend for arm in self.channels]))

    @single_threaded_blas()
    def to_dict(self) -> dict[str, Any]:
        """The plan as `--json` prints it, with the `record` that `review` reads."""
        record = record_of(*self._rolled_out) if has_rollout(self.origin) else None
        return super().to_dict() | {"forecast": as_plain(self.forecast), "record": record}

    def table(self, by: str | None = None) -> "pd.DataFrame":
        """One row per arm, or the totals by "channel", "geo" or "period"."""
        rows = self.channels if by is None or (by == "channel" and not self.totals) else self.totals[by]
        return as_frame(as_plain(rows))

    def __repr__(self) -> str:
        uplift = f", expected uplift {self.expected_uplift.mean:,.4g}" if self.expected_uplift else ""
        return (
            f"Plan({self.verdict.action}: {self.spent:,.6g} over {len(self.channels)} arms{uplift}, "
            f"shadow price {self.shadow_price.mean:.3g})"
        )
