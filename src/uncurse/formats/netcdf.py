"""Opening a netCDF-4 file that may be damaged."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

_HEAP = b"GCOL\x01"
_HEADER = struct.Struct("<H6xQ")  # an index, and a size in bytes


@contextmanager
def open_netcdf(path: Path) -> Iterator[Any]:
    """The file as a read-only `h5py.File`. Damage raises a ValueError, OSError or KeyError."""
    with _HeapChecking(path) as raw, h5py.File(raw) as file:
        yield file


class _HeapChecking(io.FileIO):
    """A file that checks each of HDF5's global heaps as it is read.

    These hold all text and have no checksum. On a zeroed entry, such as a broken copy leaves, the HDF5
    library loops for ever, and Ctrl-C does not stop it.
    """

    def readinto(self, buffer: Any) -> int | None:
        start = self.tell()
        count = super().readinto(buffer)
        if memoryview(buffer)[: len(_HEAP)] == _HEAP:
            resume = self.tell()
            self._check_heap(start)
            self.seek(resume)
        return count

    def _check_heap(self, start: int) -> None:
        end, at = start + self._header(start)[1], start + _HEADER.size
        while end - at >= _HEADER.size:
            index, size = self._header(at)
            # Entry 0 is the free space, whose size includes its header. The others are padded to 8 bytes.
            step = _HEADER.size + -(-size // 8) * 8 if index else size
            if not 0 < step <= end - at:
                raise ValueError("its names and settings are corrupt")
            at += step

    def _header(self, at: int) -> tuple[int, int]:
        self.seek(at)
        return _HEADER.unpack(self.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
