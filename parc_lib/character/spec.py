"""A character's MJCF as an `MjSpec` that holds only the character, and opens no file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_BODIES, MAX_MJCF_BYTES, MAX_SHAPES

FREE, BALL, SLIDE, HINGE = range(4)  # mjtJoint
FROM_GEOMS, WHERE_UNSTATED = 1, 2  # mjtInertiaFromGeom
_ON_JOINT = (0, 1)  # mjtTrn

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_GROWS = re.compile(r"<\s*(replicate|composite|flexcomp|plugin)\b")
# A clip carries its character's text, so that text may not read files.
_READS = re.compile(r"<\s*(include|attach|hfield)\b|\b(file\w*)\s*=")
_NEVER_OPENED = re.compile(r"<(mesh|texture)\b[^<>]*>")  # `strip` sees to that
_NOT_FINITE = re.compile(r"""\b(\w+)\s*=\s*["'][-+\d.e\s]*(?<![\d.e])(nan|inf(?:inity)?)\b""", re.I)
_RESERVES = re.compile(r"<size\b[^<>]*>(\s*</size\s*>)?")  # memory for a simulation that is not run


@contextmanager
def compiling(path: str | Path) -> Iterator[None]:
    """Name the file in MuJoCo's errors."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path} is not valid MJCF: {' '.join(str(error).split())}") from error


def checked(text: str, path: str | Path) -> str:
    """Without its comments, once it is known to be of a size that can be compiled."""
    if len(text) > MAX_MJCF_BYTES:
        raise InputError(f"{path} is longer than the limit of {MAX_MJCF_BYTES:,} characters.")
    if not (text := _COMMENT.sub("", text)).strip():
        raise InputError(f"{path} is empty.")
    if found := _GROWS.search(text):
        raise InputError(
            f"{path} uses '{found[1]}'. A character is rigid bodies, each written out."
        )
    if found := _NOT_FINITE.search(text):
        raise InputError(f"{path}: {found[1]} holds {found[2]}, which is not a finite number.")
    for tag, most in (("body", MAX_BODIES), ("link", MAX_BODIES), ("geom", MAX_SHAPES)):
        if len(re.findall(rf"<{tag}\b", text)) > most:
            raise InputError(f"{path} has more than the limit of {most:,} <{tag}> elements.")
    return _RESERVES.sub("", text)


def other_file_in(text: str) -> str:
    """The first tag or attribute that would make MuJoCo open a file, meshes and textures apart."""
    found = _READS.search(_NEVER_OPENED.sub("", text))
    return found[1] or found[2] if found else ""


def spec_of(text: str, path: str | Path) -> Any:
    import mujoco  # a third of a second that commands without a character need not pay

    if word := other_file_in(text := checked(text, path)):
        raise InputError(f"{path} uses '{word}', but must need no other file.")
    with compiling(path):
        spec = mujoco.MjSpec.from_string(text)
        strip(spec)
        drop_unread_meshes(spec, path)
    return spec


def strip(spec: Any) -> None:
    """Delete the scenery, and all that is neither a body, a joint, a geom nor a joint's motor."""
    spec.compiler.discardvisual = False
    for pair in spec.pairs:  # what is named for a contact is solid
        for name in (pair.geomname1, pair.geomname2):
            if (geom := spec.geom(name)) is not None:
                geom.contype = 1
    others = [one for one in spec.actuators if int(one.trntype) not in _ON_JOINT]
    others += [*spec.sensors, *spec.pairs, *spec.keys, *spec.equalities, *spec.tendons]
    # PARC's floor names a material that it never defines.
    others += [*spec.worldbody.geoms, *spec.hfields, *spec.skins, *spec.lights, *spec.cameras]
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    for element in [*others, *spec.textures]:
        spec.delete(element)


def drop_unread_meshes(spec: Any, path: str | Path) -> None:
    """A mesh that is still only a file's name can be done without, if it is only for show."""
    files = {mesh_name(mesh): mesh.file for mesh in spec.meshes if mesh.file}
    for geom in [geom for geom in spec.geoms if geom.meshname in files]:
        if is_solid(geom) or weighs(spec, geom):
            raise InputError(
                f"{path}: the {'shape' if is_solid(geom) else 'mass'} of '{geom.parent.name}' "
                f"depends on the mesh {files[geom.meshname]}, which is missing. Add that file"
                + ("." if is_solid(geom) else ', an <inertial>, or density="0".')
            )
        spec.delete(geom)
    used = {geom.meshname for geom in spec.geoms}
    for mesh in [mesh for mesh in spec.meshes if mesh.file or mesh.name not in used]:
        spec.delete(mesh)


def mesh_name(mesh: Any) -> str:
    return str(mesh.name or Path(mesh.file).stem)


def is_solid(geom: Any) -> bool:
    return bool(geom.contype or geom.conaffinity)


def weighs(spec: Any, geom: Any) -> bool:
    """Whether MuJoCo would count the geom in its body's mass."""
    rule, (first, last) = int(spec.compiler.inertiafromgeom), spec.compiler.inertiagrouprange
    counts = rule == FROM_GEOMS or (rule == WHERE_UNSTATED and not geom.parent.explicitinertial)
    has_mass = geom.density if np.isnan(geom.mass) else geom.mass
    return bool(counts and has_mass and first <= geom.group <= last)
