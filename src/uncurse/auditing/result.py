"""An audit's findings."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from uncurse.auditing.trials import AS_FITTED, NO_GAIN, Refit
from uncurse.errors import UncurseError
from uncurse.inference.estimate import Estimate
from uncurse.inference.plain import as_frame, as_plain
from uncurse.planning.results.base import Context, Result, Uplift
from uncurse.planning.results.plan import Plan

if TYPE_CHECKING:
    import pandas as pd

_RESAMPLES = 2000
_ENOUGH = 20  # refits in each half


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Result):
    """How plans fared on simulated histories with the user's own spend and noise.

    Attributes
    ----------
    expected_uplift
        What the user's own plan claims.
    mean_claimed, mean_true, prob_loses, coverage
        Where the truth is a posterior draw: the refits' mean claim and what their plans truly bring, the
        share that bring less than today's plan, and the share whose interval holds the truth.
    share_arriving
        `mean_true` over `mean_claimed`, with a bootstrap interval; None if nothing is claimed.
    null_claimed, null_true, prob_by_chance
        Where today's plan is already the best: the mean claim, what following it costs, and how often
        the claim is at least the user's, as `(1 + count) / (1 + refits)`.
    n_by_chance, n_null
        That count, and the refits that it is out of.
    n_failed, n_unconverged
        A failed refit has no figures and keeps its row in `trials`. One that has not converged counts.
    """

    budget: float
    expected_uplift: Uplift
    share_arriving: Estimate | None
    mean_claimed: float
    mean_true: float
    prob_loses: float
    coverage: float
    null_claimed: float
    null_true: float
    prob_by_chance: float
    n_by_chance: int
    n_null: int
    n_refits: int
    n_failed: int
    n_unconverged: int
    trials: tuple[Refit, ...]
    context: Context = field(repr=False)

    @classmethod
    def of(cls, plan: Plan, trials: list[Refit]) -> "Audit":
        errors = Counter(trial.error for trial in trials if trial.error)
        fitted, null = (
            np.array(
                [
                    (t.claimed, t.claimed_low, t.claimed_high, t.true)
                    for t in trials
                    if t.world == world and not t.error
                ]
            )
            for world in (AS_FITTED, NO_GAIN)
        )
        if not len(fitted) or not len(null):
            raise UncurseError(
                f"{errors.total()} of {len(trials)} refits failed, too many to audit: {next(iter(errors))}"
            )
        claimed, low, high, true = fitted.T
        rounding = 1e-9 * abs(plan.response.mean)
        unconverged = sum(trial.converged is False for trial in trials)
        notes = [
            f"{count} of {len(trials)} refits failed, and have no figures: {error}"
            for error, count in errors.items()
        ]
        notes += [
            f"{unconverged} of {len(trials)} refits, which are short runs, had not converged. They count."
        ] * bool(unconverged)
        if len(fitted) < _ENOUGH:
            notes.append(
                f"Each figure rests on about {len(fitted)} refits, so it is rough and its range too narrow. "
                "Raise --refits."
            )
        notes.append(
            "The simulated histories follow the fitted model's own form. An audit measures the effect of "
            "noise, and cannot reveal a missing driver or spend that follows demand."
        )
        assert plan.expected_uplift is not None
        n_by_chance = int(np.sum(null[:, 0] >= plan.expected_uplift.mean))
        return cls(
            budget=plan.budget,
            expected_uplift=plan.expected_uplift,
            share_arriving=_share(true, claimed, plan) if claimed.mean() > rounding else None,
            mean_claimed=float(claimed.mean()),
            mean_true=float(true.mean()),
            prob_loses=float(np.mean(true < -rounding)),
            coverage=float(np.mean((low - rounding <= true) & (true <= high + rounding))),
            null_claimed=float(null[:, 0].mean()),
            null_true=float(null[:, 3].mean()),
            prob_by_chance=(1 + n_by_chance) / (1 + len(null)),
            n_by_chance=n_by_chance,
            n_null=len(null),
            n_refits=len(trials),
            n_failed=errors.total(),
            n_unconverged=unconverged,
            trials=tuple(trials),
            context=Context.of(plan.origin.problem(), notes),
        )

    def table(self) -> "pd.DataFrame":
        """One row per refit."""
        return as_frame(as_plain(self.trials))

    def __repr__(self) -> str:
        return f"Audit({self.n_refits} refits: claimed {self.mean_claimed:,.4g}, true {self.mean_true:,.4g})"


def _share(true: np.ndarray, claimed: np.ndarray, plan: Plan) -> Estimate:
    picks = np.random.default_rng(plan.origin.settings.seed).integers(len(true), size=(_RESAMPLES, len(true)))
    claims = claimed[picks].mean(axis=1)
    resampled = Estimate.of(true[picks].mean(axis=1)[claims > 0] / claims[claims > 0], plan.level)
    return Estimate(float(true.mean() / claimed.mean()), resampled.low, resampled.high, resampled.draws)
