"""The planner's jobs, apart from how they are asked for. Each is a call to the public API."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import uncurse
from uncurse.app.edits import Edits, command_line
from uncurse.app.fitting import fit_apart
from uncurse.app.store import SavedModel, Store
from uncurse.formats.curve_table import is_curve_table
from uncurse.formats.histories.writing import history_table, with_lift_tests_added
from uncurse.formats.loading import load_model
from uncurse.planning.results.scenarios import Scenarios
from uncurse.report.provenance import Run
from uncurse.response.model import MediaModel
from uncurse.response.surface import Surface

_MODELS_KEPT, _PLANS_KEPT = 3, 16


@dataclass(frozen=True, eq=False)
class OpenModel:
    """A saved model in memory, with its tables of curves."""

    saved: SavedModel
    model: MediaModel | Surface
    replanner: uncurse.Replanner

    @classmethod
    def of(cls, saved: SavedModel) -> "OpenModel":
        reading = {name: value for name, value in saved.plan_options.items() if name != "lift_tests"}
        model = uncurse.load(saved.path, **reading)
        return cls(
            saved,
            model,
            uncurse.Replanner(model, quick=True, lift_tests=saved.plan_options.get("lift_tests")),
        )

    @property
    def channels(self) -> tuple[str, ...]:
        model = self.model
        return model.channel_names if isinstance(model, MediaModel) else model.arms.by_channel.names

    @property
    def has_dates(self) -> bool:
        return isinstance(self.model, MediaModel)

    @property
    def has_geos(self) -> bool:
        return isinstance(self.model, MediaModel) and bool(self.model.geos)

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.model, uncurse.FittedModel)

    def run(self, edits: Edits) -> Run:
        return Run(edits.command(self.saved.path, self.saved.plan_options), [self.saved.path])

    def fit_run(self) -> Run:
        saved = self.saved
        options = saved.options | ({"lift_tests": saved.lift_tests} if saved.lift_tests else {})
        return Run(command_line("fit", saved.source, options) if saved.is_fitted else None, [saved.source])


class Desk:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._opened = lru_cache(_MODELS_KEPT)(lambda model: OpenModel.of(store.model(model)))
        self._planned = lru_cache(_PLANS_KEPT)(self._solved)

    def opened(self, model: str) -> OpenModel:
        self.store.model(model)  # which another tab may have deleted
        return self._opened(model)

    def example(self) -> str:
        """The upload of a simulated history."""
        from uncurse.fitting.worlds import simulate

        with self.store.draft("example.csv") as draft:
            history_table(simulate().history).to_csv(draft, index=False)
            return self.store.keep(draft)

    def imported(self, upload: str, reading: Mapping[str, Any], lift_tests: str = "") -> SavedModel | None:
        """The model or curves in a file. None if it is some other table, or needs more to be read as one."""
        path = self.store.upload(upload)
        if load_model(path) is None:
            try:
                if not is_curve_table(uncurse.read_table(path, **reading)):
                    return None
            except uncurse.InputError:
                return None
        return self.store.add_model(upload, reading, lift_tests, OpenModel.of)

    def fitted(self, upload: str, options: Mapping[str, Any], lift_tests: str) -> SavedModel:
        def fit(saved: SavedModel) -> None:
            fit_apart(saved.source, {**options, "lift_tests": saved.lift_tests}, saved.folder / "model.nc")

        return self.store.add_model(upload, options, lift_tests, fit)

    def with_test(self, model: str, test: "uncurse.Lift") -> SavedModel:
        """The model again, with one more lift test."""
        saved = self.store.model(model)
        with self.store.draft("tests.csv") as draft:
            with_lift_tests_added(saved.lift_tests, test.table()).to_csv(draft, index=False)
            lift_tests = self.store.keep(draft)
        source = self.store.admit(saved.source)
        if saved.is_fitted:
            return self.fitted(source, saved.options, lift_tests)
        return self.store.add_model(source, saved.options, lift_tests, _planned_once)

    def plan(self, model: str, edits: Edits) -> "uncurse.Plan":
        self.store.model(model)
        return self._planned(model, edits)

    def exact_plan(self, model: str, edits: Edits) -> "uncurse.Plan":
        """For a report or a file, whose every digit is to equal the command line's."""
        opened = self.opened(model)
        tests = opened.saved.plan_options.get("lift_tests")
        return uncurse.optimize(opened.model, lift_tests=tests, **edits.options())

    def compared(self, model: str, chosen: list[str]) -> Scenarios:
        if len(set(chosen)) < 2:
            raise uncurse.InputError("Choose two scenarios or more to compare.")
        scenarios = map(self.store.model(model).scenario, chosen)
        return Scenarios({each.name: self.plan(model, Edits(**each.edits)) for each in scenarios})

    def _solved(self, model: str, edits: Edits) -> "uncurse.Plan":
        return self.opened(model).replanner.optimize(**edits.options())


def _planned_once(saved: SavedModel) -> None:
    OpenModel.of(saved).replanner.optimize()


def file_of(result: Any, name: str, run: Run, store: Store) -> bytes:
    """A result in the format that the ending of `name` gives."""
    with store.draft(name) as draft:
        uncurse.write(result, draft, run=run)
        return draft.read_bytes()
