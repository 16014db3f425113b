"""`uncurse plan`."""

from typing import Annotated, Any

import typer

from uncurse.cli import groups
from uncurse.fitting.options import FitOptions
from uncurse.planning.settings import Settings


@groups.reporting(Settings, FitOptions)
def command(
    source: groups.SourceFiles,
    budget: Annotated[
        float | None, groups.money_option("The total over the window; today's by default.", is_total=True)
    ] = None,
    goal: Annotated[
        str | None,
        typer.Option(
            help="In place of a budget: break-even, marginal-roas=1.5, roas=2, cpa=30 or response=5M."
        ),
    ] = None,
    probability: Annotated[
        float | None, typer.Option(help="The chance with which to reach a response goal.")
    ] = None,
    **options: Any,
) -> Any:
    """Find the best split of a budget, and what it should really bring."""
    from uncurse.api import optimize

    target: dict[str, Any] = {} if probability is None else {"probability": probability}
    if goal is not None:
        kind, _, value = goal.partition("=")
        target[kind.replace("-", "_")] = value or True
    return optimize(groups.one_or_several(source), budget, goal=target or None, **options)
