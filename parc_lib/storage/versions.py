"""The one rule for format versions: earlier ones open, and a later one is refused untouched."""

from typing import Any

from parc_lib.errors import InputError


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
