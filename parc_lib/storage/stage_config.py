"""The config of a pipeline stage: a preset or a file, with all its problems told at once."""

import copy
import logging
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import ValidationError

from parc_lib.errors import InputError
from parc_lib.storage.config_paths import resolve_path
from parc_lib.storage.settings import Settings, join_problems, section_class
from parc_lib.storage.shipped import PRESETS
from parc_lib.storage.versions import check_run_version
from parc_lib.storage.yaml_text import YAML_SUFFIXES, read_yaml

_log = logging.getLogger(__name__)
Problem = tuple[str, str]  # a dotted key, and what is wrong with it


class StageSettings(Settings):
    preset_folder: ClassVar[str | None] = None

    def problems(self) -> Iterator[Problem]:
        """What would stop the stage although each value is valid, such as a missing file."""
        yield from ()

    def check(self, source: str | Path = "Settings") -> None:
        if problems := list(self.problems()):
            raise InputError(join_problems(source, problems))

    @classmethod
    def from_config(
        cls, config: str | Path, overrides: Mapping[str, Any] | None = None, check: bool = True
    ) -> Self:
        """Read a YAML file or the preset of that name, and log a note on keys without effect.

        `overrides`, by dotted key, replace the file's values before these are looked at.
        """
        values = read_yaml(file := cls.config_file(config))
        for key, value in (overrides or {}).items():
            _override(values, key.split("."), value)
        try:
            values = cls._with_included(values, file)
            _log_notes(cls, values)
            settings, problems = cls._parse_what_is_valid(values)
            if check and settings is not None:
                faulty = {key for key, _ in problems}
                problems += [one for one in settings.problems() if one[0] not in faulty]
        except OSError as error:  # merely asking whether a file exists can fail
            raise InputError(f"{config}: {error.filename!s:.200}: {error.strerror}.") from error
        if problems or settings is None:
            raise InputError(join_problems(config, problems))
        return settings

    @classmethod
    def _with_included(cls, values: dict[str, Any], file: Path) -> dict[str, Any]:
        """For a stage whose config names other files of settings."""
        return values

    @classmethod
    def config_file(cls, config: str | Path) -> Path:
        path = resolve_path(config)
        if path.is_file() or cls.preset_folder is None:
            return path
        presets = {file.stem: file for file in sorted((PRESETS / cls.preset_folder).glob("*.yaml"))}
        if (name := str(config).lower()) not in presets:
            raise InputError(f"{config} is neither a file nor a preset ({', '.join(presets)}).")
        return presets[name]

    @classmethod
    def _parse_what_is_valid(cls, values: dict[str, Any]) -> tuple[Self | None, list[Problem]]:
        """Faulty values give way to defaults, so that the remaining checks can still run."""
        try:
            return cls.model_validate(values), []
        except ValidationError as error:
            problems, values = cls.explain(error), copy.deepcopy(values)
            for fault in error.errors():
                _remove(values, fault["loc"])
        try:
            return cls.model_validate(values), problems
        except ValidationError:
            return None, problems


def _override(values: dict[str, Any], keys: list[str], value: Any) -> None:
    for key in keys[:-1]:
        if not isinstance(values.get(key), dict):
            values[key] = {}
        values = values[key]
    values[keys[-1]] = value


def _remove(values: dict[Any, Any], keys: tuple[int | str, ...]) -> None:
    if len(keys) > 1 and isinstance(values.get(keys[0]), dict):
        _remove(values[keys[0]], keys[1:])
    elif keys:
        values.pop(keys[0], None)


def _log_notes(kind: type[Settings], values: Mapping[str, Any]) -> None:
    keys_by_reason = defaultdict(list)
    for key, reason in _idle_keys(kind, values):
        keys_by_reason[reason].append(key)
    for reason, keys in keys_by_reason.items():
        verb = "has" if len(keys) == 1 else "have"
        _log.info("%s %s no effect, %s.", ", ".join(keys), verb, reason)


def _idle_keys(kind: type[Settings], values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if key in kind.without_effect:
            yield key, kind.without_effect[key]
        elif isinstance(value, Mapping) and (section := section_class(kind, key)):
            yield from ((f"{key}.{inner}", why) for inner, why in _idle_keys(section, value))


def missing_files(paths: Mapping[str, Path | None]) -> Iterator[Problem]:
    for key, path in paths.items():
        if path is not None and not os.path.exists(path):  # noqa: PTH110 (Path's can raise)
            yield key, f"{path} does not exist"


def unwritable_folders(folders: Mapping[str, Path | None]) -> Iterator[Problem]:
    """Tries the nearest folder that exists, so that a check leaves nothing behind."""
    for key, folder in folders.items():
        if folder is None:
            continue
        nearest = next(
            path for path in (folder, *folder.absolute().parents) if os.path.lexists(path)
        )
        try:
            check_run_version(folder)
            tempfile.TemporaryFile(dir=nearest).close()
        except InputError as error:
            yield key, str(error)
        except OSError as error:
            yield key, f"cannot write in {folder}: {error.strerror}"


def character_problems(key: str, path: Path | None) -> Iterator[Problem]:
    if path is not None and path.suffix.lower() in YAML_SUFFIXES:
        yield (
            key,
            f"a character is an MJCF file such as data/assets/humanoid.xml, not YAML ({path})",
        )
    else:
        yield from missing_files({key: path})
