"""PARC's current `.pkl`: three parts, each None or the bytes of another pickled dictionary."""

from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from parc_lib.formats import provenance, solid_fields
from parc_lib.formats.contents import (
    Contents,
    as_mapping,
    optional_array,
    required_array,
    required_number,
)
from parc_lib.formats.extras import plain_extras
from parc_lib.formats.parc_fields import NO_BOUNDS, read_loop, read_path, read_terrain
from parc_lib.formats.safe_pickle import dump_portable, load_plain
from parc_lib.motion.clip import Clip
from parc_lib.storage.fingerprints import fingerprint_of
from parc_lib.terrain.flatten import flattened
from parc_lib.terrain.heightfield import Terrain

PARTS = ("motion_data", "terrain_data", "misc_data")
OUR_KEY = "parc_studio"  # in misc_data, where upstream ignores keys that it does not know
_LEVEL_KEY = "parc_studio_level"  # there too: the terrain with its solids, which `hf` only outlines


def write(stream: BinaryIO, clip: Clip | None, terrain: Terrain | None) -> None:
    misc = {} if clip is None else plain_extras(clip.extras)
    if clip is not None and clip.path is not None:
        misc["path_nodes"] = clip.path
    if description := provenance.provenance_of(clip, terrain):
        misc[OUR_KEY] = provenance.to_json(description)
    if terrain is not None and terrain.solids:
        whole, terrain = terrain, flattened(terrain, None if clip is None else clip.root_pos)
        values, meshes = solid_fields.packed(whole, False)
        outline = {"outline": fingerprint_of(terrain.heights), "solids": provenance.to_json(values)}
        misc[_LEVEL_KEY] = _terrain_fields(whole) | meshes | outline
    parts = (
        None if clip is None else dump_portable(_motion_fields(clip)),
        None if terrain is None else dump_portable(_terrain_fields(terrain)),
        dump_portable(misc),
    )
    stream.write(dump_portable(dict(zip(PARTS, parts, strict=True))))


def read(outer: Mapping[str, Any]) -> Contents:
    motion, ground, misc = (_part(outer, name) for name in PARTS)
    description = provenance.from_json(misc.get(OUR_KEY, "{}"))
    clip, terrain = None, None
    if ground:
        terrain = read_terrain(ground, required_number(ground, "dx"))
        terrain = _with_solids(terrain, misc[_LEVEL_KEY]) if _LEVEL_KEY in misc else terrain
        terrain = provenance.terrain_with_provenance(terrain, description)
    if motion:
        clip = Clip(
            root_pos=required_array(motion, "root_pos", 2),
            root_rot=required_array(motion, "root_rot", 2),
            joint_rot=required_array(motion, "joint_rot", 3),
            fps=required_number(motion, "fps"),
            contacts=optional_array(motion, "body_contacts", 2),
            terrain=terrain,
            path=read_path(misc),
            loop=read_loop(motion),
            extras={
                key: misc[key] for key in misc if key not in ("path_nodes", OUR_KEY, _LEVEL_KEY)
            },
        )
        clip = provenance.clip_with_provenance(clip, description)
    return Contents("parc", clip, terrain)


def _with_solids(outline: Terrain, stored: Any) -> Terrain:
    """Unless another program has changed the heights since, which then are all that there is."""
    fields = as_mapping(stored, _LEVEL_KEY)
    if fields.get("outline") != fingerprint_of(outline.heights):
        return outline
    terrain = read_terrain(fields, required_number(fields, "dx"))
    return solid_fields.with_unpacked(terrain, provenance.from_json(fields.get("solids")), fields)


def _part(outer: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    part = outer.get(name)
    part = load_plain(part) if isinstance(part, bytes) else part
    return {} if part is None else as_mapping(part, name)


def _motion_fields(clip: Clip) -> dict[str, Any]:
    return {
        "root_pos": clip.root_pos,
        "root_rot": clip.root_rot,
        "joint_rot": clip.joint_rot,
        "body_contacts": clip.contacts,
        "fps": int(clip.fps) if clip.fps.is_integer() else clip.fps,
        "loop_mode": "WRAP" if clip.loop else "CLAMP",
    }


def _terrain_fields(terrain: Terrain) -> dict[str, Any]:
    bounds = NO_BOUNDS if terrain.bounds is None else terrain.bounds
    return {
        "hf": terrain.heights,
        "hf_maxmin": np.broadcast_to(bounds, (*terrain.shape, 2)).astype(np.float32),
        "min_point": np.array(terrain.origin, np.float32),
        "dx": terrain.cell_size,
    }
