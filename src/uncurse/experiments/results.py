"""A geo test's design, and its reading."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from uncurse.display import Displayable
from uncurse.inference.estimate import Estimate
from uncurse.inference.plain import as_plain

if TYPE_CHECKING:
    import pandas as pd

TODAY = "today's plan"  # the "channel" of a cell that is kept off a new plan


@dataclass(frozen=True)
class Placebo:
    """A pretend test of the same geos in the past: the relative lift that it found, where there was none."""

    start: str
    relative_lift: float


@dataclass(frozen=True)
class Period:
    date: str
    actual: float
    expected: Estimate


@dataclass(frozen=True, eq=False, repr=False)
class Reading:
    """What a change of spend did in some geos. Spend and lift are negative for money withheld.

    Attributes
    ----------
    share
        These geos' share of the national outcome before the test.
    lift, relative_lift, roas
        The outcome over what was expected, during the test and its cooldown: as an amount, as a fraction of
        what was expected, and per unit of `spend`.
    se
        The standard error for which a normal interval at `level` is the interval of `lift`.
    p_value
        Two-sided. It is under 1 − `level` exactly when the interval excludes zero.
    promised_lift
        The lift that the design's model or plan expected, unless the test's spend or length was another.
    periods, past
        Actual against expected: during the test and its cooldown, and before it, foretold one period ahead.
    placebos, control_lifts
        Relative lifts where nothing ran: of these geos in the past, and of each control geo during the test,
        scaled to these geos' noise.
    weights
        The weight of each control geo.
    """

    channel: str | None
    geos: tuple[str, ...]
    share: float
    spend: float | None
    lift: Estimate
    relative_lift: Estimate
    roas: Estimate | None
    se: float
    p_value: float
    promised_lift: float | None
    periods: tuple[Period, ...]
    past: tuple[Period, ...] = field(repr=False)
    placebos: tuple[Placebo, ...]
    control_lifts: dict[str, float]
    weights: dict[str, float]

    @property
    def is_significant(self) -> bool:
        return self.lift.low > 0 or self.lift.high < 0

    def __repr__(self) -> str:
        lift = self.lift
        return f"{type(self).__name__}({lift.mean:,.4g}, from {lift.low:,.4g} to {lift.high:,.4g})"


@dataclass(frozen=True, eq=False, repr=False)
class Lift(Reading, Displayable):
    """A geo test's result: a `Reading` of all treated geos together, and one for each of its `cells`.

    Attributes
    ----------
    start, end
        The first and last day on which spend differed. `cooldown` more periods were counted.
    plan_uplift
        Where a cell stayed on today's plan: what the new plan would add nationally over these periods.
    """

    cells: tuple[Reading, ...]
    control: tuple[str, ...]
    start: str
    end: str
    cooldown: int
    cadence: str
    plan_uplift: Estimate | None
    outcome: str
    level: float
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        return {"format": 1} | as_plain(self)

    def table(self) -> "pd.DataFrame":
        """One row for each tested channel, as `--lift-tests` reads it."""
        import pandas as pd

        cells = [cell for cell in self.cells if cell.channel != TODAY] or self.cells
        rows = [
            (c.channel, self.start, self.end, c.spend, c.lift.mean, c.se, "|".join(c.geos), c.share)
            for c in cells
        ]
        return pd.DataFrame(rows, columns=["channel", "start", "end", "spend", "lift", "se", "geo", "share"])


@dataclass(frozen=True, eq=False)
class Cell:
    """Geos whose spend changes in one way.

    Attributes
    ----------
    spend
        The change over the whole test: negative for money withheld.
    detectable_lift
        The fraction of these geos' outcome that is found four times in five.
    roas_error
        The standard error of the return that the test will measure.
    cost, value
        With a model, in units of the outcome: what the test gives up, and what it adds to the next year's
        plan. Without one, the cost is the money at stake, and there is no value.
    expected_outcome
        What these geos should bring without the test, during it and its cooldown.
    promised_lift
        The lift that the model or the plan expects.
    placebos
        Pretend tests of these geos, in periods that had no part in choosing them.
    """

    channel: str | None
    geos: tuple[str, ...]
    share: float
    spend: float | None
    detectable_lift: float
    roas_error: float | None
    cost: float | None
    value: float | None
    expected_outcome: float
    promised_lift: float | None
    placebos: tuple[Placebo, ...]


@dataclass(frozen=True)
class Order:
    """A line of the media buyer's sheet: what to spend on a channel in a geo, over the whole test."""

    geo: str
    channel: str | None
    start: str
    end: str
    spend: float | None
    usual_spend: float | None
    change: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Design(Displayable):
    """A geo test to run. It has no cells where a model finds no test worth running.

    Attributes
    ----------
    worth_running
        With a model, whether the cells' value exceeds their cost.
    chosen_until
        The last day that had a part in choosing the geos. Later ones measured their power.
    coverage
        The panel's share of the national outcome, where a model shows it to be less than all.
    """

    periods: int
    cadence: str
    start: str
    end: str
    cooldown: int
    control: tuple[str, ...]
    cells: tuple[Cell, ...]
    sheet: tuple[Order, ...]
    worth_running: bool | None
    chosen_until: str
    coverage: float
    outcome: str
    level: float
    seed: int
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it, and as `lift` reads it."""
        return {"format": 1} | as_plain(self)

    def table(self) -> "pd.DataFrame":
        """The media buyer's sheet."""
        import pandas as pd

        return pd.DataFrame(as_plain(self.sheet), columns=[each.name for each in fields(Order)])

    def __repr__(self) -> str:
        return (
            f"Design({len(self.cells)} cells, {len(self.control)} control geos, {self.start} to {self.end})"
        )
