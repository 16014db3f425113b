"""A forecast, an explanation of change, and a review."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from uncurse.display import Displayable
from uncurse.inference.estimate import Estimate
from uncurse.inference.plain import as_frame, as_plain

if TYPE_CHECKING:
    import pandas as pd

Hindrance = Literal["unsure", "rules", "refuted", "pending"]
Advice = Literal["continue", "stay", "change", "revert", "stop"]
Finding = Literal["confirmed", "fell_short", "unproven", "not_followed", "nothing_promised"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Tracked(Displayable):
    outcome: str
    cadence: str
    level: float
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        plain: dict[str, Any] = as_plain(self)
        return {"format": 1} | plain


@dataclass(frozen=True)
class Observed:
    date: str
    actual: float | None


@dataclass(frozen=True)
class ForecastPeriod:
    date: str
    spend: float
    outcome: Estimate | None
    baseline: Estimate | None
    media: Estimate


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Forecast(_Tracked):
    """The outcome to expect under a plan.

    Attributes
    ----------
    plan
        Which spend this is, in words.
    total, baseline, media
        Over all `periods`: the outcome, what it would be without paid media, and what they add.
    is_media_only
        True for an imported model, which holds no baseline. `total` is then media's part.
    change_from_today, change_after
        What this spend adds against today's plan: to the total, and by carry-over after the window. The
        second is negative where money moves from slow channels to quick ones.
    plan_uplift
        The expected uplift of an optimized plan. It counts both changes, less any discounting, on draws that
        did not choose the plan.
    year_before
        The actual outcome of the same periods a year earlier, where the history has them all.
    prob_reaching
        The chance that the total is at least `target`.
    """

    plan: str
    spend: float
    total: Estimate
    baseline: Estimate | None
    media: Estimate
    is_media_only: bool
    change_from_today: Estimate | None
    change_after: Estimate | None
    plan_uplift: float | None
    year_before: float | None
    target: float | None
    prob_reaching: float | None
    periods: tuple[ForecastPeriod, ...]
    past: tuple[Observed, ...] = field(repr=False)

    def table(self) -> "pd.DataFrame":
        """One row per period."""
        return as_frame(as_plain(self.periods)).dropna(axis=1, how="all")

    def __repr__(self) -> str:
        total = self.total
        return (
            f"Forecast({len(self.periods)} periods: {total.mean:,.4g}, {total.low:,.4g} to {total.high:,.4g})"
        )


@dataclass(frozen=True)
class Span:
    """The first and last period's date, how many of them have an outcome, and its total."""

    first: str
    last: str
    periods: int
    actual: float


@dataclass(frozen=True)
class Step:
    """One cause's part in a change.

    `kind` is "channel", "organic", "control", "calendar", "trend", "length" or "unexplained".
    """

    name: str
    kind: str
    change: Estimate
    spend_before: float | None = None
    spend_after: float | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Explanation(_Tracked):
    """Why the outcome changed between two spans. The `steps` add up to `change`, in every draw.

    Attributes
    ----------
    media
        The paid channels' steps together.
    """

    before: Span
    after: Span
    change: float
    media: Estimate
    steps: tuple[Step, ...]

    def table(self) -> "pd.DataFrame":
        """One row per step."""
        return as_frame(as_plain(self.steps))

    def __repr__(self) -> str:
        return f"Explanation({self.change:+,.4g} in {len(self.steps)} steps)"


@dataclass(frozen=True)
class ReviewedChannel:
    """One channel's money so far, and its marginal return at the planned spend.

    Attributes
    ----------
    current_spend
        What would have been spent so far without the plan.
    return_moved
        Whether today's mean lies outside the interval that the plan gave.
    """

    channel: str
    current_spend: float
    planned: float
    spent: float
    return_then: Estimate
    return_now: Estimate | None
    return_moved: bool


@dataclass(frozen=True)
class ReviewedPeriod:
    date: str
    planned: float
    spent: float
    actual: float | None
    forecast: Estimate | None


@dataclass(frozen=True)
class Remainder:
    """What to do with the rest of the budget.

    Attributes
    ----------
    action
        "continue" with the plan; "stay" with the mix from before it, where it was not followed; "revert" to
        that mix; "change" to `spend`; or "stop", when the budget is used up.
    planned, spend
        By channel, over the remaining periods: what the plan had, and what to spend.
    expected_uplift
        What a change should add to going on as now.
    kept_because
        Why the split is not changed: the search found no sure gain ("unsure"), or there was no search since
        the "rules" leave nothing to move, a holdout "refuted" the model, or some outcomes are "pending".
    """

    action: Advice
    periods: int
    budget: float
    planned: dict[str, float]
    spend: dict[str, float]
    expected_uplift: Estimate | None
    kept_because: Hindrance | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Review(_Tracked):
    """A plan against what followed. All amounts are for the `periods` that have passed.

    Attributes
    ----------
    finding
        "confirmed" or "fell_short" where new evidence says so, and else "unproven"; "not_followed" if under
        half of the planned change was made; "nothing_promised" if the plan was today's.
    promised, promised_in_full
        The plan's expected uplift: its share for these periods, and over the whole window.
    delivered, rests_on
        The uplift that arrived, and whether that is by a geo "holdout" or by the "model", fitted again.
    delivered_by_model
        The refitted model's figure. It rests mostly on the history that made the promise.
    delivered_by_sales
        The actual outcome less what was forecast without the plan. It is new evidence, and seldom sharp.
    delivered_off_plan
        By the refitted model, the part of the uplift that is due to spending more, less or elsewhere than the
        plan asked. The `finding` leaves it out.
    followed
        The share of the planned change in spend that was made.
    forecast, actual, inside_forecast
        The outcome that was forecast under the plan, what it was, and whether that is inside the interval.
    remainder
        None once the window has ended.
    """

    finding: Finding
    promised: Estimate
    promised_in_full: Estimate
    delivered: Estimate
    rests_on: Literal["holdout", "model"]
    delivered_by_model: Estimate
    delivered_by_sales: Estimate | None
    delivered_off_plan: Estimate
    planned: float
    spent: float
    followed: float | None
    forecast: Estimate | None
    actual: float
    inside_forecast: bool | None
    channels: tuple[ReviewedChannel, ...]
    periods: tuple[ReviewedPeriod, ...]
    periods_planned: int
    remainder: Remainder | None

    def table(self) -> "pd.DataFrame":
        """One row per channel."""
        return as_frame(as_plain(self.channels))

    def __repr__(self) -> str:
        return f"Review({self.finding}: {self.delivered.mean:,.4g} of {self.promised.mean:,.4g} promised)"
