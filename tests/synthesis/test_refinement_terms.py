"""Each term against arithmetic done by hand, and all derivatives against finite differences."""

import numpy as np
import pytest

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.character.points import PointCounts, body_points, sample_points
from parc_lib.motion.terms import holds, likeness, surfaces
from parc_lib.motion.terms.objective import Objective
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import Equations
from parc_lib.solver.limits import allowed_dofs, joint_limits
from parc_lib.synthesis.refinement.settings import RefinementSettings
from parc_lib.terrain.distance import signed_distance
from parc_lib.terrain.heightfield import Terrain

FRAMES, BODIES, COORDINATES = 6, 15, 34
HAND, FOOT, KNEE_DOF = 5, 11, 17
STANDING = 0.881416  # the pelvis's height with the soles on the ground
SHARP = 1e-9  # a softness that leaves plain lengths
FLOOR = Terrain.flat((12, 12))
NOWHERE = np.zeros((FRAMES, BODIES))


def t_pose(character, shift=(0, 0, 0), dofs=None):
    dofs = np.zeros((FRAMES, character.num_dofs)) if dofs is None else dofs
    root_rot = np.tile([0.0, 0, 0, 1], (FRAMES, 1, 1))
    local_rot = np.concatenate([root_rot, dofs_to_rotations(character, dofs)], axis=1)
    return Configuration(character, np.tile([2.0, 2, STANDING], (FRAMES, 1)) + shift, local_rot)


def along_x(values):
    return np.outer(values, [1, 0, 0])


def cost(*terms):
    return sum(term.costs.sum() for term in terms)


def linearised(poses, *terms):
    equations = Equations(poses)
    for term in terms:
        term.add_to(equations)
    return equations


def dense(equations):
    band = equations.band.reshape(FRAMES * COORDINATES, -1)
    lower = sum(np.diag(band[: len(band) - k, k], -k) for k in range(band.shape[1]))
    return lower + np.tril(lower, -1).T


@pytest.fixture(scope="module")
def tangle(character):
    """Random poses on rough ground, in which every term has something to say."""
    rng = np.random.default_rng(0)
    source = t_pose(character, (0, 0, -0.2)).stepped(rng.normal(0, 0.15, (FRAMES, COORDINATES)))
    spread = np.where(np.arange(COORDINATES) < 3, 0.05, 0.3)
    poses = source.stepped(rng.normal(0, spread, (FRAMES, COORDINATES)))
    labels = rng.uniform(0.5, 1, (FRAMES, BODIES))
    labels[:3, FOOT] = 1
    pins = holds.Tethers.of([(range(1, 3), HAND, np.zeros((1, 3)), np.array([2, 1.4, 1]), 0.0)])
    terrain = Terrain(rng.uniform(-0.2, 0.1, (12, 12)))
    objective = Objective(source, terrain, labels, 24, RefinementSettings(), pins, np.ones(3))
    spot = range(3, 6), HAND, np.array([[0, -0.05, 0]]), np.array([2.2, 1.3, 1]), 0.05
    objective.handholds, objective.touching[3:, HAND] = holds.Tethers.of([spot]), 1
    return poses, objective


def test_every_gradient_matches_finite_differences(tangle):
    poses, objective = tangle
    terms = list(objective.terms(poses, 0.05))
    assert len(terms) == 15
    assert all(cost(term) > 0 for term in terms)
    gradients = [linearised(poses, term).gradient for term in terms]
    for step in np.random.default_rng(1).normal(0, 1e-7, (5, FRAMES, COORDINATES)):
        ahead, behind = (
            np.array([cost(term) for term in objective.terms(poses.stepped(way * step), 0.05)])
            for way in (1, -1)
        )
        predicted = [(gradient * step).sum() for gradient in gradients]
        np.testing.assert_allclose(predicted, (ahead - behind) / 2, rtol=1e-4, atol=1e-11)


