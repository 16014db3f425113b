"""The options of `design` and `lift`."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Annotated, Any

from uncurse.errors import InputError
from uncurse.formats.panel_options import PanelOptions
from uncurse.names import match
from uncurse.options import Amount, Level, Option, Seed, checked_seed, flag_of

_TEST, _GEOS, _MONEY = "The test", "Geos", "Money"


def _geos(help_text: str) -> Option:
    return Option(help_text, _GEOS, "A,B")


@dataclass(frozen=True, kw_only=True)
class DesignOptions(PanelOptions):
    """The keywords of `design`."""

    start: Annotated[Any, Option("The first day; by default, where the panel ends.", _TEST, "DATE")] = None
    cooldown: Annotated[
        int | None, Option("Periods after the end that will count; a model sets it by carry-over.", _TEST)
    ] = None
    channels: Annotated[Any, Option("Test these, each in a cell of its own.", _TEST, "A,B")] = None
    model: Annotated[
        Any,
        Option(
            "Let this model pick the channels and sizes.",
            _TEST,
            typed_as=Path,
            in_python="Or the model itself.",
        ),
    ] = None
    plan: Annotated[
        Any,
        Option(
            "Measure this .json plan against today's.",
            _TEST,
            typed_as=Path,
            in_python="Or the `Plan` itself.",
        ),
    ] = None
    max_share: Annotated[float, Option("The most of the outcome that may be treated.", _GEOS)] = 0.25
    must_treat: Annotated[Any, _geos("Geos that must be treated.")] = None
    never_treat: Annotated[Any, _geos("Geos that may only be controls.")] = None
    exclude: Annotated[Any, _geos("Geos that take no part.")] = None
    kind: Annotated[
        str | None,
        Option("For every cell; by default, several cells keep the budget.", _MONEY, "go-dark|heavy-up"),
    ] = None
    spend: Annotated[
        float | None, Option("The money to move, negative if withheld.", _MONEY, typed_as=Amount)
    ] = None
    roas: Annotated[float | None, Option("Move as much money as detects this return.", _MONEY)] = None
    max_cost: Annotated[float | None, Option("The most that the test may cost.", _MONEY, typed_as=Amount)] = (
        None
    )
    level: Level = 0.9
    seed: Seed = 0

    def check(self) -> None:
        super().check()
        self.put("seed", checked_seed(self.seed))
        self.put("cooldown", self.cooldown and whole(self.cooldown, "--cooldown", least=0))
        if not (isinstance(self.max_share, Real) and 0 < self.max_share < 1):
            raise InputError(
                f"--max-share must lie between 0 and 1, not {self.max_share}. For a quarter, give 0.25."
            )
        for name, bound in (("max_cost", "above"), ("roas", "above"), ("spend", "other than")):
            value = getattr(self, name)
            is_number = isinstance(value, Real) and math.isfinite(value)
            if value is not None and not (is_number and (abs(value) if name == "spend" else value) > 0):
                raise InputError(f"{flag_of(name)} must be a number {bound} zero, not {value!r}.")
        if sum(size is not None for size in (self.spend, self.roas, self.model)) > 1:
            raise InputError("--spend, --roas and --model each set the size of the test. Give one of them.")
        if self.kind:
            self.put("kind", match(self.kind.replace("_", "-"), ("go-dark", "heavy-up"), kind="--kind value"))
            if self.kind == "heavy-up" and (self.spend or 0) < 0:
                raise InputError(
                    "A negative --spend is money withheld, which is no heavy-up. Leave out --kind."
                )
        elif self.spend:
            self.put("kind", "go-dark" if self.spend < 0 else "heavy-up")

    @property
    def cost_cap(self) -> float:
        return self.max_cost or math.inf


@dataclass(frozen=True, kw_only=True)
class LiftOptions(PanelOptions):
    """The keywords of `lift`."""

    design: Annotated[
        Any,
        Option(
            "The .json file that `design` wrote.", _TEST, typed_as=Path, in_python="Or the `Design` itself."
        ),
    ] = None
    treated: Annotated[
        Any,
        Option(
            "The treated geos. For several cells, repeat it as CHANNEL=A,B.",
            _GEOS,
            "A,B",
            typed_as=list[str],
            in_python="A list, or a mapping from each channel to its geos.",
        ),
    ] = None
    control: Annotated[Any, _geos("Compare with these only; by default, with all others.")] = None
    exclude: Annotated[Any, _geos("Do not compare with these.")] = None
    start: Annotated[Any, Option("The first day on which spend differed.", _TEST, "DATE")] = None
    end: Annotated[Any, Option("The last such day.", _TEST, "DATE")] = None
    cooldown: Annotated[int | None, Option("Periods after the end that still count.", _TEST)] = None
    channel: Annotated[str | None, Option("The tested channel.", _TEST, "NAME")] = None
    spend: Annotated[
        Any,
        Option(
            "The change in spend, negative if withheld; once for each cell. By default, as the panel shows.",
            _TEST,
            "AMOUNT",
            typed_as=list[str],
            in_python="A number, a list, or a mapping by channel.",
        ),
    ] = None
    level: Level = 0.9

    def check(self) -> None:
        super().check()
        self.put("cooldown", self.cooldown and whole(self.cooldown, "--cooldown", least=0))


def whole(value: Any, option: str, *, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number, {least} or more, not {value!r}.")
    return int(value)
