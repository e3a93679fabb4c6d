"""The skeletons of SMPL and SMPL-X, as a body of middling shape has them. No body model is needed.

Places are in the models' own frame: metres, with y up, facing +z.
"""

from functools import cache

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skinned import SkinnedModel, SkinPart
from parc_lib.motion.clip import UNTURNED
from parc_lib.motion.retargeting.capture import Capture
from parc_lib.motion.retargeting.parts import SIDES

# Each joint or pair: its parent, and its place, or the left one's, in SMPL and in SMPL-X.
_TABLE = {
    "pelvis": ("", (0, -0.223, 0.028), (0, -0.351, 0.012)),
    "*_hip": ("pelvis", (0.069, -0.314, 0.023), (0.061, -0.450, -0.012)),
    "spine1": ("pelvis", (0, -0.114, 0.002), (0, -0.242, -0.016)),
    "*_knee": ("*_hip", (0.105, -0.693, 0.016), (0.110, -0.820, -0.025)),
    "spine2": ("spine1", (0, 0.021, 0.003), (0, -0.110, -0.022)),
    "*_ankle": ("*_knee", (0.090, -1.091, -0.027), (0.081, -1.227, -0.051)),
    "spine3": ("spine2", (0, 0.074, 0.028), (0, -0.057, 0.007)),
    "*_toe": ("*_ankle", (0.116, -1.143, 0.094), (0.124, -1.285, 0.068)),
    "neck": ("spine3", (0, 0.288, -0.015), (0, 0.108, -0.025)),
    "*_collar": ("spine3", (0.080, 0.194, -0.008), (0.047, 0.027, -0.003)),
    "head": ("neck", (0, 0.353, 0.037), (0, 0.268, -0.004)),
    "*_shoulder": ("*_collar", (0.174, 0.226, -0.017), (0.158, 0.083, -0.017)),
    "*_elbow": ("*_shoulder", (0.430, 0.212, -0.042), (0.421, 0.028, -0.052)),
    "*_wrist": ("*_elbow", (0.683, 0.221, -0.045), (0.671, 0.038, -0.061)),
}
_ROWS = [(key, side) for key in _TABLE for side in (SIDES if "*" in key else SIDES[:1])]
NAMES = tuple(key.replace("*", side) for key, side in _ROWS)
"""The 22 joints with which every pose begins. Those of hands and face follow."""
PARENTS = (-1, *(NAMES.index(_TABLE[key][0].replace("*", side)) for key, side in _ROWS[1:]))

_SIZES = np.linspace(0.75, 1.25, 51)  # against the middling body
_STILL = 0.4  # m/s; a foot that is quicker says nothing of its leg's length
_DOUBT = 0.05  # m/s of slide that a size twice the usual would have to save
_SOLE = 0.018  # m under the toe joint
# From its joint, the lowest and highest corner of a box that stands in for a left part's skin.
_BOXES = {
    "ankle": ((-0.03, 0, -0.06), (0.05, 0.01, 0.11)),
    "toe": ((-0.04, 0, 0), (0.04, 0.01, 0.07)),
    "wrist": ((0, -0.025, -0.04), (0.18, 0.005, 0.04)),
    "head": ((-0.07, -0.02, -0.09), (0.07, 0.19, 0.09)),
}
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T


def rest_places(is_x: bool) -> np.ndarray:
    flips = {"left": (1, 1, 1), "right": (-1, 1, 1)}
    return np.array([np.multiply(_TABLE[key][1 + is_x], flips[side]) for key, side in _ROWS])


def smpl_capture(
    poses: np.ndarray, shift: np.ndarray, fps: float, is_x: bool, size: float | None = None
) -> Capture:
    """Of rotation vectors (frames, 22, 3), and the shift of the whole body."""
    rest, rot = rest_places(is_x), rotations.from_exp_map(poses)
    offsets, reach = rest - rest[np.maximum(PARENTS, 0)], np.zeros_like(poses)
    for joint, parent in enumerate(PARENTS[1:], 1):
        reach[:, joint] = reach[:, parent] + rotations.rotate(rot[:, parent], offsets[joint])
        rot[:, joint] = rotations.multiply(rot[:, parent], rot[:, joint])
    size = size or _size(shift, reach, fps)
    pos = (shift + rest[0])[:, None] + size * reach
    return Capture(NAMES, PARENTS, (False,) * len(NAMES), size * offsets, pos, rot, fps)


def _size(shift: np.ndarray, reach: np.ndarray, fps: float) -> float:
    """Its `betas` would take the body model. But only legs of the true length let feet stand."""
    feet = [joint for joint, name in enumerate(NAMES) if name.endswith(("ankle", "toe"))]
    stride = max(round(fps / 20), 1)
    travel, swing = (np.diff(one[::stride], axis=0) for one in (shift[:, None], reach[:, feet]))
    if not len(travel):
        return 1.0
    slides = [np.linalg.norm(travel + size * swing, axis=-1).min(1) for size in _SIZES]
    costs = np.minimum(np.array(slides) * fps / stride, _STILL).mean(1)
    return float(_SIZES[(costs + _DOUBT * abs(_SIZES - 1)).argmin()])


@cache
def smpl_model(is_x: bool) -> SkinnedModel:
    """With boxes for a skin, which are enough to put its soles and palms on the terrain."""
    rest, clouds = rest_places(is_x), []
    for place, name in zip(rest, NAMES, strict=True):
        low, high = np.array(_BOXES.get(name.rpartition("_")[2], [[-0.04] * 3, [0.04] * 3]))
        if name.endswith(("ankle", "toe")):
            low[1] = rest[:, 1].min() - _SOLE - place[1]
        flip = [-1 if name.startswith("right") else 1, 1, 1]
        clouds.append(place + (low + _CORNERS * (high - low)) * flip)
    count, joints = len(NAMES), np.arange(len(NAMES))
    sides = np.array([[0, 1, 4], [1, 4, 5], [2, 3, 6], [3, 6, 7]])
    triangles = (sides + 8 * joints[:, None, None]).reshape(-1, 3)
    slots, weights = np.tile(joints.repeat(8)[:, None], 4), np.tile([1.0, 0, 0, 0], (8 * count, 1))
    unbind = np.tile(np.eye(4), (count, 1, 1))
    unbind[:, :3, 3] = -rest
    return SkinnedModel(
        NAMES,
        PARENTS,
        rest - np.vstack([rest, np.zeros(3)])[list(PARENTS)],
        np.tile(UNTURNED, (count, 1)),
        np.ones((count, 3)),
        tuple(range(count)),
        joints,
        0 * joints,
        unbind,
        (SkinPart(np.vstack(clouds), triangles, slots, weights),),
    )
