"""The truth behind a simulated history, at the terminal."""

from rich.console import Console

from uncurse.report.document import document_of
from uncurse.report.terminal.console import print_document


def show_world(console: Console, world: object) -> None:
    print_document(console, document_of(world))
