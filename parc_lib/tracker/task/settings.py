"""The tracking task's settings. Keys and defaults are PARC's, where it has them."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from parc_lib.storage.limits import MAX_FRAMES
from parc_lib.storage.settings import Settings, setting

ROOT_DISTANCE, ROOT_ANGLE = 0.6, 1.309  # m and rad from the reference, at which PARC's rules fail

_Frames = Annotated[int, Field(ge=0, le=MAX_FRAMES)]


class SenseSettings(Settings):
    """What a policy sees and how it acts. A checkpoint is tied to these."""

    observation: Literal["parc", "compact"] = setting(
        "parc", "PARC's poses, or fewer numbers that state the tracking errors outright."
    )
    actions: Literal["absolute", "residual", "regulated"] = setting(
        "absolute",
        "Joint targets, offsets from the reference's, or offsets from the regulator's, "
        "which already balance the body.",
    )
    mirror: bool = setting(
        False,
        "Show a step on the left foot as one on the right, which halves what there is to learn. "
        "It needs the compact observation.",
    )
    limb_terrain: bool = setting(
        False,
        "Show the edges and walls near each key body and its limb, now and just ahead. "
        "It needs the compact observation.",
    )
    tar_obs_steps: tuple[_Frames, ...] = setting(
        (1, 2, 3, 10, 20, 30), "Frames ahead at which the reference is seen.", min_length=1
    )
    key_bodies: tuple[str, ...] = setting(
        (), "Bodies whose positions are seen and rewarded; by default the hands and feet."
    )
    ray_num_left: int = setting(3, "Terrain rays to the left of the heading.", ge=0, le=32)
    ray_num_right: int = setting(3, "Terrain rays to its right.", ge=0, le=32)
    ray_angle: float = setting(0.26179938779, "Between two rays.", unit="rad", ge=0)
    ray_dx: float = setting(0.05, "Between the points of a ray.", unit="m", gt=0)
    ray_points_ahead: int = setting(60, "Points of a ray ahead of the root.", ge=0, le=500)
    ray_points_behind: int = setting(2, "Points of a ray behind the root.", ge=0, le=500)
    min_obs_h: float = setting(-3.0, "The lowest height seen, from the root.", unit="m", lt=0)
    max_obs_h: float = setting(3.0, "The highest height seen, from the root.", unit="m", gt=0)

    @property
    def feels_contacts(self) -> bool:
        """Whether the simulator has to measure contact forces for this observation."""
        return self.observation == "parc"

    def acting_like(self, policy: "SenseSettings") -> Self:
        """What its offsets are added to, and its probes, belong to a policy as its widths do."""
        are_offsets = {self.actions, policy.actions} == {"residual", "regulated"}
        return self.changed(
            actions=policy.actions if are_offsets else self.actions,
            limb_terrain=policy.limb_terrain and self.observation == "compact",
        )

    @model_validator(mode="after")
    def _refuse_what_does_not_go_together(self) -> Self:
        for key in ("mirror", "limb_terrain"):
            if getattr(self, key) and self.observation != "compact":
                raise ValueError(f"{key} needs 'observation: compact'")
        if self.mirror and self.ray_num_left != self.ray_num_right:
            raise ValueError("mirror needs ray_num_left and ray_num_right to be equal")
        return self


class RewardSettings(Settings):
    """The weights ending in `_w` are scaled to sum to 1."""

    pose_w: float = setting(0.5, "Reward for joint angles.", ge=0)
    vel_w: float = setting(0.1, "Reward for joint velocities.", ge=0)
    root_pos_w: float = setting(0.15, "Reward for the root's position and direction.", ge=0)
    root_vel_w: float = setting(0.1, "Reward for the root's velocity and spin.", ge=0)
    key_pos_w: float = setting(0.15, "Reward for key bodies' positions about the root.", ge=0)
    body_pos_w: float = setting(0.0, "Reward for every body's position in the world.", ge=0)
    centre_vel_w: float = setting(0.0, "Reward for the centre of mass's velocity.", ge=0)
    contact_weights: float | tuple[float, ...] = setting(
        5.0, "Reward for touching when labelled, and cost otherwise: one weight, or one a body."
    )
    joint_err_w: tuple[NonNegativeFloat, ...] = setting(
        (), "Each joint's share in the pose and velocity errors; by default PARC's.", advanced=True
    )

    @model_validator(mode="after")
    def _refuse_no_reward(self) -> Self:
        weights = (key for key in RewardSettings.model_fields if key != "joint_err_w")
        if not any(getattr(self, key) for key in weights if key.endswith("_w")):
            raise ValueError("every reward weight is 0, so there is nothing to learn")
        return self


class TaskSettings(SenseSettings, RewardSettings):
    episode_length: float = setting(10.0, "An episode times out after this.", unit="s", gt=0)
    clip_end_is_final: bool = setting(
        False, "Expect no reward after a clip's end, as PARC does, rather than time out there."
    )
    enable_early_termination: bool = setting(True, "End an episode that loses its reference.")
    root_pos_termination_dist: float = setting(
        ROOT_DISTANCE, "Root error that fails.", unit="m", gt=0
    )
    root_rot_termination_angle: float = setting(
        ROOT_ANGLE, "Root turn that fails.", unit="rad", gt=0
    )
    pose_termination_dist: tuple[PositiveFloat, ...] = setting(
        (), "For each body but the root, the error that fails; by default PARC's.", advanced=True
    )
    rand_root_pos_offset_scale: float = setting(
        0.075, "A start is moved by up to this along x and y.", unit="m", ge=0
    )
    min_motion_weight: float = setting(
        0.01, "A clip is drawn by its failure rate, but as if that were at least this.", gt=0, le=1
    )
    failure_focus: float = setting(
        0.3, "The share of starts placed just before where a clip fails.", ge=0, le=1
    )
