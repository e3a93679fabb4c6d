"""Courses: a terrain made of a few blocks and solids, and the waypoints to cross it by."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_HEIGHT
from parc_lib.storage.settings import Settings, setting
from parc_lib.storage.shipped import PRESETS
from parc_lib.storage.yaml_text import YAML_SUFFIXES
from parc_lib.terrain.flatten import level_of
from parc_lib.terrain.heightfield import CELL_SIZE, Terrain
from parc_lib.terrain.solids import Solid

COURSES_FOLDER = PRESETS / "courses"
LEVELS_FOLDER = PRESETS / "levels"  # courses of solids
_Height = Annotated[float, Field(ge=-MAX_HEIGHT, le=MAX_HEIGHT)]
_Place = Annotated[tuple[float, ...], Field(min_length=2, max_length=3)]


@dataclass(frozen=True, eq=False)
class Course:
    name: str
    title: str
    description: str
    terrain: Terrain
    waypoints: tuple[tuple[float, ...], ...]  # xy metres and any storey's height, start first


class _Block(Settings):
    x: tuple[float, float] | None = setting(None, "From and to; all if left out.", unit="m")
    y: tuple[float, float] | None = setting(None, "From and to; all if left out.", unit="m")
    height: _Height = setting(..., "The top of the block, or of its first tread.", unit="m")
    rise: tuple[_Height, _Height] = setting((0, 0), "Gained per cell along x and y.", unit="m")


class _Solid(Settings):
    kind: Literal["box", "ramp", "stairs", "cylinder", "rail"] = setting("box", "Its shape.")
    name: str = setting("", "As it is listed.")
    at: tuple[float, float, float] = setting(..., "The middle of its base.", unit="m")
    size: tuple[float, float, float] = setting(..., "Its length, width and height.", unit="m")
    turn: float = setting(0.0, "Anticlockwise about z.", unit="°")
    tilt: tuple[float, float] = setting((0, 0), "About its own x and y.", unit="°")
    steps: int = setting(1, "Of stairs.")
    colour: str | None = setting(None, "As #rrggbb.", pattern="^#[0-9a-fA-F]{6}$")

    def made(self) -> Solid:
        red, green, blue = (byte / 255 for byte in bytes.fromhex((self.colour or "#000000")[1:]))
        colour = (red, green, blue) if self.colour else None
        return Solid(
            self.kind, self.at, self.size, self.turn, self.tilt, self.steps, self.name, colour
        )


class _CourseFile(Settings):
    title: str = setting(..., "The name shown in menus.")
    description: str = setting("", "One sentence on what the course asks for.")
    order: int = setting(0, "Presets are listed from the lowest.")
    size: tuple[float, float] | None = setting(
        None, "Of the blocks, from a corner at (0, 0). Without it there are only solids.", unit="m"
    )
    cell_size: float = setting(CELL_SIZE, "The side of a cell.", unit="m", ge=0.001)
    blocks: tuple[_Block, ...] = setting((), "Placed in order on level ground at 0.")
    solids: tuple[_Solid, ...] = setting((), "Beside the blocks.")
    waypoints: tuple[_Place, ...] = setting(..., "Start first.", min_length=2)


def preset_levels() -> list[Course]:
    return preset_courses(LEVELS_FOLDER)


def preset_courses(folder: Path = COURSES_FOLDER) -> list[Course]:
    """Every shipped course, by its `order` key: the showcase, then roughly from easy to hard."""
    files = {path: _CourseFile.load(path) for path in sorted(folder.glob("*.yaml"))}
    return [_build(files[path], path) for path in sorted(files, key=lambda p: files[p].order)]


def preset_course_names() -> list[str]:
    return sorted(path.stem for path in COURSES_FOLDER.glob("*.yaml"))


def load_course(name: str | Path) -> Course:
    """A preset by name, or any course file by its path."""
    path = Path(name)
    if path.suffix.lower() not in YAML_SUFFIXES:
        levels = sorted(level.stem for level in LEVELS_FOLDER.glob("*.yaml"))
        if name not in (known := preset_course_names() + levels):
            raise InputError(f"There is no course '{name}', only {', '.join(known)}.")
        path = (LEVELS_FOLDER if name in levels else COURSES_FOLDER) / f"{name}.yaml"
    return _build(_CourseFile.load(path), path)


def _build(file: _CourseFile, path: Path) -> Course:
    try:
        terrain = _terrain(file)
        for x, y, *_ in file.waypoints:
            if not terrain.contains((x, y)):
                raise InputError(f"The waypoint ({x:g}, {y:g}) is off the terrain.")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return Course(path.stem, file.title, file.description, terrain, file.waypoints)


def _terrain(file: _CourseFile) -> Terrain:
    solids = tuple(solid.made() for solid in file.solids)
    if file.size is None:
        if file.blocks or not solids:
            raise InputError("size is missing.")
        return level_of(solids)
    rows, columns = (round(np.clip(side / file.cell_size, -1, 1e9)) for side in file.size)
    heights = Terrain.flat((rows, columns), file.cell_size).heights
    for number, block in enumerate(file.blocks, 1):
        i, j = _covered(block.x, rows, file.cell_size), _covered(block.y, columns, file.cell_size)
        if not len(i) or not len(j):
            raise InputError(f"Block {number} covers the centre of no cell.")
        treads = (i - i[0])[:, None] * block.rise[0] + (j - j[0]) * block.rise[1]
        heights[np.ix_(i, j)] = block.height + treads
    return Terrain(heights, file.cell_size, (file.cell_size / 2, file.cell_size / 2), solids=solids)


def _covered(span: tuple[float, float] | None, cells: int, cell_size: float) -> np.ndarray:
    low, high = span or (-np.inf, np.inf)
    centres = (np.arange(cells) + 0.5) * cell_size
    return np.flatnonzero((low <= centres) & (centres < high))
