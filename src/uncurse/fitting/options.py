"""Everything that a user can ask of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from uncurse.formats.histories.options import HistoryOptions
from uncurse.formats.tables.options import TableOptions
from uncurse.model.settings import FITTING, ModelOptions
from uncurse.options import FollowsDemand, Level, LiftTests, Option


@dataclass(frozen=True, kw_only=True)
class FitOptions(TableOptions, ModelOptions, HistoryOptions):
    """The keywords of `fit`. A list of names may also be one text, with commas."""

    lift_tests: LiftTests = None
    roas_priors: Annotated[
        Mapping[str, Sequence[float]] | Sequence[str] | None,
        Option(
            "A 90% range for a channel's average ROAS; repeatable.",
            "Evidence",
            "tv=1.5:4",
            typed_as=list[str],
            flag="--roas-prior",
            in_python='Or a mapping, such as {"tv": (1.5, 4)}.',
        ),
    ] = None
    follows_demand: FollowsDemand = None
    country: Annotated[
        str | None, Option("Whose holidays count, such as US; by default the data choose.", FITTING)
    ] = None
    level: Level = 0.9
