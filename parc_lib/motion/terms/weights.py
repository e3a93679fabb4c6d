"""How much each term counts. Importing this needs neither numba nor torch."""

from typing import Any

from pydantic import field_validator

from parc_lib.storage.settings import Settings, setting


class PointSamples(Settings):
    """The points that are kept out of the terrain. Scores always use the default ones."""

    sphere_num_subdivisions: int = setting(0, "0, 1, 2 give a sphere 12, 42, 162.", ge=0, le=3)
    box_num_slices: int = setting(2, "Layers of points up a box.", ge=2, le=16)
    box_dim_x: int = setting(3, "Points along a box.", ge=2, le=32)
    box_dim_y: int = setting(6, "Points across a box.", ge=2, le=32)
    capsule_num_circle_points: int = setting(4, "Points on a capsule's ring.", ge=3, le=32)
    capsule_num_sphere_subdivisions: int = setting(
        0, "As for spheres, on a capsule's two ends; 0 leaves them bare.", ge=0, le=3
    )
    capsule_num_cylinder_slices: int = setting(4, "Rings along a capsule.", ge=2, le=32)

    @field_validator("box_dim_x", "box_dim_y", mode="before")
    @classmethod
    def _refuse_lengths(cls, value: Any) -> Any:
        if isinstance(value, float) and not value.is_integer():
            raise ValueError(
                f"this counts the points along a box's side and is not a length, so {value} is "
                "impossible; give a whole number from 2 (PARC's config has 3 by 6)"
            )
        return value


def _weight(default: float, description: str, advanced: bool = True) -> Any:
    return setting(default, description, advanced=advanced, ge=0, le=1e6)


class Weights(Settings):
    """The keys of PARC's `opt` section, then ours from `physics` on."""

    num_iters: int = setting(
        60, "The most steps to take. It stops sooner once nothing improves.", advanced=True, ge=0
    )
    step_size: float = setting(
        0.01,
        "The first step's length per unit of gradient. Later steps adapt.",
        advanced=True,
        ge=1e-6,
        le=1e3,
    )
    w_root_pos: float = _weight(3.0, "Keeps the root where it was.")
    w_root_rot: float = _weight(10.0, "Keeps the root turned as it was.")
    w_joint_rot: float = _weight(2.0, "Keeps the joints bent as they were.")
    w_smoothness: float = _weight(10.0, "Keeps every body's velocity as it was.", advanced=False)
    w_penetration: float = _weight(20.0, "Pushes the body out of the terrain.", advanced=False)
    w_contact: float = _weight(10.0, "Pulls labelled contacts onto the terrain.", advanced=False)
    w_sliding: float = _weight(1.0, "Keeps contacts from sliding more than they did.")
    w_body_constraints: float = _weight(1.0, "Keeps a planted hand or foot near one spot.")
    w_jerk: float = _weight(10.0, "Removes jerk above max_jerk.")
    max_jerk: float = setting(
        1500.0, "Jerk up to this costs nothing.", unit="m/s³", advanced=True, ge=0
    )
    auto_compute_body_constraints: bool = setting(
        True, "Give each run of hand or foot contact a spot on the terrain.", advanced=True
    )
    char_point_samples: PointSamples = setting(
        PointSamples(), "The points that are kept out of the terrain.", advanced=True
    )
    physics: float = setting(
        1.0,
        "From the motion as it came (0), only fitted to the terrain, to one that a body could "
        "perform (1).",
        ge=0,
        le=1,
    )
    w_acceleration: float = _weight(40.0, "Makes corrections ease in and out.")
    w_foot_lock: float = _weight(
        120.0, "Stops planted feet and hands. They may still roll.", advanced=False
    )
    w_joint_limits: float = _weight(10.0, "Keeps joints within their limits.")
    w_dynamics: float = _weight(3.0, "Removes motion that no push from the terrain explains.")
    w_torque: float = _weight(10.0, "Keeps torques, and the load on a hand, within the motors'.")
    w_joint_speed: float = _weight(1.0, "Keeps joints from turning faster than their servos can.")
    w_self_collision: float = _weight(40.0, "Keeps limbs out of each other.")
    w_timing: float = _weight(0.3, "Keeps the timing as it was, where it may change.")
    joint_limit_slack: float = setting(
        0.15,
        "How far past a limit a ball joint may stay, where the clip already has it there.",
        unit="rad",
        advanced=True,
        ge=0,
    )
    swing_clearance: float = setting(
        0.05,
        "The gap that a swinging foot keeps from the terrain. Other bodies keep 0.6 of it.",
        unit="m",
        advanced=True,
        ge=0,
        le=0.2,
    )
