"""The folder that keeps uploads, models and scenarios. A request names them by ids, and never by a path.

uploads/ID/NAME                 for a day
models/ID/about.json            where the model came from
models/ID/source/NAME           the user's file
models/ID/model.nc              if that was a history
models/ID/lift_tests/NAME
models/ID/scenarios/ID.json     the edits, and the plan that they gave
"""

import hashlib
import json
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from uncurse import __version__
from uncurse.errors import InputError
from uncurse.formats.atomic import replacing
from uncurse.names import folded
from uncurse.report.provenance import Run

_UPLOADS_KEPT = 24 * 3600
_LONGEST_NAME = 60  # characters, each of which may take four bytes of a file's 255


class Missing(InputError):
    """An id that names nothing."""


@dataclass(frozen=True)
class Scenario:
    id: str
    name: str
    edits: dict[str, Any]
    plan: dict[str, Any]


@dataclass(frozen=True)
class SavedModel:
    """A source, the options that it was read with, and if it is a history, its fit."""

    folder: Path
    source: Path
    options: dict[str, Any]
    made: float

    @classmethod
    def at(cls, folder: Path) -> "SavedModel":
        about = json.loads((folder / "about.json").read_bytes())
        return cls(folder, folder / about["source"], about["options"], about["made"])

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def is_fitted(self) -> bool:
        return (self.folder / "model.nc").exists()

    @property
    def path(self) -> Path:
        """What is planned on."""
        return self.folder / "model.nc" if self.is_fitted else self.source

    @property
    def lift_tests(self) -> Path | None:
        return next(self.folder.glob("lift_tests/*"), None)

    @property
    def plan_options(self) -> dict[str, Any]:
        """The options that a fit has not already taken in."""
        tests = {"lift_tests": self.lift_tests} if self.lift_tests else {}
        return {} if self.is_fitted else self.options | tests

    def scenarios(self) -> list[Scenario]:
        """Oldest first."""
        found = []
        for path in self.folder.glob("scenarios/*.json"):
            with suppress(OSError, ValueError, TypeError):  # damaged, or just deleted in another tab
                found.append((path.stat().st_mtime_ns, Scenario(path.stem, **json.loads(path.read_bytes()))))
        return [scenario for _, scenario in sorted(found, key=lambda each: each[0])]

    def scenario(self, wanted: str) -> Scenario:
        for scenario in self.scenarios():
            if scenario.id == wanted:
                return scenario
        raise Missing("That scenario is no longer there. Reload the page.")

    def has_scenario(self, name: str) -> bool:
        return self._scenario_path(name).exists()

    def save_scenario(self, name: str, edits: Mapping[str, Any], plan: Mapping[str, Any]) -> None:
        self._scenario_path(name).parent.mkdir(exist_ok=True)
        with replacing(self._scenario_path(name)) as draft:
            draft.write_text(json.dumps({"name": name, "edits": edits, "plan": plan}), encoding="utf-8")

    def delete_scenario(self, wanted: str) -> None:
        self._scenario_path(self.scenario(wanted).name).unlink(missing_ok=True)

    def _scenario_path(self, name: str) -> Path:
        return self.folder / "scenarios" / f"{_id_of(folded(name))}.json"


class Store:
    def __init__(self, folder: Path) -> None:
        self._uploads, self._models = folder / "uploads", folder / "models"
        self._in_place: dict[str, Path] = {}
        for part in (self._uploads, self._models):
            part.mkdir(mode=0o700, exist_ok=True)
        for upload in self._uploads.iterdir():
            if _is_id(upload.name) and upload.stat().st_mtime < time.time() - _UPLOADS_KEPT:
                shutil.rmtree(upload, ignore_errors=True)

    @contextmanager
    def draft(self, name: str) -> Iterator[Path]:
        """A path to write a file to, which is gone afterwards unless it was given to `keep`."""
        harmless = re.sub(r"[^\w .()+&-]", "_", re.split(r"[/\\]", name)[-1])[-_LONGEST_NAME:].strip(". -")
        with TemporaryDirectory(dir=self._uploads) as folder:
            yield Path(folder, harmless or "file")

    def keep(self, draft: Path) -> str:
        upload = _id_of_file(draft)
        (self._uploads / upload).mkdir(exist_ok=True)
        draft.replace(self._uploads / upload / draft.name)
        return upload

    def admit(self, path: Path) -> str:
        """An id for a path that the command line gave, or that is a saved model's."""
        upload = _id_of_file(path)
        self._in_place[upload] = path.absolute()
        return upload

    def upload(self, wanted: str) -> Path:
        found = [*(self._uploads / wanted).glob("*")] if _is_id(wanted) else []
        found += [path for path in [self._in_place.get(wanted)] if path and path.exists()]
        if not found:
            raise Missing("That file is no longer here. Choose it again.")
        return found[0]

    def models(self) -> list[SavedModel]:
        """Newest first."""
        found = []
        for folder in self._models.iterdir():
            with suppress(Missing):
                found.append(self.model(folder.name))
        return sorted(found, key=lambda model: -model.made)

    def model(self, wanted: str) -> SavedModel:
        with suppress(OSError, ValueError, KeyError):
            if _is_id(wanted):
                return SavedModel.at(self._models / wanted)
        raise Missing("That model is no longer here. Open its file again.")

    def add_model(
        self, upload: str, options: Mapping[str, Any], lift_tests: str, check: Callable[[SavedModel], object]
    ) -> SavedModel:
        """The model of these inputs. If it is new, it is kept only once `check` has fitted or read it."""
        made_of = _id_of(json.dumps([upload, options, lift_tests, __version__], sort_keys=True))
        with suppress(Missing):
            return self.model(made_of)
        with TemporaryDirectory(dir=self._models) as drafts:
            folder, source = Path(drafts, made_of), self.upload(upload)
            folder.mkdir()
            # Robyn's exports are spread over a folder, which stays where it is.
            if source.is_relative_to(self._uploads) or not (source.is_dir() or source.suffix == ".json"):
                source = _copied(source, folder / "source").relative_to(folder)
            if lift_tests:
                _copied(self.upload(lift_tests), folder / "lift_tests")
            about = {"source": str(source), "options": options, "made": time.time()}
            (folder / "about.json").write_text(json.dumps(about), encoding="utf-8")
            check(SavedModel.at(folder))
            with suppress(OSError):  # another tab has just made the same one
                folder.rename(self._models / made_of)
        return self.model(made_of)

    def delete_model(self, wanted: str) -> None:
        shutil.rmtree(self.model(wanted).folder)

    def without_paths(self, message: str) -> str:
        """A message that calls each kept file by its name alone."""
        folders = "|".join(re.escape(str(part)) for part in (self._uploads, self._models))
        return re.sub(rf"(?:{folders})(?:[/\\]\w+)+[/\\]", "", message)


def _copied(file: Path, folder: Path) -> Path:
    folder.mkdir()
    return Path(shutil.copyfile(file, folder / file.name))


def _id_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _id_of_file(path: Path) -> str:
    return _id_of(f"{path.name} {Run(inputs=[path]).digests().get(path, path.absolute())}")


def _is_id(text: str) -> bool:
    return re.fullmatch("[0-9a-f]{16}", text) is not None
