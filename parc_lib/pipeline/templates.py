"""A stage's config as a template: a preset or a file, in which some keys are replaced."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from parc_lib.errors import InputError
from parc_lib.storage.config_paths import resolve_path
from parc_lib.storage.stage_config import StageSettings
from parc_lib.storage.yaml_text import read_yaml

Changes = Annotated[dict[str, Any], BeforeValidator(lambda one: {} if one in (None, "") else one)]
"""Keys of a stage's config, nested or dotted."""


def dotted(changes: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in changes.items():
        if isinstance(value, Mapping) and value:
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def in_checkout(written: Any, config: Path) -> Any:
    """The file that `config` means: from here, or from any folder above it, as in a checkout."""
    if not (isinstance(written, str) and written.strip()):
        return written
    places = [folder / written for folder in (Path(), *config.absolute().parents)]
    if "$" in written:
        with suppress(InputError):  # whoever reads the file will say that $DATA_DIR is not set
            places = [resolve_path(written)]
    return next((str(place.absolute()) for place in places if place.is_file()), written)


def filled_in(
    kind: type[StageSettings], template: str, changes: Mapping[str, Any]
) -> dict[str, Any]:
    """The template's own keys under dotted `changes`, checked but not spelt out with defaults."""
    heeded = {key: value for key, value in changes.items() if key not in kind.without_effect}
    kind.from_config(template, heeded, check=False)
    values = read_yaml(file := kind.config_file(template))
    for key in {"env_config", "agent_config"} & set(values):
        values[key] = in_checkout(values[key], file)
    for key, value in changes.items():
        *sections, last = key.split(".")
        inner = values
        for section in sections:
            inner[section] = dict(inner.get(section) or {})
            inner = inner[section]
        if value is not None or last in inner:
            inner[last] = str(value) if isinstance(value, Path) else value
    return values
