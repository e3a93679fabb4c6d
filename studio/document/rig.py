"""A skinned rig in the form in which a project keeps it, and a message carries it."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from parc_lib.errors import InputError
from parc_lib.formats.glb_file import leads_outside
from parc_lib.motion.rigs.settings import RigSettings
from parc_lib.storage.limits import MAX_RIG_BYTES, MIB
from parc_lib.storage.text import reading
from parc_lib.storage.whole import write_whole
from studio.document.manifest import ListedRig

RIGS = "rigs"  # a project's folder for them
_UNPORTABLE = re.compile("[\\\\:\ud800-\udfff]")  # a path on Windows, or no text at all
_MOST_BYTES = 2 * MAX_RIG_BYTES  # an FBX, and its images


@dataclass(frozen=True)
class RigSource:
    """It holds its files, so Undo and a save need nothing from the disk."""

    id: str  # a digest of the files
    names: tuple[str, ...]  # its own file's, then those of the images beside an FBX
    settings: RigSettings = field(hash=False)
    contents: tuple[bytes, ...] = field(default=(), compare=False, repr=False)
    problem: str = ""  # why there are no contents

    @classmethod
    def of(cls, files: Mapping[str, bytes], settings: RigSettings) -> "RigSource":
        names, digest = tuple(_UNPORTABLE.sub("_", name) for name in files), hashlib.sha256()
        for name, data in zip(names, files.values(), strict=True):
            digest.update(name.encode() + hashlib.sha256(data).digest())
        return cls(digest.hexdigest()[:16], names, settings, tuple(files.values()))

    @property
    def name(self) -> str:
        return Path(self.names[0]).stem

    def folder_in(self, project: Path) -> Path:
        return project / RIGS / self.id

    def is_in(self, folder: Path) -> bool:
        return all((folder / name).is_file() for name in self.names)

    def write(self, folder: Path) -> None:
        for name, data in zip(self.names, self.contents, strict=False):
            with write_whole(folder / name) as stream:
                stream.write(data)


def read_rig(project: Path, listed: ListedRig) -> RigSource:
    """One that cannot be read stays listed, since the project can do without its look."""
    folder, files, size = project / RIGS / listed.id, {}, 0
    try:
        for name in listed.files:
            with reading(file := folder / name):
                if leads_outside(folder, name) or leads_outside(project, f"{RIGS}/{listed.id}"):
                    raise InputError("It is outside the project's folder.")
                if (size := size + file.stat().st_size) > _MOST_BYTES:
                    raise InputError(f"The rig is over {_MOST_BYTES // MIB:,} MiB, the limit.")
                files[name] = file.read_bytes()
    except InputError as error:
        return RigSource(listed.id, listed.files, listed.settings, problem=str(error))
    return RigSource.of(files, listed.settings)
