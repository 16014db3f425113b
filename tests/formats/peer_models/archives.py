"""The archives of small models that the real peers saved. The `make_` scripts beside them wrote them."""

import tarfile
from functools import cache
from pathlib import Path


@cache
def _contents():
    files = {}
    for path in sorted(Path(__file__).parent.glob("*.tar.xz")):
        with tarfile.open(path) as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                name = f"{path.name.removesuffix('.tar.xz')}/{Path(member.name).name}"
                files[name] = archive.extractfile(member).read()
    return files


def names(*suffixes):
    """Files as "meridian-2.1.0/national.binpb"."""
    return sorted(name for name in _contents() if name.endswith(suffixes))


def content(name):
    return _contents()[name]


def unpacked(name, folder):
    """The path of a fresh copy in `folder`."""
    path = folder / Path(name).name
    path.write_bytes(content(name))
    return path
