"""A digest of everything that goes into a kernel's machine code.

Numba freezes the value of each global that a kernel names, wherever it was defined. So the digest follows
values and not files: an edit recompiles the kernels that it can change, and no others.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

_LIBRARIES = {"llvmlite", "numba", "numpy", "scipy", *sys.stdlib_module_names}
_PLAIN = {int, float, bool, str, bytes, type(None)}


def fingerprint(*roots: Any) -> str:
    """Of functions, constants and types, and of all that they refer to, however indirectly."""
    words = [np.__version__, repr(numba.config.BOUNDSCHECK)]
    waiting: list[Any] = [roots]
    # Each value is kept beside its number, so that no later one takes its address.
    seen: dict[int, tuple[int, Any]] = {}
    while waiting:
        value = waiting.pop()
        if type(value) in _PLAIN or (type(value) is tuple and _PLAIN.issuperset(map(type, value))):
            words.append(repr(value))
        elif id(value) in seen:
            words.append(f"#{seen[id(value)][0]}")
        else:
            if callable(value):  # only through these can references go round in a circle
                seen[id(value)] = len(seen), value
            parts = _parts(value)
            words.append(f"{type(value).__name__}/{len(parts)}")
            waiting += parts
    return hashlib.sha256("\n".join(words).encode()).hexdigest()


def _parts(value: Any) -> list[Any]:
    """What a value consists of, as far as the compiler can tell."""
    match value:
        case tuple() | list():
            return [getattr(value, "_fields", None), *value]
        case set() | frozenset():
            return sorted(value, key=repr)
        case dict():
            return list(value.items())
        case np.ndarray() | np.generic():
            return [value.dtype, value.shape, value.strides, value.tobytes()]
        case np.dtype():
            return [value.str, value.subdtype, dict(value.fields or {})]
        case CodeType():
            return [
                value.co_code,
                value.co_consts,
                value.co_names,
                value.co_varnames,
                value.co_exceptiontable,
            ]
        case numba.types.Type():
            # The name of a named tuple's or an enumeration's type leaves out the order of its members.
            return [
                _text(value),
                *(getattr(value, key, None) for key in ("instance_class", "types", "dispatcher")),
            ]
        case ModuleType():
            return [value.__name__]
        case type() if issubclass(value, Enum):
            return [(name, member.value) for name, member in value.__members__.items()]
        case type():
            return [
                value.__qualname__,
                getattr(value, "_fields", None),
                getattr(value, "_field_defaults", None),
            ]
        case FunctionType() if _is_ours(value.__module__):
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            return [
                value.__code__,
                value.__defaults__,
                value.__kwdefaults__,
                enclosed,
                _globals(value, enclosed),
            ]
    if hasattr(value, "__wrapped__"):  # a kernel, a helper or an intrinsic
        return [
            value.__wrapped__,
            *(_settings(getattr(value, key, {})) for key in ("targetoptions", "locals")),
        ]
    return [_text(value)]


def _globals(function: FunctionType, enclosed: list[Any]) -> list[tuple[str, Any]]:
    """What each name in a function stands for, in its own module and in any of ours that it names."""
    names = list(dict.fromkeys(_names(function.__code__)))
    found = [(name, function.__globals__[name]) for name in names if name in function.__globals__]
    values, opened = [*enclosed, *(value for _, value in found)], set()
    for module in values:
        if isinstance(module, ModuleType) and _is_ours(module.__name__) and module not in opened:
            opened.add(module)
            members = {name: vars(module)[name] for name in names if name in vars(module)}
            found += members.items()
            values += members.values()
    return found


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] not in _LIBRARIES


def _text(value: Any) -> str:
    return re.sub(r" at 0x\w+", "", repr(value))


def _settings(given: dict[str, Any]) -> str:
    return repr({name: sorted(value) if isinstance(value, set) else value for name, value in given.items()})
