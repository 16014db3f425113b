"""Which geos of a panel can take part in a test, and their missing cells filled in."""

import numpy as np

from uncurse.arrays import BoolArray, FloatArray, ratio
from uncurse.experiments.shares import recent_size

_LEAST_KNOWN = 0.5  # of a geo's periods


def usable(outcome: FloatArray, n_past: int, days: float) -> BoolArray:
    """Geos that sold lately, and whose outcome is mostly known: over the past, lately, and in the test."""
    known = ~np.isnan(outcome)
    known = known[known.any(axis=1) | (np.arange(len(known)) >= n_past)]
    n_test = len(outcome) - n_past
    past, test = known[: len(known) - n_test], known[len(known) - n_test :]
    spans = [past, past[-max(round(28 / days), 2) :], test[test.any(axis=1)]]
    is_known = np.all([span.sum(axis=0) >= _LEAST_KNOWN * len(span) for span in spans], axis=0)
    return is_known & (recent_size(np.nan_to_num(outcome[:n_past]), days) > 0)


def filled(outcome: FloatArray) -> FloatArray:
    """A missing cell takes its geo's share in the periods around it, of what the other geos sold then.

    A period that is missing in every geo is taken as closed. Fill the past and the test apart, so that
    neither leaks into the other.
    """
    known = ~np.isnan(outcome)
    if known.all():
        return outcome
    values, periods = np.nan_to_num(outcome), np.arange(len(outcome))
    size = ratio(values.sum(axis=0), 1.0 * known.sum(axis=0))
    for _ in range(2):
        index = ratio(np.nansum(outcome, axis=1), known @ size)
        size = ratio(np.nansum(outcome, axis=0), index @ known)
    for geo in np.flatnonzero(~known.all(axis=0)):
        if (seen := known[:, geo] & (index > 0)).any():
            share = np.interp(periods, periods[seen], outcome[seen, geo] / index[seen])
            values[~known[:, geo], geo] = (share * index)[~known[:, geo]]
    return values
