"""Reading a history: one row per date, or per date and geo, or per date and channel."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from uncurse.arrays import DateArray, FloatArray
from uncurse.errors import InputError
from uncurse.formats.histories.history import History
from uncurse.formats.histories.roles import Roles, find_roles
from uncurse.formats.models.posterior import names_money
from uncurse.formats.tables.table import Table
from uncurse.names import folded, listed
from uncurse.response.dates import cadence_of

_MOST_CELLS = 5_000_000


class _Cells:
    """Where each row of a table falls among dates, geos and (in an export) channels."""

    def __init__(self, table: Table, roles: Roles) -> None:
        self.table, self.notes = table, list[str]()
        self.dates: DateArray
        self.dates, self.period = np.unique(table.dates(roles.date), return_inverse=True)
        self.geos, self.geo = self._sorted(roles.geo)
        self.channels, self.channel = self._sorted(roles.channel)
        self.shape = (len(self.dates), len(self.geos) or 1)
        if self.shape[0] * self.shape[1] * (len(self.channels) or 1) > _MOST_CELLS:
            raise InputError(
                f"{table.name} has over {_MOST_CELLS:,} combinations of date, geo and channel. Check "
                "--geo and --channel, or add the rows up by week."
            )
        self.cell = self.period * self.shape[1] + self.geo
        self._require_each_once(roles)

    def _sorted(self, column: str | None) -> tuple[list[str], np.ndarray]:
        """Names in alphabetical order, so that the order of rows does not change the fit."""
        if column is None:
            return [], np.zeros(len(self.table), int)
        names, codes = self.table.labels(column)
        order = sorted(range(len(names)), key=lambda i: folded(names[i]))
        return [names[i] for i in order], np.argsort(order)[codes]

    def _require_each_once(self, roles: Roles) -> None:
        key = self.cell * (len(self.channels) or 1) + self.channel
        _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
        if (repeated := first[inverse] != np.arange(len(key))).any():
            row = int(repeated.argmax())
            hint = (
                ""
                if roles.geo or roles.channel
                else " If rows are geos or channels, give --geo or --channel."
            )
            raise InputError(
                f"At {self.table.place(row, roles.date)}, {self._describe(self.cell[row])} is repeated from "
                f"{self.table.place(int(first[inverse[row]]))}. Keep one row, or add the two up.{hint}"
            )
        try:
            cadence_of(self.dates)
        except InputError as error:
            steps = np.diff(self.dates, prepend=self.dates[0]).astype(int)
            usual = np.median(steps[1:]) if len(steps) > 1 else 0
            uneven = (steps > 0) & (np.abs(steps - usual) > 0.12 * usual)  # months differ by a tenth
            row = int((self.period == uneven.argmax()).argmax())
            raise InputError(f"At {self.table.place(row, roles.date)}: {error}") from None
        if len(missing := np.setdiff1d(np.arange(self.shape[0] * self.shape[1]), self.cell)):
            raise InputError(
                f"{self.table.name} has no row for {self._describe(missing[0])} ({len(missing):,} missing in "
                "all). Every geo needs every date: add the rows, or leave that geo out."
            )

    def _describe(self, cell: int) -> str:
        period, geo = divmod(int(cell), self.shape[1])
        return f"{self.dates[period]}" + (f" in {self.geos[geo]!r}" if self.geos else "")

    def amounts(self, column: str) -> FloatArray:
        """A column that cannot be negative."""
        values = self.table.numbers(column)
        if (values < 0).any():
            row = int((values < 0).argmax())
            raise InputError(
                f"At {self.table.place(row, column)}, {values[row]:g} is negative. Spend and media must be "
                "zero or more: take a refund off the period that it belongs to."
            )
        return values

    def series(self, values: FloatArray, column: str) -> FloatArray:
        """Values by (period, geo). In an export, the rows of one date must agree."""
        series = np.empty(self.shape)
        series.flat[self.cell] = values
        if (differs := series.flat[self.cell] != values).any():
            row = int(differs.argmax())
            raise InputError(
                f"At {self.table.place(row, column)}, the value differs from another channel's for "
                f"{self._describe(self.cell[row])}. Repeat the business's own total on each channel's "
                "row: what a platform attributes to itself cannot be fitted."
            )
        return series

    def is_shared(self, column: str) -> bool:
        """Whether a column describes the date and geo, and not the channel."""
        return len(set(zip(self.cell.tolist(), self.table.text(column), strict=True))) == np.prod(self.shape)

    def by_channel(self, column: str) -> dict[str, FloatArray]:
        """A column of an export, where a missing row means that the channel did not run."""
        series = np.zeros((len(self.channels), *self.shape))
        series[self.channel, self.period, self.geo] = self.amounts(column)
        return dict(zip(self.channels, series, strict=True))


def read_history(table: Table, **given: Any) -> History:
    """A table as a history. `given` names columns by role, as in `find_roles`."""
    roles = find_roles(table, **given)
    cells = _Cells(table, roles)
    spend, exposure = _paid_media(cells, roles)
    for column in [c for c in (*roles.controls, *roles.organic) if roles.channel and not cells.is_shared(c)]:
        (roles.controls if column in roles.controls else roles.organic).remove(column)
        roles.unused[column] = "differs by channel"
    organic = {column: cells.series(cells.amounts(column), column) for column in roles.organic}
    controls: dict[str, FloatArray] = {}
    for column in list(roles.controls):
        levels = _control(cells, column)
        controls |= levels
        if not levels:
            roles.controls.remove(column)
            roles.unused[column] = "never changes"
    for name in [name for name, values in (spend | organic).items() if not values.any()]:
        roles.unused[name] = "always zero, so its effect cannot be measured"
        cells.notes.append(f"{name!r} is zero throughout, so it cannot be measured or planned.")
        for series in (spend, exposure, organic):
            series.pop(name, None)
    history = History(
        cells.dates,
        cells.series(table.numbers(roles.outcome), roles.outcome),
        spend,
        exposure,
        organic,
        controls,
        tuple(cells.geos) if len(cells.geos) > 1 else (),
        _population(cells, roles.population),
        outcome_name=roles.outcome,
        is_money=names_money(roles.outcome),
        notes=(*table.notes, *cells.notes),
    )
    return replace(history, roles=_in_words(roles, history))


def _paid_media(cells: _Cells, roles: Roles) -> tuple[dict[str, FloatArray], dict[str, FloatArray]]:
    if roles.channel is None:
        spend = {column: cells.series(cells.amounts(column), column) for column in roles.spend}
        exposure = {name: cells.series(cells.amounts(c), c) for name, c in roles.exposure.items()}
    elif len(roles.spend) > 1:
        raise InputError(
            f"{cells.table.name} has one row per date and {roles.channel!r}, so it needs one column of "
            f"spend, not {listed(roles.spend)}. Choose it with --spend."
        )
    else:
        spend = cells.by_channel(roles.spend[0])
        exposure = cells.by_channel(roles.exposure[roles.spend[0]]) if roles.exposure else {}
        if absent := len(cells.channels) * cells.shape[0] * cells.shape[1] - len(cells.table):
            cells.notes.append(f"{absent:,} channel rows are absent: read as no spend.")
    for name in list(exposure):
        # Impressions that were not recorded would read as money that bought nothing.
        if not exposure[name].any() or spend[name][exposure[name] == 0].sum() > 0.02 * spend[name].sum():
            del exposure[name]
            cells.notes.append(f"{name!r} has spend without impressions, so its spend is what is modelled.")
    return spend, exposure


def _control(cells: _Cells, column: str) -> dict[str, FloatArray]:
    """A number as it is, or a category as one series for each level but the commonest."""
    if cells.table.kind(column) == "number":
        series = {column: cells.series(cells.table.numbers(column), column)}
    else:
        labels = [folded(text) for text in cells.table.text(column)]
        counts = Counter(sorted(labels))
        levels = sorted(set(counts) - {counts.most_common(1)[0][0]})
        series = {
            f"{column}={level}": cells.series(np.array([label == level for label in labels], float), column)
            for level in levels
        }
    return {name: values for name, values in series.items() if np.ptp(values, axis=0).any()}


def _population(cells: _Cells, column: str | None) -> FloatArray | None:
    if column is None:
        return None
    values = cells.table.numbers(column)
    if (values <= 0).any():
        place = cells.table.place(int((values <= 0).argmax()), column)
        raise InputError(f"At {place}, the population is not positive. Correct it, or remove the column.")
    return cells.series(values, column).mean(axis=0)


def _in_words(roles: Roles, history: History) -> dict[str, tuple[str, ...]]:
    def driven(name: str) -> str:
        column = roles.exposure.get(name) or next(iter(roles.exposure.values()), None)
        return f"{name} (through {column})" if name in history.exposure else name

    found: dict[str, Sequence[str | None]] = {
        "date": [roles.date],
        "geo": [roles.geo],
        "population": [roles.population],
        "outcome": [roles.outcome],
        "channels": [driven(name) for name in history.spend],
        "organic": list(history.organic),
        "controls": roles.controls,
        "left out": [f"{column or 'unnamed'} ({reason})" for column, reason in roles.unused.items()],
    }
    named = {role: tuple(column for column in columns if column) for role, columns in found.items()}
    return {role: columns for role, columns in named.items() if columns}
