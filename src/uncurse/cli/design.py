"""`uncurse design`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.cli.output import AsJson, Level, Output, Seed, deliver
from uncurse.cli.panel_options import PanelFile, geos_option, reading


def _money(help_text: str, **settings: Any) -> Any:
    return typer.Option(help=help_text, rich_help_panel="Money", **settings)


def _test(
    start: Annotated[
        str | None, typer.Option(help="The first day; by default, where the panel ends.", metavar="DATE")
    ] = None,
    cooldown: Annotated[int | None, typer.Option(help="Periods after the end that will still count.")] = None,
    channels: Annotated[
        str | None, typer.Option(help="Test these, each in its own cell.", metavar="A,B")
    ] = None,
    max_share: Annotated[
        float, typer.Option(help="The most of the outcome that may be treated.", rich_help_panel="Geos")
    ] = 0.25,
    must_treat: Annotated[str | None, geos_option("Geos that must be treated.")] = None,
    never_treat: Annotated[str | None, geos_option("Geos that may only be controls.")] = None,
    exclude: Annotated[str | None, geos_option("Geos that take no part.")] = None,
    kind: Annotated[str | None, _money("The same change in every cell.", metavar="go-dark|heavy-up")] = None,
    spend: Annotated[
        float | None, groups.money_option("The money to move, negative if withheld.", "Money")
    ] = None,
    roas: Annotated[float | None, _money("Move as much money as detects this return.")] = None,
    max_cost: Annotated[
        float | None, groups.money_option("The most that the test may cost.", "Money")
    ] = None,
    level: Level = 0.9,
    seed: Seed = 0,
) -> None:
    """The keywords of `design` that name no file."""


@groups.taking(_test, reading, groups.tables)
def command(
    panel: PanelFile,
    periods: Annotated[int, typer.Option(help="How many of the panel's periods the test runs.")],
    model: Annotated[
        Path | None, typer.Option(help="Let this model pick the channels and the sizes.")
    ] = None,
    plan: Annotated[Path | None, typer.Option(help="Measure this .json plan against today's.")] = None,
    as_json: AsJson = False,
    output: Output = None,
    **options: Any,
) -> None:
    """Design a geo test: which geos, and how much money. Its CSV is the media buyer's sheet."""
    from uncurse.experiments.designing import design

    deliver(
        lambda: design(panel, periods, model=model, plan=plan, **options),
        as_json=as_json,
        output=output,
        inputs=[panel, model, plan],
    )
