"""A terrain for another simulator, in world metres with z up: MJCF, OBJ or USD."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage

from parc_lib.errors import InputError
from parc_lib.formats.terrains import mesh
from parc_lib.formats.terrains.settings import ExportSettings
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.mesh import base_height

MAX_BOXES = 2**14

_MJCF = """\
<mujoco model="terrain">
  <worldbody>
    <body name="terrain">
{geoms}
    </body>
  </worldbody>
</mujoco>
"""
_USD = """\
#usda 1.0
(
    defaultPrim = "terrain"
    metersPerUnit = 1
    upAxis = "Z"
)

def Xform "terrain"
{{
    def Mesh "mesh" (
        prepend apiSchemas = ["PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"]
    )
    {{
        float3[] extent = [{extent}]
        int[] faceVertexCounts = {counts}
        int[] faceVertexIndices = {indices}
        point3f[] points = [{points}]
        uniform token physics:approximation = "none"
        uniform token subdivisionScheme = "none"
    }}
}}
"""


def scene_text(terrain: Terrain, form: str) -> str:
    if form == "mjcf":
        return _MJCF.format(geoms="\n".join(_geoms(terrain)))
    if form == "obj":
        mesh.write(stream := io.BytesIO(), Path("a.obj"), terrain, ExportSettings(up="z"))
        return stream.getvalue().decode().rstrip() + "\n"
    points, triangles = mesh.closed_surface(terrain)
    return _USD.format(
        extent=_tuples([points.min(0), points.max(0)]),
        counts=[3] * len(triangles),
        indices=triangles.ravel().tolist(),
        points=_tuples(points),
    )


def _tuples(points: Iterable[np.ndarray]) -> str:
    return ", ".join(f"({_numbers(point, ', ')})" for point in points)


def _numbers(values: np.ndarray, between: str = " ") -> str:
    return between.join(map(str, values.round(6).tolist()))


def _geoms(terrain: Terrain) -> Iterator[str]:
    """Boxes, since MuJoCo would slope an hfield's walls and collide with a mesh's hull."""
    if terrain.solids:
        yield from _solid_geoms(terrain)
    if not terrain.has_blocks:
        return
    base, corner = base_height(terrain), terrain.extent[0]
    for number, (first, stop, top) in enumerate(_rectangles(terrain.heights)):
        if number == MAX_BOXES:
            raise InputError(
                f"Its terrain takes over {MAX_BOXES:,} boxes as MJCF. Crop it, or give "
                "--terrain-as obj, usd or none."
            )
        low = np.append(corner + first * terrain.cell_size, base)
        high = np.append(corner + stop * terrain.cell_size, top)
        pos, size = _numbers((low + high) / 2), _numbers((high - low) / 2)
        yield f'      <geom name="terrain_{number}" type="box" pos="{pos}" size="{size}"/>'


def _solid_geoms(terrain: Terrain) -> Iterator[str]:
    """The very boxes that our own simulator meets."""
    from parc_lib.terrain.world import world_of  # and with it numba

    if len(boxes := world_of(terrain).colliders) > MAX_BOXES:
        raise InputError(
            f"Its solids take over {MAX_BOXES:,} boxes as MJCF. Give --terrain-as obj, usd or none."
        )
    for number, box in enumerate(boxes):
        pos, axes, size = _numbers(box[:3]), _numbers(box[3:9]), _numbers(box[12:].clip(1e-5))
        place = f'pos="{pos}" xyaxes="{axes}" size="{size}"'
        yield f'      <geom name="solid_{number}" type="box" {place}/>'


def _rectangles(heights: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """The first cell, the one past the last, and the top.

    Each goes on under higher cells, so a level floor is one box, with no seam to catch a foot.
    """
    tops, levels = np.unique(heights, return_inverse=True)
    for top, region in zip(tops, ndimage.find_objects(levels + 1), strict=True):
        is_solid, is_left = heights[region] >= top, heights[region] == top
        start = np.array([part.start for part in region])
        for i, j in np.argwhere(is_left).tolist():
            if is_left[i, j]:
                rows, columns = _widest(is_solid, i, j)
                is_left[rows, columns] = False
                first, stop = np.array([[rows.start, columns.start], [rows.stop, columns.stop]])
                yield start + first, start + stop, float(top)


def _widest(is_solid: np.ndarray, i: int, j: int) -> tuple[slice, slice]:
    """The solid run of row i through column j, and the later rows that are solid all along it."""
    gaps = np.flatnonzero(~is_solid[i])
    columns = slice(
        gaps[gaps < j].max(initial=-1) + 1, gaps[gaps > j].min(initial=len(is_solid[i]))
    )
    stop = i + 1
    while stop < len(is_solid) and is_solid[stop, columns].all():
        stop += 1
    return slice(i, stop), columns
