"""Paths as PARC's configs spell them: with `$DATA_DIR`, or inside a checkout of PARC."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from parc_lib.errors import InputError
from parc_lib.storage.shipped import PRESETS, RESOURCES
from parc_lib.storage.yaml_text import read_yaml

_DATA_DIR = re.compile(r"\$DATA_DIR\b|\$\{DATA_DIR\}")
_NO_PATH = ("", "None")
_LONGEST_NAME, _LONGEST_PATH = 255, 4000  # bytes, on the usual file systems
_TRACKER = PRESETS / "train_tracker" / "parc"
_BUILT_IN = {
    "data/assets/humanoid.xml": RESOURCES / "character" / "humanoid.xml",
    "data/configs/parc_1_train_gen.yaml": PRESETS / "train_gen" / "paper.yaml",
    "data/configs/parc_1_train_gen_default.yaml": PRESETS / "train_gen" / "paper.yaml",
    "data/configs/parc_2_kin_gen_default.yaml": PRESETS / "kin_gen" / "paper.yaml",
    "data/configs/parc_3_tracker_default.yaml": PRESETS / "train_tracker" / "paper.yaml",
    "data/configs/tracker_config/dm_env_default.yaml": _TRACKER / "dm_env_default.yaml",
    "data/configs/tracker_config/dm_agent_default.yaml": _TRACKER / "dm_agent_default.yaml",
    "data/configs/parc_4_phys_record_default.yaml": PRESETS / "record" / "paper.yaml",
}


def user_config_file() -> Path:
    if folder := os.environ.get("XDG_CONFIG_HOME"):
        return Path(folder, "parc-studio", "user_config.yaml")
    folders = {
        "win32": Path(os.environ.get("APPDATA", Path.home())),
        "darwin": Path.home() / "Library" / "Application Support",
    }
    return folders.get(sys.platform, Path.home() / ".config") / "parc-studio" / "user_config.yaml"


def data_dir() -> Path:
    """From the environment, or else the first user config that sets it: PARC's two, then ours."""
    if value := os.environ.get("DATA_DIR"):
        return _existing_folder(value, "the environment")
    ours = user_config_file()
    for file in (Path("data/configs/user_config.yaml"), Path("user_config.yaml"), ours):
        if file.is_file() and (value := read_yaml(file).get("DATA_DIR")):
            return _existing_folder(str(value), str(file))
    raise InputError(
        "$DATA_DIR is not set; set it in the environment, "
        f"or write 'DATA_DIR: /your/folder' in user_config.yaml here or in {ours}"
    )


def _existing_folder(value: str, source: str) -> Path:
    folder = Path(os.path.expanduser(value))  # noqa: PTH111 (Path's raises on an unknown ~user)
    if not os.path.isdir(folder):  # noqa: PTH112
        raise InputError(f"{source} sets DATA_DIR to {value}, which is not a folder")
    return folder.absolute()


def resolve_path(written: str | Path) -> Path:
    """A file of PARC's checkout that is not here becomes our built-in one."""
    text = str(written)
    _check_spelling(text)
    if "\\" in text and not os.path.lexists(text):  # written on Windows
        text = text.replace("\\", "/")
    path = Path(os.path.expanduser(_DATA_DIR.sub(lambda _: str(data_dir()), text)))  # noqa: PTH111
    return path if os.path.lexists(path) else _BUILT_IN.get(path.as_posix(), path)


def _check_spelling(text: str) -> None:
    if re.search(r"[\0-\x1f]", text):
        raise InputError(
            f"the path {text!r:.80} holds a control character; in double quotes \\ starts an "
            "escape, so write it with / or in single quotes"
        )
    try:
        raw = os.fsencode(text)
    except UnicodeEncodeError as error:
        raise InputError(f"this system's encoding cannot spell the path {text!a:.80}") from error
    if len(raw) > _LONGEST_PATH or max(map(len, re.split(rb"[/\\]", raw))) > _LONGEST_NAME:
        raise InputError(f"the path {text:.40}... is too long")


def _as_path(value: Any) -> Path:
    if isinstance(value, float | bool):
        raise ValueError(f"input should be a path, so put it in quotes: YAML reads {value}")
    if not isinstance(value, str | Path | int) or str(value).strip() in _NO_PATH:
        raise ValueError(f"input should be a path, not {value!r:.60}")
    return resolve_path(str(value))


def _as_list(value: Any) -> Any:
    if isinstance(value, str | Path):
        return () if str(value).strip() in _NO_PATH else [value]
    return value or ()


ConfigPath = Annotated[Path, BeforeValidator(_as_path)]
ConfigPaths = Annotated[tuple[ConfigPath, ...], BeforeValidator(_as_list)]


def locate_listed(file: Path, listing: Path) -> Path:
    """PARC reads a relative path from the working directory; we also try beside the list."""
    for place in (file, listing.parent / file):
        if os.path.isfile(place):  # noqa: PTH113 (Path's raises in a folder that is locked)
            return place
    raise InputError(f"{listing} lists {file}, which does not exist.")
