"""The options of `simulate`."""

from dataclasses import dataclass
from typing import Annotated

from uncurse.errors import InputError
from uncurse.options import Option, Options, Seed, checked_seed

_WORLD = "The history"
_LIMITS = {"channels": (1, 100), "years": (0.25, 20), "geos": (1, 250), "spread": (0, 3), "noise": (0, 1)}


@dataclass(frozen=True, kw_only=True)
class WorldOptions(Options):
    """The size and difficulty of a simulated history."""

    channels: Annotated[int, Option("How many channels.", _WORLD)] = 8
    years: Annotated[float, Option("The history's length.", _WORLD)] = 3
    cadence: Annotated[str, Option("daily, weekly or monthly.", _WORLD)] = "weekly"
    geos: Annotated[int, Option("How many geos.", _WORLD)] = 1
    spread: Annotated[
        float,
        Option("The SD of the channels' log marginal returns. At 0 today's split is near the best.", _WORLD),
    ] = 0.5
    noise: Annotated[float, Option("The SD of the noise, as a share of revenue.", _WORLD)] = 0.025
    seed: Seed = 0

    def check(self) -> None:
        super().check()
        for name, (least, most) in _LIMITS.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise InputError(f"--{name} must be from {least} to {most}, not {value:g}.")
        self.put("seed", checked_seed(self.seed))
