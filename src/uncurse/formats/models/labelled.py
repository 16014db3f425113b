"""Arrays with named axes, read one at a time from a netCDF-4 file or from xarray objects in memory."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from uncurse.arrays import DateArray, FloatArray
from uncurse.formats.model_limits import require_small_array

_SECONDS = {
    "days": 86_400,
    "hours": 3_600,
    "minutes": 60,
    "seconds": 1,
    "milliseconds": 1e-3,
    "microseconds": 1e-6,
    "nanoseconds": 1e-9,
}


@dataclass(frozen=True, eq=False)
class LabelledArray:
    """Numbers and the name of each axis."""

    values: FloatArray
    dims: tuple[str, ...]

    def arranged(self, dims: Sequence[str]) -> FloatArray:
        """The values with one axis for each of `dims`, of length 1 where they do not vary along it."""
        order = sorted(range(len(self.dims)), key=lambda axis: dims.index(self.dims[axis]))
        sizes = dict(zip(self.dims, self.values.shape, strict=True))
        return self.values.transpose(order).reshape([sizes.get(dim, 1) for dim in dims])


class ArrayGroup(Protocol):
    """Named arrays that share their axes."""

    @property
    def attributes(self) -> Mapping[str, Any]: ...

    def __contains__(self, name: str) -> bool: ...

    def child(self, name: str) -> "ArrayGroup": ...

    def size(self, dim: str) -> int: ...

    def read(self, name: str, **at: int | slice) -> LabelledArray:
        """An array, or only the part of it at the given positions on some axes."""

    def labels(self, name: str) -> tuple[str, ...]: ...

    def dates(self, name: str) -> DateArray: ...


class StoredGroup:
    """A group of an open `h5py.File`."""

    def __init__(self, group: Any) -> None:
        self._group = group

    @property
    def attributes(self) -> Mapping[str, Any]:
        return {name: _text(value) for name, value in self._group.attrs.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._group

    def child(self, name: str) -> "StoredGroup":
        return StoredGroup(self._group[name])

    def size(self, dim: str) -> int:
        return len(self._group[dim])

    def read(self, name: str, **at: int | slice) -> LabelledArray:
        stored = self._group[name]
        dims = [axis[0].name.rpartition("/")[2] for axis in stored.dims]
        parts = tuple(at.get(dim, slice(None)) for dim in dims)
        kept = {
            dim: len(range(size)[part])
            for dim, size, part in zip(dims, stored.shape, parts, strict=True)
            if isinstance(part, slice)
        }
        require_small_array(f"The variable {name}", list(kept.values()))
        return LabelledArray(np.asarray(stored[parts], dtype=float), tuple(kept))

    def labels(self, name: str) -> tuple[str, ...]:
        return tuple(str(_text(label)) for label in self._whole(name))

    def dates(self, name: str) -> DateArray:
        unit, origin = re.split(r" since ", _text(self._group[name].attrs["units"]))
        seconds = np.round(self._whole(name) * float(_SECONDS[unit])).astype("timedelta64[s]")
        return (np.datetime64(origin[:19], "s") + seconds).astype("datetime64[D]")

    def _whole(self, name: str) -> Any:
        require_small_array(f"The variable {name}", self._group[name].shape)
        return self._group[name][()]


class LiveGroup:
    """An xarray `DataTree` or `Dataset`, or an ArviZ `InferenceData`."""

    def __init__(self, group: Any) -> None:
        self._group = group

    @property
    def attributes(self) -> Mapping[str, Any]:
        return self._group.attrs

    def __contains__(self, name: str) -> bool:
        return name in self._group or name in getattr(self._group, "coords", ())

    def child(self, name: str) -> "LiveGroup":
        return LiveGroup(self._group[name])

    def size(self, dim: str) -> int:
        return self._group.sizes[dim]

    def read(self, name: str, **at: int | slice) -> LabelledArray:
        array = self._group[name].isel(at, missing_dims="ignore")
        return LabelledArray(np.array(array.values, dtype=float), tuple(array.dims))

    def labels(self, name: str) -> tuple[str, ...]:
        return tuple(map(str, self._group[name].values))

    def dates(self, name: str) -> DateArray:
        return self._group[name].values.astype("datetime64[D]")


def _text(value: Any) -> Any:
    return value.decode() if isinstance(value, bytes) else value
