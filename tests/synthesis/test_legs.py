from dataclasses import replace

import numpy as np
import pytest

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations, forward_kinematics, rotations_to_dofs
from parc_lib.synthesis.legs import legs_of, shift_foot

POSES = 50


def shifted(character, leg, shift):
    """The foot's position and rotation before and after, and the dofs after."""
    rng = np.random.default_rng(0)
    dofs = rng.uniform(-0.5, 0.5, (POSES, character.num_dofs))
    dofs[:, character.dof_joints == leg.shin - 1] = rng.uniform(1, 1.6, (POSES, 1))
    root = np.zeros((POSES, 3)), rotations.normalise(rng.normal(size=(POSES, 4)))
    joints = dofs_to_rotations(character, dofs)
    before = forward_kinematics(character, *root, joints)
    turns = shift_foot(leg, before[1], joints[:, leg.shin - 1], shift(before[0]))
    joints[:, [leg.thigh - 1, leg.shin - 1, leg.foot - 1]] = turns
    after = forward_kinematics(character, *root, joints)
    return *(part[:, leg.foot] for part in (*before, *after)), rotations_to_dofs(character, joints)


@pytest.mark.parametrize("side", [0, 1])
def test_a_foot_goes_where_it_is_sent_without_turning(character, side):
    rng = np.random.default_rng(1)
    tilts = rotations.from_exp_map(rng.normal(0, 0.1, (character.num_bodies, 3)))
    character, shift = replace(character, rest_rot=tilts), rng.uniform(-0.03, 0.03, (POSES, 3))
    pos, rot, new_pos, new_rot, _ = shifted(character, legs_of(character)[side], lambda _: shift)
    assert new_pos - pos == pytest.approx(shift, abs=0.003)
    assert rotations.squared_angle_between(rot, new_rot).max() < 1e-12


def test_a_knee_does_not_bend_backward_to_reach_too_far(character):
    leg = legs_of(character)[0]
    dofs = shifted(character, leg, lambda pos: pos[:, leg.foot] - pos[:, leg.thigh])[-1]
    assert dofs[:, character.dof_joints == leg.shin - 1] == pytest.approx(leg.knee_limits[0])
