"""The `uncurse` command, and `python -m uncurse`."""

import gc
import sys


def main() -> None:
    gc.set_threshold(100_000)  # imports make many objects and no garbage; scanning them is a tenth of a run
    try:
        from uncurse.cli import app

        app.main()
    except KeyboardInterrupt:  # Typer handles one only once it has loaded
        sys.exit(130)
    finally:
        gc.freeze()  # nor is there any point in scanning them on the way out


if __name__ == "__main__":
    main()
