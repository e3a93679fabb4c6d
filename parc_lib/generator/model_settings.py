"""What a generator is: its window, features, senses and network. Keys and defaults are PARC's."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import PositiveInt, model_validator

from parc_lib.storage.settings import Settings, setting

Component = Literal["ROOT_POS", "ROOT_ROT", "JOINT_POS", "KEY_POS", "JOINT_ROT", "CONTACTS"]
RotationType = Literal["DEFAULT", "EXP_MAP", "ROT_6D", "AXIS_ANGLE", "QUAT", "ROT_MAT"]
AS_IN_PARC = "as in PARC"


class FeatureSettings(Settings):
    frame_components: tuple[Component, ...] = setting(
        ("ROOT_POS", "ROOT_ROT", "JOINT_POS", "JOINT_ROT", "CONTACTS"),
        "What each frame holds, in order. JOINT_POS is every body; KEY_POS is feet and hands.",
    )
    rot_type: RotationType = setting(
        "DEFAULT", "How rotations are encoded. DEFAULT is an exp-map root and the joints' dofs."
    )
    root_rot_type: RotationType | None = setting(None, "Another encoding for the root alone.")

    without_effect: ClassVar = dict.fromkeys(
        ("prime_joint_comp", "canonicalize_samples"), AS_IN_PARC
    )

    @model_validator(mode="after")
    def _holds_a_whole_pose(self) -> Self:
        if len(set(self.frame_components)) < len(self.frame_components):
            raise ValueError("frame_components lists a component twice")
        if missing := {"ROOT_POS", "ROOT_ROT", "JOINT_ROT"} - set(self.frame_components):
            raise ValueError(f"frame_components needs {' and '.join(sorted(missing))} for a pose")
        return self


class LocalGrid(Settings):
    num_x_neg: int = setting(10, "Samples behind the character.", ge=1, le=128)
    num_x_pos: int = setting(20, "Samples ahead of it.", ge=1, le=128)
    num_y_neg: int = setting(15, "Samples to its right.", ge=1, le=128)
    num_y_pos: int = setting(15, "Samples to its left.", ge=1, le=128)


class HeightmapSettings(Settings):
    horizontal_scale: float = setting(0.2, "Distance between samples.", unit="m", gt=0)
    local_grid: LocalGrid = setting(LocalGrid(), "The grid around the character.")
    max_h: float = setting(3.0, "Heights are clamped to this far from the root.", unit="m", gt=0)

    @property
    def shape(self) -> tuple[int, int]:
        grid = self.local_grid
        return grid.num_x_neg + grid.num_x_pos + 1, grid.num_y_neg + grid.num_y_pos + 1


def grid_axes(settings: HeightmapSettings) -> tuple[np.ndarray, np.ndarray]:
    """The samples' distances ahead of the character, and to its left."""
    grid, step = settings.local_grid, settings.horizontal_scale
    ahead = np.arange(-grid.num_x_neg, grid.num_x_pos + 1) * step
    return ahead, np.arange(-grid.num_y_neg, grid.num_y_pos + 1) * step


class CnnSettings(Settings):
    net_name: Literal["cnn_31xy_4layer_c64_out64"] = setting(
        "cnn_31xy_4layer_c64_out64", "The paper network's heightmap encoder."
    )


class ModelSettings(Settings):
    architecture: Literal["paper", "compact"] = setting(
        "paper", "paper: PARC's 82 tokens. compact: a few tokens that feel the terrain, for CPUs."
    )
    sequence_duration: float = setting(0.5, "Length of a window.", unit="s", gt=0, le=10)
    sequence_fps: int = setting(30, "Frame rate of a window.", unit="fps", ge=1, le=240)
    num_prev_states: int = setting(2, "Frames of a window that are history.", ge=1)
    features: FeatureSettings = setting(FeatureSettings(), "What the network reads and predicts.")
    heightmap: HeightmapSettings = setting(HeightmapSettings(), "The terrain that it sees.")
    relative_z_style: Literal["RELATIVE_TO_ROOT", "RELATIVE_TO_ROOT_FLOOR"] = setting(
        "RELATIVE_TO_ROOT", "Measure heights from the root, or from the ground below it."
    )
    heading_style: Literal["x_axis", "twist"] = setting(
        "x_axis", "Where a pose faces: as its x axis, or by its twist, which holds lying down too."
    )
    use_aims: bool = setting(False, "Compact network: also take a velocity, a facing and a body.")
    aimed_bodies: tuple[str, ...] = setting((), "With use_aims, the bodies that take a target.")
    use_direction: bool = setting(
        False, "Compact network: also take a path, the next moves, keys and the ceiling."
    )
    use_heightmap_obs: bool = setting(True, "Condition on the terrain.")
    use_target_obs: bool = setting(True, "Condition on the target direction.")
    target_type: Literal["XY_DIR"] = setting("XY_DIR", "How the target is given.")
    predict_mode: Literal["PREDICT_X0"] = setting("PREDICT_X0", "What the network predicts.")
    diffusion_timesteps: int = setting(21, "Number of noise levels.", ge=2, le=10_000)
    noise_shift: float = setting(
        1.0,
        "Weaken the signal so many times at every level. A window's frames are so alike that at 1 "
        "half the noise hides nothing, and samples fall to the average.",
        ge=1,
        le=100,
    )
    d_model: int = setting(256, "Width of a token.", ge=8, le=4096, multiple_of=2)
    num_heads: int = setting(8, "Attention heads.", ge=1)
    d_hid: int = setting(256, "Width of the feed-forward layers.", ge=1, le=16_384)
    num_layers: int = setting(4, "Transformer layers.", ge=1, le=64)
    dropout: float = setting(0.1, "Dropout inside the network.", ge=0, lt=1)
    frames_per_token: int = setting(4, "Frames in each token of the compact network.", ge=1)
    target_mlp_layers: tuple[PositiveInt, ...] = setting(
        (512,), "Paper network: target encoder widths."
    )
    in_mlp_layers: tuple[PositiveInt, ...] = setting((256,), "Paper network: frame encoder widths.")
    out_mlp_layers: tuple[PositiveInt, ...] = setting(
        (256,), "Paper network: frame decoder widths."
    )
    cnn: CnnSettings = setting(CnnSettings(), "Paper network: heightmap encoder.")

    @property
    def window_frames(self) -> int:
        return round(self.sequence_duration * self.sequence_fps)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        frames = self.window_frames
        if self.d_model % self.num_heads:
            raise ValueError(f"num_heads {self.num_heads} must divide d_model {self.d_model}")
        if frames < self.num_prev_states + 4:
            raise ValueError(f"sequence_duration gives {frames} frames, too few beyond the history")
        if (self.use_aims or self.use_direction) and self.architecture == "paper":
            raise ValueError("use_aims or use_direction needs the compact architecture")
        if self.architecture == "paper" and self.use_heightmap_obs:
            if self.heightmap.shape != (31, 31):
                raise ValueError("the paper network needs a heightmap.local_grid of 31×31 samples")
        elif self.architecture == "compact":
            if frames % self.frames_per_token:
                raise ValueError(f"frames_per_token must divide the window's {frames} frames")
            if "KEY_POS" not in self.features.frame_components:
                raise ValueError("the compact network needs KEY_POS in features.frame_components")
        return self
