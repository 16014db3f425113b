"""Telling what a source is, and handing it to its reader. No other reader is imported."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from uncurse.errors import InputError, UncurseError, naming_keywords
from uncurse.formats.tables.options import TableOptions
from uncurse.names import listed
from uncurse.response.curves import Curves
from uncurse.response.model import MediaModel

_SIGNATURES = {
    b"\x89HDF": "netcdf",
    b"CDF\x01": "netcdf",
    b"CDF\x02": "netcdf",
    b"marketing_data {": "text protobuf",
    b"{": "json",
    **{bytes([0x80, protocol]): "pickle" for protocol in range(2, 6)},
}
_SUFFIXES = {
    ".nc": "netcdf",
    ".binpb": "protobuf",
    ".txtpb": "text protobuf",
    ".textproto": "text protobuf",
    ".json": "json",
    ".rds": "r",
    ".rdata": "r",
    ".pkl": "pickle",
    ".pickle": "pickle",
    ".joblib": "pickle",
}
# What h5py, SciPy, json and NumPy raise when the parts of a file are missing or do not fit together.
_DAMAGE = (ArithmeticError, AttributeError, LookupError, OSError, RuntimeError, TypeError, ValueError)


@naming_keywords
def load(source: Any, **table_options: Any) -> MediaModel | Curves:
    """Read a fitted model or sampled response curves.

    Parameters
    ----------
    source
        The path of a model file, a Robyn output folder or a curve table; a DataFrame of curves; a fitted
        PyMC-Marketing, Meridian or mmm-framework object, or the last one's `ResponseCurves`. A
        `MediaModel` or `Curves` is returned as it is.
    **table_options
        For a table: `encoding`, `decimal`, `date_order` and `sheet`.

    Returns
    -------
    MediaModel or Curves
        A model, which can be laid over any window, or curves for the one window that they were sampled on.

    Raises
    ------
    InputError
        If the source is missing, damaged or foreign, or, as `UnsupportedModel`, if it uses something
        that cannot be represented exactly.

    Examples
    --------
    >>> load({"channel": ["tv"] * 3, "spend": [0, 50, 100], "response": [0, 80, 120]}).arms.names
    ('tv',)
    """
    options, model = TableOptions.of(table_options), load_model(source)
    options.require_use(source if model is None else None)
    if model is not None:
        return model
    from uncurse.formats.curve_table import is_curve_table, read_curves
    from uncurse.formats.tables.table import read_table

    table = read_table(source, **options.given())
    if not is_curve_table(table):
        raise InputError(
            f"{table.name} is neither a model nor a curve table, which has the columns channel, spend and "
            f"response; it has {listed(table.columns)}. If it is a history, fit it first with `uncurse fit`."
        )
    return read_curves(table)


def load_model(source: Any, *, by_geo: bool = False) -> MediaModel | Curves | None:
    """Like `load`, but None for anything that may be a table: curves or a history.

    `by_geo` matters only to a fitted mmm-framework model, whose curves are sampled as it is read.
    """
    if isinstance(source, MediaModel | Curves):
        return source
    if isinstance(source, str | PathLike):
        return _from_path(Path(source).expanduser())
    with _reading(f"This {type(source).__name__} object"):
        return _from_object(source, by_geo)


def is_part_of(source: Path, file: Path) -> bool:
    """Whether an existing file belongs to a source that is spread over a folder, as Robyn's exports are."""
    folder = source.parent if source.is_file() and _kind_of(source) == "json" else source
    if not folder.is_dir():
        return False
    from uncurse.formats.models.robyn.files import is_part_of_export

    return any(
        entry.exists() and entry.samefile(file) and is_part_of_export(entry) for entry in folder.iterdir()
    )


def _from_path(path: Path) -> MediaModel | None:
    kind = _kind_of(path)
    if kind == "pickle":
        raise _pickle_refused(path)
    if kind == "r":
        raise InputError(
            f"{path} is an R object, which is not read. For Robyn, export the model with "
            "`robyn_write(InputCollect, OutputCollect, select_model)` and give that JSON file."
        )
    if re.fullmatch(r"(pareto|all)_(aggregated|hyperparameters)\.csv", path.name):
        raise InputError(f"{path} is only a part of Robyn's output. Give its folder, {path.parent}.")
    with _reading(str(path)):
        if kind == "netcdf":
            return _from_netcdf(path)
        if kind in ("protobuf", "text protobuf"):
            from uncurse.formats.models.meridian.file import read_meridian

            return read_meridian(path, text=kind == "text protobuf")
        if kind == "json":
            from uncurse.formats.models.robyn.files import read_robyn_json

            return read_robyn_json(path)
        if kind == "folder":
            return _from_folder(path)
    return None


def _kind_of(path: Path) -> str:
    """By content first, so that a renamed file is read; then by suffix, so that a damaged one is named."""
    try:
        if path.exists() and not path.is_file():
            return "folder" if path.is_dir() else "table"
        if not path.stat().st_size:
            raise InputError(f"{path} is empty. Save or copy it again.")
        with path.open("rb") as file:
            start = file.read(64)
            if _is_meridian_binary(start, file):
                return "protobuf"
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is only a Git LFS pointer. Fetch the file itself with `git lfs pull`.")
    known = [kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)]
    return known[0] if known else _SUFFIXES.get(path.suffix.lower(), "table")


