"""Which geos of a panel take part in a test."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from uncurse.arrays import BoolArray, FloatArray
from uncurse.data.panel import Panel
from uncurse.errors import InputError
from uncurse.experiments.gaps import filled, usable
from uncurse.experiments.placebos import Placebos
from uncurse.experiments.results import Placebo
from uncurse.experiments.shares import recent_size
from uncurse.names import folded, listed, match

_LONGEST_PAST_DAYS = 1120
_SHORTEST_PAST = 8
_FEWEST_DEGREES = 3.0


def names_in(given: Any, known: Sequence[str], *, kind: str) -> list[str]:
    """The names in a list, or in text that joins them by commas or bars. A name may itself hold a comma."""
    if given is None:
        return []
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    found, by_fold = [], set(map(folded, known))
    for text in (part for each in given for part in str(each).split("|")):
        pieces = [piece for piece in text.split(",") if piece.strip()]
        while pieces:
            joins = range(len(pieces), 0, -1)
            n = next((n for n in joins if folded(",".join(pieces[:n])) in by_fold), 1)
            name, pieces = ",".join(pieces[:n]).strip(), pieces[n:]
            found.append(match(name, known, kind=kind) if known else name)
    return list(dict.fromkeys(found))


def geos_in(given: Any, panel: Panel) -> BoolArray:
    return np.isin(panel.geos, names_in(given, panel.geos, kind="geo"))


def named(geos: BoolArray, panel: Panel) -> tuple[str, ...]:
    return tuple(panel.geos[geo] for geo in np.flatnonzero(geos))


@dataclass(frozen=True, eq=False)
class Stretch:
    """The periods of a panel that a test uses, gaps filled: `n_past` from `first` on, then the test's."""

    first: int
    n_past: int
    outcome: FloatArray
    is_usable: BoolArray
    n_filled: FloatArray
    share: FloatArray

    @classmethod
    def of(cls, panel: Panel, start: int, n_test: int, needed: BoolArray) -> "Stretch":
        """It opens once the `needed` geos have."""
        days = panel.period_days
        opened = (~np.isnan(panel.outcome[:start, needed])).argmax(axis=0).max(initial=0)
        first = max(start - round(_LONGEST_PAST_DAYS / days), int(opened))
        raw, n_past = panel.outcome[first : start + n_test], start - first
        outcome = np.vstack([filled(raw[:n_past]), filled(raw[n_past:])])
        size = np.maximum(recent_size(outcome[:n_past], days), 0)
        if not size.any():
            raise InputError(
                f"There is no {panel.outcome_name} before the test. Check --outcome and --start."
            )
        return cls(
            first, n_past, outcome, usable(raw, n_past, days), np.isnan(raw).sum(axis=0), size / size.sum()
        )

    def notes(self, wanted: BoolArray, panel: Panel) -> list[str]:
        notes = []
        if (dropped := wanted & ~self.is_usable).any():
            notes.append(f"Left out {listed(named(dropped, panel))}: no recent outcome, or too much missing.")
        if (patched := wanted & self.is_usable & (self.n_filled > 0)).any():
            notes.append(
                f"{self.n_filled[patched].sum():,} missing cells in {listed(named(patched, panel))} were "
                "filled from each geo's share in the periods around them."
            )
        return notes

    def placebos(self, past: Placebos, panel: Panel) -> tuple[Placebo, ...]:
        dates = panel.dates[self.first + past.starts]
        return tuple(map(Placebo, map(str, dates), past.relative.tolist()))


def require_past(n_past: int, n_test: int, panel: Panel, *, times: int = 1) -> None:
    if n_past < (needed := times * max(_SHORTEST_PAST, n_test)):
        unit = panel.cadence.name
        raise InputError(
            f"A {n_test}-{unit} test, with its cooldown, needs at least {needed} {unit}s of the past to "
            f"judge its noise, and has {max(n_past, 0)}. Add earlier rows, or shorten the test."
        )


def require_evidence(freedom: float, n_controls: int) -> None:
    if freedom < _FEWEST_DEGREES:
        raise InputError(
            f"With {n_controls} control geos and so short a past, there are too few pretend tests to tell a "
            "lift from noise. Add geos or earlier rows, or shorten the test."
        )
