"""Telling from a column's movements that sales or spend cause it.

Tax, refunds and a part of revenue are the outcome times a share that wobbles, and impressions are spend
times a price that does. So each keeps a steadier ratio to its cause than its own level. That is tested
on changes from one period to the next, where a shared trend or season counts for little.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uncurse.arrays import FloatArray
from uncurse.formats.histories.vocabulary import words

_FEWEST = 12


@dataclass(frozen=True)
class Tracking:
    """How the log of a column moves with the log of a possible cause.

    Attributes
    ----------
    level, change
        The SD of the ratio over the SD of the column: as they stand, and of their changes.
    slope, r, t
        The regression of the column's changes on the cause's: its slope, correlation and t statistic.
    """

    level: float = np.inf
    change: float = np.inf
    slope: float = 0.0
    r: float = 0.0
    t: float = 0.0

    @property
    def is_close(self) -> bool:
        """So close that a driver would have to be nearly all that moves the cause, one for one."""
        return self.change < 0.55 and self.t > 5

    @property
    def is_loose(self) -> bool:
        return self.level < 1 and self.change < 1 and self.t > 4

    @property
    def is_damped(self) -> bool:
        """As a cost with a fixed part is. A driver would have to move the cause more than one for one."""
        return self.r > 0.5 and self.t > 6 and self.r**2 > 1.2 * self.slope


def tracking(column: FloatArray, cause: FloatArray) -> Tracking:
    """Both have periods along their first axis. Only cells where both are positive count."""
    logs, cause_logs = _logs(-column if not (column > 0).any() else column), _logs(cause)
    both = ~np.isnan(logs + cause_logs)
    steps, cause_steps = np.diff(logs, axis=0), np.diff(cause_logs, axis=0)
    paired = ~np.isnan(steps + cause_steps)
    if paired.sum() < _FEWEST or min(steps[paired].std(), cause_steps[paired].std()) < 1e-9:
        return Tracking()
    steps, cause_steps = steps[paired], cause_steps[paired]

    def spread(values: FloatArray) -> float:
        means = np.where(both, values, 0).sum(axis=0) / np.maximum(both.sum(axis=0), 1)
        return float((values - means)[both].std())

    r = np.corrcoef(steps, cause_steps)[0, 1]
    return Tracking(
        spread(logs - cause_logs) / spread(logs),
        float((steps - cause_steps).std() / steps.std()),
        float(r * steps.std() / cause_steps.std()),
        float(r),
        _t_statistic(r, len(steps)),
    )


def _logs(values: FloatArray) -> FloatArray:
    return np.log(np.where(values > 0, values, np.nan))


def moves_with(column: FloatArray, cause: FloatArray) -> bool:
    return tracking(column, cause).is_close


def correlation_of_changes(one: FloatArray, other: FloatArray) -> float:
    steps, other_steps = np.diff(one, axis=0), np.diff(other, axis=0)
    paired = ~np.isnan(steps + other_steps)
    if paired.sum() < _FEWEST or not (steps[paired].std() > 0 and other_steps[paired].std() > 0):
        return 0.0
    return float(np.corrcoef(steps[paired], other_steps[paired])[0, 1])


def is_copy(column: FloatArray, outcome: FloatArray) -> bool:
    """Whether a column is the outcome again in other units or less a constant, now or a period ago."""
    return abs(correlation_of_changes(column, outcome)) > 0.998 or any(
        moves_with(column[lag:], outcome[:-lag]) for lag in (1, 2)
    )


def follows_outcome(column: FloatArray, outcome: FloatArray, spend: Sequence[FloatArray]) -> bool:
    """Whether sales cause a column whose name says nothing."""
    found = tracking(column, outcome)
    if found.is_close or found.is_damped:
        return True
    # A discount's share of sales itself rises in a busy week, so it moves more than one for one.
    if not found.is_loose or (not _fits_inside(column, outcome) and (found.slope > 1.6 or is_index(column))):
        return False
    return not _ignores_media(column, outcome, spend)


def _fits_inside(column: FloatArray, outcome: FloatArray) -> bool:
    """Whether a column is of a size to be a part of the outcome."""
    amounts, sales = np.abs(np.nan_to_num(column)), np.nan_to_num(outcome)
    return bool(amounts.sum() > 0.01 * sales.sum() and (amounts <= sales)[sales > 0].all())


def drives_outcome(column: FloatArray, outcome: FloatArray, spend: Sequence[FloatArray]) -> bool:
    """Whether a column that moves with sales is shown to be their cause.

    Tax is the same on a sale whatever brought it. But of two weeks with the same sales, the one that needed
    more spend had the worse weather. That also holds for the part of sales that media move least, such as
    repeat orders, so nothing is shown of a column that could be a part or a count of sales.
    """
    known = column[~np.isnan(column)]
    is_count = not (known % 1).any() and known.max() != 100  # search interest is scaled to a peak of 100
    if is_count or _fits_inside(column, outcome) or not spend:
        return False
    own, sales, money = _changes(column, outcome, [np.sum(spend, axis=0)]).T
    if len(own) < _FEWEST or not sales.any():
        return False
    own, money = (each - sales * (each @ sales) / (sales @ sales) for each in (own, money))
    partial = own @ money / max(np.linalg.norm(own) * np.linalg.norm(money), 1e-300)
    return bool(partial < -0.25 and _t_statistic(partial, len(own) - 3) < -3.5)


def _t_statistic(r: float, freedom: int) -> float:
    return float(r * np.sqrt(freedom / max(1 - r * r, 1e-12)))


def _changes(column: FloatArray, outcome: FloatArray, spend: Sequence[FloatArray]) -> FloatArray:
    """Relative changes less their means, shape (step, series): the column's, the outcome's, then spend's."""
    relative = [values / np.maximum(values.mean(axis=0), 1e-12) for values in spend]
    series = [_logs(np.abs(column)), _logs(outcome), *relative]
    steps = np.column_stack([np.diff(values, axis=0).ravel() for values in series])
    steps = steps[~np.isnan(steps).any(axis=1)]
    return steps - steps.sum(axis=0) / max(len(steps), 1)


