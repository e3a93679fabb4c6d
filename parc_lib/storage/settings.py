"""Settings declared once: the YAML key, its check, its form field and its help."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from parc_lib.errors import InputError
from parc_lib.storage.text import read_text


def setting(
    default: Any, description: str, *, unit: str = "", advanced: bool = False, **limits: Any
) -> Any:
    """Declare a field of a `Settings` class. `limits` are pydantic's `ge`, `gt`, `le` and so on."""
    extra: dict[str, Any] = {"unit": unit, "advanced": advanced}
    return Field(default, description=description, json_schema_extra=extra, **limits)


class Settings(BaseModel):
    """An immutable group of checked settings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                nearest = difflib.get_close_matches(str(key), cls.model_fields, n=1, cutoff=0)
                raise ValueError(f"unknown key '{key}'; the nearest known one is '{nearest[0]}'")
        return values

    @classmethod
    def parse(cls, values: Any, source: str | Path = "Settings") -> Self:
        """Check `values`; an error names `source`, the key and the cause."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = "; ".join(_describe(problem) for problem in error.errors())
            raise InputError(f"{source}: {problems}.") from error

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.parse(read_yaml(path), path)

    def changed(self, **changes: Any) -> Self:
        """A checked copy with some values replaced."""
        return self.parse(self.model_dump(exclude_unset=True) | changes)


def _describe(problem: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    cause = problem["msg"].removeprefix("Value error, ")
    if problem["type"] not in ("value_error", "missing"):
        cause = f"{cause[0].lower()}{cause[1:]}, not {problem['input']!r:.60}"
    return f"{key}: {cause}" if key else cause


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win, which hides an edit made to the first."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise ValueError(
                        f"'{key.value}' appears twice (line {key.start_mark.line + 1})."
                    )
                seen.add(key.value)
        return node


def read_yaml(path: str | Path) -> dict[str, Any]:
    """The top-level mapping of a YAML file."""
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    try:
        values = yaml.load(text, _UniqueKeyLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"{path} is not valid YAML: {cause}") from error
    if not isinstance(values, dict):
        raise InputError(f"{path} should hold 'key: value' lines, but holds none.")
    return values
