"""`uncurse app`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    source: Annotated[
        Path | None,
        typer.Argument(help="A history, a model file or a curve table to open.", metavar="[SOURCE]"),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; by default, any free one.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    folder: Annotated[
        Path | None, typer.Option(help="Where models and scenarios are kept; by default, your data folder.")
    ] = None,
    max_upload: Annotated[int, typer.Option(min=1, metavar="MB", help="The largest file to accept.")] = 512,
) -> None:
    """Open the planner in a browser: fit, ask what if, and compare scenarios."""
    from platformdirs import user_data_path

    from uncurse.app.serving import serve

    folder = folder or user_data_path("uncurse") / "planner"
    serve(source, port=port, folder=folder, most_bytes=max_upload * 2**20, opens_browser=not no_browser)
