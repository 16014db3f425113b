"""The parts that plans, scores and frontiers have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from uncurse.arrays import FloatArray
from uncurse.display import Displayable
from uncurse.inference.estimate import Estimate
from uncurse.inference.plain import as_plain
from uncurse.planning.problem import Problem
from uncurse.response.source import Source

if TYPE_CHECKING:
    pass

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Labelled:
    """An arm, or a total over arms. A label is None where money is not split that way."""

    channel: str | None
    geo: str | None
    period: str | None

    @property
    def name(self) -> str:
        return " / ".join(label for label in (self.channel, self.geo, self.period) if label is not None)


@dataclass(frozen=True, eq=False)
class Uplift(Estimate):
    """A gain over another plan, with the chance that it is one and the Monte Carlo error of its mean."""

    prob_positive: float | None = None
    mc_error: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"prob_positive": self.prob_positive, "mc_error": self.mc_error}


@dataclass(frozen=True, eq=False)
class Return(Estimate):
    """What the next unit of money brings, with the chance that it is under 1 where that means a loss."""

    prob_below_breakeven: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"prob_below_breakeven": self.prob_below_breakeven}


@dataclass(frozen=True, eq=False)
class ShadowPrice(Return):
    """What the next unit of budget brings.

    Attributes
    ----------
    pays
        Whether that is over break-even, or None where the data do not settle it or the outcome has no value.
    prior_led
        Whether the figure is mostly the prior's.
    """

    pays: bool | None = None
    prior_led: bool = False

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"pays": self.pays, "prior_led": self.prior_led}


@dataclass(frozen=True, eq=False)
class Context:
    """What a result's numbers rest on.

    Attributes
    ----------
    unit_value
        The money that one unit of outcome is worth, or None if it has no stated value.
    before_margin
        Whether that money is revenue, so that break-even ignores the cost of what is sold.
    settings
        The options that differed from their defaults.
    """

    source: Source
    channels: tuple[str, ...]
    dates: tuple[str, str] | None
    n_draws: int
    level: float
    unit_value: float | None
    before_margin: bool
    objective: str
    settings: dict[str, Any]

    @classmethod
    def of(cls, problem: Problem, notes: Sequence[str] = ()) -> "Context":
        surface, settings = problem.task.surface, problem.settings
        return cls(
            source=surface.source,
            channels=surface.arms.by_channel.names,
            dates=surface.dates,
            n_draws=surface.n_draws,
            level=settings.level,
            unit_value=problem.unit_value,
            before_margin=surface.source.is_money and settings.value_per_unit is None,
            objective=problem.task.objective.name,
            settings=settings.to_dict(),
        ).noting(notes)

    def noting(self, notes: Sequence[str]) -> "Context":
        return replace(self, source=replace(self.source, notes=(*notes, *self.source.notes)))

    @property
    def notes(self) -> list[str]:
        return [*self.source.doubts, *self.source.notes]

    def uplift(self, draws: FloatArray, mc_error: float | None = None) -> Uplift:
        found = Estimate.of(draws, self.level)
        mc_error = mc_error if self.source.is_posterior else None
        return Uplift(
            found.mean,
            found.low,
            found.high,
            draws,
            found.share_above(0) if self.source.is_posterior else None,
            mc_error,
        )

    def returns(self, slopes: FloatArray) -> list[Return]:
        """The return in money of each column of slopes (draw, column)."""
        draws = slopes * (self.unit_value or 1.0)
        priced = self.unit_value is not None and self.source.is_posterior
        # A plan funded to break-even sits at 1 up to rounding, which is not a loss.
        chances = (draws < 1 - 1e-6).mean(axis=0).tolist() if priced else [None] * draws.shape[1]
        return [
            Return(e.mean, e.low, e.high, e.draws, p)
            for e, p in zip(Estimate.of_columns(draws, self.level), chances, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        source = self.source
        return {
            "level": self.level,
            "n_draws": self.n_draws,
            "source": source.tool,
            "outcome": source.outcome,
            "value_per_unit": self.unit_value,
            "before_margin": self.before_margin,
            "spread": "probability" if source.is_posterior else f"disagreement between {source.draw_name}s",
            "window": self.dates and {"first": self.dates[0], "last": self.dates[1]},
            "objective": self.objective,
            "settings": self.settings,
            "warnings": list(source.doubts),
            "trust": source.trust and source.trust.to_dict(),
            "adjustments": list(source.adjustments),
            "notes": self.notes,
        }


class Result(Displayable):
    """A dataclass with a `context`, whose fields that show in `repr` make its JSON."""

    context: Context

    @property
    def level(self) -> float:
        return self.context.level

    @property
    def n_draws(self) -> int:
        return self.context.n_draws

    @property
    def notes(self) -> list[str]:
        """Warnings first, then the conventions and limits of this result."""
        return self.context.notes

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        return {"format": FORMAT} | as_plain(self) | self.context.to_dict()
