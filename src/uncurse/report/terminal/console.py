"""A document in the terminal: its opening, and every block that is not for the page only."""

import textwrap
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

from uncurse.report.document import Document, Facts, document_of
from uncurse.report.grid import Grid, known
from uncurse.report.text import plain

_WIDE = 110  # characters that a table needs to show the columns that it can do without


def show(result: object) -> None:
    """Print any result on standard output."""
    print_document(open_console(), document_of(result))


def open_console() -> Console:
    """A console that never reads text as markup. Piped output gets room for whole tables."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 120)
    return console


def print_document(console: Console, document: Document) -> None:
    _print_opening(console, document)
    for section in document.sections():
        if blocks := section.terminal_blocks:
            console.print(f"\n{plain(section.title)}", style="bold")
        for at, block in enumerate(blocks):
            if isinstance(block, str):
                console.print(plain(block))
            elif isinstance(block, Facts):
                console.print(_facts(block))
            else:
                if at:
                    console.print()
                _print_grid(console, block)
    if document.notes:
        console.print("\nNotes", style="bold")
        console.print(_hanging([("-", note) for note in document.notes]))


def _print_opening(console: Console, document: Document) -> None:
    headline, *rest = document.answer
    console.print(plain(headline), style="bold")
    for sentence in rest:
        console.print(plain(sentence))
    for warning in document.warnings:
        console.print(f"WARNING: {plain(warning)}", style="bold red")
    if document.adjustments:
        console.print(_hanging([("-", sentence) for sentence in document.adjustments]))
    if document.details:
        console.print()
        console.print("\n".join(map(plain, document.details)))
    console.print(f"\n{plain(document.title)} · {plain(document.subtitle)}", style="dim")


def _hanging(rows: Sequence[Sequence[str]]) -> Table:
    """Rows whose cells wrap under themselves."""
    table = Table.grid(*(Column(overflow="fold") for _ in rows[0]), padding=(0, 1))
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def _facts(facts: Facts) -> Table:
    figures = [figure for figure in known(facts.figures) if figure.in_terminal]
    values = [each.text + f" ({each.span})" * bool(each.span) for each in figures]
    return _hanging(
        [(f"{each.label} ", value, each.note) for each, value in zip(figures, values, strict=True)]
    )


def _print_grid(console: Console, grid: Grid) -> None:
    """Long cells wrap and are never cut. A header may not be much wider than its numbers."""
    columns = [column for column in grid.filled if column.is_in_terminal(has_room=console.width >= _WIDE)]
    rows = range(grid.n_rows(grid.terminal_rows))
    cells = [[plain(column.text(row)) for row in rows] for column in columns]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column, texts in zip(columns, cells, strict=True):
        width = max(9 if len(columns) > 5 else 18, *map(len, texts))
        header = textwrap.fill(plain(column.header), width, break_long_words=False)
        table.add_column(header, justify="left" if column.is_text else "right", overflow="fold")
    for row in zip(*cells, strict=True):
        table.add_row(*row)
    console.print(table)
    if caption := grid.caption(grid.terminal_rows):
        console.print(plain(caption))
