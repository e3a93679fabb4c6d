"""Whole-body inverse kinematics for a standing character, on many frames at once."""

from collections.abc import Mapping

import numpy as np

from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.goals import Balance, Place, Stay, Turn
from parc_lib.solver.inverse_kinematics import Goal, solve

# Weights of errors in metres and radians.
_PLACE, _FOOT_PLACE, _FOOT_TURN, _BALANCE = 1.0, 3.0, 1.0, 0.6
_ARM, _LEG, _TRUNK = 0.012, 0.02, 0.12  # so that arms move first, and the trunk last
_DAMPING = 0.05


def posed(
    character: Character,
    base: Poses,
    places: Mapping[int, np.ndarray],
    foot_rot: np.ndarray | None = None,
    steps: int = 12,
    keeps_height: bool = False,
) -> Poses:
    """`base` (frames), changed as little as puts these bodies at these places (frames, 3).

    Other feet stay, feet keep their direction unless `foot_rot` gives one, and so that the
    character does not topple, its centre of mass stays over the same spot.
    """
    start, feet = Configuration.of(base, character), list(character.feet)
    foot_rot = start.body_rot[:, feet] if foot_rot is None else foot_rot
    turned = start.turns.body
    is_leg, is_arm = (
        np.any([character.limb_of(end)[turned] for end in ends], axis=0)
        for ends in (feet, character.hands)
    )
    stiffness = np.append([_TRUNK] * 3, np.select([is_leg, is_arm], [_LEG, _ARM], _TRUNK))
    goals: list[Goal] = [Stay(start, stiffness), Balance(start, _BALANCE)]
    goals += [Turn(foot, foot_rot[:, side], _FOOT_TURN) for side, foot in enumerate(feet)]
    for body, place in ({foot: start.body_pos[:, foot] for foot in feet} | dict(places)).items():
        goals.append(Place(body, place, _FOOT_PLACE if body in feet else _PLACE))
    if keeps_height:
        goals.append(Place(0, start.root_pos, _PLACE, along=np.array([0, 0, 1.0])))
    return solve(start, goals, steps, _DAMPING).poses(base.contacts)
