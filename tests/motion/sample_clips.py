"""Small clips that need no real data."""

import numpy as np
from scipy.spatial.transform import Rotation

from parc_lib.motion.clip import Clip, Origin
from parc_lib.terrain.heightfield import Terrain

PELVIS_HEIGHT = 0.882416
PARC_CLIPS = (
    "sfu",
    "civilization",
    "TEASER_TERRAIN",
    "dec2024_teaser_717_1_opt_dm",
    "dec2024_teaser_717_1_modified_opt",
)


def standing(frames=10, *, lift=0.0, speed=0.0, **fields):
    """A T-pose over flat ground, starting at (2, 2), `lift` m up and gliding along x."""
    x = 2 + speed * np.arange(frames) / 30
    root_pos = np.stack(np.broadcast_arrays(x, 2, PELVIS_HEIGHT + np.asarray(lift)), -1)
    unturned = np.tile([0.0, 0.0, 0.0, 1.0], (frames, 15, 1))
    fields.setdefault("terrain", Terrain.flat())
    return Clip(root_pos, unturned[:, 0], unturned[:, 1:], **fields)


def tumbling(frames=6, bodies=15):
    """Random poses on random terrain, with every field of Clip and Terrain set."""
    rng = np.random.default_rng(0)
    turns = Rotation.random(frames * bodies, rng=rng).as_quat().reshape(frames, bodies, 4)
    bounds = rng.normal(size=(7, 5, 2)).astype(np.float32)
    return Clip(
        root_pos=rng.uniform(-0.5, 0.5, (frames, 3)),
        root_rot=turns[:, 0],
        joint_rot=turns[:, 1:],
        fps=29.97,
        contacts=rng.uniform(size=(frames, bodies)),
        terrain=Terrain(rng.normal(0, 0.4, (7, 5)), 0.3, (-1.25, -0.5), "whole", 7, bounds),
        path=rng.normal(size=(4, 3)),
        loop=True,
        scores={"penetration": 1.5},
        origin=Origin("generated", "modèle", 2**62, {"blend": 0.3, "steps": [1, 2]}),
        extras={
            "hf_mask_inds": [np.arange(6).reshape(3, 2), np.zeros((0, 2), np.int64)],
            "obs_shapes": {"hf": {"use_normalizer": False, "shape": (441,)}},
            "mixed": {3: None, "raw": b"\x00\xff", "array": np.array([[True, False]]).T},
        },
    )
