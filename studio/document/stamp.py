"""Tell one save of a project from another by its contents. A sync may set any time on a file."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from parc_lib.errors import ParcError
from parc_lib.storage.limits import MAX_PROJECT_BYTES
from parc_lib.storage.text import check_file_size, reading
from studio.document.manifest import FILE_NAME

_TERRAIN = re.compile(rb'"terrain"\s*:\s*"([0-9a-f]{1,32})"')


class ChangedOnDiskError(ParcError):
    """A save would replace what this window has never read."""


class Stamp(NamedTuple):
    """Digests of the two files that a save replaces. That of a missing file is empty."""

    manifest: str = ""
    terrain: str = ""

    @classmethod
    def of(cls, folder: Path, manifest: bytes | None = None) -> "Stamp":
        """`manifest` is the contents of `project.json`, if the caller has them."""
        if manifest is None and (manifest := _contents_of(folder / FILE_NAME)) is None:
            return cls()
        terrain = None
        if named := _TERRAIN.search(manifest):
            with suppress(ParcError):  # whoever needs the terrain will say so
                terrain = _contents_of(folder / "terrains" / f"{named[1].decode()}.npz")
        # Git may change the ends of lines, and nothing else.
        return cls(_digest(manifest.replace(b"\r\n", b"\n")), _digest(terrain))

    def has_news_for(self, known: "Stamp") -> bool:
        """A file that has gone is no news, since writing it again replaces nothing."""
        return any(now and now != then for now, then in zip(self, known, strict=True))


def _contents_of(file: Path) -> bytes | None:
    with reading(file), suppress(FileNotFoundError, NotADirectoryError):
        check_file_size(file, MAX_PROJECT_BYTES)
        return file.read_bytes()
    return None


def _digest(contents: bytes | None) -> str:
    return "" if contents is None else hashlib.sha256(contents).hexdigest()
