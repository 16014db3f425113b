"""The parts of a saved plan that a geo test, a forecast or a review builds on."""

import datetime
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from uncurse.data.history import LiftTest
from uncurse.errors import InputError
from uncurse.formats.saved_results import SavedEstimate, SavedPart

_YEAR = 365.0  # days; the window of a plan that gives no --periods


class _Arm(SavedPart):
    channel: str
    geo: str | None = None
    period: str | None = None
    spend: float = Field(ge=0)
    current_spend: float = Field(ge=0)
    marginal_roas: SavedEstimate
    bound_by: str | None = None
    shared_rule: str | None = None


class _Window(SavedPart):
    first: datetime.date
    last: datetime.date


class SavedFit(SavedPart):
    first: datetime.date
    roles: dict[str, list[str]]
    country: str | None
    settings: dict[str, Any]
    lift_tests: list[LiftTest]


class Record(SavedPart):
    """What `planning.record` wrote. An imported model's plan has no forecast and no fit."""

    settings: dict[str, Any]
    dates: list[datetime.date] = Field(min_length=1)
    spend: dict[str, list[float]]
    current_spend: dict[str, list[float]]
    forecast: list[SavedEstimate] = Field(default_factory=list)
    forecast_so_far: list[SavedEstimate] = Field(default_factory=list)
    current_forecast_so_far: list[SavedEstimate] = Field(default_factory=list)
    fit: SavedFit | None = None

    @model_validator(mode="after")
    def _one_value_a_period(self) -> Self:
        forecasts = [self.forecast, self.forecast_so_far, self.current_forecast_so_far]
        lengths = [*map(len, self.spend.values()), *map(len, self.current_spend.values())]
        if {*lengths, *map(len, forecasts * any(forecasts))} - {len(self.dates)}:
            raise ValueError("its series differ in length")
        return self


class SavedPlan(SavedPart):
    """Plans of several brands or under a log link, and those of earlier versions, have no `record`."""

    verb: ClassVar[str] = "plan"
    needs: ClassVar[str] = ", from a model with dates and today's spend"

    channels: list[_Arm] = Field(min_length=1)
    window: _Window
    expected_uplift: SavedEstimate
    outcome: str
    source: str
    level: float = Field(gt=0, lt=1)
    value_per_unit: float | None = Field(None, gt=0)
    settings: dict[str, Any]
    record: Record | None = None

    @property
    def rules(self) -> dict[str, Any]:
        """As they were read. Without a record, only the name of their file is known."""
        return dict((self.record and self.record.settings.get("rules")) or {})

    @property
    def new_channels(self) -> list[str]:
        return [name for name, rule in self.rules.get("channels", {}).items() if {"roas", "like"} & set(rule)]

    @property
    def days(self) -> float:
        """The window's length. Its dates are those on which its first and its last period start."""
        if self.settings.get("history"):
            raise InputError("This plan replays the past, so it cannot be tested. Plan without --history.")
        n_periods = len(self.record.dates) if self.record else self.settings.get("periods")
        if not isinstance(n_periods, int):
            return _YEAR
        if n_periods < 2 or self.window.last <= self.window.first:
            raise InputError("A plan of one period is too short to test. Plan for more --periods.")
        return (self.window.last - self.window.first).days * n_periods / (n_periods - 1)

    def totals(self, field: Literal["spend", "current_spend"]) -> dict[str, float]:
        """By channel."""
        totals: dict[str, float] = {}
        for arm in self.channels:
            totals[arm.channel] = totals.get(arm.channel, 0.0) + getattr(arm, field)
        return totals


class TrackedPlan(SavedPlan):
    """A plan whose outcome can be forecast and reviewed."""

    @model_validator(mode="after")
    def _of_one_model(self) -> Self:
        if " brands, from " in self.source:
            raise ValueError("it is for several brands, and each has an outcome of its own")
        names = {arm.channel for arm in self.channels}
        if self.record and not set(self.record.spend) == set(self.record.current_spend) == names:
            raise ValueError("its record names other channels")
        return self
