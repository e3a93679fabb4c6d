"""Datasets and settings small enough to train on in a moment."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.character.mjcf import humanoid
from parc_lib.formats.files import save_clip
from parc_lib.generator.bank import load_bank
from parc_lib.generator.features import FeatureLayout
from parc_lib.generator.settings import TrainingSettings
from parc_lib.generator.windows import WindowSampler
from parc_lib.terrain.heightfield import Terrain
from tests.motion.sample_clips import standing

TINY = {
    "d_model": 16,
    "d_hid": 16,
    "num_heads": 2,
    "num_layers": 1,
    "target_mlp_layers": [8],
    "in_mlp_layers": [8],
    "out_mlp_layers": [8],
    "batch_size": 2,
    "test_size": 2,
    "iters_per_epoch": 2,
    "epochs": 2,
    "lr": 1e-3,
}
COMPACT = {
    "architecture": "compact",
    "frames_per_token": 5,
    "num_layers": 2,
    "features": {"frame_components": ["ROOT_POS", "ROOT_ROT", "KEY_POS", "JOINT_ROT", "CONTACTS"]},
}


def wandering(frames=30, seed=0, lift=0.0):
    """A lopsided pose that sways and turns as it glides over uneven ground."""
    rng, time = np.random.default_rng(seed), np.arange(frames)[:, None] / 30
    dofs = rng.uniform(-0.4, 0.4, 28) * np.cos(4 * time + rng.uniform(0, 6, 28))
    clip = standing(frames, speed=1.5, lift=lift)
    return replace(
        clip,
        root_pos=clip.root_pos + time**2 * [0, 0.5, 0.05] + [0.013, 0.027, 0],
        root_rot=Rotation.from_euler("zy", [0.3, 0.1] + time * [0.8, 0.1]).as_quat(),
        joint_rot=dofs_to_rotations(humanoid(), dofs),
        contacts=rng.uniform(size=(frames, 15)),
        terrain=Terrain(rng.uniform(-0.3, 0, (20, 16))),
    )


def settings_for(clips=None, **changes):
    """Saves `clips`, by name, in the working directory."""
    if clips is None and not Path("clips").exists():
        clips = {f"walk/{seed}": wandering(seed=seed) for seed in range(3)}
    for name, clip in (clips or {}).items():
        save_clip(clip, f"clips/{name}.pkl")
    paths = {"motion_lib_file": "clips", "output_dir": "run"}
    return TrainingSettings.parse(TINY | paths | changes)


def sampler_for(clips=None, **changes):
    settings = settings_for(clips, **changes)
    layout = FeatureLayout(humanoid(), settings.features)
    return WindowSampler(load_bank(settings, humanoid()), settings, layout)
