"""What the planner may do and what it costs: PARC's `astar` keys. Importing this needs no numba."""

from typing import Any

from parc_lib.storage.settings import SettingsWithRanges, setting

_COST: dict[str, Any] = {"advanced": True, "ge": 0, "le": 1e6}


class PlannerSettings(SettingsWithRanges):
    max_z_diff: float = setting(
        2.1, "The tallest step, up or down, between neighbouring cells.", unit="m", ge=0, le=1000
    )
    max_jump_xy_dist: float = setting(
        3.0, "The longest jump, between cell centres. 0 forbids jumps.", unit="m", ge=0, le=1000
    )
    max_jump_z_diff: float = setting(
        0.5,
        "How far above its take-off a jump may land, or pass over an obstacle.",
        unit="m",
        ge=-1000,
        le=1000,
    )
    min_jump_z_diff: float = setting(
        -1.0, "The lowest landing of a jump, relative to its take-off.", unit="m", ge=-1000, le=1000
    )
    w_xy: float = setting(1.0, "Cost of a move's squared horizontal length.", unit="/m²", **_COST)
    w_z: float = setting(0.15, "Cost of a move's squared change in height.", unit="/m²", **_COST)
    w_bumpy: float = setting(0.0, "Cost of uneven ground where a move ends.", unit="/m", **_COST)
    max_bumpy: float = setting(
        0.2, "Ground more uneven than this costs no more.", unit="m", **_COST
    )
    uniform_cost_min: float = setting(0.0, "The least random cost added to a move.", **_COST)
    uniform_cost_max: float = setting(
        0.5, "The most random cost added to a move. Higher makes paths wander.", **_COST
    )
    min_start_end_xy_dist: float = setting(
        5.0, "How far apart random endpoints must be.", unit="m", advanced=True, ge=0, le=1e6
    )
    max_cost: float = setting(
        1000.0, "A path that costs more than this is refused.", advanced=True, ge=0
    )

    ranges = (("min_jump_z_diff", "max_jump_z_diff"), ("uniform_cost_min", "uniform_cost_max"))

    def for_size(self, size: float) -> "PlannerSettings":
        """For a character whose legs are so many times as long. Limits that were set stay."""
        lengths = {"max_z_diff", "max_jump_xy_dist", "max_jump_z_diff", "min_jump_z_diff"}
        usual = lengths - self.model_fields_set
        return self.changed(**{key: size * getattr(self, key) for key in usual})
