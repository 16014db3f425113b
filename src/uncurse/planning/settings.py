"""The options of a plan, checked once."""

import datetime
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Annotated, Any

from uncurse.errors import InputError
from uncurse.names import match
from uncurse.options import Amount, FollowsDemand, Level, LiftTests, Option, Options, Seed, checked_seed

LAST_YEAR = "last-year"
_CHOICES = {"by": ("channel", "geo", "period", "month"), "holdout": ("crossfit", "split")}
_DECISION, _WINDOW = "Decision", "Window"
_PAIR = tuple[float, float]


@dataclass(frozen=True)
class Settings(Options):
    """The keywords of `optimize`, `score`, `frontier` and `audit`. Money is a total over the window."""

    budget: Annotated[float | None, Option("The total over the window; today's by default.")] = None
    goal: Annotated[
        Mapping[str, Any] | None,
        Option('In place of a budget, such as {"roas": 2} or {"response": 1e6, "probability": 0.8}.'),
    ] = None
    periods: Annotated[int | None, Option("Periods to plan; a year by default.", _WINDOW)] = None
    history: Annotated[bool, Option("Replay the fitted history instead.", _WINDOW)] = False
    start: Annotated[
        str | datetime.date | None,
        Option("When the window opens; by default, where the history ends.", _WINDOW, "DATE"),
    ] = None
    today: Annotated[
        Any,
        Option(
            "The plan to compare with; by default, last year's calendar at today's level.",
            _WINDOW,
            "last-year|FILE",
            in_python="A table or a mapping gives totals over the window, as for `score`.",
        ),
    ] = None
    pattern: Annotated[
        Any, Option("flat, or a table with a column per channel; by default, last year's.", _WINDOW)
    ] = None
    by: Annotated[str, Option("Split by channel, geo, period or month.", _DECISION)] = "channel"
    range: Annotated[
        Sequence[float] | None,
        Option(
            "Bounds as multiples of current spend; 0.5 2 by default, scaled with the budget.",
            _DECISION,
            "LOW HIGH",
            typed_as=_PAIR,
        ),
    ] = None
    rules: Annotated[
        str | Path | Mapping[str, Any] | None,
        Option(
            "A TOML file of bounds, groups, prices and a goal.",
            _DECISION,
            typed_as=Path,
            in_python="Or a mapping of the same shape.",
        ),
    ] = None
    objective: Annotated[
        str, Option("mean, or at any percentage cvar10, p10 or uplift-cvar10.", _DECISION)
    ] = "mean"
    holdout: Annotated[
        str, Option("crossfit values the plan over ten folds of the draws; split, on one half.", _DECISION)
    ] = "crossfit"
    value_per_unit: Annotated[
        float | None, Option("What one unit of outcome is worth.", _DECISION, typed_as=Amount)
    ] = None
    discount_rate: Annotated[
        float, Option("Yearly rate at which later outcomes are discounted.", _WINDOW)
    ] = 0.0
    best_frequency: Annotated[bool, Option("Buy reach at its best frequency.", _DECISION)] = False
    pool: Annotated[
        bool | None,
        Option("Shrink marginal returns together first; the default for an imported posterior.", _DECISION),
    ] = None
    pool_prior: Annotated[
        Sequence[float] | None,
        Option("The 90% range of marginal ROAS to shrink toward.", _DECISION, "LOW HIGH", typed_as=_PAIR),
    ] = None
    test_precision: Annotated[
        float, Option("A lift test's standard error, as a share of the return.", _DECISION)
    ] = 0.2
    level: Level = 0.9
    seed: Seed = 0
    time_limit: Annotated[float, Option("About how many seconds proofs may take.", _DECISION)] = 20.0
    lift_tests: LiftTests = None
    follows_demand: FollowsDemand = None

    def check(self) -> None:
        from uncurse.inference.estimate import require_level  # loads NumPy

        for name, choices in _CHOICES.items():
            self.put(name, match(str(getattr(self, name)), choices, kind=f"--{name} value"))
        if self.start is not None:
            self.put("start", _day(self.start))
        self.put("seed", checked_seed(self.seed))
        for name in ("budget", "value_per_unit", "time_limit", "level", "test_precision"):
            value = getattr(self, name)
            if value is not None and not (_is_amount(value) and value > 0):
                raise InputError(f"The {name.replace('_', ' ')} must be a number above zero, not {value!r}.")
        require_level(self.level)
        if not _is_amount(self.discount_rate):
            raise InputError(
                f"The discount rate must be zero or more, not {self.discount_rate!r}. For 8% a year, give "
                "0.08."
            )
        if not isinstance(self.periods or 0, Integral):
            raise InputError(f"--periods must be a whole number, not {self.periods!r}.")
        future = {
            "--periods": self.periods is not None,
            "--start": self.start is not None,
            f"--today {LAST_YEAR}": isinstance(self.today, str) and self.today == LAST_YEAR,
        }
        for option, is_given in future.items():
            if self.history and is_given:
                raise InputError(
                    f"--history replays the fitted periods, so it cannot go with {option}. Give one of them."
                )
        for name, spend in self.today.items() if isinstance(self.today, Mapping) else ():
            if not _is_amount(spend):
                raise InputError(f"Today's spend on {name!r} must be zero or more, not {spend!r}.")
        if self.range is not None and not _is_span(self.range, lambda low, high: low <= high):
            raise InputError(
                f"The range must be two multiples of current spend, the lower first, not {self.range!r}. "
                "For half to double, give 0.5 2."
            )
        if self.pool_prior is not None and not _is_span(
            self.pool_prior, lambda low, high: 0 < low < high < math.inf
        ):
            raise InputError(
                "The prior to pool toward must be a range of marginal ROAS above zero, such as 0.5 3, not "
                f"{self.pool_prior!r}."
            )

    def to_dict(self) -> dict[str, Any]:
        """The options that differ from their defaults, in a form that JSON can hold."""
        return {name: _plain(value) for name, value in self.given().items()}


def _day(given: Any) -> str:
    """A date of any type, or a month, as the text of its first day."""
    text = str(given).strip()[:10]
    try:
        return datetime.date.fromisoformat(f"{text}-01" if len(text) == 7 else text).isoformat()
    except ValueError:
        raise InputError(
            f"The start must be a date with the year first, such as 2027-01-31, not {given!r}."
        ) from None


def _is_amount(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf


def _is_span(given: Any, holds: Callable[[Any, Any], bool]) -> bool:
    ends = list(given) if hasattr(given, "__len__") else []
    return len(ends) == 2 and _is_amount(ends[0]) and isinstance(ends[1], Real) and holds(*ends)


def _plain(value: Any) -> Any:
    if value is None or type(value) is int or isinstance(value, bool | str):
        return value
    if isinstance(value, float) and math.isfinite(value):  # the usual case, ahead of slower checks
        return float(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set) or hasattr(value, "tolist"):
        return [_plain(item) for item in value]
    return (
        str(value) if isinstance(value, Path) else getattr(value, "path", None) or f"<{type(value).__name__}>"
    )
