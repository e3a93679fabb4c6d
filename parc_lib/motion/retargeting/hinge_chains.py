"""Refuse a character whose hips, shoulders or other joints are split among several bodies.

Retargeting turns one body for each joint of a person, so the others would stay frozen.
"""

import numpy as np

from parc_lib.character.mjcf import HELD_RANGE
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.retargeting.figure import Figure
from parc_lib.motion.retargeting.parts import ARMS, LEGS, LIMBS

_ONE_JOINT = 0.12  # of a leg's length; a toe's hinge is farther from the ankle


def check_no_hinge_chain(character: Character, figure: Figure) -> None:
    is_free = abs(character.dof_limits).max(1) > HELD_RANGE
    axes = np.bincount(character.dof_joints[is_free] + 1, minlength=character.num_bodies)
    starts, middles = ({figure.joints[limb[part]] for limb in LIMBS} for part in (0, 1))
    ends = ["head", *(arm[1] for arm in ARMS), *(leg[2] for leg in LEGS)]
    posed = {body for end in ends for body in figure.capture.lineage(figure.joints.get(end, 0))}
    for body, parent in enumerate(character.parents[1:], 1):
        is_split = sorted(axes[[parent, body]]) in ([1, 1], [1, 2])
        if not is_split or parent not in posed - middles:
            continue
        is_near = np.linalg.norm(character.offsets[body]) < _ONE_JOINT * figure.leg_length
        is_in_limb = body in posed - middles and parent not in figure.spine
        if is_near or (is_in_limb and starts & {parent, body}):
            first, second = (character.body_names[one] for one in (parent, body))
            raise InputError(
                f"Cannot retarget onto the character {character.name}: '{first}' and '{second}' "
                "make one joint out of a chain of one-hinge bodies, some of which would never "
                "move. Put that joint's hinges on one body, or make it a ball."
            )
