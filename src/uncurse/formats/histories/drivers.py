"""Controls and organic media. A column gets in by itself only if neither sales nor spend cause it."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.formats.histories import behaviour, vocabulary
from uncurse.formats.histories.cells import Cells
from uncurse.formats.histories.gaps import interpolated
from uncurse.formats.histories.left_out import LeftOut, Reason
from uncurse.formats.histories.options import HistoryOptions
from uncurse.formats.histories.selecting import entries
from uncurse.formats.histories.spend import PaidMedia, Series, filled, require_not_negative
from uncurse.formats.histories.vocabulary import letters, stem, words
from uncurse.names import folded, listed

_MOST_LEVELS = 25


@dataclass
class Drivers:
    """Series by name, and the columns that the controls came from."""

    organic: Series = field(default_factory=dict)
    controls: Series = field(default_factory=dict)
    control_columns: list[str] = field(default_factory=list)


def read_drivers(
    cells: Cells,
    outcome: FloatArray,
    paid: PaidMedia,
    options: HistoryOptions,
    notes: list[str],
    left_out: LeftOut,
) -> Drivers:
    organic, controls = _choose(cells, outcome, paid, options, left_out)
    drivers, with_gaps = Drivers(), []
    for column in organic:
        require_not_negative(cells, column, np.ones(len(cells.table), bool))
        if (series := _numbers(cells, column)) is None:
            left_out.add(column, Reason.BY_ROW)
        elif not np.nan_to_num(series).any():
            left_out.add(column, Reason.ALWAYS_ZERO)
        else:
            drivers.organic[column] = filled(series, paid.unrecorded)
    for column in controls:
        levels = _control(cells, column)
        if levels is None:
            left_out.add(column, Reason.BY_ROW)
            continue
        complete = {name: _completed(values) for name, values in levels.items()}
        if varying := {name: values for name, values in complete.items() if np.ptp(values, axis=0).any()}:
            drivers.controls |= varying
            drivers.control_columns.append(column)
            with_gaps += [column] * any(np.isnan(values).any() for values in levels.values())
        else:
            left_out.add(column, Reason.CONSTANT)
    if with_gaps:
        notes.append(f"Where {listed(with_gaps)} had no value, it was interpolated from the periods around.")
    return drivers


def _choose(
    cells: Cells, outcome: FloatArray, paid: PaidMedia, options: HistoryOptions, left_out: LeftOut
) -> tuple[list[str], list[str]]:
    """The columns of organic media and of controls: those that are named, and those that are safe."""
    table, roles = cells.table, cells.roles
    finds_controls = options.controls is None or "auto" in entries(options.controls)
    organic, controls = list(roles.organic), list(roles.controls)
    free = roles.free(table)
    for column in free:
        is_organic = options.organic is None and _is_organic(cells, column)
        if reason := _reason_by_name(cells, column):
            left_out.add(column, reason)
        elif not is_organic and not finds_controls:
            left_out.add(column, Reason.NOT_ASKED)
        elif reason := _reason_by_contents(cells, column, outcome, paid):
            left_out.add(column, reason)
    for column in _relatives(left_out.columns(Reason.FOLLOWS_SPEND), free):
        left_out.add(column, Reason.FOLLOWS_SPEND)
    for column in free:
        if column not in left_out:
            (organic if options.organic is None and _is_organic(cells, column) else controls).append(column)
    return organic, controls


def _is_organic(cells: Cells, column: str) -> bool:
    is_named = bool(letters(column) & vocabulary.ORGANIC) and cells.table.kind(column) == "number"
    return is_named and not (cells.table.numbers(column, allow_empty=True) < 0).any()


def _reason_by_name(cells: Cells, column: str) -> Reason | None:
    name, kind = letters(column), cells.table.kind(column)
    if kind in ("empty", "date"):
        return Reason.EMPTY if kind == "empty" else Reason.DATE
    if name == {"column"}:
        return Reason.UNNAMED
    if "population" in name:
        return Reason.SIZE
    if name and name <= vocabulary.CALENDAR:
        return Reason.CALENDAR
    if kind == "text" or name & vocabulary.OUTSIDE:
        return None
    is_result = name & vocabulary.RESULTS and not name & vocabulary.SETTINGS
    # Visits from unpaid search are demand arriving, and no medium that the business runs.
    if is_result or name & vocabulary.NEVER_SETTINGS or {"organic", "search"} <= name:
        return Reason.OUTCOME
    if name & vocabulary.ORGANIC:
        return None
    is_namesake = stem(column) in map(stem, cells.roles.spend)
    if name & vocabulary.ACTIVITY or (is_namesake and not name & (vocabulary.SPEND | vocabulary.SETTINGS)):
        return Reason.FOLLOWS_SPEND
    if name & vocabulary.SPEND and not name & vocabulary.NOT_MEDIA:
        return Reason.FOLLOWS_SPEND if name & vocabulary.DERIVED else Reason.OTHER_SPEND
    return None


def _reason_by_contents(cells: Cells, column: str, outcome: FloatArray, paid: PaidMedia) -> Reason | None:
    if cells.table.kind(column) == "text":
        codes = cells.table.codes(column)
        if cells.shared(codes.astype(float)) is None:
            return Reason.BY_ROW
        return Reason.TEXT if codes.max() >= min(_MOST_LEVELS, len(cells.dates) / 4) else None
    if (series := _numbers(cells, column)) is None:
        return Reason.BY_ROW
    levels = np.unique(series[~np.isnan(series)])
    if _counts_the_calendar(series[:, 0]):
        return Reason.CALENDAR
    if len(levels) <= 2:
        return None
    if len(levels) >= (cells.n_rows > 0).any(axis=1).sum() and (np.diff(levels) == 1).all():
        return Reason.ROW_NUMBERS
    if _is_mostly_blank(cells, series) and not _is_blank_when_off(cells, column, series):
        # A monthly figure in weekly rows is still a driver.
        known = np.flatnonzero(~np.isnan(series[:, 0]))
        if np.diff([0, *known, len(series)]).max() > max(14, len(series) / 8):
            return Reason.MOSTLY_BLANK
    reason = _cause(column, series, outcome, paid.spend)
    # Small geos' counts are mostly noise, which adding them up removes.
    whole = np.isnan(series + outcome).sum(axis=0) == 0
    if reason is None and whole.sum() > 1 and not behaviour.is_index(series):
        spend = {name: _national(values, whole) for name, values in paid.spend.items()}
        reason = _cause(column, _national(series, whole), _national(outcome, whole), spend)
    return reason


def _national(series: FloatArray, geos: BoolArray) -> FloatArray:
    return series[:, geos].sum(axis=1, keepdims=True)


def _cause(column: str, series: FloatArray, outcome: FloatArray, spend: Series) -> Reason | None:
    """Whether sales or spend cause a column. A name that says otherwise calls for stronger evidence."""
    name = letters(column)
    if name & vocabulary.OUTSIDE:
        return None
    channels = list(spend.values())
    media = [*channels, np.sum(channels, axis=0)] if len(channels) > 1 else channels
    found = behaviour.tracking(series, outcome)
    is_driver = not name & vocabulary.FROM_SALES and behaviour.drives_outcome(series, outcome, channels)
    if (found.is_close and not is_driver) or behaviour.is_copy(series, outcome):
        return Reason.FOLLOWS_OUTCOME
    if name & vocabulary.DRIVERS and not name & vocabulary.RESULTS:
        return Reason.FOLLOWS_SPEND if any(behaviour.moves_with(series, each) for each in media) else None
    if any(behaviour.follows_spend(series, each) for each in media):
        return Reason.FOLLOWS_SPEND
    if any(behaviour.same_medium(column, series, channel, values) for channel, values in spend.items()):
        return Reason.FOLLOWS_SPEND
    is_suspect = bool(name & vocabulary.FROM_SALES) and (found.level < 1 or found.t > 3)
    if is_suspect or (not is_driver and behaviour.follows_outcome(series, outcome, channels)):
        return Reason.FOLLOWS_OUTCOME
    return None


def _relatives(measures: list[str], columns: list[str]) -> list[str]:
    """The columns that share their first word with measures of media, where most that have it are such."""
    families = Counter(words(column)[0] for column in columns if len(words(column)) > 1)
    found = Counter(words(column)[0] for column in measures if len(words(column)) > 1)
    mostly = {word for word, count in found.items() if count >= max(3, families[word] / 2)}
    return [
        c
        for c in columns
        if mostly & set(words(c)[:1]) and not letters(c) & (vocabulary.DRIVERS | vocabulary.EVENTS)
    ]


def _counts_the_calendar(values: FloatArray) -> bool:
    """Whether a column is a year, or counts up by ones and starts again as weeks and months do."""
    values = values[~np.isnan(values)]
    if len(values) < 3 or (values % 1).any():
        return False
    steps = np.diff(values)
    restarts = (steps < 0) & (values[1:] == values.min()) & (values.min() in (0, 1))
    is_year = 1990 < values.min() < 2100 and 0 < np.ptp(values) <= len(values) / 12 + 1
    ends = values[:-1][restarts]
    is_cycle = len(ends) > 0 and ends.min() >= max(values.max() - 1, 3)
    return bool(((steps == 0) | (steps == 1) | restarts).all() and (is_year or is_cycle))


def _numbers(cells: Cells, column: str) -> FloatArray | None:
    return cells.shared(cells.table.numbers(column, allow_empty=True))


def _is_mostly_blank(cells: Cells, series: FloatArray) -> bool:
    return bool(np.isnan(series)[cells.n_rows > 0].mean() > 0.4)


def _is_blank_when_off(cells: Cells, column: str, series: FloatArray) -> bool:
    """Whether a column marks events, and is left blank between them."""
    levels = np.unique(series[~np.isnan(series)])
    is_event = bool(letters(column) & vocabulary.EVENTS) and 0 not in levels
    return _is_mostly_blank(cells, series) and (is_event or (len(levels) == 1 and levels[0] != 0))


def _control(cells: Cells, column: str) -> Series | None:
    """A number as it is, or a category as one series for each level but the commonest."""
    if cells.table.kind(column) == "number":
        if (series := _numbers(cells, column)) is None:
            return None
        return {column: np.nan_to_num(series) if _is_blank_when_off(cells, column, series) else series}
    names, codes = cells.table.labels(column, allow_empty=True)
    if (series := cells.shared(codes.astype(float))) is None:
        return None
    levels = sorted((folded(name), series == code) for code, name in enumerate(names))
    commonest, _ = max(levels, key=lambda level: level[1].sum())
    return {f"{column}={level}": flags.astype(float) for level, flags in levels if level != commonest}


def _completed(series: FloatArray) -> FloatArray:
    """A control with lines across its blanks. A geo that has none of it takes the others' mean."""
    complete = interpolated(series)
    has_any = ~np.isnan(series).all(axis=0)
    if has_any.any():
        complete[:, ~has_any] = complete[:, has_any].mean(axis=1, keepdims=True)
    return complete
