"""Which checkpoint a folder stands for. Importing this needs no torch."""

import re
from pathlib import Path

from parc_lib.errors import InputError
from parc_lib.storage.shipped import RESOURCES
from parc_lib.training.checkpoints import FINAL, LATEST, NUMBERED

SHIPPED_GENERATOR = RESOURCES / "generator" / "parkour.ckpt"


def find_checkpoint(path: Path) -> Path:
    """A file as it is. Of a folder, the highest-numbered `.ckpt`, or else a run's newest."""
    if not path.is_dir():
        return path
    choices = [*_highest_numbered(path), path / FINAL, path / LATEST]
    choices += _highest_numbered(path / NUMBERED)
    if len(files := list(path.glob("*.ckpt"))) == 1:
        choices += files
    for choice in choices:
        if choice.is_file():
            return choice
    raise InputError(f"The folder {path} holds no model_<epoch>.ckpt or {FINAL}.")


def _highest_numbered(folder: Path) -> list[Path]:
    numbered = [
        (int(numbers[-1]), file)
        for file in folder.glob("[!.]*.ckpt")
        if (numbers := re.findall(r"\d+", file.stem))
    ]
    return [file for _, file in sorted(numbered)[-1:]]
