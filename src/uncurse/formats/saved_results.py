"""Reading back a result that was saved as JSON."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from uncurse.errors import InputError
from uncurse.inference.estimate import Estimate


class SavedPart(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
    verb: ClassVar[str]  # of a whole result: the command that saves it
    needs: ClassVar[str] = ""


class SavedEstimate(SavedPart):
    mean: float
    low: float
    high: float

    def estimate(self) -> Estimate:
        return self.times(1)

    def times(self, factor: float) -> Estimate:
        return Estimate(self.mean * factor, self.low * factor, self.high * factor)


Saved = TypeVar("Saved", bound=SavedPart)


def read_saved(source: Any, kind: type[Saved]) -> Saved:
    """A result, from its JSON file, from that file's content, or from the result itself."""
    verb = kind.verb
    name, advice = f"The {verb}", f"Give the .json file that `uncurse {verb} -o` wrote"
    if isinstance(source, str | PathLike):
        name = str(source)
        try:
            source = json.loads(Path(source).expanduser().read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}. {advice}.") from None
        except ValueError:
            raise InputError(f"{name} is not JSON. {advice}.") from None
    try:
        return kind.model_validate(source if isinstance(source, Mapping | list) else source.to_dict())
    except (ValidationError, AttributeError) as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else {"loc": (), "msg": "wrong type"}
        where = ".".join(map(str, first["loc"])) or "its content"
        raise InputError(
            f"{name} cannot be used as a {verb} ({where}: {first['msg']}). {advice}{kind.needs}."
        ) from None