def test_curvature_is_exact_where_squared_errors_vanish(tangle):
    poses, _ = tangle
    settings, sliding = RefinementSettings(), np.ones((FRAMES - 1, BODIES))

    def terms(moved):
        yield from likeness.pose_change(moved, poses, settings, sliding, 30)
        yield likeness.velocity_change(moved, poses, 3, sliding, 30)
        yield likeness.acceleration_change(moved, poses, 2, 30)

    matrix = dense(linearised(poses, *terms(poses)))
    for step in np.random.default_rng(2).normal(0, 1e-5, (5, FRAMES, COORDINATES)):
        expected = cost(*terms(poses.stepped(step)))
        assert step.ravel() @ matrix @ step.ravel() / 2 == pytest.approx(expected, rel=1e-3)


def test_the_banded_step_is_that_of_a_dense_solver_on_the_free_frames(tangle):
    poses, objective = tangle
    equations = linearised(poses, *objective.terms(poses, 0.05))
    free = slice(2 * COORDINATES, None)
    matrix = dense(equations) + 5 * np.eye(FRAMES * COORDINATES)
    expected = np.linalg.solve(matrix[free, free], -equations.gradient.ravel()[free])
    step = equations.solve(5, is_free=np.arange(FRAMES) >= 2)
    np.testing.assert_allclose(step[2:].ravel(), expected, atol=1e-8)
    assert not step[:2].any()


def test_a_steady_change_of_pose_costs_its_weighted_squares(character):
    step = np.zeros((FRAMES, COORDINATES))
    step[:, [0, 5, 6 + KNEE_DOF]] = 0.1, 0.2, 0.3
    source = t_pose(character)
    settings = RefinementSettings(w_root_pos=1, w_root_rot=10, w_joint_rot=2)
    terms = likeness.pose_change(source.stepped(step), source, settings, NOWHERE[1:], 30)
    assert cost(*terms) == pytest.approx(FRAMES * (0.01 + 10 * 0.04 + 2 * 0.09))


def test_drift_costs_smoothness_everywhere_and_sliding_on_contacts(character):
    source, drifting = t_pose(character), t_pose(character, along_x(0.04 * np.arange(FRAMES)))
    sliding = np.zeros((FRAMES - 1, BODIES))
    sliding[:, FOOT] = 7
    expected = 5 * (BODIES * 10 * 0.04**2 + 7 * (0.05 - 0.03))  # √(0.04² + 0.03²) = 0.05
    assert cost(likeness.velocity_change(drifting, source, 10, sliding, 30)) == pytest.approx(
        expected
    )
    assert cost(likeness.acceleration_change(drifting, source, 1, 30)) == pytest.approx(0)


@pytest.mark.parametrize("fps", [30, 60])
def test_only_jerk_above_the_limit_is_charged_at_any_frame_rate(character, fps):
    poses = t_pose(character, along_x(1270 / 6 * (np.arange(FRAMES) / fps) ** 3))  # 1270 m/s³
    expected = 3 * BODIES * 270 / 30**3
    assert cost(likeness.excess_jerk(poses, 1, 1000, fps, SHARP)) == pytest.approx(expected)
    assert cost(likeness.excess_jerk(poses, 1, 1300, fps, SHARP)) == 0


def test_a_ball_joint_keeps_some_of_its_excess_but_a_knee_none(character):
    dofs = np.zeros((FRAMES, character.num_dofs))
    dofs[:, KNEE_DOF], dofs[:, 0] = -0.2, character.dof_limits[0, 1] + 0.25
    poses = t_pose(character, dofs=dofs)
    term = joint_limits(poses, allowed_dofs(poses, 0.15), 1, SHARP)
    assert cost(term) == pytest.approx(FRAMES * (0.2 + 0.1))


