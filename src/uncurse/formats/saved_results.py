"""The parts of a saved design and of a saved plan that a geo test builds on."""

import datetime
import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from uncurse.errors import InputError


class SavedPart(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
    verb: ClassVar[str]  # of a whole result: the command that saves it
    needs: ClassVar[str] = ""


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


class _Arm(SavedPart):
    channel: str
    spend: float
    current_spend: float


class _Window(SavedPart):
    first: datetime.date
    last: datetime.date


class _Mean(SavedPart):
    mean: float


class SavedPlan(SavedPart):
    verb: ClassVar[str] = "plan"
    needs: ClassVar[str] = ", from a model with dates and today's spend"

    channels: list[_Arm]
    window: _Window
    expected_uplift: _Mean

    @property
    def days(self) -> float:
        """The window's length. Its dates are those of its first and last period, whose length they show."""
        between = (self.window.last - self.window.first).days
        is_monthly = between > 27 and abs(between / 30.44 - round(between / 30.44)) < 0.1
        return between + (7 if between % 7 == 0 else 30.44 if is_monthly else 1)

    def totals(self, field: str) -> dict[str, float]:
        totals: dict[str, float] = {}
        for arm in self.channels:
            totals[arm.channel] = totals.get(arm.channel, 0.0) + getattr(arm, field)
        return totals


Saved = TypeVar("Saved", bound=SavedPart)


def read_saved(source: Any, kind: type[Saved]) -> Saved:
    """A result, from its JSON file, from that file's content, or from the result itself."""
    verb = kind.verb
    name, advice = f"The {verb}", f"Give the .json file that `uncurse {verb} -o` wrote"
    if isinstance(source, str | PathLike):
        name = str(source)
        try:
            source = json.loads(Path(source).expanduser().read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}. {advice}.") from None
        except ValueError:
            raise InputError(f"{name} is not JSON. {advice}.") from None
    try:
        return kind.model_validate(source if isinstance(source, Mapping | list) else source.to_dict())
    except (ValidationError, AttributeError) as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else {"loc": (), "msg": "wrong type"}
        where = ".".join(map(str, first["loc"])) or "its content"
        raise InputError(
            f"{name} cannot be used as a {verb} ({where}: {first['msg']}). {advice}{kind.needs}."
        ) from None