def _is_meridian_binary(start: bytes, file: BinaryIO) -> bool:
    """Protobuf has no signature, but the model's type is named straight after the first field."""
    if not start.startswith(b"\n"):
        return False
    length = 0
    for place, byte in enumerate(start[1:6]):
        length += (byte & 0x7F) << 7 * place
        if byte < 0x80:
            break
    file.seek(length)
    return b"/mmm.v1.model.meridian.MeridianModel" in file.read(128)


def _from_netcdf(path: Path) -> MediaModel:
    import h5py

    from uncurse.formats.netcdf import open_netcdf

    if h5py.is_hdf5(path):
        with open_netcdf(path) as file:
            if _is_pymc_marketing(file):
                from uncurse.formats.models.labelled import StoredGroup
                from uncurse.formats.models.pymc_marketing.reading import read_pymc_marketing

                return read_pymc_marketing(StoredGroup(file))
            from uncurse.formats.saved_model import is_saved_model, read_saved_model

            if is_saved_model(file):
                return read_saved_model(path)
    raise InputError(
        f"{path} is not a model that PyMC-Marketing or `uncurse fit` saved. Write it with `mmm.save(path)`; "
        "posterior draws alone do not say what the curves are."
    )


def _from_folder(path: Path) -> MediaModel:
    if any((path / f"{models}_aggregated.csv").exists() for models in ("pareto", "all")):
        from uncurse.formats.models.robyn.files import read_robyn_folder

        return read_robyn_folder(path)
    if any((path / name).exists() for name in ("zarr.json", ".zgroup")):
        way_out = f"Convert this Zarr store with `MMM.load({str(path)!r}).save('model.nc')`."
    elif (path / "configs.json").exists():
        way_out = "For mmm-framework, load the model in Python and pass the object to `uncurse.optimize`."
    else:
        way_out = (
            "Give a model file, or the folder that holds Robyn's pareto_aggregated.csv or all_aggregated.csv."
        )
    raise InputError(f"{path} is a folder, and not one of Robyn's Pareto models. {way_out}")


def _from_object(source: Any, by_geo: bool) -> MediaModel | Curves | None:
    """Other tools' objects are known by their attributes, so that none of those tools is imported."""
    parts = list(source.values()) if isinstance(source, Mapping) else [source]
    if parts and all(
        _has(part, "channel_names", "multipliers", "base_spend", "contributions") for part in parts
    ):
        from uncurse.formats.models.mmm_framework.reading import read_response_curves

        return read_response_curves(source)
    if _has(source, "sample_channel_contributions"):
        from uncurse.formats.models.mmm_framework.reading import read_fitted_model

        return read_fitted_model(source, by_geo=by_geo)
    if _has(source, "input_data", "model_spec", "inference_data"):
        from uncurse.formats.models.meridian.live import read_live_meridian

        return read_live_meridian(source)
    tree = getattr(source, "idata", source)
    if _is_pymc_marketing(tree):
        from uncurse.formats.models.labelled import LiveGroup
        from uncurse.formats.models.pymc_marketing.reading import read_pymc_marketing

        return read_pymc_marketing(LiveGroup(tree))
    if tree is not source:
        raise InputError(f"This {type(source).__name__} object holds no fitted MMM. Call its `fit` first.")
    return None


def _has(source: object, *attributes: str) -> bool:
    return all(hasattr(source, name) for name in attributes)


def _is_pymc_marketing(tree: object) -> bool:
    """Whether an open file, or an inference tree in memory, holds that library's settings."""
    return {"adstock", "saturation", "channel_columns"} <= set(getattr(tree, "attrs", ()))


def _pickle_refused(path: Path) -> InputError:
    return InputError(
        f"{path} is a pickle, which can run any code, so it is never opened. If you trust it, convert it "
        "where it was made. For Meridian, after `pip install 'google-meridian[schema]==YOUR_VERSION'`:\n"
        "  from meridian.model.model import load_mmm; from meridian.schema.serde.meridian_serde import "
        f"save_meridian; save_meridian(load_mmm({str(path)!r}), './model.binpb')\n"
        "From 1.3.1 to 1.5.1, write `from schema.serde` for `from meridian.schema.serde`. Earlier releases "
        "cannot convert: upgrade, and fit again if the pickle then does not load.\n"
        "For PyMC-Marketing:\n"
        f"  import pickle; pickle.load(open({str(path)!r}, 'rb')).save('model.nc')"
    )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        # Arithmetic on bad draws is silent here because the model refuses the result by name.
        with np.errstate(all="ignore"):
            yield
    except UncurseError:
        raise
    except MemoryError as error:
        raise InputError(
            f"{name} needs more memory than is free, or is damaged. Save it again with fewer draws."
        ) from error
    except _DAMAGE as error:
        cause = str(error)
        if isinstance(error, KeyError):
            cause = cause.strip("'\"") if "Unable to" in cause else f"it lacks {cause}"
        elif not isinstance(error, OSError | RuntimeError | ValueError):
            cause = f"its parts do not fit together ({cause})"
        raise InputError(
            f"{name} is cut short, damaged or not a saved model: {cause[:200]}. Save or copy it again."
        ) from error
