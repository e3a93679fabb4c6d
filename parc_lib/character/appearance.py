"""Tell a character's solid shapes from what its MJCF only shows."""

from pathlib import Path
from typing import Any

import numpy as np

from parc_lib.errors import InputError

_FROM_GEOMS, _WHERE_UNSTATED = 1, 2  # mjtInertiaFromGeom


def strip_appearance(spec: Any, path: str | Path) -> None:
    """Leave in an `MjSpec` only what bears on the body, so that compiling it opens no file."""
    spec.compiler.discardvisual = False
    for sensor in list(spec.sensors):  # one may name what goes below
        spec.delete(sensor)
    for pair in list(spec.pairs):  # what is named for a contact is solid
        for name in (pair.geomname1, pair.geomname2):
            if (geom := spec.geom(name)) is not None:
                geom.contype = 1
        spec.delete(pair)
    spelled_out = {mesh.name for mesh in spec.meshes if len(mesh.uservert) and not mesh.file}
    needed = set()
    for geom in list(spec.geoms):
        is_solid = geom.contype or geom.conaffinity
        # Scenery is not the character, and PARC's floor names a material that it never defines.
        if geom.parent.name == "world" or (geom.meshname and not (is_solid or _weighs(spec, geom))):
            spec.delete(geom)
        elif geom.meshname and is_solid:
            raise unknown_shape(geom.parent.name, path)
        elif geom.meshname in spelled_out:
            needed.add(geom.meshname)
        elif geom.meshname:
            raise InputError(
                f"{path}: the mass of '{geom.parent.name}' depends on the mesh '{geom.meshname}', "
                'which is not in this file. Give the body an <inertial>, or the geom density="0".'
            )
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    for asset in [*spec.textures, *(mesh for mesh in spec.meshes if mesh.name not in needed)]:
        spec.delete(asset)


def solid_geoms(model: Any, kinds: list[int]) -> list[int]:
    """Those that collide. Geoms of `kinds` count too where most bodies would have none.

    A model made for speed turns off the contacts of all but its feet, yet has no other shapes.
    """
    owners = model.geom_bodyid
    is_solid = (model.geom_contype | model.geom_conaffinity) != 0
    is_spare = np.isin(model.geom_type, kinds) & ~np.isin(owners, owners[is_solid])
    if len(set(owners[is_spare])) > len(set(owners[is_solid])):
        is_solid |= is_spare
    return np.flatnonzero(is_solid & (owners > 0)).tolist()


def unknown_shape(body: str, path: str | Path) -> InputError:
    return InputError(f"{path}: '{body}' has a shape that is not a sphere, capsule or box.")


def _weighs(spec: Any, geom: Any) -> bool:
    """Whether MuJoCo would count the geom in its body's mass."""
    rule, (first, last) = int(spec.compiler.inertiafromgeom), spec.compiler.inertiagrouprange
    counts = rule == _FROM_GEOMS or (rule == _WHERE_UNSTATED and not geom.parent.explicitinertial)
    has_mass = geom.density if np.isnan(geom.mass) else geom.mass
    return bool(counts and has_mass and first <= geom.group <= last)
