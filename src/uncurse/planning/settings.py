"""The options of a plan, checked once."""

import datetime
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from uncurse.errors import InputError
from uncurse.inference.estimate import require_level
from uncurse.names import match

LAST_YEAR = "last-year"
_CHOICES = {"by": ("channel", "geo", "period", "month"), "holdout": ("crossfit", "split")}


@dataclass(frozen=True)
class Settings:
    """The keywords of `optimize`, `score` and `frontier`. Money is always a total over the window.

    Attributes
    ----------
    budget
        By default, today's total.
    goal
        In place of a budget, such as `{"roas": 2}` or `{"response": 1e6, "probability": 0.8}`.
    periods, history
        Plan this many future periods (a year by default), or replay the fitted history.
    start
        A date, such as "2027-01-01". The window opens with the first period dated on or after it.
    today
        The plan to compare with. By default, last year's calendar at today's level, with started and
        stopped channels as they now are. "last-year" repeats last year as it was. A file, table or mapping
        gives totals over the window, as for `score`.
    pattern
        "flat" to spread spend evenly, or a table with one row per period and a column per channel.
        By default each channel keeps its own flighting.
    by
        What money is split over: "channel", or channel and "geo", "period" or "month".
    range
        Each arm's bounds, as multiples of its current spend. By default 0.5 to 2, scaled with the budget.
    rules
        A TOML file, or a mapping of the same shape.
    objective
        "mean", or a risk measure: "cvar10", "p10", "uplift-cvar10", at any percentage.
    holdout
        "crossfit" chooses on all draws and values the procedure over ten folds; "split" chooses on one
        half and reports from the other.
    value_per_unit
        The money that one unit of outcome is worth.
    discount_rate
        Yearly rate at which later outcomes are discounted.
    best_frequency
        Buy each reach-and-frequency channel at its best frequency.
    pool
        Choose the plan after shrinking marginal returns toward each other. By default this is done for a
        future window of a PyMC-Marketing, Meridian or mmm-framework model.
    pool_prior
        The 90% range of any channel's marginal ROAS, to shrink toward instead.
    test_precision
        The standard error of the lift test that `what_to_test` values, as a share of the return measured.
    level
        Probability inside each interval.
    seed
        Moves the edges of the folds.
    time_limit
        About how many seconds proofs may take. It is spent as a count of steps, so results repeat.
    """

    budget: float | None = None
    goal: Mapping[str, Any] | None = None
    periods: int | None = None
    history: bool = False
    start: str | datetime.date | None = None
    today: Any = None
    pattern: Any = None
    by: str = "channel"
    range: Sequence[float] | None = None
    rules: str | Path | Mapping[str, Any] | None = None
    objective: str = "mean"
    holdout: str = "crossfit"
    value_per_unit: float | None = None
    discount_rate: float = 0.0
    best_frequency: bool = False
    pool: bool | None = None
    pool_prior: Sequence[float] | None = None
    test_precision: float = 0.2
    level: float = 0.9
    seed: int = 0
    time_limit: float = 20.0

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Settings":
        """Settings from keywords; None stands for the default."""
        known = [option.name for option in fields(cls)]
        given = {match(name, known, kind="option"): v for name, v in options.items() if v is not None}
        for name, choices in _CHOICES.items():
            if name in given:
                given[name] = match(str(given[name]), choices, kind=f"--{name} value")
        if "start" in given:
            given["start"] = _day(given["start"])
        return cls(**given)

    def __post_init__(self) -> None:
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
        for name in ("periods", "seed"):
            if not isinstance(getattr(self, name) or 0, Integral):
                raise InputError(f"`{name}` must be a whole number, not {getattr(self, name)!r}.")
        future = {
            "--periods": self.periods is not None,
            "--start": self.start is not None,
            f"--today {LAST_YEAR}": self.today == LAST_YEAR,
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
        given = {option.name: getattr(self, option.name) for option in fields(self)}
        return {
            name: _plain(value)
            for name, value in given.items()
            if _plain(value) != _plain(getattr(Settings, name))
        }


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
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set) or hasattr(value, "tolist"):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, Path) else f"<{type(value).__name__}>"
