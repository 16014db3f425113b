"""The disk cache of compiled kernels. This is the only module that knows numba from inside.

By itself numba's cache stops a run on a full disk or without a folder to write to, misses a change to a
callee or a constant in another file, and can pair an index with another kernel's code after a failed or
parallel write. Its private names may change in any release, so whatever goes wrong with them is met by
compiling: that costs time, and cannot change a number.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

from uncurse import progress
from uncurse.numerics.aside import is_worth_another_look
from uncurse.numerics.fingerprint import fingerprint

_FIRST_RUN = "Compiling for this machine. Later runs like this one will be faster."
_NO_FOLDER = "Compiling on every run, since no cache folder can be written. Set NUMBA_CACHE_DIR to one."
_UNKNOWN_RELEASE = (
    f"Compiling on every run, since the cache of numba {numba.__version__} is not understood. Upgrade "
    "uncurse, or install an earlier numba."
)


def cached(compiled: Any, function: Callable[..., Any], settings: dict[str, Any]) -> Any:
    """Cache beside the source, or else in the user's cache folder. With neither, only compile."""
    with suppress(Exception):
        compiled._cache = _Cache(function, settings, compiled._cache)
    return compiled


class _Cache:
    """Numba's cache, with each signature joined to the kernel's fingerprint. It never raises."""

    def __init__(self, function: Callable[..., Any], settings: dict[str, Any], no_cache: Any) -> None:
        self._function, self._settings, self._no_cache = function, settings, no_cache
        self._store: Any = None
        self._notice = _FIRST_RUN
        try:
            from numba.core.caching import FunctionCache

            store = FunctionCache(function)
            store._cache_file = _Labelled(store._cache_file)
            self._store = store
        except Exception as error:  # noqa: BLE001
            self._notice = _NO_FOLDER if isinstance(error, RuntimeError) else _UNKNOWN_RELEASE

    def __getattr__(self, name: str) -> Any:
        """All else that numba asks of a cache is answered as if there were none."""
        return getattr(self._no_cache, name)

    def load_overload(self, *request: Any, **named: Any) -> Any:
        found = None
        try:
            if self._store is not None:
                found = self._load(*request, **named)
        except Exception:  # noqa: BLE001
            self._store, self._notice = None, _UNKNOWN_RELEASE
        if found is None:
            progress.announce(self._notice)
            with suppress(Exception):
                if self._store is not None and is_worth_another_look(self._function, request[0]):
                    found = self._load(*request, **named)
        return found

    def save_overload(self, *entry: Any, **named: Any) -> None:
        with suppress(Exception):
            signature, code = entry
            self._store.save_overload(self._key(signature), code, **named)

    def _load(self, signature: Any, context: Any) -> Any:
        from numba.core.runtime import rtsys

        # Cached code needs only numba's runtime. Its own `load_overload` also imports the compiler, in 0.3 s.
        rtsys.initialize(context)
        return self._store._load_overload(self._key(signature), context)

    def _key(self, signature: Any) -> tuple[Any, str]:
        arguments = getattr(signature, "args", signature)
        return signature, fingerprint(self._function, self._settings, arguments)


class _Labelled:
    """Cache files whose code is stored with its key, and used only under that key."""

    def __init__(self, files: Any) -> None:
        self._save, self._load, self.flush = files.save, files.load, files.flush

    def save(self, key: Any, code: Any) -> None:
        self._save(key, (key, code))

    def load(self, key: Any) -> Any:
        try:
            stored = self._load(key)
        except Exception:  # noqa: BLE001
            # A file is damaged, or names a class that is gone. Nothing could be saved beside it.
            with suppress(OSError):
                self.flush()
            return None
        return stored[1] if stored and stored[0] == key else None
