"""The regulator's constants. `scripts/tune_regulator.py` searches for better ones."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Costs are weights on errors, whose squares are summed over the frames ahead."""

    # A contact is a spring and a damper, whose push doubles at these depths and speeds.
    depth: float = 0.023  # m
    approach: float = 0.65  # m/s
    slip: float = 0.25  # m/s
    spread: float = 0.0055  # m above a body's lowest point, over which its load is shared
    least_load: float = 0.088  # of the weight, on a body that is labelled in contact
    lift_off: float = 1.6  # how much of the reference's own parting speed takes a push away

    # The costs of changing a push, as a share of itself.
    press: float = 0.134
    shear: float = 0.172
    skid: float = 0.62  # toward the edge of its friction cone

    # The costs of straying.
    centre: float = 8.2  # 1/m
    height: float = 2.1  # 1/m
    velocity: float = 0.83  # s/m
    pose: float = 1.74  # 1/m, for each body about the centre
    hold: float = 3.2  # 1/m, for a hand or foot that is in contact
    turn: float = 0.93  # 1/rad, of the root
    sole: float = 0.33  # 1/rad, of a foot
    angle: float = 0.19  # 1/rad
    speed: float = 0.033  # s/rad
    discount: float = 0.99

    # A body that passes near the terrain is drawn away from it.
    graze: float = 13.8  # 1/m
    graze_reach: float = 0.1  # m
    graze_speed: float = 1.3  # m/s
    clearance: float = 0.039  # m

    # The costs of acting.
    offset: float = 0.68  # 1/rad, of a target
    torque: float = 0.36  # as a share of its limit
    strain: float = 1.22  # more, for a motor that the reference takes past its comfort
    comfort: float = 0.77  # of its limit


TUNED = Tuning()
