import numpy as np
import pytest

from parc_lib.character.kinematics import dofs_to_rotations, rotations_to_dofs
from parc_lib.character.points import body_points
from parc_lib.character.poses import Poses
from parc_lib.synthesis.planting import plant_feet
from parc_lib.terrain.heightfield import Terrain

FRAMES = 10


@pytest.fixture
def skater(character):
    """Crouched, with both soles 2 cm into the ground, drifting 1 cm a frame."""
    dofs = np.zeros(character.num_dofs)
    dofs[[15, 22]], dofs[[17, 24]], dofs[[19, 26]] = -0.5, 1.0, -0.5
    height = (0.421546 + 0.40987) * np.cos(0.5) + 0.05 - 0.02
    root = np.stack([2 + 0.01 * np.arange(FRAMES), np.full(FRAMES, 2), np.full(FRAMES, height)], -1)
    contacts = np.zeros((FRAMES, character.num_bodies))
    contacts[:, character.feet[0]] = 1
    joints = np.tile(dofs_to_rotations(character, dofs), (FRAMES, 1, 1))
    return Poses(root, np.tile([0, 0, 0, 1.0], (FRAMES, 1)), joints, contacts)[None]


def test_a_planted_foot_stops_on_the_ground_and_a_free_one_lifts_clear(character, skater):
    planted = plant_feet(skater, *skater.bodies(character), character, Terrain.flat(), fixed=2)
    (pos, rot), points = planted.bodies(character), body_points(character)
    stuck, free = character.feet
    assert abs(np.diff(pos[0, 2:, stuck, 0])).max() < 0.003
    assert np.diff(pos[0, :, free, 0]) == pytest.approx(0.01, abs=0.002)
    z = points.in_world(pos, rot)[0, -1, :, 2]
    assert z[points.body == stuck].min() == pytest.approx(0, abs=0.004)
    assert z[points.body == free].min() > 0.02
    assert abs(rot[0, :, [stuck, free], 3]) == pytest.approx(1, abs=1e-6)


def test_only_the_legs_move_within_their_joints_and_only_after_the_history(character, skater):
    planted = plant_feet(skater, *skater.bodies(character), character, Terrain.flat(), fixed=2)
    assert np.array_equal(planted.joint_rot[:, :2], skater.joint_rot[:, :2])
    assert np.array_equal(planted.joint_rot[:, :, :8], skater.joint_rot[:, :, :8])
    assert np.array_equal(planted.root_pos, skater.root_pos)
    possible = dofs_to_rotations(character, rotations_to_dofs(character, planted.joint_rot))
    assert possible == pytest.approx(planted.joint_rot, abs=1e-6)
