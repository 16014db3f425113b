"""Joint draws of the options that have a chance of coming first."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.choosing.shrinkage.posterior import OptionPosterior
from uncurse.parallel import in_order

T = TypeVar("T")

_FEW = 200
_WORK = 2_000_000  # numbers drawn at a time
_FEWEST_DRAWS, _MOST_DRAWS = 200, 40_000


def contenders(posterior: OptionPosterior, means: FloatArray, top: int, rng: np.random.Generator) -> IntArray:
    """All options but those whose chances of being among the top add up to less than the draws can show."""
    if len(means) <= max(_FEW, 2 * top):
        return np.arange(len(means))
    leaders = np.argpartition(-means, max(_FEW, top))[: max(_FEW, top)]
    bar = np.sort(posterior.draws(200, rng, leaders), axis=1)[:, -top].min()
    chances = posterior.above(float(np.nextafter(bar, -np.inf)))
    order = np.argsort(chances)
    return np.sort(order[np.cumsum(chances[order]) > np.clip(len(means) / 1e8, 1e-3, 1e-2)])


def over_draws(
    work: Callable[[FloatArray], T],
    posterior: OptionPosterior,
    options: IntArray,
    n_groups: int,
    rng: np.random.Generator,
) -> Iterator[T]:
    """`work` on blocks of shape (option, draw). Many options or groups get fewer draws, to bound the time."""
    usual = min(max(min(_WORK // 5 // len(options), 4 * _WORK // n_groups), 2000), _MOST_DRAWS)
    n_draws = max(min(usual, 25 * _WORK // len(options)), _FEWEST_DRAWS)
    size = max(_WORK // len(options), 4)
    sizes = [min(size, n_draws - start) for start in range(0, n_draws, size)]
    # Each block has its own stream, so the result does not depend on the threads.
    blocks = zip(sizes, [rng, *rng.spawn(len(sizes) - 1)], strict=True)
    return in_order(lambda block: work(posterior.draws(*block, options).T), blocks)


def top_shares(draws: FloatArray, top: int) -> FloatArray:
    """How many of the draws, shape (option, draw), put each option among the top. Ties share."""
    bar = draws.max(axis=0) if top == 1 else np.partition(draws, -top, axis=0)[-top]
    is_in = draws >= bar
    counts = np.count_nonzero(is_in, axis=1).astype(float)
    if counts.sum() == top * draws.shape[1]:
        return counts
    is_clear, is_tied = draws > bar, draws == bar
    return is_clear.sum(axis=1) + is_tied @ ((top - is_clear.sum(axis=0)) / is_tied.sum(axis=0))
