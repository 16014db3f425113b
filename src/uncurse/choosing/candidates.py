"""One group's options, put so that higher is better and the order of the rows cannot matter."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from uncurse.arrays import FloatArray, IntArray
from uncurse.choosing import rates
from uncurse.choosing.covariance import given_correlation, given_covariance
from uncurse.choosing.shrinkage.posterior import Noise, Summary
from uncurse.errors import InputError
from uncurse.formats.estimates import Estimates
from uncurse.names import match


@dataclass(frozen=True)
class Criteria:
    """What is asked of every group."""

    level: float
    top: int
    status_quo: float | str | None
    bootstrap: bool
    n_groups: int
    seed: int

    def rng(self) -> np.random.Generator:
        """Every group starts the same stream, so its result does not depend on where it stands."""
        return np.random.default_rng(self.seed)


@dataclass(frozen=True, eq=False)
class Candidates:
    """Options from the best raw estimate down, each multiplied by `sign`.

    `values` and `value_noise` are what gets pooled: the estimates, or else their angles.
    `names` is in the table's order; `order` gives each sorted option's place in it, and `rows` its row.
    `common_rate` is what adjusted rates are held toward, where events are rare.
    """

    group: str | None
    names: list[str]
    order: IntArray
    rows: IntArray
    sign: int
    estimates: FloatArray
    noise: Noise
    values: FloatArray
    value_noise: Noise
    is_rate: bool
    as_angles: bool
    common_rate: float | None = None

    def value_of(self, estimate: Any) -> Any:
        """The pooled scale's value for a number in the user's units."""
        return self.sign * (rates.angle(estimate) if self.as_angles else estimate)

    def in_user_units(self, summary: Summary) -> Summary:
        mean, variance, low, high = summary
        summary = summary if self.sign > 0 else Summary(-mean, variance, -high, -low)
        if not self.as_angles:
            return summary
        summary = rates.rate_summary(summary)
        if self.common_rate is None:
            return summary
        return rates.kept_between(summary, self.sign * self.estimates, self.common_rate)

    def position(self, name: str) -> int:
        """Where a named option stands among the sorted ones."""
        return int(np.argmax(self.order == place_of(name, self.names, self.group)))

    def sorted_noise(self, matrix: FloatArray) -> Noise:
        return Noise.of_covariance(matrix[np.ix_(self.order, self.order)])


def place_of(name: str, names: list[str], group: str | None) -> int:
    """Where the option that a user named stands among a group's names."""
    try:
        return names.index(match(name, names, kind="option"))
    except InputError as error:
        raise InputError(f"In the group {group!r}: {error}" if group else str(error)) from None


def candidates_of(
    data: Estimates, *, sign: int, as_angles: bool, covariance: Any, correlation: Any
) -> list[Candidates]:
    """The candidates of each group. `sign` is -1 where lower is better."""
    ways = [way for way in (covariance, correlation, data.control_se, data.trials) if way is not None]
    if len(ways) > 1:
        raise InputError(
            "Describe the errors in one way: by a covariance, a correlation, control_se or counts. "
            "With counts, list the control as one of the options."
        )
    if data.se is None and covariance is None:
        raise InputError(
            f"{data.table.name} has estimates without their errors. Add a column se, or low and high; if it "
            "has another name, give --column se=MY_COLUMN."
        )
    if len(data.groups) > 1 and (covariance is not None or not isinstance(correlation, Real | None)):
        raise InputError("A matrix describes one group, and this table has several. Run them one at a time.")
    return [_problem(data, group, sign, as_angles, covariance, correlation) for group in data.groups]


def _problem(
    data: Estimates, group: str | None, sign: int, as_angles: bool, covariance: Any, correlation: Any
) -> Candidates:
    rows = data.groups[group]
    names = data.names if group is None else [data.names[row] for row in rows.tolist()]
    se = np.zeros(len(rows)) if data.se is None else data.se[rows]
    matrix = None
    if covariance is not None:
        matrix = given_covariance(covariance, names, None if data.se is None else se)
    elif correlation is not None:
        matrix = given_correlation(correlation, names, se, "correlation")
    order = _order(sign * data.estimate[rows], se, names)
    rows = rows[order]
    if matrix is not None:
        noise = Noise.of_covariance(matrix[np.ix_(order, order)])
    else:
        shared = _shared_variance(data, rows, se[order])
        noise = Noise(np.maximum(se[order] ** 2 - shared, 0), shared)
    estimates = sign * data.estimate[rows]
    values, value_noise, common_rate = estimates, noise, None
    if as_angles and data.successes is not None and data.trials is not None:
        angles, variances = rates.observed_angles(data.successes[rows], data.trials[rows])
        values, value_noise = sign * angles, Noise(variances)
        common_rate = rates.common_rate(data.successes[rows], data.trials[rows])
    return Candidates(
        group,
        names,
        order,
        rows,
        sign,
        estimates,
        noise,
        values,
        value_noise,
        data.trials is not None,
        as_angles,
        common_rate,
    )


def _order(estimates: FloatArray, se: FloatArray, names: list[str]) -> IntArray:
    """Best first; among equals the more precise, then by name."""
    order = np.argsort(-estimates)
    is_equal = estimates[order[1:]] == estimates[order[:-1]]
    if is_equal.any():
        is_tied = np.append(is_equal, False) | np.append(False, is_equal)
        by_name = np.array(sorted(order[is_tied].tolist(), key=names.__getitem__))
        order[is_tied] = by_name[np.lexsort((se[by_name], -estimates[by_name]))]
    return order


def _shared_variance(data: Estimates, rows: IntArray, se: FloatArray) -> float:
    if data.control_se is None:
        return 0.0
    control = data.control_se[rows]
    for faulty, candidates in (
        (control != control[0], "differs within a group, whose options share one control"),
        (control > se, "exceeds se, which is the error of the difference and includes the control's"),
    ):
        if faulty.any():
            raise InputError(
                f"At {data.table.place(rows[faulty.argmax()])}, control_se {candidates}. Correct it."
            )
    return float(control[0] ** 2)
