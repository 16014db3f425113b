"""The result of a fit, which is also what a saved model holds."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.data.history import History
from uncurse.display import Displayable, save_model
from uncurse.inference.estimate import Estimate
from uncurse.model.settings import FitSettings
from uncurse.response.model import Channel, MediaModel
from uncurse.response.saturation import Family
from uncurse.response.source import Source, Trust

if TYPE_CHECKING:
    import pandas as pd

REPORT_SUFFIXES = (".html", ".xlsx", ".csv", ".json")
BACKTEST_LEVEL = 0.9


@dataclass(frozen=True)
class Diagnostics:
    """How far a fit can be trusted.

    Attributes
    ----------
    min_ess, max_rhat
        The worst bulk ESS and R-hat over every channel parameter.
    attempts
        1, unless the sampler had to start again with more steps.
    divergences
        0. Only the sampler behind models of format 1 could diverge.
    fit_error, holdout_error, naive_error
        Absolute errors as a share of the national outcome: of each period as the others predict it; of
        forecasts of `holdout_periods` from each of `holdout_origins` earlier dates; and of repeating the
        mean of the periods before those dates. A daily history's forecasts are judged by week.
    holdout_coverage
        The share of those periods that fell inside their 90% interval.
    noise, autocorrelation
        The SD of the national noise's innovations, as a share of the outcome, and its AR(1) coefficient.
    findings
        In words: outliers, and the channels that the data cannot tell apart or say little about.
    """

    min_ess: float
    max_rhat: float
    divergences: int
    attempts: int
    fit_error: float
    noise: float
    autocorrelation: float
    holdout_periods: int = 0
    holdout_error: float | None = None
    naive_error: float | None = None
    findings: tuple[str, ...] = ()
    holdout_origins: int = 1
    holdout_coverage: float | None = None

    def checks(self, period: str) -> tuple[tuple[str, str], ...]:
        """The figures for `Source.checks`, where `period` is a word such as "week"."""
        checks = [
            ("Largest R-hat", f"{self.max_rhat:.3f}"),
            ("Fewest effective draws", f"{self.min_ess:,.0f}"),
            (f"Miss in a typical {period}", f"{self.fit_error:.1%}"),
        ]
        if self.holdout_error is not None:
            held = self.holdout_periods * self.holdout_origins
            checks.append((f"Miss in {held} held-out {period}s", f"{self.holdout_error:.1%}"))
        if self.holdout_coverage is not None:
            checks.append(
                (f"Held out, and inside the {BACKTEST_LEVEL:.0%} range", f"{self.holdout_coverage:.0%}")
            )
        return tuple(checks)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedModel(MediaModel, Displayable):
    """A model that `uncurse.fit` made, with its history, settings and diagnostics.

    Attributes
    ----------
    baseline, contributions
        Posterior means, shape (period, geo): the outcome without media, and what each paid or organic
        series added to it.
    level
        The probability inside the intervals of `roas` and `marginal_roas`.
    """

    history: History
    settings: FitSettings
    diagnostics: Diagnostics
    baseline: FloatArray
    contributions: Mapping[str, FloatArray]
    level: float = field(default=0.9)

    @property
    def trust(self) -> Trust:
        """The fit's `grade`, which is "good", "weak" or "unusable", and the `reasons` for it."""
        assert self.source.trust is not None, "fitting and loading both grade a model"
        return self.source.trust

    @property
    def fitted(self) -> FloatArray:
        """The outcome that the model expects, shape (period, geo)."""
        return self.baseline + np.sum(list(self.contributions.values()), axis=0)

    @property
    def roas(self) -> dict[str, Estimate]:
        """Each channel's outcome per unit of spend, over the whole history."""
        return self._returns[0]

    @property
    def marginal_roas(self) -> dict[str, Estimate]:
        """What one more unit of spend would have brought, spread as the channel's history was."""
        return self._returns[1]

    @cached_property
    def _returns(self) -> list[dict[str, Estimate]]:
        from uncurse.response.window import replay

        spend = np.array([self.history.spend[name].sum() for name in self.channel_names])
        response, slope = replay(self).evaluate(spend)
        return [
            dict(zip(self.channel_names, Estimate.of_columns(draws, self.level), strict=True))
            for draws in (response / spend, slope)
        ]

    def with_source(self, source: Source) -> "FittedModel":
        """The same fit, described anew. Its returns are not worked out again."""
        described = replace(self, source=source)
        vars(described)["_returns"] = self._returns
        return described

    def to_dict(self) -> dict[str, Any]:
        """The JSON that `uncurse fit --json` prints."""
        found = asdict(self.diagnostics)
        return {
            "format": 1,
            "level": self.level,
            "n_draws": self.n_draws,
            "outcome": self.source.outcome,
            "trust": self.trust.to_dict(),
            **found,
            "findings": list(found["findings"]),
            "roles": {role: list(columns) for role, columns in self.history.roles.items()},
            "warnings": list(self.source.doubts),
            "notes": list(self.source.notes),
            "channels": [
                {
                    "channel": channel.name,
                    "spend": float(self.history.spend[channel.name].sum()),
                    "roas": self.roas[channel.name].to_dict(),
                    "marginal_roas": self.marginal_roas[channel.name].to_dict(),
                    "prior_led": channel.name in self.source.prior_led,
                    "prob_follows_demand": self.source.prob_follows_demand.get(channel.name),
                    "carryover": _likeliest_carryover(channel),
                    "saturation": _likeliest_saturation(channel),
                    "prob_no_effect": float((channel.saturation.height == 0).all(axis=1).mean()),
                }
                for channel in self.channels
            ],
        }

    def table(self) -> "pd.DataFrame":
        """One row per channel."""
        import pandas as pd

        table = pd.json_normalize(self.to_dict()["channels"], sep="_")
        return table.rename(columns=lambda name: name.removesuffix("_mean"))

    def save(self, path: str | Path) -> None:
        """Write a netCDF file, whole or not at all, that `uncurse.load` and ArviZ read.

        A name that ends in .html, .xlsx, .csv or .json gets the report instead.
        """
        if Path(path).suffix.lower() in REPORT_SUFFIXES:
            super().save(path)
        else:
            save_model(self, Path(path))


def _likeliest_carryover(channel: Channel) -> str:
    _, *peak = channel.carryover.parameters
    return "delayed" if peak and (peak[0] > 0).mean() > 0.5 else "geometric"


def _likeliest_saturation(channel: Channel) -> str:
    if channel.saturation.family == Family.TANH:
        return "tanh"
    return "s-shaped" if (channel.saturation.shape > 1).mean() > 0.5 else "concave"
