"""From a verb's sources and keywords to the models that they name and the settings to plan them with."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uncurse.errors import InputError
from uncurse.fitting.options import FitOptions
from uncurse.formats.loading import load_model
from uncurse.formats.tables.options import TableOptions
from uncurse.model.fitted import FittedModel
from uncurse.names import require_distinct
from uncurse.options import flag_of, stated
from uncurse.planning.problem import Problem
from uncurse.planning.settings import LAST_YEAR, Settings
from uncurse.response.model import MediaModel
from uncurse.response.surface import Surface

if TYPE_CHECKING:
    from uncurse.formats.plan_table import TypedPlan
    from uncurse.formats.tables.table import Table

Model = MediaModel | Surface
# A fit takes these in. Any other model is given them as it is planned.
EVIDENCE = ("lift_tests", "follows_demand")


class Request:
    """A verb's options, sorted and checked before anything is fitted.

    Attributes
    ----------
    settings
        With their tables read.
    fitting
        The keywords that only a history has a use for.
    """

    def __init__(self, settings: Settings | None, keywords: Mapping[str, Any]) -> None:
        """Keywords take the place of the same fields of `settings`."""
        given = merged(settings, keywords)
        planning = Settings.among(given)
        self.tables = TableOptions(**TableOptions.among(given))
        self.fitting = {name: given[name] for name in given if name not in (*planning, *TableOptions.names())}
        self._side_tables: list[Any] = []
        self._notes: list[str] = []
        readers = {"pattern": self._pattern, "today": self._today, "lift_tests": self.side_table}
        read = {name: reader(planning[name]) for name, reader in readers.items() if name in planning}
        self.settings = Settings.of(planning | read)

    def typed_plan(self, given: Any, sheet: str | None, choosing_another: str) -> "TypedPlan":
        """A plan in a second file. The result will say which sheet was read, and how to choose another."""
        from uncurse.formats.plan_table import read_plan

        typed = read_plan(given, sheet=sheet, **self.tables.spelling())
        if typed.is_table:
            self._side_tables.append(given)
        self._notes += [note.replace("give --sheet", choosing_another) for note in typed.notes]
        return typed

    def problem(self, source: Any) -> Problem:
        """The problem of one source, or of several under one budget."""
        if (brands := _brands(source)) is None:
            return Problem.of(*self.opened(source))
        from uncurse.planning.brands import combined

        if evidence := self._evidence():
            raise InputError(f"{flag_of(evidence[0])} is about one brand. Give it to the fit of that brand.")
        models, _ = self._open(list(brands.values()))
        return Problem.of(*combined(models, list(brands), self.settings))

    def opened(self, source: Any) -> tuple[Model, Settings]:
        """One source as a model or curves, and the settings that are left for its plan."""
        (model,), was_fitted = self._open([source])
        if was_fitted:
            return model, replace(self.settings, lift_tests=None, follows_demand=None)
        if isinstance(model, FittedModel) and (evidence := self._evidence()):
            raise InputError(
                f"This model was fitted without this {flag_of(evidence[0])}. Give it the history instead, or "
                "fit that again."
            )
        return model, self.settings

    def _evidence(self) -> list[str]:
        return [name for name in EVIDENCE if getattr(self.settings, name) is not None]

    def _open(self, sources: Sequence[Any]) -> tuple[list[Model], bool]:
        """Each source as a model or curves, and whether any was a history."""
        by_geo = self.settings.by == "geo"
        loaded = [each if isinstance(each, Surface) else load_model(each, by_geo=by_geo) for each in sources]
        tables = [source for source, model in zip(sources, loaded, strict=True) if model is None]
        if self.tables.sheet is not None and not tables:
            raise InputError("--sheet names the sheet of the source, which is not a workbook. Leave it out.")
        self.tables.require_use(*tables, *self._side_tables)
        models = [model or self._from_table(source) for source, model in zip(sources, loaded, strict=True)]
        was_fitted = any(
            old is None and isinstance(new, MediaModel) for old, new in zip(loaded, models, strict=True)
        )
        if self.fitting and not was_fitted:
            flag = FitOptions.flag_for(next(iter(self.fitting)))
            raise InputError(
                f"{flag} is for fitting a history, and this source is already "
                f"{'a model' if isinstance(models[0], MediaModel) else 'curves'}. Leave it out."
            )
        return [_noting(model, self._notes) for model in models], was_fitted

    def _from_table(self, source: Any) -> Model:
        """A table is curves if it has their columns, and else a history."""
        from uncurse.formats.curve_table import is_curve_table, read_curves
        from uncurse.formats.tables.table import read_table

        table = read_table(source, **self.tables.given())
        if is_curve_table(table):
            return read_curves(table)
        from uncurse.fitting.fit import fit

        return fit(table, **FitOptions.among(self.settings.given()), **self.tables.given(), **self.fitting)

    def _today(self, given: Any) -> str | dict[str, Any]:
        """The word for last year, or each arm's spend by its name."""
        if _is_word(given, "last[-_ ]?year"):
            return LAST_YEAR
        if isinstance(given, str | PathLike) and not Path(given).expanduser().exists():
            raise InputError(
                f"--today takes {LAST_YEAR} or the file of a plan, and there is no file {given}."
            )
        typed = self.typed_plan(given, None, "save it as a file of its own")
        if typed.labels is None:
            raise InputError("Today's plan must name its channels, as in today={'tv': 500_000, 'radio': 0}.")
        names = [" / ".join(label) for label in typed.labels]
        require_distinct(names, kind="--today row")
        return dict(zip(names, typed.amounts, strict=True))

    def _pattern(self, given: Any) -> str | dict[str, Sequence[float]]:
        if _is_word(given, "flat"):
            return "flat"
        from uncurse.formats.plan_table import read_patterns

        return read_patterns(given if isinstance(given, Mapping) else self.side_table(given))

    def side_table(self, given: Any) -> "Table":
        from uncurse.formats.tables.table import read_table

        self._side_tables.append(given)
        return read_table(given, **self.tables.spelling())


