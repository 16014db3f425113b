"""The apostrophe with which our CSV files keep a name such as "=tv" from running as a formula."""

_OPENINGS = ("=", "+", "-", "@", "\t", "\r")


def marked(cell: object) -> object:
    """A cell as it is written."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_OPENINGS) else cell


def unmarked(cells: list[str]) -> list[str]:
    """Cells as they were before they were written."""
    return [cell[1:] if cell.startswith("'") and cell[1:].startswith(_OPENINGS) else cell for cell in cells]
