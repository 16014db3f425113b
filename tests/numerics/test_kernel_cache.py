"""A cached kernel is used only while nothing that it depends on has changed."""

import importlib
import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core import caching

from uncurse import progress

# What the kernel uses, in a file of its own. Each edit below changes the kernel's answer.
PARTS = """
import enum, typing
import numpy as np
from numba import njit, types
from numba.extending import intrinsic, register_jitable
from uncurse.numerics.compiling import helper

FIRST, SECOND = 0, 1
FACTORS = (2.0, 3.0)
TABLE = np.array([5.0, 7.0])
RECORD = np.dtype([("a", float), ("b", float)])
DEEP = 11.0
NESTED = 13.0

class Side(enum.IntEnum):
    LEFT = 17

class Built(typing.NamedTuple):
    near: float; far: float

class Given(typing.NamedTuple):
    low: float; high: float

@register_jitable
def deep(x):
    return DEEP * x

@helper
def times(x, by=19.0):
    return deep(x) * by + 23.0

def enclosing(constant):
    return helper(lambda x: constant * x)

enclosed = enclosing(29.0)

@intrinsic
def literal(_):
    return types.float64(), lambda context, *_: context.get_constant(types.float64, 31.0)

def unrelated():
    return "report"
"""
KERNEL = """
import parts
from parts import FIRST, Built, Side, enclosed, literal, times
from uncurse.numerics.compiling import kernel

@kernel
def total(x, given):
    def inner():
        return parts.NESTED
    constants = x[FIRST] + parts.FACTORS[0] + parts.TABLE[0] + Side.LEFT.value + inner() + literal()
    fields = x.view(parts.RECORD)[0].a + Built(1.0, 2.0).near + given.low
    return constants + fields + times(1.0) + enclosed(1.0)
"""
TOTAL = 100 + 2 + 5 + 17 + 13 + 31 + 100 + 1 + 1000 + 11 * 19 + 23 + 29
EDITS = {
    "a constant": ("= 0, 1", "= 1, 0", 100),
    "a tuple": ("(2.0, 3.0)", "(3.0, 2.0)", 1),
    "an array": ("[5.0, 7.0]", "[7.0, 5.0]", 2),
    "a record's fields": ('("a", float), ("b", float)', '("b", float), ("a", float)', 100),
    "a callee's callee's constant": ("11.0", "12.0", 19),
    "an inner function's constant": ("13.0", "14.0", 1),
    "an enumeration": ("17", "18", 1),
    "a named tuple that is built": ("near: float; far", "far: float; near", 1),
    "a named tuple that is given": ("low: float; high", "high: float; low", 1000),
    "a default": ("19.0", "20.0", 11),
    "a helper": ("23.0", "24.0", 1),
    "a closure": ("29.0", "30.0", 1),
    "an intrinsic": ("31.0", "32.0", 1),
}


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Import a module afresh, as a new process would, beside the given text of `parts`."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "kernels.py").write_text(KERNEL)

    def forget():
        for name in ("parts", "kernels"):
            sys.modules.pop(name, None)

    def afresh(name, parts=PARTS):
        (tmp_path / "parts.py").write_text(parts)
        forget()
        importlib.invalidate_caches()
        return importlib.import_module(name)

    yield afresh
    forget()


@pytest.fixture
def run(imported):
    """The kernel's answer, and whether it came from the cache."""

    def answer(parts=PARTS):
        module = imported("kernels", parts)
        total = module.total(np.array([100.0, 200.0]), module.parts.Given(1000.0, 2000.0))
        return total, bool(module.total.stats.cache_hits)

    return answer


def test_an_edit_in_another_file_is_seen_and_an_unrelated_one_costs_nothing(run):
    assert run() == (TOTAL, False)
    assert run("# A remark\n" + PARTS.replace('"report"', '"page"')) == (TOTAL, True)
    for name, (old, new, change) in EDITS.items():
        assert run(PARTS.replace(old, new)) == (TOTAL + change, False), name
    assert run(PARTS.replace("@helper", "@njit(fastmath=True)")) == (TOTAL, False)
    assert run() == (TOTAL, True)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_replaced(run, tmp_path, suffix):
    run()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:60])
    assert [run(), run()] == [(TOTAL, False), (TOTAL, True)]


SURPRISES = {
    "no class": lambda patch: patch.delattr(caching, "FunctionCache"),
    "other arguments": lambda patch: patch.setattr(caching.FunctionCache, "__init__", lambda *_, more: None),
    "no files": lambda patch: patch.setattr(caching.FunctionCache, "__init__", lambda *_: None),
    "no loading": lambda patch: patch.delattr(caching.Cache, "_load_overload"),
    "no runtime": lambda patch: patch.delattr("numba.core.runtime.rtsys"),
}


@pytest.mark.parametrize("surprise", SURPRISES)
def test_a_numba_that_is_not_understood_still_compiles(run, monkeypatch, capsys, surprise):
    run()
    SURPRISES[surprise](monkeypatch)
    with progress.one_notice():
        assert run() == (TOTAL, False)
    assert f"numba {numba.__version__} is not understood" in capsys.readouterr().err


def test_a_numba_that_cannot_save_still_compiles(run, monkeypatch):
    monkeypatch.delattr(caching.Cache, "_save_overload")
    assert [run(), run()] == [(TOTAL, False)] * 2


def test_every_kernel_has_the_same_fingerprint_in_each_process():
    script = """
import importlib, pathlib, sys, uncurse, numba.extending
from uncurse.numerics.fingerprint import fingerprint
root = pathlib.Path(uncurse.__file__).parent
paths = sorted(path for path in root.rglob("*.py") if b"numerics.compiling" in path.read_bytes())
for path in paths[:: int(sys.argv[1])]:
    module = importlib.import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
    for name, value in vars(module).items():
        if numba.extending.is_jitted(value):
            print(module.__name__, name, fingerprint(value))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script, order], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        ).splitlines()
        for order, seed in (("1", "1"), ("-1", "2"))
    )
    assert len(first) > 20
    assert sorted(first) == sorted(second)


ASIDE = """
import os
from uncurse.numerics import aside
from uncurse.numerics.compiling import kernel

@kernel
def early(x):
    return x + 1

@kernel
def late(x):
    return x + 2

def exercise():
    assert not os.environ["BROKEN"]
    late(1.0)

aside.n_cores = lambda: 2
aside.compile_aside(late, exercise, lambda signature: True)
"""


@pytest.mark.parametrize("broken", ["", "yes"])
def test_a_later_kernel_is_compiled_by_a_second_process_or_else_here(tmp_path, broken):
    (tmp_path / "two.py").write_text(ASIDE)
    code = "import two; print(two.early(1.0), two.late(1.0), bool(two.late.stats.cache_hits))"
    variables = os.environ | {"BROKEN": broken, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", code],
        cwd=tmp_path,
        env=variables,
        capture_output=True,
        text=True,
    )
    assert (done.stdout, done.stderr) == (f"2.0 3.0 {not broken}\n", "")
