"""Flags that several commands share, and how their text is read."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option

from parc_lib.errors import InputError

if TYPE_CHECKING:
    from parc_lib.character.skeleton import Character
    from parc_lib.storage.settings import Settings

_Settings = TypeVar("_Settings", bound="Settings")

MAX_SEED = 2**63 - 1

Json = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
Seed = Annotated[int, Option(min=0, max=MAX_SEED, help="The same seed gives the same result.")]
Device = Annotated[
    str, Option(help="Where the network runs: cpu, or a CUDA device such as cuda:0.")
]
ClipFile = Annotated[Path, Argument(metavar="CLIP", help="A clip: .npz, .pkl or .bvh.")]
TerrainFile = Annotated[
    Path, Argument(metavar="TERRAIN", help="A terrain, heightmap, mesh or clip.")
]
ModelFile = Annotated[
    Path | None, Option(metavar="FILE", help="A generator to use in place of the shipped one.")
]
CharacterFile = Annotated[
    Path | None,
    Option("--character", metavar="FILE", help="An MJCF humanoid to retarget the clip onto."),
]
OutFile = Annotated[Path, Option(metavar="FILE", help="The file to write, .npz or .pkl.")]
Start = Annotated[str, Option(metavar="X,Y", help="Where the path starts.")]
Goal = Annotated[str, Option(metavar="X,Y", help="Where the path ends.")]
Via = Annotated[
    list[str] | None, Option(metavar="X,Y", help="A point to pass on the way; repeat for more.")
]
AstarFile = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="YAML of planner settings, or a PARC config with an astar section."
    ),
]


def character_in(file: Path | None) -> "Character | None":
    from parc_lib.character.mjcf import load_character

    return None if file is None else load_character(file)


def parse_waypoints(start: str, via: list[str] | None, goal: str) -> list[tuple[float, float]]:
    flags = [("--start", start), *(("--via", text) for text in via or ()), ("--goal", goal)]
    return [_parse_point(text, flag) for flag, text in flags]


def _parse_point(text: str, flag: str) -> tuple[float, float]:
    problem = f"{flag} should be X,Y in metres, such as 1.2,-0.4, not '{text}'."
    try:
        x, y = map(float, text.replace("−", "-").strip(" ()[]").split(","))
    except ValueError as error:
        raise InputError(problem) from error
    if not (math.isfinite(x) and math.isfinite(y)):
        raise InputError(problem)
    return x, y


def load_section(kind: type[_Settings], path: Path | None, section: str) -> _Settings:
    """Settings from their own file or from `section` of a larger one; defaults with no file."""
    from parc_lib.storage.settings import read_yaml

    if path is None:
        return kind()
    values = read_yaml(path)
    return kind.parse(values.get(section, values), path)
