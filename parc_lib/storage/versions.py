"""The one rule for format versions: earlier ones open, and a later one is refused untouched."""

import json
from pathlib import Path
from typing import Any

from parc_lib.errors import InputError

RUN_VERSION = 1
VERSIONS = "versions.json"  # in a run's folder


def check_version(found: Any, known: int, subject: object = "It") -> None:
    if type(found) not in (int, float):
        raise InputError(f"{subject} has no format version.")
    if found > known:
        raise InputError(
            f"{subject} has format version {found!s:.20}, but this PARC Studio reads up to version "
            f"{known}. Update PARC Studio to a newer release."
        )
    if found not in range(1, known + 1):
        raise InputError(f"{subject} has format version {found!s:.20}, which never existed.")


def check_run_version(folder: Path) -> None:
    """A run whose `versions.json` gives no `format_version` has the first."""
    try:
        versions = json.loads((folder / VERSIONS).read_bytes())
        found = versions["format_version"] if "parc-studio" in versions else 1
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return
    check_version(found, RUN_VERSION, f"the run in {folder}")
