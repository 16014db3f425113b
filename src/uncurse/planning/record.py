"""What a saved plan records so that it can be reviewed later."""

from dataclasses import asdict
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.inference.estimate import Estimate
from uncurse.model.fitted import FittedModel
from uncurse.planning.problem import Problem
from uncurse.planning.rollout import Rollout, todays_rollout


def record_of(problem: Problem, planned: Rollout) -> dict[str, Any]:
    """The plan and today's by period, their forecasts, and how the model behind them was fitted."""
    today = todays_rollout(problem)
    record = {
        "settings": problem.origin.settings.to_dict(),
        "dates": list(map(str, planned.dates)),
        "spend": {name: money.tolist() for name, money in planned.spend.items()},
        "current_spend": {name: money.tolist() for name, money in today.spend.items()},
    }
    outcome, otherwise = planned.outcome, today.outcome
    if outcome is None or otherwise is None or not isinstance(planned.model, FittedModel):
        return record

    def summaries(draws: FloatArray) -> list[dict[str, float]]:
        return [each.to_dict() for each in Estimate.of_columns(draws, problem.settings.level)]

    history = planned.model.history
    return record | {
        "forecast": summaries(outcome),
        "forecast_so_far": summaries(np.cumsum(outcome, axis=1)),
        "current_forecast_so_far": summaries(np.cumsum(otherwise, axis=1)),
        "fit": {
            "first": str(history.dates[0]),
            "roles": {role: list(columns) for role, columns in history.roles.items()},
            "country": history.country,
            "settings": _as_json(asdict(planned.model.settings)),
            "lift_tests": [_as_json(asdict(test)) for test in history.lift_tests],
        },
    }


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    return list(map(_as_json, value)) if isinstance(value, tuple) else value
