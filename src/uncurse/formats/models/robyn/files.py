"""Robyn's exports: a selected model's JSON, and the output folder with its Pareto models."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from uncurse.arrays import DateArray, FloatArray, IntArray
from uncurse.errors import InputError, UnsupportedModel
from uncurse.formats.model_limits import require_within_limits
from uncurse.formats.models.robyn.fit import ADSTOCKS, RobynChannel, RobynFit, media_model
from uncurse.names import listed
from uncurse.response.model import MediaModel
from uncurse.response.source import Source

if TYPE_CHECKING:
    from uncurse.formats.tables.table import Table

_EXPORT = "`robyn_write(InputCollect, OutputCollect, select_model)`"
_ADD_JSON = f"Add a RobynModel JSON file to the folder with {_EXPORT}."
_RESULTS = re.compile(
    r"^(pareto_.*|report_.*|all_(aggregated|hyperparameters|calibration)|.*_reallocated)\.csv$"
)
_FEWEST_CANDIDATES = 100  # Robyn's default for `min_candidates`


@dataclass(frozen=True, eq=False)
class _Data:
    """The input table in order of date."""

    dates: DateArray
    column: Callable[[str], FloatArray]


@dataclass(frozen=True, eq=False)
class _Run:
    """What the models of one run share. `fitted_as` maps each spend column to the column fitted."""

    data: _Data
    fitted_as: Mapping[str, str]
    window: slice
    adstocks: tuple[str, ...]
    source: Source

    def model(self, values: Callable[[str, str], FloatArray], totals_from: int) -> MediaModel:
        """`values` gives one number per model, for a fitted column and a key of `RobynChannel.fitted`."""
        if not self.fitted_as or not 0 <= self.window.start < self.window.stop <= len(self.data.dates):
            raise ValueError("its channels or modelling window do not fit its data")
        keys = ("coef", "total", "alphas", "gammas", *ADSTOCKS[self.adstocks[0]])
        column = self.data.column
        channels = tuple(
            RobynChannel(spend, column(spend), column(media), {key: values(media, key) for key in keys})
            for spend, media in self.fitted_as.items()
        )
        fit = RobynFit(self.data.dates, self.window, totals_from, self.adstocks, channels, self.source)
        return media_model(fit)


def read_robyn_json(path: Path) -> MediaModel:
    """The one model in a `RobynModel-<id>.json` file."""
    export = _export(path)
    if "summary" not in export.get("ExportedModel", ()):
        raise InputError(
            f"{path} holds Robyn's settings but no selected model. Export one with {_EXPORT}, or give the "
            "folder that holds pareto_aggregated.csv."
        )
    run, chosen = _run_of(export, path.parent), export["ExportedModel"]
    summary = {row["variable"]: row for row in chosen["summary"]}

    def values(column: str, key: str) -> FloatArray:
        if key in ("coef", "total"):
            return np.array([summary[column]["coef" if key == "coef" else "decompAgg"]], dtype=float)
        return np.array([_one(chosen["hyper_values"][f"{column}_{key}"])], dtype=float)

    # After a refresh, the JSON's totals cover only the periods that the refresh added.
    added = np.datetime64(_one(export["InputCollect"].get("refreshAddedStart", run.data.dates[0])))
    return run.model(values, max(run.window.start, int(np.searchsorted(run.data.dates, added))))


def read_robyn_folder(folder: Path) -> MediaModel:
    """Every Pareto model in an output folder."""
    models = "pareto" if (folder / "pareto_aggregated.csv").exists() else "all"
    effects, settings = (
        _table(folder / f"{models}_{part}.csv") for part in ("aggregated", "hyperparameters")
    )
    kept = np.arange(len(settings)) if models == "pareto" else _pareto_rows(folder, settings)
    ids = np.array(_ids(settings))[kept].tolist()
    rows = {key: row for row, key in enumerate(zip(_ids(effects), effects.text("rn"), strict=True))}
    numbers = {
        key: effects.numbers(column, allow_empty=True)
        for key, column in (("coef", "coef"), ("total", "xDecompAgg"), ("spend", "total_spend"))
    }

    def values(column: str, key: str) -> FloatArray:
        if key in numbers:
            return numbers[key][[rows[model, column] for model in ids]]
        return settings.numbers(f"{column}_{key}")[kept]

    if exports := sorted(folder.glob("RobynModel-*.json")):
        run = _run_of(_export(exports[0]), folder)
    else:
        paid = {name: numbers["spend"][row] for (model, name), row in rows.items() if model == ids[0]}
        run = _inferred_run(folder, {name: spend for name, spend in paid.items() if spend >= 0}, settings)
    return run.model(values, run.window.start)


def is_part_of_export(path: Path) -> bool:
    """Whether a file in an output folder is Robyn's own, or may be the data that it fitted."""
    if _RESULTS.search(path.name) or path.match("RobynModel-*.json") or path.name == "raw_data.csv":
        return True
    if path.suffix != ".csv":
        return False
    try:
        table = _table(path)
    except InputError:
        return False
    # A plan of ours may have dates too, but it has a row for each channel.
    return "date" in map(table.kind, table.columns) and not table.find("channel")


def _ids(table: "Table") -> list[str]:
    return table.text(table.find("sol_id") or "solID")


