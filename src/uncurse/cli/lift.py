"""`uncurse lift`."""

from typing import Any

from uncurse.cli import groups
from uncurse.cli.design import PanelFile
from uncurse.errors import InputError
from uncurse.experiments.options import LiftOptions


@groups.reporting(LiftOptions)
def command(panel: PanelFile, **options: Any) -> Any:
    """Read a geo test: its lift and return. Its CSV goes into --lift-tests."""
    from uncurse.experiments.reading import lift

    options |= {
        "treated": _cells(options.get("treated") or []) or None,
        "spend": options.get("spend") or None,
    }
    return lift(panel, **options)


def _cells(treated: list[str]) -> list[str] | dict[str, str]:
    """One cell's geos, or each cell's by its channel."""
    if not any("=" in each for each in treated):
        return treated
    cells = {channel.strip(): geos for channel, _, geos in (each.partition("=") for each in treated)}
    if len(cells) < len(treated) or not all("=" in each for each in treated):
        raise InputError("Give each cell a channel of its own, as in --treated tv=A,B --treated search=C,D.")
    return cells
