"""A run's own copy of its character, and the keys of its config that name that."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parc_lib.character.mjcf import character_in
from parc_lib.character.skeleton import Character
from parc_lib.pipeline.templates import dotted
from parc_lib.storage.whole import write_text_whole
from parc_lib.storage.yaml_text import read_yaml
from studio.document.character import CharacterSource
from studio.runs.kinds import CONFIG, LOOP, Kind, files_in

_FOLDER, _KEY = "character", "char_file"
_LOOP_KEYS = {"train_gen": _KEY, "kin_gen": "opt.char_model", "train_tracker": _KEY, "record": _KEY}


def copy_character(source: CharacterSource, run: Path) -> None:
    """A model that has no name of its own is called after its file."""
    stem = re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", source.name)
    write_text_whole(run / _FOLDER / f"{stem}.xml", source.mjcf)


def character_keys(kind: Kind, config: Mapping[str, Any], run: Path) -> dict[str, Any]:
    """The changes to `config` that name the run's copy, where that is now. None without one."""
    if (file := _own_copy(run)) is None:
        return {}
    if kind is not LOOP:
        return {_KEY: str(file)}
    return {
        stage: dict(dotted(config.get(stage) or {})) | {key: str(file)}
        for stage, key in _LOOP_KEYS.items()
    }


def names_a_character(config: Mapping[str, Any]) -> bool:
    return bool(config.get(_KEY) or config.get("train_gen", {}).get(_KEY))


def character_of_run(run: Path) -> Character:
    file = _own_copy(run) or read_yaml(run / CONFIG).get(_KEY)
    return character_in(run / file if file else None)


def _own_copy(run: Path) -> Path | None:
    return next(iter(files_in(run.absolute() / _FOLDER, "*.xml")), None)
