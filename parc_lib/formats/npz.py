"""Our own format: a compressed `.npz` of numeric arrays and a JSON description. No pickle."""

import math
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.formats import provenance, solid_fields
from parc_lib.formats.contents import (
    NUMERIC_KINDS,
    Contents,
    check_claimed_shapes,
    check_unpacked_size,
    optional_array,
    required_array,
    required_number,
)
from parc_lib.formats.extras import pack_extras, unpack_extras
from parc_lib.formats.npy_header import read_array, read_header
from parc_lib.formats.robots import tracking
from parc_lib.motion.clip import Clip
from parc_lib.storage.limits import MAX_JOINTS
from parc_lib.storage.versions import check_version
from parc_lib.terrain.heightfield import Terrain

FORMAT_VERSION = 2
_WITHOUT_SOLIDS = 1  # so that a file which needs nothing newer opens in every release
_COMPRESSIONS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED  # the others unpack without a bound
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    EOFError,
    OSError,
    RuntimeError,  # encrypted, an unknown compression, or nested without end
    SyntaxError,
    TypeError,
    ValueError,
)


def write(stream: BinaryIO, clip: Clip | None, terrain: Terrain | None) -> None:
    arrays: dict[str, Any] = {"format_version": _WITHOUT_SOLIDS}
    description = provenance.provenance_of(clip, terrain)
    if clip is not None:
        names = ("root_pos", "root_rot", "joint_rot", "contacts", "path", "fps", "loop")
        arrays |= {name: getattr(clip, name) for name in names}
        description["character"] = clip.character
        if clip.extras:
            description["extras"], blob = pack_extras(clip.extras)
            arrays["extras"] = np.frombuffer(blob, np.uint8)
    if terrain is not None:
        names_of_terrain = ("heights", "cell_size", "origin", "bounds")
        arrays |= {f"terrain_{name}": getattr(terrain, name) for name in names_of_terrain}
    if terrain is not None and terrain.blocks is not terrain:
        description["level"], meshes = solid_fields.packed(terrain, clip is None)
        arrays |= meshes | {"format_version": FORMAT_VERSION}
    arrays["description"] = np.frombuffer(provenance.to_json(description).encode(), np.uint8)
    present = {name: value for name, value in arrays.items() if value is not None}
    np.savez_compressed(stream, allow_pickle=False, **present)


def read(
    stream: BinaryIO, character: Character | None = None, layout: str | None = None
) -> Contents:
    """`character` and `layout` are for a robot's motion that another program wrote."""
    try:
        arrays = _arrays(stream)
        is_ours = "format_version" in arrays
        return _contents(arrays) if is_ours else tracking.read(arrays, character, layout)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError("It is damaged, cut short or not an .npz archive.") from error


def arrays_in(path: Path, names: list[str]) -> dict[str, np.ndarray]:
    """Of another program's archive, with the same checks as ours."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {one.filename.removesuffix(".npy"): one for one in archive.infolist()}
            return _checked(archive, members, names)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError("It is damaged or cut short.") from error


def _arrays(stream: BinaryIO) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(stream) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        if "format_version" not in members:
            if tracking.MARK in members:
                return _checked(archive, members, [key for key in tracking.READ if key in members])
            raise InputError(
                "It has no format_version, so it is not a PARC Studio file, "
                f"and no {tracking.MARK}, as a robot's motion would."
            )
        # The version comes first: a later one may hold anything.
        found = required_number(_checked(archive, members, ["format_version"]), "format_version")
        check_version(int(found) if found.is_integer() else found, FORMAT_VERSION)
        return _checked(archive, members, list(members))


def _checked(
    archive: zipfile.ZipFile, members: dict[str, zipfile.ZipInfo], names: list[str]
) -> dict[str, np.ndarray]:
    """Unlike `np.load`, look at every size that is claimed before allocating any."""
    check_unpacked_size(sum(members[name].file_size for name in names))
    shapes = {name: _shape(archive, members[name]) for name in names}
    check_claimed_shapes(shapes.get("root_pos", ()), shapes.get("terrain_heights", ()))
    for name in (tracking.MARK, "body_pos_w", "body_quat_w"):
        check_claimed_shapes(shapes.get(name, ())[:2], ())
    if (
        max([math.prod(shapes.get(tracking.NAMES, ())), *shapes.get("body_pos_w", ())[1:]])
        > MAX_JOINTS
    ):
        raise InputError(f"It has more than the limit of {MAX_JOINTS:,} joints or bodies.")
    provenance.check_size(math.prod(shapes.get("description", ())))
    check_unpacked_size(sum(4 * math.prod(shapes[name]) for name in names if name != "extras"))
    return {name: _array(archive, members[name]) for name in names}


def _shape(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[int, ...]:
    if member.compress_type not in _COMPRESSIONS:
        raise zipfile.BadZipFile("NumPy writes no such compression")
    with archive.open(member) as stream:
        shape, dtype, start = read_header(stream)
        is_names = member.filename == f"{tracking.NAMES}.npy" and dtype.kind in "US"
        if dtype.kind not in NUMERIC_KINDS and not is_names:
            raise InputError(f"{member.filename} holds {dtype}; only numbers are read.")
        if math.prod(shape) * dtype.itemsize != member.file_size - start:
            raise InputError(f"{member.filename} claims shape {shape}, which is not what it holds.")
        return shape


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as stream:
        return read_array(stream)


def _contents(arrays: dict[str, np.ndarray]) -> Contents:
    description = {}
    if "description" in arrays:
        description = provenance.from_json(arrays["description"].tobytes())
    clip, terrain = None, None
    if "terrain_heights" in arrays:
        if "terrain_origin" not in arrays or arrays["terrain_origin"].shape != (2,):
            raise InputError("terrain_origin should be two numbers.")
        terrain = Terrain(
            heights=required_array(arrays, "terrain_heights", 2),
            cell_size=required_number(arrays, "terrain_cell_size"),
            origin=tuple(arrays["terrain_origin"]),
            bounds=optional_array(arrays, "terrain_bounds", 3),
        )
        terrain = provenance.terrain_with_provenance(terrain, description)
        if "level" in description:
            terrain = solid_fields.with_unpacked(terrain, description["level"], arrays)
    if {"root_pos", "root_rot", "joint_rot"} & set(arrays):
        blob = arrays["extras"].tobytes() if "extras" in arrays else b""
        clip = Clip(
            root_pos=required_array(arrays, "root_pos", 2),
            root_rot=required_array(arrays, "root_rot", 2),
            joint_rot=required_array(arrays, "joint_rot", 3),
            fps=required_number(arrays, "fps"),
            contacts=optional_array(arrays, "contacts", 2),
            terrain=terrain,
            path=optional_array(arrays, "path", 2),
            loop=bool(arrays.get("loop", False)),
            extras=unpack_extras(description.get("extras", []), blob),
        )
        clip = provenance.clip_with_provenance(clip, description)
    return Contents("parc-studio", clip, terrain)
