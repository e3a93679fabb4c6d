"""Whose files a folder holds. A run replaces only what a run of its own kind has written."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from parc_lib.errors import InputError
from parc_lib.storage.limits import MIB
from parc_lib.storage.metrics_log import read_end
from parc_lib.storage.run_folder import CONFIG, INPUTS, LOG, METRICS
from parc_lib.storage.run_status import CONSOLE
from parc_lib.storage.settings import Settings
from parc_lib.storage.stage_config import Problem
from parc_lib.storage.versions import VERSIONS

_LOG_ENTRY = re.compile(rb"^\d{4}-\d\d-\d\d [\d:,]+ [A-Z]+ ", re.MULTILINE)
_MOST_NAMED = 4


def is_run(folder: Path) -> bool:
    """Whether one of our runs has begun in it."""
    return b'"parc-studio"' in read_end(folder / VERSIONS, MIB)


def foreign_files(
    folder: Path, settings: Settings, own_key: str, outputs: Sequence[str] = ()
) -> list[Path]:
    """What a run there would replace, but did not write.

    `own_key` is in no other kind's config. `outputs` are patterns of the run's further files.
    """
    text = read_end(config := folder / CONFIG, MIB).decode(errors="replace")
    is_same_kind = re.search(rf"^{own_key}:", text, re.MULTILINE)
    if is_run(folder):
        return [config] if text and not is_same_kind else []
    # The studio writes a run's config before it starts the command.
    is_ours = is_same_kind and ((folder / CONSOLE).exists() or text == settings.as_yaml())
    patterns = [*[CONFIG] * (not is_ours), METRICS, VERSIONS, INPUTS, *outputs]
    log = read_end(folder / LOG, MIB)  # a run that was refused leaves one
    patterns += [LOG] * bool(log and not _LOG_ENTRY.search(log))
    return [file for pattern in patterns for file in sorted(folder.glob(pattern))]


def folder_problems(foreign: Sequence[Path]) -> Iterator[Problem]:
    if foreign:
        names = ", ".join(map(str, foreign[:_MOST_NAMED]))
        names += f" and {len(foreign) - _MOST_NAMED} more" * (len(foreign) > _MOST_NAMED)
        cause = f"a new run would replace {names}, which it did not write; choose another folder"
        yield "output_dir", cause


def refuse_to_replace(foreign: Sequence[Path]) -> None:
    for key, cause in folder_problems(foreign):
        raise InputError(f"{key}: {cause}.")
