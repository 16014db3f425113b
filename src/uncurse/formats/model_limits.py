"""The largest model that is read. Each limit is checked before anything of that size is allocated."""

import math
from collections.abc import Sequence

from uncurse.errors import InputError

LIMITS = {
    "channels": 1_000,
    "geos": 10_000,
    "periods": 20_000,
    "lags": 2_000,
    "draws": 200_000,
    "numbers": 100_000_000,
    "bytes": 2_000_000_000,
    # The text protobuf parser takes about a hundred times a file's size in memory.
    "bytes of text": 30_000_000,
}
_WAYS_OUT = {"numbers": "with fewer draws", "bytes": "with fewer draws", "bytes of text": "as .binpb"}


def require_within_limits(subject: str, **counts: int) -> None:
    """Refuse counts, named as in `LIMITS`, that pass their limit."""
    for unit, count in counts.items():
        if count > LIMITS[unit]:
            raise InputError(
                f"{subject} has {count:,} {unit}, above the limit of {LIMITS[unit]:,}. Save the model "
                f"{_WAYS_OUT.get(unit, f'with fewer {unit}')}."
            )


def require_small_array(subject: str, shape: Sequence[int]) -> None:
    require_within_limits(subject, numbers=math.prod(shape))
