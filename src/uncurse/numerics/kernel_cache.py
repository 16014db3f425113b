"""The disk cache of compiled kernels. This is the only module that knows numba's cache from inside.

By itself that cache stops a run on a full disk or without a folder to write to, misses a change to a
callee in another file, and can pair an index with another kernel's code after a failed or parallel write.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import isfunction, ismodule
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys

from uncurse import progress


def cached(compiled: Any, function: Callable[..., Any]) -> Any:
    """Cache beside the source, or else in the user's cache folder. With neither, only compile."""
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        compiled._cache = _NoCache()
    return compiled


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, *_: Any) -> None:
        progress.announce(
            "Compiling on every run, since no cache folder can be written. Set NUMBA_CACHE_DIR to one."
        )


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _Labelled(self._cache_file)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Cached code needs only numba's runtime. The base class also imports the compiler, in 0.3 s.
        rtsys.initialize(context)
        found = None
        with suppress(OSError):
            found = self._load_overload(signature, context)
        if found is None:
            progress.announce("Compiling for this machine. Later runs like this one will be faster.")
        return found

    def save_overload(self, *entry: Any) -> None:
        with suppress(OSError):
            super().save_overload(*entry)

    def _index_key(self, *key: Any) -> tuple[Any, ...]:
        return *super()._index_key(*key), *sorted(map(_digest, _callee_files(self._py_func)))


class _Labelled:
    """Cache files whose code is stored with its key, and used only under that key."""

    def __init__(self, files: Any) -> None:
        self._files, self.flush = files, files.flush

    def save(self, key: Any, code: Any) -> None:
        self._files.save(key, (key, code))

    def load(self, key: Any) -> Any:
        stored = self._files.load(key)
        return stored[1] if stored and stored[0] == key else None


def _callee_files(function: Any) -> set[str]:
    """The other files that hold something that a function calls, however indirectly."""
    seen, waiting = {function}, [function]
    while waiting:
        caller = waiting.pop()
        names = caller.__code__.co_names
        found = [caller.__globals__.get(name) for name in names]
        found += [vars(module).get(name) for module in found if ismodule(module) for name in names]
        for callee in (getattr(each, "py_func", each) for each in found if callable(each)):
            if isfunction(callee) and callee not in seen and _is_ours(callee):
                seen.add(callee)
                waiting.append(callee)
    return {each.__code__.co_filename for each in seen} - {function.__code__.co_filename}


def _is_ours(function: Any) -> bool:
    return function.__module__.partition(".")[0] not in ("numpy", "numba", *sys.stdlib_module_names)


@cache
def _digest(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()
