"""Windows that follow aims on level ground: standing, starting, stopping, and any pace between."""

from dataclasses import replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.poses import Poses
from parc_lib.character.rotations import wrapped
from parc_lib.generator.aims import Aims
from parc_lib.generator.direction import Direction
from parc_lib.generator.features import Anchor, heading_of
from parc_lib.generator.model import MotionGenerator
from parc_lib.generator.model_settings import ModelSettings
from parc_lib.generator.sampling import Request, sample_windows
from parc_lib.generator.sampling_settings import SamplingSettings
from parc_lib.synthesis.planting import plant_feet
from parc_lib.synthesis.trajectory import Trajectory, as_complex, as_xy, limited
from parc_lib.terrain.heightfield import Terrain

_MOST_DRIFT, _LEAST_DRIFT = 0.2, 0.04  # a share of the speed, and m/s
_MOST_TURN = 0.5  # rad/s
_SETTLING_WINDOWS = 2


def sample_aimed(
    model: MotionGenerator,
    terrain: Terrain,
    history: Poses,
    aims: Aims,
    rng: np.random.Generator,
    fresh: np.ndarray | None = None,
) -> Poses:
    top = model.settings.diffusion_timesteps - 1
    sampling = SamplingSettings(ddim_stride=max(top // 2, 1), use_cfg=False)
    request = Request(history, history.root_pos[:, -1, :2], fresh=fresh, direction=Direction(aims))
    return sample_windows(model, terrain, request, sampling, rng)


def held_to(
    trajectory: Trajectory, windows: Poses, model: ModelSettings, where: np.ndarray | bool = True
) -> Poses:
    """Take out each window's steady drift from its trajectory, as far as its feet can hide that."""
    now = model.num_prev_states - 1
    times = np.arange(trajectory.place.shape[1]) / model.sequence_fps

    def rate(error: np.ndarray) -> np.ndarray:
        return (error @ times / (times @ times) * where)[:, None]

    drift = rate(trajectory.place - as_complex(windows.root_pos[:, now:]))
    drift = limited(
        drift, _LEAST_DRIFT + _MOST_DRIFT * abs(trajectory.velocity).mean(1, keepdims=True)
    )
    turn = rate(wrapped(trajectory.facing - heading_of(windows.root_rot[:, now:], "twist")))
    is_stepping = abs(trajectory.velocity).mean(1) + np.ptp(trajectory.facing, axis=1) > 0.2
    turn = limited(turn, _MOST_TURN * np.where(is_stepping, 1, 0.15)[:, None])
    root_pos, root_rot = windows.root_pos.copy(), windows.root_rot.copy()
    root_pos[:, now:, :2] += as_xy(drift * times)
    root_rot[:, now:] = rotations.multiply(rotations.about_z(turn * times), root_rot[:, now:])
    return replace(windows, root_pos=root_pos, root_rot=root_rot)


def standing(model: MotionGenerator, ground: np.ndarray, facing: float) -> Poses:
    """The model's own stance at a point on the ground, as one frame. It is always the same."""
    character, count = model.character, model.settings.num_prev_states
    floor, rng = Terrain.flat((2, 2)), np.random.default_rng(0)
    windows = Poses.upright(character, np.array([0, 0, character.standing_height]), 0.0, count)[
        None
    ]
    blank = Aims.blank(1)
    still = replace(
        blank, velocity=np.zeros_like(blank.velocity), facing=np.zeros_like(blank.facing)
    )
    for done in range(_SETTLING_WINDOWS):
        windows = sample_aimed(model, floor, windows[:, -count:], still, rng, np.array([not done]))
        windows = plant_feet(windows, *windows.bodies(character), character, floor, count * done)
    last = windows[:, -1:]
    own = Anchor(last.root_pos[:, 0] * [1, 1, 0], heading_of(last.root_rot[:, 0], "twist"))
    placed = Anchor(np.array([ground]), np.array([facing])).to_world(own.to_local(last))
    return placed[0].map(lambda array: array.astype(np.float32))
