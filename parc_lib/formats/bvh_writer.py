"""Write a clip as BVH: the character's own skeleton, standing in its zero pose."""

import warnings
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from scipy.spatial.transform import Rotation

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.formats.bvh_settings import METRES, BvhSettings
from parc_lib.formats.export_axes import UP_TURNS, exported, written_name
from parc_lib.motion.clip import Clip
from parc_lib.motion.retargeting.capture import Capture

_ORDER = "ZXY"


def written_axes(settings: BvhSettings) -> tuple[str, str]:
    """The unit and the up axis: metres and y, unless `settings` give others."""
    if settings.up not in ("auto", *UP_TURNS):
        raise InputError(f"A BVH file is written with y or z up, not {settings.up}.")
    return settings.unit.replace("auto", "m"), settings.up.replace("auto", "y")


def write(stream: BinaryIO, clip: Clip, character: Character, settings: BvhSettings) -> None:
    unit, up = written_axes(settings)
    capture, order = exported(clip, character, up, 1 / METRES[unit]), list[int]()
    lines = ["HIERARCHY", *_joint_lines(capture, 0, order)]
    lines += ["MOTION", f"Frames: {clip.num_frames}", f"Frame Time: {1 / clip.fps:.9f}", ""]
    stream.write("\n".join(lines).encode())
    angles = _steady_angles(capture.local_rot[:, order]).reshape(clip.num_frames, -1)
    np.savetxt(stream, np.hstack([capture.pos[:, 0], angles]).round(6) + 0.0, fmt="%.6f")


def _joint_lines(capture: Capture, joint: int, order: list[int]) -> Iterator[str]:
    """Adds each joint that has channels to `order`.

    The root's offset is 0, since readers disagree on whether its position is added to that.
    """
    name = written_name(capture.names[joint])
    yield "End Site" if capture.is_tip[joint] else f"{'JOINT' if joint else 'ROOT'} {name}"
    yield "{"
    yield "\tOFFSET " + " ".join(f"{part:.6f}" for part in capture.offsets[joint].round(6) + 0.0)
    if not capture.is_tip[joint]:
        order.append(joint)
        channels = [f"{axis}position" for axis in "XYZ" if not joint]
        channels += [f"{axis}rotation" for axis in _ORDER]
        yield f"\tCHANNELS {len(channels)} {' '.join(channels)}"
    for child in capture.children[joint]:
        yield from (f"\t{line}" for line in _joint_lines(capture, child, order))
    yield "}"


def _steady_angles(turns: np.ndarray) -> np.ndarray:
    """Degrees that never jump, so that a program may blend between frames of a roll."""
    with warnings.catch_warnings(action="ignore"):  # in gimbal lock, any of the answers will do
        angles = Rotation.from_quat(turns.reshape(-1, 4)).as_euler(_ORDER)
    angles = angles.reshape(*turns.shape[:2], 3)
    others = np.pi + angles * [1, -1, 1]  # the same turns
    stay, cross = (np.cos(one[1:] - angles[:-1]).sum(-1) for one in (angles, others))
    is_other = np.cumsum(np.pad(cross > stay, ((1, 0), (0, 0))), axis=0) % 2
    return np.degrees(np.unwrap(np.where(is_other[..., None], others, angles), axis=0))
