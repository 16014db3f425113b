"""The `uncurse` command, and `python -m uncurse`."""

import sys


def main() -> None:
    try:
        from uncurse.cli import app

        app.main()
    except KeyboardInterrupt:  # Typer handles one only once it has loaded
        sys.exit(130)


if __name__ == "__main__":
    main()