def test_sunk_soles_cost_their_summed_depth_and_raised_ones_their_gap(character):
    cloud, ones = body_points(character), NOWHERE + 1
    sunk, raised = t_pose(character, (0, 0, -0.02)), t_pose(character, (0, 0, 0.07))
    term = surfaces.penetration(sunk, FLOOR, cloud, NOWHERE, NOWHERE > 0, ones, SHARP)
    assert cost(term) == pytest.approx(FRAMES * 2 * 18 * 0.02, rel=0.01)
    labels = 0.5 * (np.arange(BODIES) == FOOT) * ones
    assert cost(surfaces.contact(raised, FLOOR, cloud, labels, SHARP)) == pytest.approx(
        FRAMES * 0.5 * 0.07, rel=0.01
    )
    assert cost(surfaces.contact(sunk, FLOOR, cloud, labels, SHARP)) == 0


def test_the_culled_search_finds_what_measuring_every_point_does(character, tangle):
    poses, objective = tangle
    cloud = body_points(character)
    points = poses.in_world(np.arange(FRAMES)[:, None], cloud.body, cloud.local)
    distance = signed_distance(objective.terrain, points)
    near = surfaces.points_within(poses, objective.terrain, cloud, NOWHERE + 0.03)
    np.testing.assert_allclose(np.sort(near.distance), np.sort(distance[distance < 0.03]))
    nearest = surfaces.nearest_points(poses, objective.terrain, cloud, NOWHERE == 0)
    expected = np.minimum.reduceat(distance, cloud.starts[:-1], axis=1)
    np.testing.assert_allclose(nearest.distance, expected[nearest.frames, nearest.bodies])
    assert len(nearest.distance) == FRAMES * BODIES


def test_an_anchor_lies_on_the_surface_under_the_mean_of_its_run(character):
    poses = t_pose(character, along_x(0.1 * np.arange(FRAMES)))
    labels = NOWHERE.copy()
    labels[:, HAND] = 0.9, 1, 1, 1, 0, 0
    anchors = holds.find_anchors(poses, FLOOR, labels)
    x, y, z = poses.body_pos[2, HAND]
    assert anchors.frames.tolist() == [1, 2, 3]
    np.testing.assert_allclose(anchors.target, [[x, y, 0]] * 3, atol=1e-9)
    expected = z + 2 * np.hypot(z, 0.1) - 3 * 0.04
    assert cost(holds.body_constraints(poses, anchors, 1, SHARP)) == pytest.approx(expected)


def test_a_lock_charges_skating_but_not_rolling_over_the_toes(character):
    planted = (np.arange(BODIES) == FOOT) * np.ones((FRAMES - 1, 1))

    def slip(poses):
        return cost(holds.locking(poses, holds.find_locks(poses, FLOOR, planted), 1, 30, SHARP))

    assert slip(t_pose(character, along_x(0.02 * np.arange(FRAMES)))) == pytest.approx(
        5 * 0.02, rel=1e-3
    )
    upright = t_pose(character)
    toe = upright.body_pos[0, FOOT] + body_points(character).of(FOOT)[12]
    tilt = rotations.from_exp_map(np.outer(0.4 + 0.1 * np.arange(FRAMES), [0, 1, 0]))
    local_rot = np.concatenate([tilt[:, None], upright.local_rot[:, 1:]], axis=1)
    assert (
        slip(
            Configuration(
                character, toe + rotations.rotate(tilt, upright.root_pos - toe), local_rot
            )
        )
        < 1e-3
    )


def test_finer_sampling_has_the_promised_counts_and_stays_on_the_shapes(character):
    cloud = sample_points(character, PointCounts(2, (4, 5, 3), 8, 3, cap_subdivisions=1))
    assert [len(cloud.of(body)) for body in (HAND, FOOT, FOOT - 1)] == [162, 60, 8 * 3 + 42]
    np.testing.assert_allclose(np.linalg.norm(cloud.of(HAND), axis=-1), 0.04)
    assert len(np.unique(cloud.of(HAND).round(6), axis=0)) == 162
    shin = next(shape for shape in character.shapes if shape.body == FOOT - 1)
    x, y, z = (cloud.of(FOOT - 1) - shin.pos).T
    from_axis = np.linalg.norm([x, y, np.maximum(abs(z) - shin.size[1], 0)], axis=0)
    np.testing.assert_allclose(from_axis, shin.size[0])
