"""How far the value that past decisions claim to have added is overstated, if their estimates were noisy."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.choosing.candidates import place_of
from uncurse.choosing.options import PortfolioOptions
from uncurse.display import Displayable
from uncurse.errors import naming_keywords
from uncurse.formats.estimates import read_estimates
from uncurse.formats.tables.table import read_table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Overstatement:
    """Expected value added at one level of noise. `overstated` is None where nothing is truly added."""

    noise: float
    claimed: float
    delivered: float
    overstated: float | None


@dataclass(frozen=True)
class PortfolioCurse(Displayable):
    """`value_added` is what the decisions add over the baseline if their values are exact."""

    n_decisions: int
    baseline: str | None
    value_added: float
    levels: tuple[Overstatement, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": 1,
            **asdict(self),
            "levels": list(map(asdict, self.levels)),
            "notes": list(self.notes),
        }

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(map(asdict, self.levels))


@naming_keywords
def portfolio_curse(decisions: Any, **options: Any) -> PortfolioCurse:
    """Take past decisions' values as true, add noise, decide again, and compare claim with delivery.

    Parameters
    ----------
    decisions
        A table with `group` (the decision), `name` and `estimate`.
    **options
        The fields of `PortfolioOptions`.
    """
    given = PortfolioOptions.of(options)
    noise, status_quo = given.noise, given.status_quo
    data = read_estimates(read_table(decisions), columns=given.columns)
    rng, shares = np.random.default_rng(given.seed), np.array([0, *noise])
    n_draws = int(np.clip(2_000_000 // len(data.names), 10, 100_000))
    totals = np.zeros((len(shares), 2))
    for group, rows in sorted(data.groups.items(), key=lambda item: item[0] or ""):
        by_name = sorted(rows.tolist(), key=data.names.__getitem__)
        values = data.estimate[by_name] * (-1 if given.lower_is_better else 1)
        names = [data.names[row] for row in by_name]
        baseline = values.mean() if status_quo is None else values[place_of(status_quo, names, group)]
        errors = np.abs(values)[:, None] * rng.standard_normal((len(values), n_draws))
        totals += [_decided(values, share * np.hstack([errors, -errors])) - baseline for share in shares]
    (exact, _), *noisy = totals.tolist()
    levels = tuple(
        Overstatement(
            share, claimed, delivered, claimed / delivered - 1 if delivered > 0 and exact > 0 else None
        )
        for share, (claimed, delivered) in zip(noise, noisy, strict=True)
    )
    return PortfolioCurse(len(data.groups), status_quo, exact, levels, data.table.notes)


def _decided(values: FloatArray, errors: FloatArray) -> FloatArray:
    """The mean estimate and mean true value of the option that looks best. A baseline's error averages 0."""
    estimates = values[:, None] + errors
    picked = estimates.argmax(axis=0)
    delivered = values.max() + (values - values.max())[picked].mean()
    return np.array([delivered + errors[picked, np.arange(len(picked))].mean(), delivered])
