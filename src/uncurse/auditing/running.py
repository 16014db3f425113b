"""Running an audit's refits on threads, on a given executor, or on Dask."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral

from uncurse.auditing.result import Audit
from uncurse.auditing.trials import Refit, Simulation, run
from uncurse.errors import InputError
from uncurse.formats.plan_table import read_patterns
from uncurse.model.fitted import FittedModel
from uncurse.parallel import n_cores
from uncurse.planning.optimizing import best_plan
from uncurse.planning.problem import Problem
from uncurse.planning.rules.schema import read_rules
from uncurse.planning.settings import Settings
from uncurse.progress import steps

MAX_REFITS = 10_000


def check_request(settings: Settings, refits: int, executor: Executor | None, scheduler: str | None) -> None:
    """Refuse what an audit cannot do, before anything is fitted."""
    if not isinstance(refits, Integral) or not 2 <= refits <= MAX_REFITS:
        raise InputError(f"An audit takes 2 to {MAX_REFITS:,} refits, not {refits!r}.")
    if executor is not None and scheduler is not None:
        raise InputError("Give an executor or a scheduler, not both.")
    has_goal = read_rules(settings.rules, settings.goal).goal is not None
    if settings.budget is not None or has_goal or settings.by in ("period", "month"):
        raise InputError(
            "An audit checks the split of today's budget over channels or geos. Leave out the budget, the "
            "goal and --by period."
        )


def run_audit(
    model: FittedModel, settings: Settings, refits: int, executor: Executor | None, scheduler: str | None
) -> Audit:
    plan, portable = best_plan(Problem.of(model, settings)), _without_files(settings)
    simulations = [Simulation.drawn(model, portable, index) for index in range(refits)]
    with _workers(executor, scheduler) as workers:
        futures = [workers.submit(run, simulation) for simulation in simulations]
        try:
            for _ in steps(as_completed(futures), "Refitting simulated histories", refits):
                pass
        finally:
            for future in futures:
                future.cancel()  # after an interrupt, so that only the running refits are waited for
    trials = [
        Refit(simulation.world, error=f"{type(error).__name__}: {error}")
        if (error := future.exception())
        else future.result()
        for simulation, future in zip(simulations, futures, strict=True)
    ]
    return Audit.of(plan, trials)


def _without_files(settings: Settings) -> Settings:
    """The settings with their files read, since a worker may be on another machine."""
    rules = None if settings.rules is None else read_rules(settings.rules).model_dump(exclude_defaults=True)
    plain_pattern = settings.pattern is None or str(settings.pattern).lower() == "flat"
    return replace(
        settings, rules=rules, pattern=settings.pattern if plain_pattern else read_patterns(settings.pattern)
    )


@contextmanager
def _workers(executor: Executor | None, scheduler: str | None) -> Iterator[Executor]:
    if executor is not None:
        yield executor
    elif scheduler is None:
        with ThreadPoolExecutor(n_cores()) as threads:  # the sampler and the kernels release the GIL
            yield threads
    else:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError(
                "--scheduler needs Dask. Install it with: pip install 'dask[distributed]'"
            ) from error
        try:
            client = Client(scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {scheduler}: {error}. Check the address."
            ) from error
        with client:
            yield client.get_executor(pure=False)