def is_index(column: FloatArray) -> bool:
    """Whether a column is as small as a temperature, a percentage or an index, rather than an amount."""
    return not (np.abs(column) > 200).any()


def _ignores_media(column: FloatArray, outcome: FloatArray, spend: Sequence[FloatArray]) -> bool:
    """Whether the column stays put when spend moves the outcome, as the weather does and tax does not."""
    own, sales, media = np.split(_changes(column, outcome, spend), [1, 2], axis=1)
    moved = media @ np.linalg.lstsq(media, sales)[0]
    if not (size := float((moved**2).sum())):
        return False
    slope = float((own * moved).sum()) / size
    error = float((own - sales).std()) / np.sqrt(size)  # if the column were a share of sales
    return bool(slope < 0.5 and 1 - slope > 3 * error)


def follows_spend(column: FloatArray, spend: FloatArray) -> bool:
    """Whether a column, which is not a flag, measures what this spend bought."""
    known = ~np.isnan(column)
    is_on, is_paid = column[known] != 0, spend[known] > 0
    starts_and_stops_with_it = min(is_paid.sum(), (~is_paid).sum()) >= 5 and (is_on == is_paid).all()
    found = tracking(column, spend)
    if is_index(column):  # such as search interest, which spend may follow and which is then needed
        is_in_step = found.is_close
    else:
        is_in_step = found.t > 4 and found.change < 1 and min(found.level, found.change) < 0.88
    return bool(starts_and_stops_with_it or is_in_step or correlation_of_changes(column, spend) > 0.8)


def same_medium(name: str, values: FloatArray, other_name: str, other: FloatArray) -> bool:
    """Whether two columns measure one medium: by their movements, or loosely so under matching names."""
    ending, other_ending = words(name)[1:], words(other_name)[1:]
    is_named_alike = bool(ending) and ending == other_ending and words(name)[0] != words(other_name)[0]
    least = 0.3 if is_named_alike else 0.9
    return correlation_of_changes(values, other) > least
