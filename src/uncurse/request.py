"""From a verb's sources and keywords to the models that they name and the settings to plan them with."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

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

Model = MediaModel | Surface
# A fit takes these in. Any other model is given them as it is planned.
EVIDENCE = ("lift_tests", "follows_demand")


@dataclass(frozen=True)
class Request:
    """A verb's options, sorted and checked before anything is fitted.

    Attributes
    ----------
    settings
        With their tables read.
    fitting
        The keywords that only a history has a use for.
    side_tables
        The tables that are read besides the source.
    """

    settings: Settings
    tables: TableOptions
    fitting: Mapping[str, Any]
    side_tables: tuple[Any, ...]

    @classmethod
    def of(cls, settings: Settings | None, keywords: Mapping[str, Any], *side_tables: Any) -> "Request":
        """Keywords take the place of the same fields of `settings`."""
        given = merged(settings, keywords)
        planning, tables = Settings.among(given), TableOptions(**TableOptions.among(given))
        fitting = {name: given[name] for name in given if name not in (*planning, *TableOptions.names())}
        for name, read in _READERS.items():
            if name not in planning:
                continue
            if word := _word_for(name, planning[name]):
                planning[name] = word
            else:
                side_tables += (planning[name],)
                planning[name] = read(planning[name], **tables.spelling())
        return cls(Settings(**planning), tables, fitting, side_tables)

    def problem(self, source: Any) -> Problem:
        """The problem of one source, or of several under one budget."""
        if (brands := _brands(source)) is None:
            return Problem.of(*self.opened(source))
        raise InputError(f"Several sources cannot share a budget, and there are {len(brands)}. Give one.")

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
        self.tables.require_use(*tables, *self.side_tables)
        models = [model or self._from_table(source) for source, model in zip(sources, loaded, strict=True)]
        was_fitted = any(
            old is None and isinstance(new, MediaModel) for old, new in zip(loaded, models, strict=True)
        )
        if self.fitting and not was_fitted:
            name = next(iter(self.fitting))
            flag = FitOptions.declared()[name][1].flag or flag_of(name)
            raise InputError(
                f"{flag} is for fitting a history, and this source is already "
                f"{'a model' if isinstance(models[0], MediaModel) else 'curves'}. Leave it out."
            )
        return models, was_fitted

    def _from_table(self, source: Any) -> Model:
        """A table is curves if it has their columns, and else a history."""
        from uncurse.formats.curve_table import is_curve_table, read_curves
        from uncurse.formats.tables.table import read_table

        table = read_table(source, **self.tables.given())
        if is_curve_table(table):
            return read_curves(table)
        from uncurse.fitting.fit import fit

        return fit(table, **FitOptions.among(self.settings.given()), **self.tables.given(), **self.fitting)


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


def _word_for(name: str, given: Any) -> str | None:
    """The word that an option takes in place of a table, if that is what was given."""
    word, spellings = {"today": (LAST_YEAR, "last[-_ ]?year"), "pattern": ("flat", "flat")}.get(
        name, (None, "")
    )
    return word if isinstance(given, str) and re.fullmatch(spellings, given, re.IGNORECASE) else None


def _read_today(given: Any, **spelling: Any) -> dict[str, Any]:
    """Each arm's spend by its name."""
    if isinstance(given, str | PathLike) and not Path(given).expanduser().exists():
        raise InputError(f"--today takes {LAST_YEAR} or the file of a plan, and there is no file {given}.")
    from uncurse.formats.plan_table import read_plan

    typed = read_plan(given, **spelling)
    if typed.labels is None:
        raise InputError("Today's plan must name its channels, as in today={'tv': 500_000, 'radio': 0}.")
    names = [" / ".join(label) for label in typed.labels]
    require_distinct(names, kind="--today row")
    return dict(zip(names, typed.amounts, strict=True))


def _read_pattern(given: Any, **spelling: Any) -> dict[str, Sequence[float]]:
    from uncurse.formats.plan_table import read_patterns

    return read_patterns(given, **spelling)


def _read_lift_tests(given: Any, **spelling: Any) -> Any:
    from uncurse.formats.tables.table import read_table

    return read_table(given, **spelling)


_READERS: dict[str, Any] = {"pattern": _read_pattern, "today": _read_today, "lift_tests": _read_lift_tests}
