"""Projects that come from somewhere other than a project folder."""

from functools import cache
from pathlib import Path
from typing import Any

from parc_lib.formats.files import load_clip, load_contents
from parc_lib.planning.courses import Course, preset_courses, preset_levels
from parc_lib.shots.files import SHOTS_FOLDER, load_shot
from parc_lib.storage.shipped import PRESETS
from parc_lib.terrain.heightfield import Terrain
from studio.document.entry import LibraryEntry
from studio.document.project import Project, as_new_terrain
from studio.document.shots import NamedShot, Waypoints, through


@cache  # reading them is a tenth of the time to launch
def shipped_courses() -> list[Course]:
    return preset_courses() + preset_levels()


def terrain_fields(terrain: Terrain, waypoints: Waypoints) -> dict[str, Any]:
    """The fields of a `Project` that moves to another terrain, with the waypoints that fit it."""
    return reshaped_fields(as_new_terrain(terrain), waypoints)


def reshaped_fields(terrain: Terrain, waypoints: Waypoints) -> dict[str, Any]:
    """The same for the project's own terrain on another grid, which its clips still belong to."""
    kept = tuple(point for point in waypoints if terrain.contains(point))
    return {"terrain": terrain, "waypoints": kept}


def course_fields(course: Course) -> dict[str, Any]:
    return {"terrain": as_new_terrain(course.terrain), "shot": through(course.waypoints)}


def starter_project() -> Project:
    """The rooftop shot, and the clips that ship with the studio."""
    files = sorted((PRESETS / "starter").glob("*.npz"))
    names = (file.stem.replace("_", " ").replace("-", " ").capitalize() for file in files)
    library = tuple(map(LibraryEntry.of, map(load_clip, files), names))
    opened = load_shot(SHOTS_FOLDER / "rooftop.yaml")
    shots = (NamedShot(name="Rooftop chase").holding(opened.shot),)
    return Project(as_new_terrain(opened.terrain), shots, library=library)


def project_of_file(path: Path) -> Project:
    """A clip or terrain file's terrain, with its clip as the library."""
    contents = load_contents(path)
    library = () if contents.clip is None else (LibraryEntry.of(contents.clip, path.stem),)
    if contents.terrain is None:
        return Project(library=library)
    return Project(as_new_terrain(contents.terrain), library=library)
