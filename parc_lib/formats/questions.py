"""Errors that someone can answer, and which keep their kind on the way to that person."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unicodedata import normalize

from parc_lib.errors import InputError
from parc_lib.formats.bvh_settings import FOLDER_MAPPING
from parc_lib.formats.layouts import AmbiguousLayoutError, NeedsCharacterError
from parc_lib.motion.retargeting.parts import UnmappedSkeletonError
from parc_lib.storage.text import reading

_MAP_IT = f"Name its joints in a mapping file: give --mapping, or add {FOLDER_MAPPING}."


class ChoiceError(InputError):
    """Someone has to say which of `choices` is meant, under the setting `key`."""

    def __init__(self, message: str, key: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.key, self.choices = key, tuple(choices)


def chosen(key: str, what: str, names: list[str], wanted: str) -> int:
    """The place in `names` of the one that is wanted, or of the only one."""
    if not wanted and len(names) == 1:
        return 0
    if wanted in names:
        return names.index(wanted)
    composed = [normalize("NFC", name) for name in names]  # macOS keeps accents apart
    if (typed := normalize("NFC", wanted)) in composed:
        return composed.index(typed)
    problem = f"It has no '{wanted}' among its" if wanted else "It holds"
    message = f"{problem} {len(names)} {what}: {', '.join(names):.2000}. Which is meant?"
    raise ChoiceError(f"{message} Give --{key} NAME.", key, names)


@contextmanager
def asking(path: str | Path, advice: str = _MAP_IT) -> Iterator[None]:
    """`reading`, which names the file. `advice` is for a skeleton that cannot be mapped."""
    try:
        with reading(path):
            yield
    except InputError as error:
        cause = error.__cause__
        if isinstance(cause, AmbiguousLayoutError | NeedsCharacterError | ChoiceError):
            named = copy.copy(cause)
            named.args = error.args
            raise named from cause
        if not isinstance(cause, UnmappedSkeletonError):
            raise
        raise UnmappedSkeletonError(f"{error} {advice}", cause.missing) from cause
