"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from uncurse.errors import InputError

_drafts: set[str] = set()


def require_new_output(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse an output whose folder is missing, or that would overwrite an input."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if path.exists() and any(given and given.exists() and path.samefile(given) for given in inputs):
        raise InputError(f"The output {path} is also an input. Choose another name for the output.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block finishes.

    An earlier file's permissions are kept, and a link still leads to the file.
    """
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"Cannot write {path}: it is read-only, or not a file. Choose another name.")
        with TemporaryDirectory(dir=target.parent, prefix=".uncurse-") as folder:
            _drafts.add(folder)
            draft = Path(folder, path.name)
            yield draft
            if target.exists():
                _copy_permissions(target, draft)
            draft.replace(target)
        _drafts.remove(folder)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Any earlier file is unchanged; choose another "
            "place or free some space."
        ) from error


def _copy_permissions(earlier: Path, draft: Path) -> None:
    """As far as the user and the file system allow: only an administrator can give a file away."""
    status = earlier.stat()
    for owner in (-1, status.st_uid) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(draft, owner, status.st_gid)
    with suppress(OSError):
        shutil.copymode(earlier, draft)


def discard_drafts() -> None:
    """Remove what is half written, for a process that is about to end without unwinding."""
    for folder in list(_drafts):
        shutil.rmtree(folder, ignore_errors=True)
