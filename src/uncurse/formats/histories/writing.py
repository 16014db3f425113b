"""A history as the table that `read_history` reads."""

from typing import TYPE_CHECKING, Any

import numpy as np

from uncurse.data.history import History

if TYPE_CHECKING:
    import pandas as pd


def history_table(history: History) -> "pd.DataFrame":
    """One row per date and geo. Lift tests are a table of their own, and are left out."""
    import pandas as pd

    n_periods, n_geos = history.outcome.shape
    columns: dict[str, Any] = {"date": np.repeat(history.dates.astype(str), n_geos)}
    if history.geos:
        columns["geo"] = np.tile(history.geos, n_periods)
    if history.population is not None:
        columns["population"] = np.tile(history.population, n_periods)
    exposure = {f"{name.removesuffix('_spend')}_impressions": v for name, v in history.exposure.items()}
    series = {history.outcome_name: history.outcome, **history.spend, **exposure}
    series |= {**history.organic, **history.controls}
    return pd.DataFrame(columns | {name: values.ravel() for name, values in series.items()})