def _pareto_rows(folder: Path, settings: "Table") -> IntArray:
    """The candidates among all the models that the search tried, most of which Robyn itself rejects.

    They are those that it decomposed or, without that file, its best fronts as it counts them by default.
    """
    if (decomposed := folder / "pareto_alldecomp_matrix.csv").exists():
        is_kept = np.isin(_ids(settings), list(set(_ids(_table(decomposed)))))
    else:
        fronts = settings.numbers("robynPareto", allow_empty=True)
        is_kept = fronts <= np.sort(fronts[~np.isnan(fronts)])[:_FEWEST_CANDIDATES].max(initial=0)
    if not is_kept.any():
        raise InputError(
            f"No model in {settings.name} is one of Robyn's Pareto models. Export the run again with "
            '`csv_out = "pareto"`.'
        )
    return np.flatnonzero(is_kept)


def _export(path: Path) -> dict[str, Any]:
    require_within_limits(path.name, bytes=path.stat().st_size)
    export = json.loads(path.read_bytes())
    if not isinstance(export, dict) or "InputCollect" not in export:
        raise InputError(
            f"{path} is JSON, but not a Robyn model: it has no InputCollect. Give the RobynModel file that "
            f"{_EXPORT} writes, another tool's model file, or a curve table."
        )
    return export


def _run_of(export: Mapping[str, Any], folder: Path) -> _Run:
    inputs = export["InputCollect"]
    spends = _many(inputs["paid_media_spends"])
    # From 3.12 a channel is fitted on its exposure, and before that always on its spend.
    fitted_as = dict(zip(spends, _many(inputs.get("paid_media_selected", spends)), strict=True))
    adstock, date_column = _one(inputs["adstock"]), _one(inputs["date_var"])
    if adstock not in ADSTOCKS:
        raise UnsupportedModel(f"Robyn's adstock is {adstock!r}. Fit with one of {listed(ADSTOCKS)}.")
    if records := export.get("Extras", {}).get("raw_data"):
        dates = np.array([row[date_column][:10] for row in records], dtype="datetime64[D]")
        data = _by_date(dates, lambda name: np.array([row[name] for row in records], dtype=float))
    else:
        data = _data_in(folder, [*fitted_as, *fitted_as.values()], date_column)
    version = re.search(r"v(\d[\d.]*)", _one(inputs.get("version", "")))
    tool = f"Robyn {version[1]}" if version else "Robyn"
    source = Source(tool, _one(inputs["dep_var"]), _one(inputs["dep_var_type"]) == "revenue")
    window = slice(_one(inputs["rollingWindowStartWhich"]) - 1, _one(inputs["rollingWindowEndWhich"]))
    return _Run(data, fitted_as, window, (adstock,), source)


def _inferred_run(folder: Path, totals: Mapping[str, float], settings: "Table") -> _Run:
    """With no JSON, the modelling window is the run of rows over which spend adds up to Robyn's totals."""
    data = _data_in(folder, list(totals), None)
    require_within_limits("The model", periods=len(data.dates))
    wanted = np.array(list(totals.values()))
    running = np.cumsum([np.r_[0, data.column(name)] for name in totals], axis=1).T
    overall = running.sum(axis=1)
    stops = np.searchsorted(overall, overall + wanted.sum() * (1 - 1e-9)).clip(max=len(data.dates))
    matches = np.flatnonzero(np.isclose(running[stops] - running, wanted, rtol=1e-8, atol=0).all(axis=1))
    if not len(matches):
        raise InputError(
            f"The files in {folder} do not say which dates and columns Robyn fitted. {_ADD_JSON}"
        )
    is_geometric = any(column.endswith("_thetas") for column in settings.columns)
    adstocks = tuple(name for name in ADSTOCKS if (name == "geometric") == is_geometric)
    note = "With no RobynModel JSON in the folder, nothing says whether the outcome is money."
    window = slice(int(matches[0]), int(stops[matches[0]]))
    return _Run(data, {name: name for name in totals}, window, adstocks, Source("Robyn", notes=(note,)))


def _data_in(folder: Path, columns: Sequence[str], date_column: str | None) -> _Data:
    """The input table: raw_data.csv, or else the one other table there that has these columns."""
    others = [p for p in folder.glob("*.csv") if not _RESULTS.search(p.name)]
    tables = [_table(path) for path in [p for p in others if p.name == "raw_data.csv"] or others]
    tables = [table for table in tables if all(map(table.find, columns))]
    if len(tables) != 1:
        raise InputError(
            f"The Robyn export in {folder} lacks the data that was fitted. Save that table there as "
            f"raw_data.csv, with the date and the columns {listed(dict.fromkeys(columns))}."
        )
    table = tables[0]
    dated = (column for column in table.columns if table.kind(column) == "date")
    return _by_date(table.dates(date_column or next(dated, "date")), table.numbers)


def _by_date(dates: DateArray, column: Callable[[str], FloatArray]) -> _Data:
    order = np.argsort(dates, kind="stable")
    return _Data(dates[order], lambda name: column(name)[order])


def _table(path: Path) -> "Table":
    from uncurse.formats.tables.table import read_table

    return read_table(path)


def _many(value: Any) -> list[Any]:
    """R writes a single value as a list of one, unless it was told to unbox it."""
    return value if isinstance(value, list) else [value]


def _one(value: Any) -> Any:
    return _many(value)[0]
