"""OBJ, glTF, STL and PLY, through trimesh."""

import logging
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import trimesh

from parc_lib.errors import InputError
from parc_lib.formats.terrains.mesh_count import check_before_reading, check_triangles
from parc_lib.formats.terrains.settings import ExportSettings, ImportSettings, UpAxis
from parc_lib.storage.limits import MAX_CELLS, MAX_HEIGHT, MAX_MESH_BYTES
from parc_lib.storage.text import check_file_size
from parc_lib.terrain.heightfield import CELL_SIZE, Terrain
from parc_lib.terrain.mesh import base_height, block_faces
from parc_lib.terrain.rasterise import grid_shape, rasterise

MAX_WRITTEN_CELLS = 1024**2

# Each takes the file's axes to ours without mirroring. For y it is Blender's choice too.
_TO_Z_UP = {
    "x": np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    "y": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "z": np.eye(3),
}
_OWN_CELLS = 0.02, 1.0  # m: a mesh on a grid of this fineness keeps that grid

logging.getLogger("trimesh").setLevel(logging.CRITICAL)  # it logs tracebacks about materials


def read(path: Path, settings: ImportSettings) -> Terrain:
    triangles = _triangles(path)
    if not np.isfinite(triangles).all():
        raise InputError("It has a vertex that is not a finite number.")
    triangles = triangles @ _rotation(path.suffix.lower(), settings.up).T * settings.scale
    if abs(triangles).max() > MAX_HEIGHT:
        raise InputError(f"It reaches {abs(triangles).max():g} m from the origin. Check its scale.")
    size = np.ptp(triangles, axis=(0, 1))
    if size[:2].min() < 1e-6:
        raise InputError("It covers no ground as seen from above. Try another up axis.")
    cell_size = settings.cell_size or _own_cell_size(triangles) or CELL_SIZE
    if settings.max_side and max(grid_shape(size, cell_size)) > settings.max_side:
        cell_size = float(size[:2].max()) / settings.max_side
    rows, columns = grid_shape(size, cell_size)
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"It spans {size[0]:g} m × {size[1]:g} m, which is over the {MAX_CELLS:,} cell limit "
            f"in cells of {cell_size:g} m. Set scale if its unit is not the metre, or max_side."
        )
    return rasterise(triangles, cell_size)


def write(stream: BinaryIO, suffix: str, terrain: Terrain, settings: ExportSettings) -> None:
    if terrain.heights.size > MAX_WRITTEN_CELLS:
        raise InputError("A mesh is limited to 1024×1024 cells. Crop or resample the terrain.")
    faces, base = block_faces(terrain), base_height(terrain)
    (x0, y0), (x1, y1) = terrain.extent
    underside = [[x0, y0, base], [x0, y1, base], [x1, y1, base], [x1, y0, base]]
    corners = np.concatenate([faces.corners.reshape(-1, 3), underside])
    closing = len(corners) - 4 + np.array([[0, 1, 2], [0, 2, 3]])
    points = corners @ _rotation(suffix, settings.up) / settings.scale
    # Faces keep their own corners, or viewers would shade the blocks' edges round.
    mesh = trimesh.Trimesh(points, np.concatenate([faces.triangles(), closing]), process=False)
    written: Any
    if suffix == ".gltf":
        written = trimesh.exchange.gltf.export_gltf(mesh.scene(), embed_buffers=True)["model.gltf"]
    else:
        written = mesh.export(file_type=suffix[1:])
    stream.write(written.encode() if isinstance(written, str) else written)


def _rotation(suffix: str, up: UpAxis) -> np.ndarray:
    axis = ("z" if suffix in (".stl", ".ply") else "y") if up == "auto" else up
    return np.diag([1, -1, -1] if "-" in axis else [1, 1, 1]) @ _TO_Z_UP[axis[-1]]


def _triangles(path: Path) -> np.ndarray:
    """(triangles, 3, 3) of every mesh in the file, each where its scene puts it."""
    check_file_size(path, MAX_MESH_BYTES)
    check_before_reading(path)
    try:
        with np.errstate(all="ignore"):
            scene = trimesh.load_scene(path, process=False, skip_materials=True)
            placed = (scene.graph[node] for node in scene.graph.nodes_geometry)
            meshes = [
                (mesh, matrix)
                for matrix, name in placed
                if isinstance(mesh := scene.geometry[name], trimesh.Trimesh) and len(mesh.faces)
            ]
            check_triangles(sum(len(mesh.faces) for mesh, _ in meshes))
            parts = [mesh.triangles @ matrix[:3, :3].T + matrix[:3, 3] for mesh, matrix in meshes]
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"It needs another file, which is missing: {error}.") from error
    except Exception as error:  # trimesh's readers raise whatever a damaged file leads them to
        raise InputError(f"The mesh is cut short or damaged ({error!s:.80}).") from error
    if not parts:
        raise InputError("It holds no faces. Is it cut short, or only points or lines?")
    return np.concatenate(parts)


def _own_cell_size(triangles: np.ndarray) -> float | None:
    """The step of the square grid that all corners lie on, as those of a heightfield's mesh do."""
    lines = [np.unique(triangles[..., axis].round(4)) for axis in (0, 1)]
    steps = np.concatenate([np.diff(along) for along in lines])
    steps = steps[steps > 2e-4]  # a line may have been rounded two ways
    if not len(steps) or np.ptp(steps) > 0.02 * steps.min():
        return None
    step = float(f"{np.ptp(triangles[..., :2], axis=(0, 1)).sum() / len(steps):.6g}")
    return step if _OWN_CELLS[0] <= step <= _OWN_CELLS[1] else None
