"""One simulated history: a known truth, a refit, a plan, and what that plan really brings."""

from dataclasses import dataclass, replace

import numpy as np

from uncurse.arrays import ratio
from uncurse.auditing.resimulating import one_draw, resimulate
from uncurse.data.history import History
from uncurse.fitting.fit import fit_history
from uncurse.model.fitted import FittedModel
from uncurse.model.settings import FitSettings
from uncurse.parallel import single_threaded_blas
from uncurse.planning.optimizing import best_plan
from uncurse.planning.problem import Problem
from uncurse.planning.settings import Settings
from uncurse.response.model import MediaModel

AS_FITTED, NO_GAIN = "as fitted", "today is best"
# A trial needs a mean and a rough interval, and its Monte Carlo error averages out over trials.
_SHORT_FIT = {"chains": 2, "draws": 150, "tune": 200, "retries": 1, "validate": False, "cores": 1}


@dataclass(frozen=True)
class Refit:
    """What one refit's plan claimed, with its interval, and what it truly brings; or why it failed."""

    world: str
    claimed: float | None = None
    claimed_low: float | None = None
    claimed_high: float | None = None
    true: float | None = None
    converged: bool | None = None
    error: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """All that a worker needs. Its result depends on nothing else."""

    world: str
    truth: MediaModel
    history: History
    fitting: FitSettings
    planning: Settings

    @classmethod
    def drawn(cls, model: FittedModel, planning: Settings, index: int) -> "Simulation":
        """Even trials take a posterior draw as the truth; odd ones level that draw's marginal returns."""
        rng = np.random.default_rng([planning.seed, index])
        truth, world = one_draw(model, int(rng.integers(model.n_draws))), (AS_FITTED, NO_GAIN)[index % 2]
        truth = truth if world == AS_FITTED else levelled(truth, planning)
        fitting = replace(model.settings, seed=int(rng.integers(2**31)), **_SHORT_FIT)  # type: ignore[arg-type]
        return cls(world, truth, resimulate(model, truth.channels, rng), fitting, planning)


@single_threaded_blas()
def run(simulation: Simulation) -> Refit:
    refitted = fit_history(simulation.history, simulation.fitting)
    plan = best_plan(Problem.of(refitted, simulation.planning))
    truth = _plainly(simulation.truth, simulation.planning).task
    gain = truth.surface.total(np.array([arm.spend for arm in plan.channels]))[0] - truth.today_total
    claim = plan.expected_uplift
    assert claim is not None
    return Refit(
        simulation.world, claim.mean, claim.low, claim.high, float(gain[0]), not refitted.source.warnings
    )


def levelled(truth: MediaModel, planning: Settings) -> MediaModel:
    """A truth under which today's plan is the best: concave curves, with one marginal return for all."""
    concave = tuple(
        replace(
            channel, saturation=replace(channel.saturation, shape=np.minimum(channel.saturation.shape, 1.0))
        )
        for channel in truth.channels
    )
    surface = _plainly(replace(truth, channels=concave), planning).task.surface
    current = surface.arms.current
    assert current is not None
    slope = surface.evaluate(current)[1][0]
    factors = np.where(slope > 0, ratio(slope @ current / current.sum(), slope), 1.0).reshape(
        len(concave), 1, -1
    )
    channels = tuple(
        replace(channel, saturation=replace(channel.saturation, height=channel.saturation.height * factor))
        for channel, factor in zip(concave, factors, strict=True)
    )
    return replace(truth, channels=channels)


def _plainly(truth: MediaModel, planning: Settings) -> Problem:
    return Problem.of(truth, replace(planning, pool=False, pool_prior=None))
