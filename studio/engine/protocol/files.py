"""Commands that read and write clips and characters."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from parc_lib.character.description import Description
from parc_lib.character.motors import Motor
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.motion.clip import Clip
from studio.document.character import BUILT_IN, CharacterSource
from studio.document.clip_place import Place
from studio.document.entry import LibraryEntry
from studio.engine.file_options import ReadAs, WriteAs
from studio.engine.protocol.messages import Command

if TYPE_CHECKING:
    from parc_lib.motion.retargeting.capture import Capture


class Question(NamedTuple):
    """Which of a file's `choices` is meant."""

    key: str  # "skin" or "take"
    choices: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ImportClips(Command):
    """Results in `Imported`. Each clip is scored, and written to `into` under a new id."""

    paths: tuple[Path, ...]  # files and folders
    into: Path
    options: ReadAs = field(default_factory=ReadAs)
    character: CharacterSource = BUILT_IN  # for files that name none
    skin: str = ""  # of a glTF or FBX with several
    takes: tuple[str, ...] = ()  # likewise; each gives a clip

    queue = "importing"


@dataclass(frozen=True, eq=False)
class Imported:
    entries: list[LibraryEntry]  # whose clips stay in their files
    refusals: dict[Path, str]  # why each was left out
    unmapped: list[Path] = field(default_factory=list)  # those of them that a mapping may mend
    ambiguous: dict[tuple[str, ...], list[Path]] = field(default_factory=dict)  # by what they fit
    questions: dict[Question, list[Path]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ReadSkeleton(Command):
    """Results in the `Skeleton` of a mocap file or an animation."""

    path: Path

    queue = "editing"


@dataclass(frozen=True, eq=False)
class Skeleton:
    capture: "Capture"  # with few enough frames to send
    joints: dict[str, int]  # as many parts as could be found
    settings: BvhSettings  # from the mapping file beside it
    frames: int  # of the whole file
    fps: float  # the file's own


@dataclass(frozen=True, eq=False)
class ReadCharacter(Command):
    """Results in its `CharacterSheet`."""

    character: CharacterSource | Path

    queue = "editing"


@dataclass(frozen=True, eq=False)
class CharacterSheet:
    source: CharacterSource
    motors: dict[str, Motor]  # by the name of the joint


@dataclass(frozen=True, eq=False)
class CorrectCharacter(Command):
    """Results in a `CharacterSource`, which is a humanoid's."""

    character: CharacterSource
    description: Description

    queue = "editing"


@dataclass(frozen=True, eq=False)
class Retarget(Command):
    """Results in a list of the clips, for that character or the one in that file."""

    clips: tuple[Place, ...]
    character: CharacterSource | Path

    queue = "importing"


@dataclass(frozen=True, eq=False)
class WriteClip(Command):
    """Results in what the file cannot say for itself."""

    clip: Clip
    path: Path
    options: WriteAs

    queue = "editing"


@dataclass(frozen=True, eq=False)
class Film(Command):
    """Writes a picture or a video. Its stage stays pickled, since the engine loads no OpenGL."""

    pickled_arguments: bytes  # of `parc_lib.render.film.film`

    queue = "filming"


@dataclass(frozen=True, eq=False)
class ExportClips(Command):
    """Results in the problems met. No file is replaced: a name that is taken gains a number."""

    clips: tuple[tuple[str, Place], ...]  # each with its file's stem
    folder: Path
    suffix: str
    options: WriteAs = field(default_factory=WriteAs)

    queue = "importing"
