"""Read a model's mesh files into its spec, thinned so that a clip can carry them."""

import io
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from parc_lib.character import spec as specs
from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_MESH_BYTES
from parc_lib.storage.text import check_file_size, reading

_TRIANGLES, _FEWEST = 40_000, 60  # for a whole character, and for one mesh
_HULL_CORNERS = 48
_SUFFIXES = (".stl", ".obj", ".ply")
_STEP = 1e-4  # m: what a vertex is rounded to
_SHELL = 3  # mjtMeshInertia: the one kind that an open or thinned mesh cannot fail


def read_meshes(spec: Any, model: Path) -> bool:
    """Whether any was found. The others keep their files' names."""
    used = {geom.meshname for geom in spec.geoms}
    found = [
        (mesh, _read(file, np.array(mesh.scale)))
        for mesh in spec.meshes
        if mesh.file and specs.mesh_name(mesh) in used and (file := _find(mesh, model))
    ]
    if not found:
        return False
    for mesh, surface in found:
        mesh.name, mesh.file, mesh.content_type = specs.mesh_name(mesh), "", ""
        mesh.refpos, mesh.scale = mesh.refpos * mesh.scale, [1, 1, 1]
        mesh.uservert, mesh.userface = surface.vertices.ravel(), surface.faces.ravel()
    specs.drop_unread_meshes(spec, model)
    for body in spec.bodies[1:]:  # weighed while the meshes are whole
        if any(specs.weighs(spec, geom) for geom in body.geoms):
            spec.adopt_inertial(body)
    spec.compiler.inertiafromgeom = specs.WHERE_UNSTATED
    sizes = np.sqrt([surface.area for _, surface in found])
    for (mesh, surface), share in zip(found, sizes / sizes.sum(), strict=True):
        if len(surface.faces) > (most := max(round(share * _TRIANGLES), _FEWEST)):
            surface = surface.simplify_quadric_decimation(face_count=most, aggression=5)
        mesh.uservert = (np.round(surface.vertices / _STEP) * _STEP).ravel()
        mesh.userface = surface.faces.ravel()
        mesh.inertia, mesh.maxhullvert = _SHELL, _HULL_CORNERS
    return True


def _find(mesh: Any, model: Path) -> Path | None:
    """Where MuJoCo would look; and for ROS's `package://`, in the folders around the model."""
    name = PurePosixPath(mesh.file.replace("\\", "/").removeprefix("file://"))
    folder = model.absolute().parent
    places = [folder / mesh.compiler.meshdir / name, folder / mesh.compiler.meshdir / name.name]
    inside = name.parts[2:] if name.parts[0] == "package:" else name.parts
    places += [above.joinpath(*inside) for above in [folder, *folder.parents][:3]]
    # Robots whose looks are COLLADA mostly have the same as STL beside it.
    others = [place.with_suffix(suffix) for place in places for suffix in (".stl", ".STL", ".obj")]
    return next((f for f in places + others if f.suffix.lower() in _SUFFIXES and f.is_file()), None)


def _read(file: Path, scale: np.ndarray) -> Any:
    import trimesh

    with reading(file):
        check_file_size(file, MAX_MESH_BYTES)
        stream = io.BytesIO(file.read_bytes())  # so that it can name no further file
        try:
            whole = trimesh.load_mesh(stream, file_type=file.suffix[1:].lower(), process=False)
            surface = trimesh.Trimesh(whole.vertices * scale, whole.faces)
        except Exception as error:  # trimesh raises whatever a damaged file leads to
            raise InputError("It is damaged, or no mesh.") from error
        if len(surface.vertices) < 4 or not surface.area > 0:
            raise InputError("It holds no solid.")
    if scale.prod() < 0:
        surface.invert()
    return surface
