"""Reading a panel: an outcome by date and geo, found as in a history, and perhaps spend."""

from typing import Any

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.data.panel import Panel
from uncurse.errors import InputError
from uncurse.formats.histories.reading import read_history
from uncurse.formats.histories.vocabulary import GEOS, called
from uncurse.formats.panel_options import PanelOptions
from uncurse.formats.tables.options import TableOptions
from uncurse.formats.tables.table import read_table
from uncurse.names import listed

# In a history these may be separate businesses. In a panel they can only be its geos.
_PLACES = ("location", "store", "shop", "branch", "division", "area", "metro", "county", "zip", "postcode")
_ABOUT_FITTING = ("--controls", "not fitted", "Nothing was recorded")


def read_panel(source: Any, verb: str, options: PanelOptions) -> Panel:
    """A table as a panel, for the command `verb`."""
    if isinstance(source, Panel):
        return source
    given = PanelOptions.among(options.given())
    table_options = {name: given.pop(name) for name in TableOptions.among(given)}
    options.require_use(source)
    table = read_table(source, **table_options)
    if "geo" not in given and not called(GEOS, table.columns):
        given["geo"] = next(iter(called(_PLACES, table.columns)), None)
    given["spend"] = given.pop("spend_columns", None)
    history = read_history(table, needs_spend=False, verb=verb, table_options=table_options, **given)
    if not history.geos:
        raise InputError(
            f"{table.name} has one geo, or none that could be found. A geo test needs a row for each date "
            "and geo: name the geo's column with --geo."
        )
    notes = [note for note in history.notes if not any(words in note for words in _ABOUT_FITTING)]
    outcome, spend = history.outcome, history.spend
    if (unsold := _unsold(outcome)).any():
        outcome = np.where(unsold, 0.0, outcome)
        spend = {name: np.where(unsold, 0.0, values) for name, values in spend.items()}
        geos = listed(history.geos[geo] for geo in np.flatnonzero(unsold.any(axis=0)))
        notes.append(
            f"{unsold.sum():,} missing cells in {geos} are taken as zero: these geos often sell next to "
            "nothing, and the table holds no zeros."
        )
    return Panel(
        history.dates, history.geos, outcome, spend, history.outcome_name, history.is_money, (*notes,)
    )


def _unsold(outcome: FloatArray) -> BoolArray:
    """The missing cells that are zeros, because the export has a row only where something was sold."""
    missing = np.isnan(outcome)
    if not missing.any() or (outcome == 0).any():
        return np.zeros(outcome.shape, bool)
    least = np.where(missing, np.inf, outcome).min(axis=0)
    usual = np.nansum(outcome, axis=0) / np.maximum((~missing).sum(axis=0), 1)
    is_sparse = (least <= 3 * least.min()) & ((least == 1) | (least < 0.3 * usual))
    has_opened = np.logical_or.accumulate(~missing) | ~missing[:7].all(axis=0)
    return missing & is_sparse & has_opened & ~missing.all(axis=1, keepdims=True)
