"""Flags that several commands share, and how their text is read."""

import math
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from typer import Argument, Option

from parc_lib.errors import InputError

if TYPE_CHECKING:
    from parc_lib.character.skeleton import Character
    from parc_lib.motion.clip import Clip
    from parc_lib.planning.settings import PlannerSettings
    from parc_lib.storage.settings import Settings

_Settings = TypeVar("_Settings", bound="Settings")

MAX_SEED = 2**63 - 1

Json = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
Seed = Annotated[int, Option(min=0, max=MAX_SEED, help="The same seed gives the same result.")]
Device = Annotated[
    str, Option(help="Where the network runs: cpu, or a CUDA device such as cuda:0.")
]
ClipFile = Annotated[Path, Argument(metavar="CLIP", help="A clip: .npz, .pkl, .bvh or .amc.")]
TerrainFile = Annotated[
    Path, Argument(metavar="TERRAIN", help="A terrain, heightmap, mesh or clip.")
]
ModelFile = Annotated[
    Path | None, Option(metavar="FILE", help="A generator to use in place of the shipped one.")
]
CharacterFile = Annotated[
    Path | None,
    Option(
        "--character", metavar="FILE", help="A humanoid to use: MJCF, URDF or a character file."
    ),
]
OutFile = Annotated[Path, Option(metavar="FILE", help="The file to write, .npz or .pkl.")]
Start = Annotated[str, Option(metavar="X,Y[,Z]", help="Where the path starts; Z names a storey.")]
Goal = Annotated[str, Option(metavar="X,Y[,Z]", help="Where the path ends.")]
Via = Annotated[
    list[str] | None, Option(metavar="X,Y[,Z]", help="A point to pass on the way; repeat for more.")
]
AstarFile = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="YAML of planner settings, or a PARC config with an astar section."
    ),
]
Tracker = Annotated[
    Literal["auto", "search", "policy"] | None, Option(help="What drives the joints; auto.")
]
Effort = Annotated[
    Literal["fast", "balanced", "thorough"] | None,
    Option(help="How hard the search works; balanced."),
]
PolicyFile = Annotated[
    Path | None, Option(metavar="FILE", help="A trained tracker in place of the shipped one.")
]
Backend = Annotated[
    Literal["auto", "mujoco", "warp"] | None,
    Option(help="The physics. Auto, the default, takes MuJoCo Warp on a CUDA device."),
]
Mirror = Annotated[
    bool, Option("--mirror", help="Reflect in the plane y = 0, terrain and path too.")
]
Fps = Annotated[float | None, Option(help="Resample to this frame rate.")]


def character_in(file: Path | None) -> "Character | None":
    from parc_lib.character.mjcf import load_character

    return None if file is None else load_character(file)


def planner_for(astar: Path | None, character: "Character | None") -> "PlannerSettings":
    from parc_lib.planning.settings import PlannerSettings

    settings = load_section(PlannerSettings, astar, "astar")
    if character is None:
        return settings
    from parc_lib.character.mjcf import humanoid
    from parc_lib.motion.retargeting.posing import size_of

    return settings.for_size(size_of(character, humanoid()))


def clip_on_terrain(
    file: Path, terrain: Path | None, character: "Character | None" = None
) -> "Clip":
    """On the terrain of `--terrain`, or else its own, which it must have."""
    from parc_lib.formats.files import load_clip, load_terrain

    clip = load_clip(file, character)
    if terrain is not None:
        clip = replace(clip, terrain=load_terrain(terrain))
    if clip.terrain is None:
        raise InputError(f"{file} has no terrain. Give --terrain, or run `parc fit-terrain` first.")
    return clip


def check_folder(flag: str, folder: Path) -> None:
    """Refuse before long work what could not be written after it."""
    from parc_lib.storage.stage_config import unwritable_folders

    for _, problem in unwritable_folders({flag: folder}):
        raise InputError(f"{flag}: {problem}.")


def check_clip_target(flag: str, file: Path) -> None:
    from parc_lib.formats.files import clip_suffix

    clip_suffix(file)
    check_folder(flag, file.parent)


def passed(flags: dict[str, Any]) -> dict[str, Any]:
    """Without those that were left out."""
    return {key: value for key, value in flags.items() if value is not None}


def parse_numbers(text: str, counts: Collection[int], problem: str) -> tuple[float, ...]:
    """Finite numbers between commas, also as pasted: in brackets, or with a true minus."""
    try:
        numbers = tuple(map(float, text.replace("−", "-").strip(" ()[]").split(",")))
    except ValueError as error:
        raise InputError(problem) from error
    if len(numbers) not in counts or not all(map(math.isfinite, numbers)):
        raise InputError(problem)
    return numbers


def parse_span(text: str, flag: str, frames: int) -> tuple[int, int]:
    """The first frame, and the one after the last."""
    try:
        first, last = (part.strip() for part in text.split(":"))
        return int(first or 0), int(last or frames - 1) + 1
    except ValueError as error:
        raise InputError(
            f"{flag} needs frames as FIRST:LAST, such as 10:45, not '{text}'."
        ) from error


def parse_size(text: str, expected: str, allow_square: bool = False) -> tuple[int, int]:
    sides = re.fullmatch(r"\s*(\d{1,9})\s*(?:[,xX×]\s*(\d{1,9})\s*)?", text)
    if not sides or not (sides[2] or allow_square):
        raise InputError(f"--size should be {expected}, not '{text}'.")
    return int(sides[1]), int(sides[2] or sides[1])


def parse_waypoints(start: str, via: list[str] | None, goal: str) -> list[tuple[float, ...]]:
    flags = [("--start", start), *(("--via", text) for text in via or ()), ("--goal", goal)]
    return [_parse_point(text, flag) for flag, text in flags]


def _parse_point(text: str, flag: str) -> tuple[float, ...]:
    problem = f"{flag} should be X,Y in metres, such as 1.2,-0.4, or X,Y,Z, not '{text}'."
    return parse_numbers(text, [2, 3], problem)


def load_section(
    kind: type[_Settings], path: Path | None, section: str, ignored: Collection[str] = ()
) -> _Settings:
    """Settings from their own file or from `section` of a larger one; defaults with no file."""
    from parc_lib.storage.yaml_text import read_yaml

    if path is None:
        return kind()
    whole = read_yaml(path)
    values = whole.get(section, whole)
    if isinstance(values, dict):
        values = {key: value for key, value in values.items() if key not in ignored}
    return kind.parse(values, path)