def merged(settings: Settings | None, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """All that was asked for, as keywords."""
    if not isinstance(settings, Settings | None):
        raise InputError(f"`settings` must be an `uncurse.Settings`, not a {type(settings).__name__}.")
    return (settings.given() if settings else {}) | stated(keywords, Settings, FitOptions)


def _brands(source: Any) -> dict[str, Any] | None:
    """Several sources by name, from a mapping, or from a list, where a file is named by its stem."""
    if isinstance(source, Mapping):
        is_named = source and all(isinstance(each, Model | str | PathLike) for each in source.values())
        return {str(name): each for name, each in source.items()} if is_named else None
    if not isinstance(source, list | tuple):
        return None
    if not source:
        raise InputError("The list of sources is empty. Give a model for each brand.")
    files = [Path(each).absolute() if isinstance(each, str | PathLike) else None for each in source]
    stems = [file.stem for file in files if file]
    names = [
        f"brand {number}" if file is None else file.stem if stems.count(file.stem) == 1 else file.parent.name
        for number, file in enumerate(files, start=1)
    ]
    require_distinct(names, kind="source")
    return dict(zip(names, source, strict=True))


def _is_word(given: Any, spellings: str) -> bool:
    return isinstance(given, str) and re.fullmatch(spellings, given, re.IGNORECASE) is not None


def _noting(model: Model, notes: Sequence[str]) -> Model:
    """With notes on how the user's files were read, which come right after the answer."""
    if not notes:
        return model
    old = model.source
    source = replace(old, notes=(*notes, *old.notes), adjustments=(*notes, *old.adjustments))
    if isinstance(model, MediaModel):
        return replace(model, source=source)
    noted = copy(model)
    noted.source = source
    return noted
