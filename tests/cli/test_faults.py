"""Limits, interrupts, full disks and read-only installs, each in a process of its own."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and signals")

# A command line with one more command, whose body is given.
COMMAND = """
import pathlib, resource, signal, sys, time
from uncurse.cli.app import app, main
signal.signal(signal.SIGINT, signal.default_int_handler)

@app.command()
def trial():
{}

sys.argv[1:] = ["trial"]
main()
"""
CAP = """
import numpy as np, builders, dataclasses, uncurse
from uncurse.api import optimize
from uncurse.response import log_link, sampled
pages = int(pathlib.Path("/proc/self/statm").read_text().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**28,) * 2)
def model(n_draws, n_channels, n_geos, **options):
    one = builders.root("c", np.ones(n_draws), np.ones((60, n_geos)))
    channels = (dataclasses.replace(one, name=f"c{i}") for i in range(n_channels))
    return builders.model(*channels, geos=tuple(map(str, range(n_geos))), **options)
def grid(*shape):
    return uncurse.Curves.from_grid(np.arange(shape[-1]), np.broadcast_to(np.float32(1), shape))
"""


def start(body, folder, **variables):
    script = COMMAND.format(textwrap.indent(textwrap.dedent(body), "    "))
    path = os.pathsep.join([str(folder), *sys.path])
    return subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def run(body, folder, **variables):
    with start(body, folder, **variables) as process:
        out, err = process.communicate(timeout=120)
    return process.returncode, out, err


def test_sizes_are_refused_before_their_memory_is_asked_for(tmp_path):
    refusals = {
        "grid(200_001, 100, 10)": "200,001 draws is above the limit of 200,000",
        "grid(100, 20_001, 50)": "20,001 arms is above",
        "grid(10_000, 1_000, 26)": "260,000,000 sampled responses is above",
        "optimize(model(100_000, 40, 50), by='geo')": "Use fewer draws, or plan by channel",
        "optimize(model(10, 300, 100), by='geo')": "30,000 arms is above",
        "optimize(model(100_000, 40, 1), by='period')": "plan fewer periods or by month",
    }
    attempts = f"""
for call in {list(refusals)}:
    try:
        eval(call)
    except uncurse.InputError as error:
        print(error)
grid(10_000, 100, 100)
"""
    code, out, err = run(CAP + attempts, tmp_path)
    for cause, message in zip(refusals.values(), out.splitlines(), strict=True):
        assert cause in message
    # The last is within the limits, but not within this machine's memory.
    assert (code, err.count("\n")) == (2, 1)
    assert err.startswith("Error: This needs more memory than is free")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_waits_for_no_thread_and_leaves_the_earlier_output_whole(number, tmp_path):
    (tmp_path / "plan.csv").write_text("earlier")
    body = """
    from concurrent.futures import ThreadPoolExecutor
    from uncurse.formats.atomic import replacing
    with replacing(pathlib.Path("plan.csv")) as draft, ThreadPoolExecutor() as pool:
        draft.write_text("half")
        waiting = pool.submit(time.sleep, 600)
        print(flush=True)
        while not waiting.done():
            time.sleep(0.01)
    """
    with start(body, tmp_path) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert process.communicate(timeout=120) == ("", "")
    assert process.returncode == -number
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"plan.csv": "earlier"}


def test_a_full_disk_leaves_each_earlier_output_whole(tmp_path):
    earlier = {f"plan.{suffix}": "earlier" for suffix in ("csv", "json", "html", "xlsx")}
    for name, text in earlier.items():
        (tmp_path / name).write_text(text)
    body = f"""
    import builders, os, uncurse
    plan = uncurse.optimize(builders.problem_p())
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    for name in {list(earlier)}:
        try:
            uncurse.write(plan, name)
        except uncurse.InputError as error:
            print(error, flush=True)
    os.dup2(os.open("/dev/full", os.O_WRONLY), 1)
    print(plan)
    """
    code, out, err = run(body, tmp_path)
    assert out.count("Any earlier file is unchanged") == len(earlier)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == earlier
    assert (code, "Traceback" in err) == (2, False)
    assert err.endswith("Error: Cannot write the output: No space left on device. Free some space.\n")


def test_kernels_run_and_are_cached_wherever_that_is_possible(tmp_path):
    def write_callee(factor):
        (tmp_path / "callee.py").write_text(
            "from uncurse.numerics.compiling import helper\n"
            f"@helper\ndef times(x):\n    return {factor} * x\n"
        )

    def outcome(home="home", prelude=""):
        body = f"{prelude}\nimport caller\nprint(caller.scaled(1), caller.scaled(1.0))"
        variables = {"HOME": str(tmp_path / home), "XDG_CACHE_HOME": str(tmp_path / home)}
        code, out, err = run(body, tmp_path, NUMBA_CACHE_DIR="", **variables)
        assert code == 0, err
        return out.strip(), [line.partition(",")[0].partition(".")[0] for line in err.splitlines()]

    (tmp_path / "caller.py").write_text(
        "from callee import times\nfrom uncurse.numerics.compiling import kernel\n"
        "@kernel\ndef scaled(x):\n    return times(x)\n"
    )
    (tmp_path / "__pycache__").touch()  # not even root can make a folder where a file is
    write_callee(2)
    compiling = ["Compiling for this machine"]
    assert outcome() == ("2 2.0", compiling)
    assert outcome() == ("2 2.0", [])
    write_callee(3)
    assert outcome(prelude="resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))") == ("3 3.0", compiling)
    assert outcome(home="__pycache__") == ("3 3.0", ["Compiling on every run"])


@pytest.mark.parametrize(
    ("redirect", "code", "error"),
    [
        (">&-", 0, ""),
        (">&- 2>&-", 0, ""),
        ("1</dev/null", 2, "Error: Cannot write the output: Bad file descriptor. Send it somewhere else.\n"),
        ("", 1, ""),  # into a pipe whose reader has gone
    ],
)
@pytest.mark.parametrize("printing", ["print('{}')", "open_console().print('plan')"])
def test_a_closed_standard_output_gives_no_traceback(printing, redirect, code, error, tmp_path):
    body = (
        f"from uncurse.report.terminal.console import open_console; pathlib.Path('done').touch(); {printing}"
    )
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        ["sh", "-c", f'exec "$0" -c "$1" {redirect}', sys.executable, COMMAND.format(f"    {body}")],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdout=writer,
        stderr=subprocess.PIPE,
        text=True,
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, error)
    assert (tmp_path / "done").exists()


def test_a_bundler_that_aborts_is_an_error_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "plan.html").write_text("earlier")
    body = """
    import builders, uncurse
    plan = uncurse.optimize(builders.problem_p())
    resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30,) * 2)
    plan.save("plan.html")
    """
    code, _, err = run(body, tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert (code, "Traceback" in err) == (2, False)
    assert "Error: Cannot bundle the page's chart library" in err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"plan.html": "earlier"}


def test_a_chart_that_cannot_be_drawn_is_an_error_too(tmp_path):
    body = """
    import builders, uncurse
    chart = uncurse.optimize(builders.problem_p()).chart("allocation")
    resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30,) * 2)
    chart.save("chart.svg")
    """
    code, _, err = run(body, tmp_path)
    assert (code, "Traceback" in err, list(tmp_path.iterdir())) == (2, False, [])
    assert "Error: Cannot draw the chart" in err
