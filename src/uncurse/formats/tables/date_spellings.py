"""Dates as people and spreadsheets write them."""

import datetime
import re
from collections.abc import Callable

import numpy as np

from uncurse.arrays import DateArray, IntArray
from uncurse.formats.tables.column import BadCell, TableColumn, distinct
from uncurse.formats.tables.number_spellings import MISSING

ORDERS = ("dmy", "mdy", "ymd")

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_DIGIT = re.compile(r"\d")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_TIME = re.compile(r"(t|,? (at )?)\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|gmt)?([-+]\d\d:?(\d\d)?)?$")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
_WEEK = re.compile(r"(\d{4})[- ]?w(\d\d?)(?:-([1-7]))?")
_QUARTER = re.compile(r"(\d{4})[- ]?q([1-4])|q([1-4])[- ](\d{4})")
_RANGE = re.compile(
    r" (?:-|to|bis|au|al|a) | ?[–—~] ?|(?<=\d{4}-\d\d-\d\d)[-/_](?=\d{4}-)|(?<=[\d.])-(?=\d+[./]\d+[./])"
)
_DAYS_OF_A_MONTH = re.compile(r"^((?:[a-z]+ )?\d\d?)-(?=(?:[a-z]+ )?\d\d?,? )")
_SERIAL = re.compile(r"([2-6]\d{4})([.,]\d+)?")
_EXCEL_EPOCH = datetime.date(1899, 12, 30)

Readings = dict[str, datetime.date]


def readings_of(text: str, *, from_numbers: bool = False) -> Readings:
    """The date that the text means under each order of day, month and year that makes it one.

    With `from_numbers`, 20240131 and a spreadsheet's day count are dates too. A range of dates
    means its first day.
    """
    if len(text) > 60 or not _DIGIT.search(text):
        return {}
    text = " ".join(text.lower().split())
    text = _ORDINAL.sub("", _TIME.sub("", _WEEKDAY.sub("", text))).strip("'. ")
    readings = {}
    for order in ORDERS:
        try:
            date = _read_number(text) if from_numbers else None
            date = date or _read_period(text) or _read_range(text, order) or _read_fields(text, order)
        except ValueError:
            continue
        if date and 1900 <= date.year <= 2200:
            readings[order] = date
    return readings


def _read_number(text: str) -> datetime.date | None:
    if serial := _SERIAL.fullmatch(text):
        return _EXCEL_EPOCH + datetime.timedelta(int(serial[1]))
    return datetime.date.fromisoformat(text) if len(text) == 8 and text.isdigit() else None


def _read_period(text: str) -> datetime.date | None:
    """The first day of an ISO week or of a quarter."""
    if week := _WEEK.fullmatch(text):
        return datetime.date.fromisocalendar(int(week[1]), int(week[2]), int(week[3] or 1))
    if quarter := _QUARTER.fullmatch(text):
        return datetime.date(int(quarter[1] or quarter[4]), 3 * int(quarter[2] or quarter[3]) - 2, 1)
    return None


def _read_range(text: str, order: str) -> datetime.date | None:
    """The first day of "1 Jul 2024 - 7 Jul 2024", which may leave its year and month to the last day."""
    if len(text) <= 10:  # which spares plain dates the patterns
        return None
    ends = [re.findall(r"[a-z]+|\d+", end) for end in _RANGE.split(_DAYS_OF_A_MONTH.sub(r"\1 - ", text))]
    if len(ends) != 2 or not 0 < len(ends[0]) <= 3:
        return None
    start, end = ends
    if len(end) == 2 and start[0] in MONTHS:  # Jul 1 - 7, 2024
        end = [start[0], *end]
    if len(end) != 3:
        return None
    borrowed = end[len(start) :]
    first, last = (_read_fields("/".join(fields), order) for fields in ([*start, *borrowed], end))
    if not first or not last:
        return None
    if borrowed and first > last:
        first = first.replace(year=first.year - 1)
    return first if 0 <= (last - first).days <= 92 else None


