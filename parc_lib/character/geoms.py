"""The shapes that a character touches with and those that it is drawn with, from its geoms."""

from dataclasses import replace
from typing import Any

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.shapes import Shape

XYZW = [1, 2, 3, 0]
_SPHERE, _CAPSULE, _ELLIPSOID, _CYLINDER, _BOX, _MESH = range(2, 8)  # mjtGeom
_PLAIN: dict[int, Any] = {_SPHERE: "sphere", _CAPSULE: "capsule", _BOX: "box"}
_SHOWN_GROUPS = 3  # as in MuJoCo's own viewer
_FACETS = 12


def solid_geoms(model: Any) -> list[int]:
    """Those that collide. Others count too where most bodies would have none.

    A model made for speed turns off the contacts of all but its feet, yet has no other shapes.
    """
    owners = model.geom_bodyid
    is_solid = (model.geom_contype | model.geom_conaffinity) != 0
    is_spare = np.isin(model.geom_type, list(_PLAIN)) & ~np.isin(owners, owners[is_solid])
    if len(set(owners[is_spare])) > len(set(owners[is_solid])):
        is_solid |= is_spare
    return np.flatnonzero(
        is_solid & (model.geom_type >= _SPHERE) & (model.geom_type <= _MESH)
    ).tolist()


def looks_of(model: Any, solid: list[int], anchors: np.ndarray) -> tuple[Shape, ...]:
    """Nothing for a model without meshes, which is drawn as it collides."""
    is_mesh, owners = model.geom_type == _MESH, model.geom_bodyid
    if not is_mesh.any():
        return ()
    is_solid = np.isin(np.arange(model.ngeom), solid)
    is_shown = is_mesh & ~is_solid & ((model.geom_group < _SHOWN_GROUPS) | ~is_solid.any())
    is_dressed = 2 * len(set(owners[is_shown])) > len(set(owners))
    is_shown |= is_solid & ~(is_dressed & np.isin(owners, owners[is_shown]))
    looks = []
    for geom in np.flatnonzero(is_shown).tolist():
        material = model.geom_matid[geom]
        is_plain = material >= 0 and np.allclose(model.geom_rgba[geom], [0.5, 0.5, 0.5, 1])
        colour = (model.mat_rgba[material] if is_plain else model.geom_rgba[geom])[:3].copy()
        looks.append(replace(shape_of(model, geom, anchors, is_whole=True), colour=colour))
    return tuple(looks)


def shape_of(model: Any, geom: int, anchors: np.ndarray, is_whole: bool = False) -> Shape:
    """A mesh gives its convex hull, as MuJoCo collides it, unless it is wanted whole."""
    body, kind, size = (
        int(model.geom_bodyid[geom]) - 1,
        model.geom_type[geom],
        model.geom_size[geom],
    )
    pos, rot = model.geom_pos[geom] - anchors[body], model.geom_quat[geom, XYZW]
    if kind in _PLAIN:
        return Shape(body, _PLAIN[kind], size.copy(), pos, rot)
    if kind == _MESH:
        vertices, triangles = _mesh(model, model.geom_dataid[geom], is_whole)
    elif kind == _CYLINDER:
        vertices, triangles = _lathed(np.ones(2), np.array([-1, 1]), size[[0, 0, 1]])
    else:
        latitude = np.radians([-60, -30, 0, 30, 60])
        vertices, triangles = _lathed(np.cos(latitude), np.sin(latitude), size)
    middle = (vertices.min(0) + vertices.max(0)) / 2
    pos = pos + rotations.rotate(rot, middle)
    return Shape(body, "mesh", np.ptp(vertices, axis=0) / 2, pos, rot, vertices - middle, triangles)


def _mesh(model: Any, mesh: int, is_whole: bool) -> tuple[np.ndarray, np.ndarray]:
    vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    triangles = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    if not is_whole and model.mesh_graphadr[mesh] >= 0:
        graph = model.mesh_graph[model.mesh_graphadr[mesh] :]
        corners, faces = graph[:2]
        triangles = graph[2 + 3 * corners + 3 * faces :][: 3 * faces]
    used, triangles = np.unique(triangles, return_inverse=True)
    return vertices[used].astype(float), triangles.reshape(-1, 3)


def _lathed(radii: np.ndarray, heights: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, ...]:
    """Rings about z between poles at -1 and 1."""
    rings = np.outer(radii, np.exp(2j * np.pi * np.arange(_FACETS) / _FACETS))
    points = np.stack(np.broadcast_arrays(rings.real, rings.imag, heights[:, None]), -1)
    ids = np.pad(np.arange(rings.size).reshape(rings.shape) + 2, ((1, 1), (0, 0)))
    ids[-1] = 1
    beside = np.roll(ids, -1, axis=1)
    corners = [ids[:-1], beside[:-1], beside[1:], ids[:-1], beside[1:], ids[1:]]
    vertices = np.vstack([[0, 0, -1], [0, 0, 1], points.reshape(-1, 3)]) * scale
    return vertices, np.stack(corners, -1).reshape(-1, 3)
