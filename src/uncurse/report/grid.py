"""Tables and single figures. They hold raw numbers, so that no two outputs can disagree."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from uncurse.arrays import FloatArray
from uncurse.inference.estimate import Estimate
from uncurse.report.numbers import amount, chance, share

Values = Sequence[Any] | FloatArray
_MATRIX_COLUMNS = 11


@dataclass(frozen=True)
class Style:
    """How a number reads on a page, and its number format in a workbook: None to suit its size."""

    show: Callable[[Any], str]
    excel: str | None = None


TEXT = Style(str, "@")
AMOUNT = Style(amount)
SIGNED = Style(partial(amount, signed=True))
COUNT = Style("{:,.0f}".format, "#,##0")
CHANCE = Style(chance, "0.0%")
PERCENT = Style("{:.1%}".format, "0.0%")
SHARE = Style(share, "0.0000%")
DATE = Style(str, "yyyy-mm-dd")
GROWTH = Style(lambda value: f"{value:+z.0%}" if value else "0%", "+0.0%;-0.0%;0.0%")


@dataclass(frozen=True, eq=False)
class Column:
    """Values under a header, or with `highs` intervals. The style may differ from row to row.

    The workbook has every column. The terminal has those on the page, unless `in_terminal` says otherwise.
    """

    header: str
    values: Values
    style: Style | Sequence[Style] = AMOUNT
    highs: Values | None = None
    on_page: bool = True
    in_terminal: Literal["yes", "no", "if there is room"] | None = None

    def is_in_terminal(self, *, has_room: bool) -> bool:
        if self.in_terminal == "if there is room":
            return has_room
        return self.on_page if self.in_terminal is None else self.in_terminal == "yes"

    @property
    def is_text(self) -> bool:
        return self.style is TEXT

    @property
    def is_empty(self) -> bool:
        if self.highs is not None:
            return all(low == high for low, high in zip(self.values, self.highs, strict=True))
        return all(value is None or value == "" for value in self.values)

    def style_at(self, row: int) -> Style:
        return self.style if isinstance(self.style, Style) else self.style[row]

    def text(self, row: int) -> str:
        if self.values[row] is None:
            return ""
        show = self.style_at(row).show
        ends = (self.values[row], (self.values if self.highs is None else self.highs)[row])
        return " to ".join(dict.fromkeys(map(show, ends)))


def estimate_columns(
    header: str,
    range_header: str,
    estimates: Sequence[Estimate | None],
    style: Style | Sequence[Style] = AMOUNT,
    *,
    on_page: bool = True,
) -> list[Column]:
    """A column of means and one of their intervals."""
    means, lows, highs = ([e and getattr(e, part) for e in estimates] for part in ("mean", "low", "high"))
    return [Column(header, means, style, None, on_page), Column(range_header, lows, style, highs, on_page)]


@dataclass(frozen=True, eq=False)
class Grid:
    """A table, whose name is its sheet's.

    Attributes
    ----------
    on_page
        Whether the page shows it, folds it away under its name, or leaves it to the workbook.
    compared
        The headers of columns for the workbook to draw as bars.
    page_rows, terminal_rows
        Where those cut it short.
    n_main, rest
        How many rows deserve a line outside the workbook, if not all do, and a sentence on the others.
    is_matrix
        Whether the columns after the first are all of a kind, such as one for each channel.
    """

    name: str
    columns: Sequence[Column]
    on_page: Literal["open", "folded", "no"] = "open"
    in_workbook: bool = True
    compared: Sequence[str] = ()
    page_rows: int = 300
    terminal_rows: int = 25
    n_main: int | None = None
    rest: str = ""
    is_matrix: bool = False

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def n_rows(self, most: int) -> int:
        return min(self.n_main or len(self), most)

    def caption(self, most: int) -> str:
        """What to say of the rows that are left out, where at most so many are shown."""
        if most < (self.n_main or len(self)):
            return f"The first {most:,} of {len(self):,} rows. The workbook (.xlsx) has them all."
        return self.rest

    @property
    def filled(self) -> list[Column]:
        return [column for column in self.columns if not column.is_empty]

    def page_columns(self) -> list[list[Column]]:
        """The columns of each table on a page. A matrix is cut into as many as it takes to fit on paper."""
        first, *others = [column for column in self.filled if column.on_page]
        n_tables = -(-len(others) // _MATRIX_COLUMNS) if self.is_matrix else 1
        width = -(-len(others) // n_tables)
        return [[first, *others[at * width : (at + 1) * width]] for at in range(n_tables)]


@dataclass(frozen=True, eq=False)
class Figure:
    """One named number or fact. A value of None leaves it out."""

    label: str
    value: Estimate | float | str | None
    style: Style = AMOUNT
    note: str = ""
    in_terminal: bool = True

    @property
    def mean(self) -> float | str | None:
        return self.value.mean if isinstance(self.value, Estimate) else self.value

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else self.style.show(self.mean)

    @property
    def tip(self) -> str:
        return f"{self.label}: {self.text}" + f" ({self.span})" * bool(self.span)

    @property
    def span(self) -> str:
        value = self.value
        if isinstance(value, Estimate) and value.low < value.high:
            return f"{self.style.show(value.low)} to {self.style.show(value.high)}"
        return ""


def known(figures: Iterable[Figure]) -> list[Figure]:
    return [figure for figure in figures if figure.value is not None]


def settings(given: Mapping[str, Any]) -> list[Figure]:
    """Each option that was given, to its last digit."""

    def exact(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:,}".removesuffix(".0")
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    figures = [Figure(f"Setting: {name}", exact(value)) for name, value in given.items()]
    return [*figures, Figure("Other settings" if figures else "Settings", "The defaults")]