def _read_fields(text: str, order: str) -> datetime.date | None:
    if not re.fullmatch(r"[-/., 0-9a-z]+", text) or re.fullmatch(r"-?\d*[., ]?\d*", text):
        return None
    fields = re.findall(r"[a-z]+|\d+", text)
    if len(fields) not in (2, 3) or any(f not in MONTHS and len(f) not in (1, 2, 4) for f in fields):
        return None
    named = [field in MONTHS for field in fields]
    long = [field.isdigit() and len(field) == 4 for field in fields]
    if len(fields) == 2:
        if not (any(long) or (named[0] and len(fields[1]) == 2)):
            return None
        order = "ym" if long[0] else "my"
    elif long[0] or any(named):
        order = "ymd" if long[0] else "mdy" if named[0] else "dmy"
    parts = dict(zip(order, fields, strict=True))
    if len(parts["y"]) == 1:
        return None
    year = int(parts["y"])
    year += 0 if len(parts["y"]) == 4 else 2000 if year < 69 else 1900
    return datetime.date(year, MONTHS.get(parts["m"]) or int(parts["m"]), int(parts.get("d", 1)))


def possible_orders(column: TableColumn) -> tuple[list[str], list[Readings], IntArray]:
    """The orders under which every cell is a date; each different cell's readings; each row's cell."""
    texts, codes = distinct(column.values)
    orders, readings = list(ORDERS), []
    for code, text in enumerate(texts):
        found = readings_of(text, from_numbers=True)
        readings.append(found)
        if text.casefold() in MISSING:
            continue
        orders = [order for order in orders if order in found]
        if not orders:
            problem = (
                "puts day and month in another order than the dates above it" if found else "is not a date"
            )
            raise BadCell(int(np.argmax(codes == code)), f"{problem}. Write it like 2024-01-31.")
    return orders, readings, codes


def read_dates(column: TableColumn, order: str | None, elsewhere: Callable[[], set[str]]) -> DateArray:
    """The column's dates, NaT where a cell is empty. `elsewhere` gives the orders other columns allow."""
    orders, readings, codes = possible_orders(column)
    if order and order not in orders:
        code = next(code for code, found in enumerate(readings) if found and order not in found)
        problem = f"is not a date in the order {order}. Correct it or change --date-order."
        raise BadCell(int(np.argmax(codes == code)), problem)
    dates = {
        each: np.array([found.get(each) for found in readings], "datetime64[D]")
        for each in ([order] if order else orders)
    }
    first = column.cell(int(column.filled.argmax()))
    tests: list[Callable[[str, DateArray], bool]] = [
        lambda each, days: _evenly_spaced(days),
        lambda each, days: each != "ymd" or "-" in first,
        lambda each, days: each in elsewhere(),
        lambda each, days: each == "dmy" and "." in first,  # no country puts the month first with points
    ]
    for keep in tests:
        if _disagreement(dates) is not None:
            dates = {each: days for each, days in dates.items() if keep(each, days)} or dates
    if (at := _disagreement(dates)) is not None:
        ways = " or ".join(f"--date-order {each} for {dates[each][at]}" for each in dates)
        problem = f"can be read in more than one order, and no other date settles it. Give {ways}."
        raise BadCell(int(np.argmax(codes == at)), problem)
    return next(iter(dates.values()))[codes]


def _disagreement(dates: dict[str, DateArray]) -> int | None:
    days = np.array(list(dates.values())).view(np.int64)
    differs = (days != days[0]).any(axis=0)
    return int(differs.argmax()) if differs.any() else None


def _evenly_spaced(dates: DateArray) -> bool:
    """Whether enough dates keep one step, in days or in months, to rule out chance."""
    days = np.unique(dates[~np.isnat(dates)])
    steps = (np.unique(np.diff(stamps).astype(int)) for stamps in (days, days.astype("datetime64[M]")))
    return len(days) >= 6 and any(len(step) == 1 and step[0] > 0 for step in steps)
