"""Which files may hold a rig or its motion, told without reading them whole."""

import mmap
from pathlib import Path
from typing import Literal

from parc_lib.errors import InputError
from parc_lib.formats.glb_file import GENERATOR
from parc_lib.formats.rigs.model import refusing_damage
from parc_lib.formats.terrains.gltf_data import Gltf

RIG_SUFFIXES = (".glb", ".gltf", ".vrm", ".fbx")

Holding = Literal["scenery", "rig", "motion", "motion in scenery", "our clip"]


def holding_of(path: Path) -> Holding:
    """Whatever is unreadable, or of another format, is scenery: that reader says what is wrong."""
    if (suffix := path.suffix.lower()) not in RIG_SUFFIXES:
        return "scenery"
    try:
        with refusing_damage():
            return _of_fbx(path) if suffix == ".fbx" else _of_gltf(path)
    except (InputError, OSError):
        return "scenery" if suffix in (".glb", ".gltf") else "motion"


def _of_fbx(path: Path) -> Holding:
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return "motion" if max(data.find(b"KeyTime"), data.find(b"KeyCount")) >= 0 else "rig"


def _of_gltf(path: Path) -> Holding:
    tree = Gltf(path).tree
    nodes, skins = tree.get("nodes", []), tree.get("skins", [])
    carried: set[int] = set()
    found = {joint for skin in skins for joint in skin["joints"]}
    while found:
        carried |= found
        found = {child for node in found for child in nodes[node].get("children", [])} - carried
    loose = (node for index, node in enumerate(nodes) if index not in carried)
    has_scenery = any("mesh" in node and "skin" not in node for node in loose)
    channels = (one for take in tree.get("animations", []) for one in take["channels"])
    moves = {one["target"].get("node") for one in channels}
    if not (moves & carried if skins else moves and not has_scenery):
        return "rig" if skins and not has_scenery else "scenery"
    if not has_scenery:
        return "motion"
    return "our clip" if tree["asset"].get("generator") == GENERATOR else "motion in scenery"
