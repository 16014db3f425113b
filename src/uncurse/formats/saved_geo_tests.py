"""The parts of a saved design that its reading builds on, and of a saved reading that a review does."""

import datetime
from typing import ClassVar

from pydantic import Field

from uncurse.formats.saved_results import SavedEstimate, SavedPart


class SavedCell(SavedPart):
    channel: str | None = None
    geos: list[str] = Field(min_length=1)
    spend: float | None = None
    promised_lift: float | None = None


class SavedDesign(SavedPart):
    verb: ClassVar[str] = "design"

    periods: int = Field(gt=0)
    control: list[str]
    cells: list[SavedCell]
    start: datetime.date | None = None
    end: datetime.date | None = None
    cooldown: int = Field(0, ge=0)
    cadence: str | None = None
    chosen_until: datetime.date | None = None
    coverage: float = Field(1.0, gt=0, le=1)


class SavedLift(SavedPart):
    verb: ClassVar[str] = "lift"

    start: datetime.date
    end: datetime.date
    plan_uplift: SavedEstimate | None
    outcome: str
    level: float = Field(gt=0, lt=1)
    warnings: list[str] = Field(default_factory=list)
