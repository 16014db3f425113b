"""The choices that, with a history, determine a fit. A saved model keeps them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Annotated, Any

from uncurse.errors import InputError
from uncurse.model.priors import Priors
from uncurse.names import match
from uncurse.options import Option, Options, Seed, checked_seed, flag_of

FITTING = "Fitting"
CARRYOVERS = ("auto", "geometric", "delayed")
SATURATIONS = ("auto", "concave", "s-shaped", "tanh")
_LIMITS = {"draws": (20, 100_000), "tune": (50, 100_000), "chains": (1, 64), "max_lag": (0, 366)}


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    """The model's form, and how long it is sampled."""

    carryover: Annotated[str, Option("geometric, delayed, or auto to average both.", FITTING)] = "auto"
    saturation: Annotated[
        str, Option("concave, s-shaped, tanh, or auto to average the first two.", FITTING)
    ] = "auto"
    max_lag: Annotated[
        int | None, Option("Carry-over in periods; 15 weeks or 55 days by default.", FITTING)
    ] = None
    pooling: Annotated[bool, Option("Pool marginal returns across channels; the default.", FITTING)] = True
    draws: Annotated[int, Option("Draws kept from each chain.", FITTING)] = 1000
    tune: Annotated[int, Option("Tuning steps in each chain.", FITTING)] = 400
    chains: Annotated[int, Option("How many chains.", FITTING)] = 4
    seed: Seed = 0

    def check(self) -> None:
        super().check()
        self.put("carryover", match(self.carryover, CARRYOVERS, kind="carry-over"))
        self.put("saturation", match(self.saturation, SATURATIONS, kind="saturation"))
        for name, (least, most) in _LIMITS.items():
            value = getattr(self, name)
            if value is None:
                continue
            if not (isinstance(value, Real) and least <= float(value) <= most and value % 1 == 0):
                raise InputError(
                    f"{flag_of(name)} must be a whole number from {least} to {most:,}, not {value}."
                )
            self.put(name, int(float(value)))
        self.put("seed", checked_seed(self.seed))


@dataclass(frozen=True, kw_only=True)
class FitSettings(ModelOptions):
    """How a history is fitted, with channels named as in that history.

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

    roas_priors: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    follows_demand: tuple[str, ...] | None = None
    priors: Priors = field(default_factory=Priors)
    validate: bool = True
    retries: int = 2
    cores: int | None = None

    def check(self) -> None:
        super().check()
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
