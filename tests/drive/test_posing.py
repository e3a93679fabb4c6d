import numpy as np
import pytest

from parc_lib.character.kinematics import rotations_to_dofs
from parc_lib.compose import rows
from parc_lib.compose.gaits import shuffle
from parc_lib.compose.reaches import reachable_points
from parc_lib.drive.posing import posed
from parc_lib.motion.scores import score_clip
from parc_lib.synthesis.aimed import standing


@pytest.fixture(scope="module")
def stance(shipped_generator):
    return standing(shipped_generator, np.zeros(3), 0.0)


def test_a_hand_reaches_while_the_feet_stay_and_joints_keep_their_range(stance, character):
    hand, feet = character.body("right_hand"), list(character.feet)
    points = reachable_points(stance, hand, 20, character, np.random.default_rng(0))
    poses = posed(character, stance[np.zeros(20, int)], {hand: points}, steps=25)
    bodies = poses.bodies(character)[0]
    assert np.linalg.norm(bodies[:, hand] - points, axis=-1).max() < 0.05
    assert abs(bodies[:, feet] - stance.bodies(character)[0][:, feet]).max() < 0.01
    dofs = rotations_to_dofs(character, poses.joint_rot)
    assert abs(dofs - dofs.clip(*character.dof_limits.T)).max() < 0.15


def test_a_shuffle_covers_its_distance_without_sliding(stance, character):
    poses = shuffle(stance, 0.3j, 0.0, 4, character)
    moved = poses.root_pos[-1, :2] - poses.root_pos[0, :2]
    assert moved == pytest.approx([0, 0.3 * 4 * 13 / 30], abs=0.03)
    scores = score_clip(rows.clip_of(poses), character)
    assert scores.foot_slide < 0.03 and scores.max_depth < 0.03
