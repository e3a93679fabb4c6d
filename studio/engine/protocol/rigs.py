"""Commands that read a skinned rig, pose it, and write clips onto it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from parc_lib.motion.clip import Clip
from parc_lib.motion.rigs.settings import RigExportSettings
from studio.document.character import CharacterSource
from studio.document.clip_place import Place
from studio.document.rig import RigSource
from studio.engine.protocol.messages import Command

if TYPE_CHECKING:
    from parc_lib.motion.retargeting.capture import Capture


@dataclass(frozen=True, eq=False)
class ReadRig(Command):
    """Results in its `RigSheet`, or in a `Question` if the file holds several characters."""

    rig: RigSource | Path
    character: CharacterSource
    skin: str = ""

    queue = "editing"


@dataclass(frozen=True, eq=False)
class RigSheet:
    source: RigSource
    capture: "Capture"  # its bones, as it was bound
    joints: dict[str, int]  # as many parts as could be found
    summary: str
    matching_height: float | None  # m, at which its legs are as long as the character's
    problem: str = ""  # that other roles may mend


@dataclass(frozen=True, eq=False)
class LoadRig(Command):
    """Results in the `Rig`, without the files that drawing has no need of."""

    rig: RigSource

    queue = "editing"


@dataclass(frozen=True, eq=False)
class PoseRig(Command):
    """Results in the fields of `RigPoses` but the rig, with soles and palms on the terrain."""

    rig: RigSource
    clip: Clip

    queue = "importing"


@dataclass(frozen=True, eq=False)
class WriteOnRig(Command):
    """Results in a note on the takes, and a phrase for each touch that is out of reach."""

    rig: RigSource
    takes: tuple[tuple[str, Place], ...]  # a name that is taken gains a number
    path: Path
    settings: RigExportSettings
    fps: float | None = None
    events: Path | None = None

    queue = "importing"
