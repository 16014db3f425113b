"""Install into empty environments outside the checkout, and run the main jobs there.

    python tests/check_install.py 3.11 3.12 /path/to/python3.13

Each Python gets a wheel with the lowest dependencies that have wheels for it, and the last commit, by its git
URL, with the newest. It needs `uv`, and takes a few minutes for each, most of them compiling.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from formats.peer_models import archives

CHECKOUT = Path(__file__).resolve().parents[1]
MODELS = ("pymc-marketing-1.3.0/two_dims.nc", "meridian-2.1.0/national.binpb")
# Between them, these jobs and the planner use every dependency.
JOBS = (
    "--help",
    "fit history.csv --country US -o model.nc",
    "plan model.nc --rules rules.toml -o plan.html",
    "plan two_dims.nc --by geo",
    "plan national.binpb -o plan.xlsx",
    "plan national.binpb -o plan.csv",
    "score national.binpb plan.csv",
    "choose estimates.xlsx",
)


VARIABLES = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "NUMBA"))}


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, env=VARIABLES, capture_output=True, text=True, check=False)
    if done.returncode or "Warning:" in done.stderr:
        raise SystemExit(f"Failed: {' '.join(map(str, command))}\n{done.stderr}")
    return done.stdout


def install(python, resolution, folder):
    """The folder of the new environment's programs."""
    run("uv", "venv", "--python", python, "env", folder=folder)
    pip, package = ("uv", "pip", "install", "--python", "env"), f"git+{CHECKOUT.as_uri()}"
    if resolution == "lowest":
        run("uv", "build", "--wheel", "--out-dir", folder, CHECKOUT, folder=folder)
        (package,) = folder.glob("*.whl")
        # Only requirements that are named directly are taken at their lowest.
        lowest = ("--resolution", "lowest-direct", "--only-binary", ":all:")
        run(*pip, *lowest, "-r", CHECKOUT / "pyproject.toml", folder=folder)
    run(*pip, package, folder=folder)
    return folder / "env" / ("Scripts" if os.name == "nt" else "bin")


def use_planner(programs, folder):
    """Start it, upload the fitted model, plan, and export the rules."""
    command = [programs / "uncurse", "app", "--no-browser", "--folder", folder / "planner"]
    with subprocess.Popen(command, env=VARIABLES, stdout=subprocess.PIPE, text=True) as planner:
        try:
            address, browser = planner.stdout.readline().strip(), build_opener(ProxyHandler({}))
            browser.open(address).close()

            def post(path, body):
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                with browser.open(f"{address.replace('?token=', '')}/{path}", content) as reply:
                    return reply.read().decode()

            upload = json.loads(post("uploads?name=model.nc", (folder / "model.nc").read_bytes()))["upload"]
            model = json.loads(post("open", {"source": upload}))["goto"].removesuffix("/what-if")
            post(f"{model}/plan", {"max_moved": "1000"})
            if "max_moved" not in tomllib.loads(post(f"{model}/export/rules.toml", {"max_moved": "1000"})):
                raise SystemExit("The planner's rules file lacks its rule.")
        finally:
            planner.terminate()


def use(programs, folder):
    """Run the jobs, and return the example's plan."""
    shutil.copy(CHECKOUT / "examples" / "history.csv", folder)
    for name in MODELS:
        archives.unpacked(name, folder)
    (folder / "rules.toml").write_text("[channels.tv_spend]\nmax_multiple = 1.2\n")
    (folder / "estimates.csv").write_text("name,estimate,se\na,1,0.5\nb,2,0.5\nc,1.5,1\n")
    as_workbook = "import pandas; pandas.read_csv('estimates.csv').to_excel('estimates.xlsx', index=False)"
    run(programs / "python", "-c", as_workbook, folder=folder)
    plan = json.loads(run(programs / "uncurse", "plan", "history.csv", "--json", folder=folder))
    for job in JOBS:
        run(programs / "uncurse", *job.split(), folder=folder)
    use_planner(programs, folder)
    if abs(sum(arm["spend"] for arm in plan["channels"]) / plan["budget"] - 1) > 1e-6:
        raise SystemExit("The example's plan does not add up to its budget.")
    return plan


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pythons", nargs="+")
    parser.add_argument("--only", choices=["lowest", "newest"])
    given = parser.parse_args()
    for python in given.pythons:
        for resolution in [given.only] if given.only else ["lowest", "newest"]:
            with tempfile.TemporaryDirectory() as scratch:
                plan = use(install(python, resolution, Path(scratch)), Path(scratch))
            print(
                f"{python}, {resolution}: expected uplift {plan['expected_uplift']['mean']:,.0f}", flush=True
            )
