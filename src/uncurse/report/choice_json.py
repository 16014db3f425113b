"""A choice's JSON in pieces. Built whole, that of a million options would take gigabytes."""

import json
from collections.abc import Iterator
from dataclasses import replace

from uncurse.choosing.result import Choice

_OPTIONS_AT_A_TIME = 10_000
_encode = json.JSONEncoder(allow_nan=False).encode


def json_pieces(choice: Choice) -> Iterator[str]:
    """Text that parses to `choice.to_dict()`, with a line for each group."""
    # Each dictionary ends with its list, so leaving off "]}" leaves that list open.
    yield _encode(replace(choice, groups=()).to_dict()).removesuffix("]}")
    for at, group in enumerate(choice.groups):
        yield "," * bool(at) + "\n" + _encode(group.to_dict(slice(0))).removesuffix("]}")
        for start in range(0, len(group), _OPTIONS_AT_A_TIME):
            options = group.to_dict(slice(start, start + _OPTIONS_AT_A_TIME))["options"]
            yield ", " * bool(start) + _encode(options)[1:-1]
        yield "]}"
    yield "\n]}\n"
