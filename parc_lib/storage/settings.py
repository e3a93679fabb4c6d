"""Settings declared once: the YAML key, its check, its form field and its help."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import NoneType
from typing import Any, ClassVar, Self, get_args

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from parc_lib.errors import InputError
from parc_lib.storage.yaml_text import read_yaml

_POWER_OF_TEN = re.compile(r"\d+(\.\d*)?[eE]\+?\d{1,2}")
_WITH_COMMA = re.compile(r"[-+]?\d[\d.]*,[\d.,]+([eE][-+]?\d+)?")
_LARGEST_WHOLE = 2**63 - 1  # that NumPy and torch take
_MOST_KEYS_NAMED, _MOST_PROBLEMS = 6, 200


def setting(
    default: Any, description: str, *, unit: str = "", advanced: bool = False, **limits: Any
) -> Any:
    """Declare a field of a `Settings` class. `limits` are pydantic's `ge`, `gt`, `le` and so on."""
    extra: dict[str, Any] = {"unit": unit, "advanced": advanced}
    return Field(default, description=description, json_schema_extra=extra, **limits)


class Settings(BaseModel):
    """An immutable group of checked settings."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )
    without_effect: ClassVar[Mapping[str, str]] = {}
    """Keys that are accepted and dropped, each with the end of "It has no effect, ..."."""

    @model_validator(mode="before")
    @classmethod
    def _read_as_meant(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        meant = {}
        for key, value in values.items():
            is_empty_section = value is None and section_class(cls, key) is not None
            if key not in cls.without_effect and not is_empty_section:
                field = cls.model_fields.get(key)
                is_word = isinstance(value, str | bool)
                meant[key] = _meaning(value, field.annotation) if field and is_word else value
        return meant

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_what_would_be_misread(cls, value: Any, info: ValidationInfo) -> Any:
        items = value if isinstance(value, list) else [value]
        if any(type(item) is int and abs(item) > _LARGEST_WHOLE for item in items):
            raise ValueError(f"input should be at most {_LARGEST_WHOLE} in size")
        if not (doubtful := [item for item in items if type(item) in (bool, float)]):
            return value
        kinds = list(_parts(cls.model_fields[str(info.field_name)].annotation))
        is_numeric = int in kinds or float in kinds
        for item in doubtful:
            if is_numeric and bool not in kinds and type(item) is bool:
                raise ValueError(f"input should be a number, not {item}")
            if str in kinds and not is_numeric and type(item) not in kinds:  # 1.10 is not "1.1"
                raise ValueError(f"input should be text, so put it in quotes: YAML reads {item}")
        return value

    @classmethod
    def parse(cls, values: Any, source: str | Path = "Settings") -> Self:
        """Check `values`; an error names `source`, the key and the cause."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(join_problems(source, cls.explain(error))) from error

    @classmethod
    def explain(cls, error: ValidationError) -> list[tuple[str, str]]:
        """Each faulty key, dotted, with the cause."""
        problems = error.errors()[:_MOST_PROBLEMS]
        return [_describe(cls, problem) for problem in problems if not _is_side_effect(problem)]

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.parse(read_yaml(path), path)

    def changed(self, **changes: Any) -> Self:
        """A checked copy with some values replaced."""
        return self.parse(self.model_dump(exclude_unset=True) | changes)

    def anchored(self) -> Self:
        """With its own paths, though not its sections', meaning the same in any working folder."""
        changes: dict[str, Any] = {}
        for key, value in self:
            if isinstance(value, Path):
                changes[key] = value.absolute()
            elif isinstance(value, tuple) and value and isinstance(value[0], Path):
                changes[key] = [path.absolute() for path in value]
        return self.changed(**changes)

    def as_yaml(self) -> str:
        """Every key, with its default where it was not set."""
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


