"""How each cell's spend changes, as multiples of what it would spend anyway."""

import numpy as np

from uncurse.arrays import FloatArray

MOST = 3.0  # times a channel's usual spend


def balanced(usual: FloatArray, is_cut: list[bool]) -> FloatArray:
    """Multiples that leave total spend as it is: what some cells give up, the others take in proportion."""
    freed, base = usual[is_cut].sum(), usual[np.logical_not(is_cut)].sum()
    moved = min(freed, (MOST - 1) * base)
    return np.where(is_cut, 1 - moved / freed, 1 + moved / base)


def default_multiples(usual: FloatArray, kind: str | None) -> FloatArray:
    """One cell goes dark. Of several, the smallest do, until they can fund the others' heavy-up."""
    if kind or len(usual) == 1:
        return np.full(len(usual), 2.0 if kind == "heavy-up" else 0.0)
    ranks = np.argsort(np.argsort(usual))
    splits = [balanced(usual, (ranks < n).tolist()) for n in range(1, len(usual))]
    return max(splits, key=lambda multiples: float(np.abs((multiples - 1) * usual).min()))
