"""Which period each row belongs to, however the table labels it."""

import datetime
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from uncurse.arrays import DateArray, IntArray
from uncurse.errors import InputError
from uncurse.formats.histories import vocabulary
from uncurse.formats.histories.vocabulary import called, letters
from uncurse.formats.tables.date_spellings import MONTHS
from uncurse.formats.tables.table import Table
from uncurse.names import listed
from uncurse.response.dates import Cadence, cadence_of

_WEEK_WORD = r"(?:w|wk|week|cw|kw|s|sem)\.? ?"
_NUMBER = re.compile(rf"(?:{_WEEK_WORD})?(?P<number>\d{{1,3}})")
_YEAR_FIRST = re.compile(rf"(?:fy ?)?(?P<year>(?:19|20)\d\d)[-/_ ]*(?:{_WEEK_WORD})?(?P<number>\d\d?)")
_YEAR_LAST = re.compile(rf"(?:{_WEEK_WORD})?(?P<number>\d\d?)[-/_., ]+(?P<year>(?:19|20)\d\d)")
_FIRST_MONDAY = np.datetime64("2001-01-01")
_MOST_MISSING = 0.35  # of the periods; beyond it a mistyped date is likelier than a gap


def date_columns(table: Table, columns: Sequence[str]) -> list[str]:
    """The column of dates; or of numbered weeks or months, after that of their years if there is one."""
    if dated := [column for column in columns if table.kind(column) == "date"]:
        return (called(vocabulary.DATES, dated) or dated)[:1]
    calendar = [c for c in columns if letters(c) <= vocabulary.CALENDAR | {"fiscal", "calendar", "id"}]
    weeks, months, years = (
        [column for column in calendar if letters(column) & names]
        for names in (vocabulary.WEEKS, vocabulary.MONTHS, vocabulary.YEARS)
    )
    if numbered := weeks or months:
        finest = max(numbered, key=lambda column: table.codes(column).max())
        return [*[column for column in years if column not in weeks + months][:1], finest]
    if named := called(vocabulary.DATES, columns):
        return named[:1]
    raise InputError(
        f"{table.name} has no column of dates among {listed(table.columns, most=12)}. A history has one row "
        "per day, week or month; name its date column with --date."
    )


def row_dates(table: Table, columns: Sequence[str]) -> tuple[DateArray, str | None]:
    """Each row's date, and a note if it was made from a number."""
    if len(columns) > 2:
        raise InputError(f"--date takes a column, or those of the year and the week, not {listed(columns)}.")
    column = columns[-1]
    texts, codes = table.labels(column)
    is_week = bool(letters(column) & vocabulary.WEEKS)
    is_month = not is_week and (bool(letters(column) & vocabulary.MONTHS) or texts[0].lower() in MONTHS)
    labels = [_year_and_number(text) for text in texts]
    if None in labels:
        if len(columns) == 2 or (is_week and labels.count(None) < len(labels) / 2):
            row = int((codes == labels.index(None)).argmax())
            raise InputError(
                f"At {table.place(row, column)}, {table.cell(row, column)!r} is not the number of a week "
                "or month. Correct it."
            )
        return table.dates(column), None
    years, numbers = np.array(labels)[codes].T
    if len(columns) == 2 and not years.any():
        years = _years(table, columns[0])
        years = years if is_month else _years_of_weeks(years, numbers)
    if not years.any():
        if not is_week:
            return table.dates(column), None
        return _FIRST_MONDAY + 7 * (_counted_on(numbers) - 1), (
            f"{column!r} numbers the weeks and gives no year, so they are dated from {_FIRST_MONDAY}. "
            "For true dates, add a column of years."
        )
    is_month = is_month or (not is_week and numbers.max() <= 12 and "w" not in texts[0].lower())
    if (wrong := (years == 0) | (numbers < 1) | (numbers > (12 if is_month else 53))).any():
        row = int(wrong.argmax())
        raise InputError(
            f"At {table.place(row, column)}, {table.cell(row, column)!r} is not a "
            f"{'month from 1 to 12' if is_month else 'week from 1 to 53'} of a year. Correct it."
        )
    if is_month:
        return (12 * (years - 1970) + numbers - 1).astype("datetime64[M]").astype("datetime64[D]"), None
    return _mondays(table, column, years, numbers), None


