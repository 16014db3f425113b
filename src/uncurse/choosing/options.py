"""The options of `choose`, `curse` and `portfolio_curse`."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any

from uncurse.errors import InputError
from uncurse.options import Amount, Level, Option, Options, Seed, checked_seed

STUDY = "Before a study"
_MATRIX = "An array in the rows' order, or a table with a column for each name."


@dataclass(frozen=True, kw_only=True)
class _EstimateOptions(Options):
    """What applies to any table of named options."""

    lower_is_better: Annotated[bool, Option("As for costs.", "Decision")] = False
    columns: Annotated[
        Mapping[str, str] | None,
        Option(
            "Your column for a role, such as group=year. Repeatable.",
            "Tables",
            "ROLE=NAME",
            typed_as=list[str],
            flag="--column",
            in_python='A mapping, such as `{"group": "year"}`.',
        ),
    ] = None
    seed: Seed = 0

    def check(self) -> None:
        super().check()
        self.put("seed", checked_seed(self.seed))


@dataclass(frozen=True, kw_only=True)
class ChooseOptions(_EstimateOptions):
    """What `choose` takes besides its table."""

    top: Annotated[int, Option("How many options to pick.", "Decision")] = 1
    status_quo: Annotated[
        float | str | None, Option("A known value, or an option's name, to beat.", "Decision", typed_as=str)
    ] = None
    bootstrap: Annotated[bool, Option("Also give the bootstrap's correction.", "Decision")] = False
    crossfit: Annotated[bool, Option("Also cross-fit; needs counts.", "Decision")] = False
    prior: Annotated[
        str | None, Option("Learn it as robust (the default), normal, plug-in or nonparametric.", "Prior")
    ] = None
    prior_mean: Annotated[
        float | None, Option("What you expected an option to be worth.", "Prior", typed_as=Amount)
    ] = None
    prior_sd: Annotated[
        float | None, Option("How far true values stray from that.", "Prior", typed_as=Amount)
    ] = None
    prior_correlation: Annotated[
        Any, Option("Between true values: a number or a table.", "Prior", in_python=_MATRIX)
    ] = None
    correlation: Annotated[
        Any, Option("Between errors: a number or a table.", "Errors", in_python=_MATRIX)
    ] = None
    covariance: Annotated[
        Any, Option("A table of the errors' covariances.", "Errors", typed_as=Path, in_python=_MATRIX)
    ] = None
    interval_level: Annotated[float, Option("The level of the table's low and high.", "Errors")] = 0.95
    level: Level = 0.9

    def check(self) -> None:
        super().check()
        if not isinstance(self.top, Integral) or self.top < 1:
            raise InputError(f"Cannot pick the top {self.top}. Give a whole number, 1 or more.")


@dataclass(frozen=True, kw_only=True)
class CurseOptions(Options):
    """A planned study, for `curse`."""

    noise: Annotated[float, Option("The standard error of each estimate.")] = 1.0
    spread: Annotated[
        float, Option("The SD of the true values, which are normal. At 0 they tie.", STUDY, typed_as=Amount)
    ] = 0.0
    correlation: Annotated[float, Option("Between errors.", STUDY)] = 0.0
    true_correlation: Annotated[float, Option("Between true values.", STUDY)] = 0.0
    top: Annotated[int, Option("How many are picked.", STUDY)] = 1


@dataclass(frozen=True, kw_only=True)
class PortfolioOptions(_EstimateOptions):
    """What `portfolio_curse` takes besides its table of past decisions."""

    noise: Annotated[Sequence[float], Option("Standard errors to try, as shares of each value.")] = (
        0.05,
        0.10,
        0.25,
    )
    status_quo: Annotated[
        str | None,
        Option("In a portfolio, the option to count gains from; by default their average.", "Decision"),
    ] = None

    def check(self) -> None:
        super().check()
        if not isinstance(self.noise, Sized):
            raise InputError(f"With a portfolio, noise is a list of shares to try, such as [{self.noise}].")
        if not len(self.noise) or not all(0 <= share <= 10 for share in self.noise):
            raise InputError(
                "With a portfolio, noise is a share of each value, from 0 to 10. For 10%, give 0.1."
            )
