"""A history and its lift tests as the tables that they are read from."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uncurse.data.history import History
from uncurse.formats.formula_marks import marked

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


def with_lift_tests_added(file: Path | None, more: "pd.DataFrame") -> "pd.DataFrame":
    """The tests of a file, if there is one, and then more. A test that is there already is not repeated."""
    import pandas as pd

    from uncurse.formats.histories.lift_tests import lift_test_columns
    from uncurse.formats.tables.table import read_table

    tables = [more] if file is None else [pd.DataFrame(lift_test_columns(read_table(file))), more]
    tests = pd.concat([table.astype({"start": str, "end": str}) for table in tables])
    names = {role: tests[role].map(marked) for role in ("channel", "geo")}
    return tests.assign(**names).drop_duplicates()
