"""Checking a plan that the user typed, to be scored or to stand for today's. `title` words the errors."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from uncurse.arrays import ABSURD, FloatArray
from uncurse.errors import InputError
from uncurse.names import figure, listed
from uncurse.response.arms import Arms


def in_order_of(names: Sequence[str], rows: Iterable[tuple[str, Any]], title: str) -> FloatArray:
    """The amount for each of `names`, from rows that give each of them once."""
    amounts: dict[str, float] = {}
    for name, amount in rows:
        if name in amounts:
            raise InputError(f"{title} has a repeated row for {name!r}. Give each once.")
        if not (isinstance(amount, Real) and abs(float(amount)) < ABSURD):
            raise InputError(f"{title} gives {name!r} {amount!r}, which is not an amount. Correct the plan.")
        amounts[name] = float(amount)
    if missing := [repr(name) for name in names if name not in amounts]:
        raise InputError(
            f"{title} has no spend for {listed(missing)}. Add a row for each, with 0 if it gets nothing."
        )
    return np.array([amounts[name] for name in names])


def require_covered(arms: Arms, spend: FloatArray, title: str) -> None:
    """Refuse spend at which an arm's curve is not defined."""
    outside = (spend < arms.least * (1 - 1e-9)) | (spend > arms.most * (1 + 1e-9))
    if not outside.any():
        return
    arm = int(outside.argmax())
    least, most = arms.least[arm], arms.most[arm]
    span = f"{figure(least)} to {figure(most)}" if np.isfinite(most) else "zero or more"
    why = f"its curve covers spends of {span}" if most else "it has no history of spend"
    raise InputError(
        f"{title} spends {figure(spend[arm])} on {arms.names[arm]!r}, but {why}. Correct the plan."
    )