def _year_and_number(label: str) -> tuple[int, int] | None:
    """The year is 0 where the label has none."""
    label = label.lower()
    if label in MONTHS:
        return 0, MONTHS[label]
    found = _NUMBER.fullmatch(label) or _YEAR_FIRST.fullmatch(label) or _YEAR_LAST.fullmatch(label)
    return (int(found.groupdict().get("year", 0)), int(found["number"])) if found else None


def _years(table: Table, column: str) -> IntArray:
    texts, codes = table.labels(column)
    found = [re.fullmatch(r"(?:fy ?)?(19|20)?(\d\d)", text.lower()) for text in texts]
    if None in found:
        row = int((codes == found.index(None)).argmax())
        raise InputError(f"At {table.place(row, column)}, {table.cell(row, column)!r} is not a year.")
    return np.array([int((year[1] or "20") + year[2]) for year in found if year])[codes]


def _years_of_weeks(years: IntArray, weeks: IntArray) -> IntArray:
    """Calendar years beside ISO weeks, put right: 30 December 2019 is in week 1, which is 2020's."""
    is_new = np.append(True, (np.diff(years) != 0) | (np.diff(weeks) != 0))
    year, week = years[is_new], weeks[is_new]
    is_early = (week[:-1] >= 52) & (week[1:] == 1) & (year[1:] == year[:-1])
    is_late = (week[1:] >= 52) & (np.diff(week) == 1) & (year[1:] == year[:-1] + 1)
    # Where each geo or channel runs through one year, its week 1 is followed by that year's week 2.
    is_early &= np.append(year[2:] > year[1:-1], True)[: len(is_early)]
    shifts: IntArray = np.append(0, is_early.astype(int) - is_late)
    return years + shifts[np.cumsum(is_new) - 1]


def _counted_on(numbers: IntArray) -> IntArray:
    """Week numbers that start again at each new year, in the order of the rows, as a running count."""
    is_new_year = (numbers[:-1] >= 52) & (numbers[1:] == 1)
    # Where each geo or channel runs through the same weeks, the count starts again for another reason.
    is_in_order = ((np.diff(numbers) >= 0) | is_new_year).all()
    if numbers.max() > 53 or not is_in_order:
        return numbers
    return numbers + np.cumsum(np.append(0, numbers[:-1] * is_new_year))


def _mondays(table: Table, column: str, years: IntArray, weeks: IntArray) -> DateArray:
    """Weeks counted on from the first one's ISO Monday. A year has 53 only if the table lists the 53rd."""
    long_years = np.unique(years[weeks == 53])
    if any(later - earlier < 5 for earlier, later in pairwise(long_years)):
        raise InputError(
            f"{column!r} of {table.name} has a week 53 in {listed(map(str, long_years))}, so weeks are cut "
            "at the new year. Give each week's first day as its date."
        )
    count = 52 * years + np.searchsorted(long_years, years) + weeks
    first = int(count.argmin())
    monday = np.datetime64(datetime.date.fromisocalendar(int(years[first]), 1, 1))
    dates: DateArray = monday + 7 * (count - count[first] + weeks[first] - 1)
    return dates


def short_ends(dates: DateArray) -> DateArray:
    """The first or last of some increasing dates, if it lies less than a whole week from the others."""
    steps = np.diff(dates).astype(int)
    if len(steps) < 5 or (steps[1:-1] % 7).any():
        return dates[:0]
    return dates[[0, -1]][steps[[0, -1]] < 7]


def every_period(dates: DateArray) -> DateArray:
    """Increasing dates with their gaps filled. Dates that keep no rhythm are refused."""
    if len(dates) > 2:
        days, months = np.diff(dates).astype(int), np.diff(dates.astype("datetime64[M]")).astype(int)
        for steps, unit in ((days, "days"), (months, "months")):
            values, counts = np.unique(steps, return_counts=True)
            if not (usual := int(values[counts.argmax()])):
                continue
            n_steps = int(steps.sum()) // usual
            if len(steps) >= (1 - _MOST_MISSING) * n_steps:
                # Reversed, the dates end with the first, and still show which day of the month they keep.
                every = np.append(dates[0], Cadence(**{unit: usual}).after(dates[::-1], n_steps))
                if np.isin(dates, every).all():
                    return every
    cadence_of(dates)
    return dates
