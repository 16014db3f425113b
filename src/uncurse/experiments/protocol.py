"""What was done in a test: its cells, its control and its dates, from a design or as the user typed them."""

import datetime
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from uncurse.arrays import BoolArray
from uncurse.data.panel import Panel
from uncurse.errors import InputError
from uncurse.experiments.geos import geos_in, named
from uncurse.experiments.options import LiftOptions
from uncurse.formats.tables.number_spellings import parse_number
from uncurse.names import listed

Day = str | datetime.date | np.datetime64


@dataclass(frozen=True, eq=False)
class Treatment:
    """One cell. `spend` is the change that the user stated, and `planned` the one in the design."""

    channel: str | None
    geos: BoolArray
    spend: float | None = None
    planned: float | None = None
    promised_lift: float | None = None


@dataclass(frozen=True, eq=False)
class Protocol:
    """`test` holds the periods in which spend differed. Those before `unchosen` helped to choose the geos."""

    cells: Sequence[Treatment]
    control: BoolArray
    test: slice
    cooldown: int
    unchosen: int = 0
    coverage: float = 1.0

    @property
    def treated(self) -> BoolArray:
        return np.any([cell.geos for cell in self.cells], axis=0)

    def check(self, panel: Panel) -> None:
        if (twice := np.sum([self.control, *(cell.geos for cell in self.cells)], axis=0) > 1).any():
            raise InputError(f"{listed(named(twice, panel))} cannot be in two groups. Name each geo once.")
        if not all(cell.geos.any() for cell in self.cells):
            raise InputError("A cell has no geos. Name them, as in --treated Leeds,York.")
        if self.test.stop <= self.test.start:
            raise InputError("The test ends before it starts. Correct --start or --end.")
        if self.test.stop + self.cooldown > len(panel.dates):
            needed = panel.calendar(self.test.stop + self.cooldown)[-1]
            way_out = "a shorter --cooldown" if self.test.stop <= len(panel.dates) else "an earlier --end"
            raise InputError(
                f"The panel ends on {panel.dates[-1]}, but the test, with any cooldown, needs rows up to "
                f"{needed}. Add them, or give {way_out}."
            )


def period_of(day: Day, panel: Panel, option: str) -> int:
    try:
        when = datetime.date.fromisoformat(str(day).strip()[:10])
    except ValueError:
        raise InputError(f"{option} must be a date such as 2027-03-01, not {day!r}.") from None
    if not panel.dates[0] <= np.datetime64(when) <= panel.dates[-1] + np.timedelta64(3660, "D"):
        raise InputError(
            f"{option} is {when}, but the panel runs from {panel.dates[0]} to {panel.dates[-1]}."
        )
    return panel.period_of(np.datetime64(when))


def amounts(spend: Any, channels: Sequence[str | None]) -> list[float | None]:
    """One change of spend for each cell, from a number, a list in the cells' order, or a mapping."""
    if spend is None:
        return [None] * len(channels)
    if isinstance(spend, Mapping):
        spend = [spend[channel] for channel in channels if channel in spend]
    given = [spend] if np.ndim(spend) == 0 else list(spend)
    if len(given) != len(channels):
        raise InputError(f"There are {len(channels)} cells, so give --spend once for each, in their order.")
    numbers = [parse_number(each) if isinstance(each, str) else float(each) for each in given]
    if not all(map(math.isfinite, numbers)) or 0 in numbers:
        raise InputError("--spend is the change in spend: an amount other than 0, negative if withheld.")
    return list(numbers)


def typed(panel: Panel, given: LiftOptions) -> Protocol:
    treated, start, end = given.treated, given.start, given.end
    if start is None or end is None:
        raise InputError("Give the first and last day on which spend differed, with --start and --end.")
    cells: dict[str | None, Any] = dict(treated) if isinstance(treated, Mapping) else {given.channel: treated}
    treatments = [
        Treatment(name, geos_in(geos, panel), change)
        for (name, geos), change in zip(cells.items(), amounts(given.spend, list(cells)), strict=True)
    ]
    test = slice(period_of(start, panel, "--start"), period_of(end, panel, "--end") + 1)
    return Protocol(treatments, ~np.any([cell.geos for cell in treatments], axis=0), test, 0)


def designed(panel: Panel, given: LiftOptions) -> Protocol:
    """A later `start` moves the whole test. Another `end` changes its money in proportion."""
    from uncurse.formats.saved_geo_tests import SavedDesign  # pydantic is slow to import
    from uncurse.formats.saved_results import read_saved

    saved = read_saved(given.design, SavedDesign)
    if not saved.cells:
        raise InputError(
            "This design has no cells, since no test was worth running. There is nothing to read."
        )
    if saved.cadence not in (None, panel.cadence.name):
        raise InputError(
            f"The design counts in {saved.cadence}s, and this panel in {panel.cadence.name}s. Give the panel "
            "as it was for the design, or add its rows up with --cadence."
        )
    if (start := given.start or saved.start) is None:
        raise InputError("This design has no dates. Give the test's first day with --start.")
    stated = amounts(given.spend, [cell.channel for cell in saved.cells])
    first = period_of(start, panel, "--start")
    test = slice(
        first, first + saved.periods if given.end is None else period_of(given.end, panel, "--end") + 1
    )
    length = (test.stop - test.start) / saved.periods
    cells = [
        Treatment(
            cell.channel or given.channel,
            geos_in(cell.geos, panel),
            change,
            cell.spend and cell.spend * length,
            cell.promised_lift if length == 1 else None,
        )
        for cell, change in zip(saved.cells, stated, strict=True)
    ]
    unchosen = panel.period_of(np.datetime64(saved.chosen_until)) + 1 if saved.chosen_until else 0
    return Protocol(cells, np.isin(panel.geos, saved.control), test, saved.cooldown, unchosen, saved.coverage)
