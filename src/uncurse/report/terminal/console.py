"""The terminal's conventions, shared by every result."""

import re

from rich import box
from rich.console import Console
from rich.table import Column, Table

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def open_console(*, stderr: bool = False) -> Console:
    """A console that never reads text as markup. Piped output gets room for whole tables."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 120)
    return console


def plain(text: str) -> str:
    """Text with its control characters spelled out, so that a name cannot drive the terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], text)


def new_table(*headers: str, text_columns: tuple[int, ...] = (0,)) -> Table:
    """A table whose columns hold numbers, apart from `text_columns`. Long cells wrap and are never cut."""
    columns = [
        Column(plain(header), justify="left" if i in text_columns else "right", overflow="fold")
        for i, header in enumerate(headers)
    ]
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)


def print_notes(console: Console, notes: tuple[str, ...] | list[str], *, title: str = "Notes") -> None:
    if notes:
        console.print(f"\n{title}", style="bold")
        bullets = Table.grid(Column(), Column(overflow="fold"), padding=(0, 1))
        for note in notes:
            bullets.add_row("-", plain(note))
        console.print(bullets)
