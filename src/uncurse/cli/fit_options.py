"""The options of a fit, which every command that takes a history shares through `groups.taking`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _column(help_text: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(help=help_text, metavar=metavar, rich_help_panel="Columns of a history")


def _rows(help_text: str, metavar: str) -> Any:
    return typer.Option(help=help_text, metavar=metavar, rich_help_panel="Rows of a history")


def _model(help_text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="Fitting", show_default=False, **settings)


def fitting(
    date: Annotated[
        str | None, _column("The date, or YEAR,WEEK. Roles that are not given are found.")
    ] = None,
    outcome: Annotated[str | None, _column('Revenue, a count such as orders, or "gross - discount".')] = None,
    spend: Annotated[
        str | None, _column("Each channel's spend. Any list takes patterns, such as 'mdsp_*'.", "A,B")
    ] = None,
    controls: Annotated[
        str | None, _column("Other drivers; auto,A adds A to those that are found; or none.", "A,B")
    ] = None,
    geo: Annotated[str | None, _column("The geo, where there is a row per date and geo.")] = None,
    organic: Annotated[str | None, _column("Unpaid media, which carry over; or none.", "A,B")] = None,
    exposure: Annotated[
        str | None, _column("The impressions that spend bought; or none.", "SPEND=IMPRESSIONS,..")
    ] = None,
    channel: Annotated[str | None, _column("The channel, where there is a row per date and channel.")] = None,
    national: Annotated[
        str | None, _column("Channels whose national spend is repeated in each geo; or none.", "A,B")
    ] = None,
    where: Annotated[
        list[str] | None, _rows("Keep only these rows, or with != the others; repeatable.", "COLUMN=VALUE")
    ] = None,
    cadence: Annotated[str | None, _rows("Add shorter rows up.", "weekly|monthly")] = None,
    blank_spend: Annotated[str | None, _rows("Read every blank spend as no spend.", "zero")] = None,
    keep: Annotated[
        str | None,
        _rows("Take as written: zero outcomes, partial periods, small channels.", "zeros,partial,small"),
    ] = None,
    lift_tests: Annotated[Path | None, _model("A table of channel, start, end, spend, lift, se.")] = None,
    roas_priors: Annotated[
        list[str] | None,
        _model("A 90% range for a channel's average ROAS; repeatable.", "--roas-prior", metavar="tv=1.5:4"),
    ] = None,
    carryover: Annotated[str | None, _model("geometric or delayed; by default both are averaged.")] = None,
    saturation: Annotated[
        str | None, _model("concave, s-shaped or tanh; by default the first two are averaged.")
    ] = None,
    follows_demand: Annotated[
        str | None,
        _model("Channels whose spend reacts to sales, none or all; by default inferred.", metavar="A,B"),
    ] = None,
    country: Annotated[
        str | None, _model("Whose holidays count, such as US; by default the data choose.")
    ] = None,
    max_lag: Annotated[int | None, _model("Carry-over in periods; 15 weeks or 55 days by default.")] = None,
    pooling: Annotated[
        bool | None, _model("Pool marginal returns across channels; the default.", "--pooling/--no-pooling")
    ] = None,
    draws: Annotated[int | None, _model("Draws kept from each chain; 1,000 by default.")] = None,
    tune: Annotated[int | None, _model("Tuning steps in each chain; 400 by default.")] = None,
    chains: Annotated[int | None, _model("4 by default.")] = None,
) -> None:
    """The options that `fit_settings.FIT_OPTIONS` names. Each is None unless it is given."""
