"""Courses: a terrain made of a few blocks, and the waypoints to cross it by."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_HEIGHT
from parc_lib.storage.settings import Settings, setting
from parc_lib.storage.shipped import PRESETS
from parc_lib.storage.yaml_text import YAML_SUFFIXES
from parc_lib.terrain.heightfield import CELL_SIZE, Terrain

COURSES_FOLDER = PRESETS / "courses"
_Height = Annotated[float, Field(ge=-MAX_HEIGHT, le=MAX_HEIGHT)]


@dataclass(frozen=True, eq=False)
class Course:
    name: str
    title: str
    description: str
    terrain: Terrain
    waypoints: tuple[tuple[float, float], ...]  # xy metres, start first, goal last


class _Block(Settings):
    x: tuple[float, float] | None = setting(None, "From and to; all if left out.", unit="m")
    y: tuple[float, float] | None = setting(None, "From and to; all if left out.", unit="m")
    height: _Height = setting(..., "The top of the block, or of its first tread.", unit="m")
    rise: tuple[_Height, _Height] = setting((0, 0), "Gained per cell along x and y.", unit="m")


class _CourseFile(Settings):
    title: str = setting(..., "The name shown in menus.")
    description: str = setting("", "One sentence on what the course asks for.")
    order: int = setting(0, "Presets are listed from the lowest.")
    size: tuple[float, float] = setting(..., "The footprint, with a corner at (0, 0).", unit="m")
    cell_size: float = setting(CELL_SIZE, "The side of a cell.", unit="m", ge=0.001)
    blocks: tuple[_Block, ...] = setting((), "Placed in order on level ground at 0.")
    waypoints: tuple[tuple[float, float], ...] = setting(..., "Start first.", min_length=2)


def preset_courses() -> list[Course]:
    """Every shipped course, by its `order` key: the showcase, then roughly from easy to hard."""
    files = {path: _CourseFile.load(path) for path in sorted(COURSES_FOLDER.glob("*.yaml"))}
    return [_build(files[path], path) for path in sorted(files, key=lambda p: files[p].order)]


def preset_course_names() -> list[str]:
    return sorted(path.stem for path in COURSES_FOLDER.glob("*.yaml"))


def load_course(name: str | Path) -> Course:
    """A preset by name, or any course file by its path."""
    path = Path(name)
    if path.suffix.lower() not in YAML_SUFFIXES:
        if name not in (known := preset_course_names()):
            raise InputError(f"There is no course '{name}', only {', '.join(known)}.")
        path = COURSES_FOLDER / f"{name}.yaml"
    return _build(_CourseFile.load(path), path)


def _build(file: _CourseFile, path: Path) -> Course:
    try:
        terrain = _terrain(file)
        for x, y in file.waypoints:
            if not terrain.contains((x, y)):
                raise InputError(f"The waypoint ({x:g}, {y:g}) is off the terrain.")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return Course(path.stem, file.title, file.description, terrain, file.waypoints)


def _terrain(file: _CourseFile) -> Terrain:
    rows, columns = (round(np.clip(side / file.cell_size, -1, 1e9)) for side in file.size)
    heights = Terrain.flat((rows, columns), file.cell_size).heights
    for number, block in enumerate(file.blocks, 1):
        i, j = _covered(block.x, rows, file.cell_size), _covered(block.y, columns, file.cell_size)
        if not len(i) or not len(j):
            raise InputError(f"Block {number} covers the centre of no cell.")
        treads = (i - i[0])[:, None] * block.rise[0] + (j - j[0]) * block.rise[1]
        heights[np.ix_(i, j)] = block.height + treads
    return Terrain(heights, file.cell_size, (file.cell_size / 2, file.cell_size / 2))


def _covered(span: tuple[float, float] | None, cells: int, cell_size: float) -> np.ndarray:
    low, high = span or (-np.inf, np.inf)
    centres = (np.arange(cells) + 0.5) * cell_size
    return np.flatnonzero((low <= centres) & (centres < high))
