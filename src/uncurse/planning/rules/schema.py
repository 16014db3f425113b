"""The rules file's schema. `docs/rules.md` explains each key."""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from uncurse.arrays import LARGEST
from uncurse.errors import InputError
from uncurse.formats.tables.number_spellings import parse_money, parse_number
from uncurse.names import match


def _number(value: Any, parse: Callable[[str], float] = parse_number) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return parse(value) if isinstance(value, str) else value


def _of_workable_size(number: float) -> float:
    if abs(number) > LARGEST:
        raise ValueError(f"{number} is too large to plan with")
    return number if abs(number) >= 1 / LARGEST else 0.0


def _texts(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list | tuple | set) else [value])]


Number = Annotated[
    float, BeforeValidator(_number), Field(allow_inf_nan=False), AfterValidator(_of_workable_size)
]
Amount = Annotated[Number, Field(ge=0)]
Money = Annotated[Amount, BeforeValidator(lambda value: _number(value, parse_money))]
Positive = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Texts = Annotated[list[str], BeforeValidator(_texts)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        return {match(str(key), list(cls.model_fields), kind="key"): value for key, value in data.items()}


class Bounds(_Section):
    min: Money | None = None
    max: Money | None = None
    fixed: Money | Literal["current"] | None = None
    min_if_on: Money | None = None
    min_multiple: Amount | None = None
    max_multiple: Amount | None = None
    min_share: Share | None = None
    max_share: Share | None = None


class ChannelRules(Bounds):
    dark: Texts = []
    pattern: list[Amount] | None = None
    price: Positive | list[Positive] | None = None
    price_elasticity: Amount = 0.0
    price_reference: Positive | None = None
    frequency: Positive | Literal["best"] | None = None
    roas: list[Positive] | None = None
    like: Texts = []
    trial: Annotated[Money, Field(gt=0)] | None = None

    @property
    def is_new(self) -> bool:
        """Whether the channel has no history, so that the rules say what it returns."""
        return bool(self.roas or self.like)

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.roas is not None and (len(self.roas) != 2 or self.roas[0] > self.roas[1]):
            raise ValueError("roas is a range, the lower end first, such as [0.5, 3]")
        if self.roas and self.like:
            raise ValueError("give roas or like, not both")
        if self.trial and not self.is_new:
            raise ValueError("a trial is for a channel with no history. Give its roas or like too")
        if self.is_new and (self.pattern or self.frequency or self.price or self.price_elasticity):
            raise ValueError("a channel with no history takes no pattern, frequency or price")
        return self

    @model_validator(mode="after")
    def _pattern_spends(self) -> Self:
        if self.pattern is not None and not any(self.pattern):
            raise ValueError("the pattern is all zero. To leave the channel out, give max = 0")
        return self


# The keys that shape a channel's curve. The others limit its spend.
CURVE_KEYS = set(ChannelRules.model_fields) - set(Bounds.model_fields) - {"dark"}


class BrandRules(Bounds):
    margin: Positive | None = None


class PeriodRules(Bounds):
    budget: Money | None = None


class GroupRules(Bounds):
    channels: Texts = []
    geos: Texts = []
    periods: Texts = []
    weights: dict[str, Number] = {}


class GoalRules(_Section):
    roas: Positive | None = None
    marginal_roas: Positive | None = None
    cpa: Positive | None = None
    response: Positive | None = None
    break_even: bool = False
    probability: Annotated[Number, Field(gt=0, lt=1)] | None = None

    @property
    def targets(self) -> dict[str, float]:
        given = self.model_dump(exclude_defaults=True, exclude={"probability"})
        return {kind: float(target) for kind, target in given.items()}

    @model_validator(mode="after")
    def _one_goal(self) -> Self:
        if len(self.targets) != 1:
            raise ValueError("give exactly one of roas, marginal_roas, cpa, response and break_even")
        if self.probability is not None and self.response is None:
            raise ValueError("a probability goes with a response goal only")
        return self


class Rules(_Section):
    goal: GoalRules | None = None
    max_moved: Money | None = None
    max_moved_share: Share | None = None
    channels: dict[str, ChannelRules] = {}
    geos: dict[str, Bounds] = {}
    periods: dict[str, PeriodRules] = {}
    groups: dict[str, GroupRules] = {}
    brands: dict[str, BrandRules] = {}


def read_rules(
    source: str | Path | Mapping[str, Any] | None,
    goal: Mapping[str, Any] | None = None,
    *,
    has_brands: bool = False,
) -> Rules:
    """Rules from a TOML file or a mapping of the same shape; `goal` replaces their `[goal]`."""
    if source is None or isinstance(source, Mapping):
        name, data = "the rules", dict(source or {})
    elif isinstance(source, str | Path):
        name, data = Path(source).name, _parsed(Path(source))
    else:
        raise InputError(f"The rules must be a path or a mapping, not {type(source).__name__}.")
    try:
        rules = Rules.model_validate(data if goal is None else data | {"goal": goal})
    except ValidationError as error:
        raise InputError(_described(error, name)) from None
    if rules.brands and not has_brands:
        raise InputError(
            f"There are [brands] in {name}, but one source. Give a model for each brand; for one brand's "
            "margin, give --value-per-unit."
        )
    return rules


def _parsed(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the rules file {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path.name} is not valid TOML: {error}. Write amounts as 100_000 or in quotes, and put a name "
            'with spaces in quotes: [channels."paid search"].'
        ) from error


def _described(error: ValidationError, name: str) -> str:
    # Each member of a union reports a failure; the one that read furthest names the cause.
    fault = max(error.errors(), key=lambda found: len(found["loc"]))
    # Pydantic adds the names of a union's members to the place; they mean nothing to a user.
    place = ".".join(
        str(part) for part in fault["loc"] if "[" not in str(part) and part != "constrained-float"
    )
    where = f"In {name}, at {place}" if place else f"In {name}"
    if fault["type"] == "value_error":
        return f"{where}: {str(fault['ctx']['error']).rstrip('.')}."
    hint = " A share is a fraction: write 40% as 0.4." if place.endswith("share") else ""
    return f"{where}: {fault['msg'].lower()}, not {fault['input']!r}.{hint}"
