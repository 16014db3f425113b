"""The truth behind a simulated history."""

from uncurse.fitting.worlds import World
from uncurse.report.document import Document, Section
from uncurse.report.grid import TEXT, Column, Grid


def document(world: World) -> Document:
    history, rows = world.history, world.to_dict()["channels"]
    columns = [
        Column("Channel", [row["channel"] for row in rows], TEXT),
        Column("Spend", [row["spend"] for row in rows]),
        Column("ROAS", [row["roas"] for row in rows]),
        Column("Marginal ROAS", [row["marginal_roas"] for row in rows]),
    ]
    return Document(
        title="A simulated history",
        subtitle=f"{history.dates[0]} to {history.dates[-1]}",
        answer=[f"Simulated {len(history.dates)} {history.cadence.name}s."],
        sections=lambda: iter([Section("The truth", [Grid("Truth", columns, terminal_rows=len(rows))])]),
    )
