"""`uncurse lift`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.cli.output import AsJson, Level, Output, deliver
from uncurse.cli.panel_options import PanelFile, geos_option, reading
from uncurse.errors import InputError


@groups.taking(reading, groups.tables)
def command(
    panel: PanelFile,
    design: Annotated[Path | None, typer.Option(help="The .json file that `design` wrote.")] = None,
    treated: Annotated[
        list[str] | None, geos_option("The treated geos. For several cells, repeat it as CHANNEL=A,B.")
    ] = None,
    start: Annotated[
        str | None, typer.Option(help="The first day on which spend differed.", metavar="DATE")
    ] = None,
    end: Annotated[str | None, typer.Option(help="The last such day.", metavar="DATE")] = None,
    spend: Annotated[
        list[str] | None,
        typer.Option(help="The change in spend, negative if withheld; once for each cell.", metavar="AMOUNT"),
    ] = None,
    cooldown: Annotated[int | None, typer.Option(help="Periods after the end that still count.")] = None,
    channel: Annotated[str | None, typer.Option(help="The tested channel.", metavar="NAME")] = None,
    control: Annotated[str | None, geos_option("Compare with these only; by default, all others.")] = None,
    exclude: Annotated[str | None, geos_option("Do not compare with these.")] = None,
    as_json: AsJson = False,
    output: Output = None,
    level: Level = 0.9,
    **options: Any,
) -> None:
    """Read a geo test: its lift and return. Its CSV goes into --lift-tests."""
    from uncurse.experiments.reading import lift

    test: dict[str, Any] = {
        "start": start,
        "end": end,
        "spend": spend or None,
        "cooldown": cooldown,
        "channel": channel,
    }
    geos: dict[str, Any] = {
        "treated": _cells(treated) if treated else None,
        "control": control,
        "exclude": exclude,
    }
    deliver(
        lambda: lift(panel, design=design, level=level, **test, **geos, **options),
        as_json=as_json,
        output=output,
        inputs=[panel, design],
    )


def _cells(treated: list[str]) -> list[str] | dict[str, str]:
    """One cell's geos, or each cell's by its channel."""
    if not any("=" in each for each in treated):
        return treated
    cells = {channel.strip(): geos for channel, _, geos in (each.partition("=") for each in treated)}
    if len(cells) < len(treated) or not all("=" in each for each in treated):
        raise InputError("Give each cell a channel of its own, as in --treated tv=A,B --treated search=C,D.")
    return cells
