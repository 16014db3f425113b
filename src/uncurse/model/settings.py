"""The choices that, with a history, determine a fit. A saved model keeps them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from uncurse.errors import InputError
from uncurse.model.priors import Priors
from uncurse.names import match

ROLE_OPTIONS = (
    *("date", "outcome", "spend", "controls", "geo", "organic", "exposure", "channel"),
    *("where", "cadence", "blank_spend", "national", "keep"),
)
MODEL_OPTIONS = ("carryover", "saturation", "max_lag", "pooling", "draws", "tune", "chains")
TABLE_OPTIONS = ("encoding", "decimal", "date_order", "sheet")
# The options that mean something only to a fit. A command that also plans shares the rest with it.
FIT_OPTIONS = (*ROLE_OPTIONS, *MODEL_OPTIONS, "lift_tests", "roas_priors", "follows_demand", "country")
CARRYOVERS = ("auto", "geometric", "delayed")
SATURATIONS = ("auto", "concave", "s-shaped", "tanh")
_LIMITS = {"draws": (20, 100_000), "tune": (50, 100_000), "chains": (1, 64), "max_lag": (0, 366)}


def spelling_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The table options that also hold for a second file, such as a typed plan: all but the sheet."""
    return {name: options[name] for name in TABLE_OPTIONS if name != "sheet" and options.get(name)}


@dataclass(frozen=True)
class FitSettings:
    """How a history is fitted. `uncurse.fit` describes the fields that are its options.

    Attributes
    ----------
    follows_demand
        The channels that are stated to; None to infer them.
    validate
        Also fit all but the last periods, and forecast those.
    retries
        How many times a fit that has not converged starts again, with more steps between draws.
    cores
        Chains that run at once; None for as many as there are cores. It does not change the result.
    """

    carryover: str = "auto"
    saturation: str = "auto"
    max_lag: int | None = None
    pooling: bool = True
    roas_priors: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    follows_demand: tuple[str, ...] | None = None
    priors: Priors = field(default_factory=Priors)
    draws: int = 1000
    tune: int = 400
    chains: int = 4
    seed: int = 0
    validate: bool = True
    retries: int = 2
    cores: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "carryover", match(self.carryover, CARRYOVERS, kind="carry-over"))
        object.__setattr__(self, "saturation", match(self.saturation, SATURATIONS, kind="saturation"))
        for name, (least, most) in _LIMITS.items():
            value = getattr(self, name)
            if value is None:
                continue
            if not (isinstance(value, Real) and least <= float(value) <= most and value % 1 == 0):
                option = name.replace("_", "-")
                raise InputError(f"--{option} must be a whole number from {least} to {most:,}, not {value}.")
            object.__setattr__(self, name, int(float(value)))
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"The seed must be a whole number, zero or more, not {self.seed}.")
        object.__setattr__(self, "seed", int(self.seed))
        for channel, (low, high) in self.roas_priors.items():
            if not 0 < low < high < math.inf:
                raise InputError(
                    f"The ROAS range of {channel!r} is {low:g} to {high:g}. Give two positive numbers, the "
                    "smaller first, that you are 90% sure hold its average return."
                )

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "FitSettings":
        """The inverse of `dataclasses.asdict`, by way of JSON. Settings with no priors get today's."""

        def paired(values: Mapping[str, Any]) -> dict[str, Any]:
            return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}

        priors = Priors(**paired(saved.get("priors", {})))
        return cls(**{**paired(saved), "priors": priors, "roas_priors": paired(saved["roas_priors"])})
