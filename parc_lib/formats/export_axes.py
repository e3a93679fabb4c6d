"""A clip in the axes that other programs expect."""

import re

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import UNTURNED, Clip
from parc_lib.motion.retargeting.capture import Capture

UP_TURNS = {"y": rotations.from_exp_map(np.array([-np.pi / 2, 0, 0])), "z": UNTURNED}
"""From our world to a file's. With y up, (x, y, z) is written (x, z, −y), which Blender undoes."""

_FACING_FRONT = rotations.from_exp_map(np.array([0, 0, -np.pi / 2]))


def rest_turn(up: str) -> np.ndarray:
    """From a character's zero pose to a rest pose that faces +z with y up, or −y with z up."""
    return rotations.multiply(UP_TURNS[up], _FACING_FRONT)


def exported(clip: Clip, character: Character, up: str = "y", scale: float = 1.0) -> Capture:
    return Capture.of_clip(clip, character).changed(UP_TURNS[up], rest_turn(up), scale)


def written_name(name: str) -> str:
    """Most BVH readers take a name to be one word."""
    return re.sub(r"[\s{}]+", "_", name) or "unnamed"
