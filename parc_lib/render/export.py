"""Write a clip in any format, `.glb` included, which holds the solids that the scene draws."""

from pathlib import Path

import numpy as np

from parc_lib.character.shapes import Shape
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.formats import glb
from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.files import SAVED_SUFFIXES, save_clip
from parc_lib.formats.layouts import AmbiguousLayoutError, asked_layout
from parc_lib.formats.robots.saving import save_in_layout
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import resample
from parc_lib.render import palette, solids
from parc_lib.storage.whole import write_whole
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import block_faces

EXPORT_SUFFIXES = (*SAVED_SUFFIXES, ".glb")
MAX_GLB_CELLS = 2**20  # a rough terrain of this many takes 400 MB
_GROUND = "#8a919c"
_FACETS = 20  # around a limb


def export_clip(
    clip: Clip,
    path: str | Path,
    bvh: BvhSettings | None = None,
    mimickit: bool = False,
    layout: str | None = None,
    fps: float | None = None,
    terrain_as: str | None = None,
) -> str:
    """Returns what the file cannot say for itself, such as a BVH file's unit; or nothing.

    With one of `LAYOUTS`, the terrain goes beside the file, in one of `TERRAIN_FORMS`. That and
    `fps` default to what the layout's programs expect. `mimickit` is that layout, without terrain.
    """
    layout, terrain_as = asked_layout(layout, terrain_as, mimickit)
    if layout is not None:
        return save_in_layout(clip, path, layout, fps, terrain_as).note
    if (suffix := Path(path).suffix.lower()) == ".csv":
        raise AmbiguousLayoutError(
            f"{path} needs a layout: --as unitree or --as kimodo.", ("unitree", "kimodo")
        )
    if suffix not in EXPORT_SUFFIXES:
        raise InputError(f"{path} should end in {' or '.join(EXPORT_SUFFIXES)}.")
    clip = clip if fps is None else resample(clip, fps)
    if suffix == ".glb":
        save_glb(clip, path)
        return f"metres, y up, keyed at {clip.fps:g} fps"
    save_clip(clip, path, bvh)
    if suffix != ".bvh":
        return ""
    from parc_lib.formats.bvh_writer import written_axes

    unit, up = written_axes(bvh or BvhSettings())
    return f"1 unit is 1 {unit}, {up} up, without terrain or contacts"


def save_glb(clip: Clip, path: str | Path) -> None:
    character = character_of(clip)
    ground = [] if clip.terrain is None else _level(clip.terrain)
    with write_whole(path) as stream:
        glb.write(stream, clip, character, _skin(character), ground, Path(path).stem)


def _skin(character: Character) -> list[glb.Surface]:
    groups = dict[tuple[str, tuple[float, ...]], list[Shape]]()
    for shape in character.looks or character.shapes:
        side = character.sides[shape.body]
        name, colour = side.capitalize(), palette.rgba(palette.SIDES[side])[:3]
        if shape.colour is not None:
            name, colour = "Mesh", shape.colour
        groups.setdefault((name, tuple(map(float, colour))), []).append(shape)
    surfaces = []
    for (name, rgb), shapes in groups.items():
        solid, shape_of = solids.figure(shapes, _FACETS)
        bodies = np.array([shape.body for shape in shapes])[shape_of]
        mesh = solid.points, solid.normals, solid.triangles
        surfaces.append(glb.Surface(name, np.array(rgb), *mesh, bodies))
    return surfaces


def _level(terrain: Terrain) -> list[glb.Surface]:
    """Any blocks, and each solid as it is."""
    surfaces = [_ground(terrain)] if terrain.has_blocks else []
    for one in terrain.solids:
        solid, colour = solids.faceted(one.surface), one.colour or palette.rgba(_GROUND)[:3]
        mesh = solid.points, solid.normals, solid.triangles
        surfaces.append(glb.Surface(one.name or one.kind, np.array(colour), *mesh))
    return surfaces


def _ground(terrain: Terrain) -> glb.Surface:
    if terrain.heights.size > MAX_GLB_CELLS:
        raise InputError(
            f"The terrain has {terrain.heights.size:,} cells, over the limit of "
            f"{MAX_GLB_CELLS:,} for a .glb. Crop it first."
        )
    faces = block_faces(terrain)
    mesh = faces.corners.reshape(-1, 3), faces.normals.repeat(4, axis=0), faces.triangles()
    return glb.Surface("Terrain", palette.rgba(_GROUND)[:3], *mesh)