class SettingsWithRanges(Settings):
    """Settings in which each pair of keys in `ranges` must be in order."""

    ranges: ClassVar[tuple[tuple[str, str], ...]] = ()

    @model_validator(mode="after")
    def _refuse_reversed_ranges(self) -> Self:
        for low, high in self.ranges:
            least, most = getattr(self, low), getattr(self, high)
            if least > most:
                raise ValueError(f"{low} ({least:g}) must not be above {high} ({most:g})")
        return self


def section_class(kind: type[Settings], key: Any) -> type[Settings] | None:
    """The class of the section under `key`, or of each section in a list there."""
    field = kind.model_fields.get(key)
    parts = _parts(field.annotation) if field else iter(())
    return next((part for part in parts if type(part) is type(Settings)), None)


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for inner in get_args(annotation):
        yield from _parts(inner)


def _meaning(text: str | bool, annotation: Any) -> Any:
    """YAML leaves `None` and `1e5` as text, but not `yes`. A choice may be typed in any case."""
    parts = list(_parts(annotation))
    if isinstance(text, bool):
        words = ("yes", "on") if text else ("no", "off")
        return next((word for word in words if word in parts), text)
    if NoneType in parts and text.strip() in ("None", "none", "NONE", ""):
        return None
    if int in parts and _POWER_OF_TEN.fullmatch(text):
        return float(text)
    choices = (part for part in parts if isinstance(part, str))
    return next((choice for choice in choices if choice.lower() == text.strip().lower()), text)


def _is_side_effect(problem: Mapping[str, Any]) -> bool:
    """Pydantic counts a list's length without its faulty items, which have their own messages."""
    return problem["type"] == "too_short" and len(problem["input"]) >= problem["ctx"]["min_length"]


def _describe(kind: type[Settings], problem: Mapping[str, Any]) -> tuple[str, str]:
    place, cause = problem["loc"], problem["msg"].removeprefix("Value error, ")
    if problem["type"] in ("extra_forbidden", "invalid_key"):
        *place, unknown = place
        for key in place:
            kind = section_class(kind, key) or kind
        cause = f"unknown key '{unknown!s:.80}'; {_hint(kind, str(unknown)[:80])}"
    elif problem["type"] == "model_type":
        cause = f"input should be indented 'key: value' lines, not {problem['input']!r:.60}"
    elif problem["type"] in ("too_short", "too_long"):
        cause = cause.replace(problem["ctx"]["field_type"], "it").replace(" after validation", "")
    elif problem["type"] not in ("value_error", "missing"):
        cause = f"{cause[0].lower()}{cause[1:]}, not {problem['input']!r:.60}"
        if isinstance(problem["input"], str) and _WITH_COMMA.fullmatch(problem["input"]):
            cause += "; write decimals with a point, and thousands with no mark"
    return ".".join(str(part) for part in place), cause


def _hint(kind: type[Settings], unknown: str) -> str:
    for key in kind.model_fields:
        if (section := section_class(kind, key)) and unknown in section.model_fields:
            return f"it belongs under '{key}'"
    known = {key.lower(): key for key in (*kind.model_fields, *kind.without_effect)}
    nearest = difflib.get_close_matches(unknown.lower(), known, n=1, cutoff=0)[0]
    return f"the nearest known one is '{known[nearest]}'"


def join_problems(source: str | Path, problems: Iterable[tuple[str, str]]) -> str:
    """One message, with a line for each cause where there are several."""
    keys_by_cause: dict[str, list[str]] = {}
    for key, cause in problems:
        keys_by_cause.setdefault(cause.rstrip("."), []).append(key)
    lines = []
    for cause, keys in keys_by_cause.items():
        named = ", ".join(keys[:_MOST_KEYS_NAMED]) + " and more" * (len(keys) > _MOST_KEYS_NAMED)
        lines.append(f"{named}: {cause}." if named else f"{cause}.")
    if len(lines) == 1:
        return f"{source}: {lines[0]}"
    return "\n  ".join([f"{source} has {len(lines)} problems:", *lines])
