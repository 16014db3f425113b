"""What `choose` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.display import Displayable
from uncurse.errors import InputError
from uncurse.inference.estimate import Estimate
from uncurse.names import listed, match

if TYPE_CHECKING:
    import pandas as pd

STATUS_QUO = "status quo"
_OPTIONAL = ("prob_top", "prob_beats_status_quo")


@dataclass(frozen=True)
class OptionResult:
    """One option. `prob_top` needs `top` above 1, and `prob_beats_status_quo` a status quo."""

    name: str
    estimate: float
    se: float
    adjusted: Estimate
    prob_best: float
    prob_top: float | None = None
    prob_beats_status_quo: float | None = None


@dataclass(frozen=True)
class Winner:
    """Prior-free values of the option with the best raw estimate.

    Attributes
    ----------
    hybrid, conditional
        Median-unbiased estimates (the hybrid nearly so), with intervals that allow for the selection.
    views_agree
        Whether this option's adjusted value lies in the hybrid interval.
    bootstrap, crossfit
        Other corrected estimates, where they were asked for.
    """

    name: str
    hybrid: Estimate
    conditional: Estimate
    views_agree: bool
    bootstrap: float | None = None
    crossfit: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"hybrid": self.hybrid.to_dict(), "conditional": self.conditional.to_dict()}


@dataclass(frozen=True, eq=False)
class GroupChoice:
    """One decision. Index it by an option's name, or iterate over it, for `OptionResult`s.

    Attributes
    ----------
    naive_top, top
        The best options by raw estimate and by adjusted value, best first. Only those that beat the
        status quo are listed; if none does, the status quo is.
    naive_claim, worth
        The mean estimate of `naive_top` and the mean adjusted value of `top`; or a known status quo's value.
    expected_disappointment
        How much worse the options in `naive_top` should turn out than their estimates, on average.
    names, columns
        The options in the table's order, and for each the arrays `estimate`, `se`, `adjusted`, `low`,
        `high`, `prob_best`, and where they apply `prob_top` and `prob_beats_status_quo`.
    """

    name: str | None
    naive_top: tuple[str, ...]
    top: tuple[str, ...]
    naive_claim: float
    worth: float
    expected_disappointment: float
    winner: Winner
    names: list[str]
    columns: dict[str, FloatArray]

    @property
    def naive_choice(self) -> str:
        """The first of `naive_top`."""
        return self.naive_top[0]

    @property
    def choice(self) -> str:
        """The first of `top`."""
        return self.top[0]

    @property
    def pick(self) -> OptionResult | None:
        """The option to choose, or None if it is to keep a status quo of known value."""
        return self[self.choice] if self.choice in self.names else None

    @property
    def is_changed(self) -> bool:
        """Whether the adjusted values pick other options than the raw ones."""
        return set(self.top) != set(self.naive_top)

    def option(self, at: int) -> OptionResult:
        """The option at a place in the table's order."""
        row = {key: float(values[at]) for key, values in self.columns.items()}
        adjusted = Estimate(row.pop("adjusted"), row.pop("low"), row.pop("high"))
        return OptionResult(self.names[at], adjusted=adjusted, **row)

    def __getitem__(self, name: str) -> OptionResult:
        return self.option(self.names.index(match(name, self.names, kind="option")))

    def __iter__(self) -> Iterator[OptionResult]:
        return map(self.option, range(len(self)))

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return (
            f"GroupChoice(choice={self.choice!r}, naive_choice={self.naive_choice!r}, {len(self):,} options)"
        )

    def to_dict(self, part: slice = slice(None)) -> dict[str, Any]:
        """The decision, with all of its options or a part of them."""
        keys = ("estimate", "se", "adjusted", "low", "high", "prob_best")
        rows = zip(self.names[part], *(self.columns[key][part].tolist() for key in keys), strict=True)
        options = [
            {
                "name": name,
                "estimate": raw,
                "se": se,
                "adjusted": {"mean": mean, "low": low, "high": high},
                "prob_best": best,
            }
            for name, raw, se, mean, low, high, best in rows
        ]
        for key in filter(self.columns.__contains__, _OPTIONAL):
            for option, value in zip(options, self.columns[key][part].tolist(), strict=True):
                option[key] = value
        return {
            "group": self.name,
            "naive_choice": self.naive_choice,
            "choice": self.choice,
            "naive_top": list(self.naive_top),
            "top": list(self.top),
            "expected_disappointment": self.expected_disappointment,
            "winner": self.winner.to_dict(),
            "options": options,
        }


@dataclass(frozen=True, eq=False)
class Choice(Displayable):
    """The decisions in a table of estimates, one for each group.

    Attributes
    ----------
    prior
        "robust", "normal", "plug-in", "nonparametric" or "stated".
    is_rate
        Whether the values are rates, from successes and trials.
    """

    level: float
    groups: tuple[GroupChoice, ...]
    prior: str
    lower_is_better: bool
    is_rate: bool
    status_quo: float | str | None
    notes: tuple[str, ...]

    @property
    def group(self) -> GroupChoice:
        """The decision in a table that holds only one."""
        if len(self.groups) > 1:
            raise InputError(f"This table has {len(self.groups):,} groups. Take one from `groups`.")
        return self.groups[0]

    @property
    def n_changed(self) -> int:
        """The number of groups whose pick the correction changes."""
        return sum(group.is_changed for group in self.groups)

    @property
    def expected_disappointment(self) -> float:
        """The mean over groups."""
        return float(np.mean([group.expected_disappointment for group in self.groups]))

    def best_first(self, group: GroupChoice) -> IntArray:
        """The places of a group's options, from the best adjusted value down."""
        return np.argsort(group.columns["adjusted"] * (1 if self.lower_is_better else -1), kind="stable")

    def __repr__(self) -> str:
        return f"Choice({listed(repr(group.choice) for group in self.groups)}; {self.prior} prior)"

    def table(self) -> "pd.DataFrame":
        """One row for each option; `chosen` marks those to pick."""
        import pandas as pd

        groups = self.groups
        labels = {"group": [group.name for group in groups for _ in group.names]} if groups[0].name else {}
        labels["name"] = [name for group in groups for name in group.names]
        numbers = {key: np.concatenate([group.columns[key] for group in groups]) for key in groups[0].columns}
        chosen = [name in top for group in groups for top in [set(group.top)] for name in group.names]
        return pd.DataFrame({**labels, **numbers, "chosen": chosen})

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        return {
            "format": 1,
            "level": self.level,
            "prior": self.prior,
            "lower_is_better": self.lower_is_better,
            "status_quo": self.status_quo,
            "notes": list(self.notes),
            "groups": [group.to_dict() for group in self.groups],
        }
