"""What a body should do, by mechanics, on each back end."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.character.mjcf import load_character
from parc_lib.character.points import body_points
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.terrain.heightfield import Terrain
from tests.motion.sample_clips import PELVIS_HEIGHT
from tests.physics.test_kinematics import OTHERS
from tests.physics.worlds import (
    FLAT,
    GRAVITY,
    NO_GROUND,
    dofs_of,
    hold,
    posed,
    rough,
    started,
    tumbling,
    within_limits,
)

pytestmark = pytest.mark.usefixtures("backend")
ON_ITS_BACK = Rotation.from_euler("y", -90, degrees=True).as_quat()


def depth(simulator, terrain):
    bodies = simulator.bodies
    points = body_points(simulator.character).in_world(bodies.pos, bodies.rot)
    return (terrain.height_at(points) - points[..., 2]).max()


def test_a_character_stands_and_its_feet_carry_its_weight(character):
    state = posed(character)
    simulator = started(character, FLAT, state)
    pitches = [dofs_of(character, foot)[1] for foot in ("left_foot", "right_foot")]
    for _ in range(150):  # servos alone are too soft to balance, so the ankles push against a lean
        targets = state.dofs.copy()
        targets[0, pitches] = (
            simulator.bodies.centre[0, 0] + simulator.bodies.centre_vel[0, 0] / 4 - 1
        )
        forces = hold(simulator, targets, 1)
    np.testing.assert_allclose(simulator.state.root_pos, state.root_pos, atol=0.03)
    assert depth(simulator, FLAT) < 0.003
    push, weight = forces.contact_force[0], character.mass * GRAVITY
    np.testing.assert_allclose(push.sum(0), [0, 0, weight], atol=0.01 * weight)
    assert tuple(np.flatnonzero(push.any(1))) == character.feet
    assert simulator.contact_force[0, :, 2].sum() == pytest.approx(weight, rel=0.02)
    pressure = push[:, 2] @ forces.contact_point[0] / weight
    np.testing.assert_allclose(pressure, [*simulator.bodies.centre[0, :2], 0], atol=0.02)


def test_a_landing_takes_up_the_momentum_without_sinking_or_bouncing(character):
    state = posed(character, (1, 1, PELVIS_HEIGHT + 1))
    simulator, depths, impulse, steps = started(character, FLAT, state), [], 0, 24
    for _ in range(steps):
        impulse += simulator.step_measured(state.dofs).contact_force[0, :, 2].sum() / CONTROL_RATE
        depths.append(depth(simulator, FLAT))
    gained = simulator.bodies.centre_vel[0, 2] + GRAVITY * steps / CONTROL_RATE
    assert impulse == pytest.approx(character.mass * gained, rel=0.03)
    assert 0 < max(depths) < 0.011 and abs(depths[-1]) < 0.01
    assert min(depths[np.argmax(depths) :]) > -0.05


@pytest.mark.parametrize("speed", [3, 8])
def test_firm_ground_stops_a_fast_foot_at_its_surface_and_not_in_the_air(character, speed):
    state = posed(character).rows([0] * 6)
    state.root_pos[:, 2] += speed / CONTROL_RATE * np.linspace(0.4, 0.9, 6)
    state.root_vel[:, 2] = -speed
    firm, soft = (started(character, FLAT, state, contacts=kind) for kind in ("firm", "soft"))
    for simulator in (firm, soft):
        simulator.step(state.dofs)
    assert depth(firm, FLAT) < 0.011 and depth(soft, FLAT) > 0.02
    soles = body_points(character).in_world(firm.bodies.pos, firm.bodies.rot)[..., 2].min(1)
    assert soles.max() < 0.002


def test_a_character_hangs_from_a_ledge_by_its_arms(character):
    arms = {"right_upper_arm": (-90, 0, 0), "left_upper_arm": (90, 0, 0)}
    state = posed(character, (0.05, 1, 2), **arms, right_lower_arm=90, left_lower_arm=-90)
    top = started(character, FLAT, state).bodies.pos[0, character.hands[0], 2] - 0.04
    wall = Terrain(np.array([[0.0], [top]]))  # its face is at x = 0.2
    simulator = started(character, wall, state)
    push = hold(simulator, state.dofs, 90).contact_force[-30:].mean(0)
    assert simulator.state.root_pos[0, 2] == pytest.approx(2, abs=0.1)
    on_arms = ["hand" in name or "lower_arm" in name for name in character.body_names]
    assert push[on_arms, 2].sum() == pytest.approx(character.mass * GRAVITY, rel=0.2)


def test_a_wall_stops_a_body_thrown_at_it(character):
    state = posed(character, (-1, 0, 5))
    state.root_vel[0, 0] = 7
    simulator = started(character, Terrain(np.array([[0.0], [20.0]])), state)
    forces = hold(simulator, state.dofs, 12)
    assert simulator.bodies.pos[0, :, 0].max() < 0.2
    assert abs(simulator.bodies.centre_vel[0, 0]) < 1.5
    hardest = np.unravel_index(forces.contact_force[..., 0].argmin(), (12, character.num_bodies))
    assert forces.contact_point[hardest][0] == pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize("cell_size", [0.1, 0.4])
def test_sliding_over_seams_is_sliding_on_one_slab_with_friction_1(character, cell_size):
    def distance_slid(terrain):
        state = posed(character, (1, 1, 0.12))
        state.root_rot[0] = ON_ITS_BACK
        simulator = started(character, terrain, state)
        hold(simulator, state.dofs, 20)
        state = simulator.state.rows([0])
        state.root_vel[0] = [5, 0, 0]
        simulator.reset(state)
        start = simulator.bodies.centre[0, 0]
        hold(simulator, 0 * state.dofs, 30)
        return simulator.bodies.centre[0, 0] - start

    over_seams = distance_slid(Terrain.flat((60, 30), cell_size))
    assert over_seams == pytest.approx(distance_slid(Terrain.flat((1, 1), 40.0)), abs=0.03)
    assert over_seams == pytest.approx(5**2 / (2 * GRAVITY), rel=0.2)


@pytest.mark.parametrize("origin", [(0, 0), (40_000, -25_000)])
def test_a_body_comes_to_rest_on_rough_ground_however_far_from_the_origin(character, origin):
    terrain = rough(origin=origin)
    state = posed(character, (origin[0] + 2, origin[1] + 2, 0.4))
    state.root_rot[0] = ON_ITS_BACK
    simulator = started(character, terrain, state)
    push = hold(simulator, state.dofs, 90).contact_force[-20:].sum(1).mean(0)
    assert push[2] == pytest.approx(character.mass * GRAVITY, rel=0.03)
    assert np.linalg.norm(simulator.bodies.centre_vel) < 0.05
    assert 0 < simulator.bodies.centre[0, 2] < 0.15


def test_moving_the_world_far_away_or_enlarging_it_changes_nothing(character, backend):
    def path_on(terrain, shift):
        state = tumbling(character, np.random.default_rng(0), 1, np.add(shift, (2, 2, 0.9)))
        simulator = started(character, terrain, state)
        assert hold(simulator, state.dofs, 15).contact_force.any()
        return simulator.bodies.pos[0] - shift

    small = rough(cell_size=0.125)
    huge = Terrain(np.pad(small.heights, 1000, mode="edge"), 0.125, (-125, -125))
    truth = path_on(small, (0, 0, 0))
    np.testing.assert_allclose(path_on(huge, (0, 0, 0)), truth, atol=1e-6)
    far = replace(small, origin=(50_000, -70_000))
    reported = 1e-4 if backend == "mujoco" else np.spacing(np.float32(70_000))
    np.testing.assert_allclose(path_on(far, (50_000, -70_000, 0)), truth, atol=reported)


def test_large_joint_angles_are_reached_and_held_without_chatter(character):
    rng, (low, high) = np.random.default_rng(0), character.dof_limits.T
    corners = 0.85 * np.where(rng.random((16, character.num_dofs)) < 0.5, low, high)
    state = posed(character).rows([0] * len(corners))
    simulator = started(character, NO_GROUND, state, self_collision=False)
    for step in range(45):
        simulator.step(corners * min(step / 25, 1))
    wanted, reached = (dofs_to_rotations(character, d) for d in (corners, simulator.state.dofs))
    is_reachable = np.ones(wanted.shape[:2], bool)
    for joint in range(character.num_bodies - 1):  # a ball turns by less than half a turn
        is_reachable[:, joint] = (
            np.linalg.norm(corners[:, character.dof_joints == joint], axis=1) < 2.9
        )
    errors = 2 * np.arccos(abs((wanted * reached).sum(-1)).clip(max=1))
    assert errors[is_reachable].max() < 0.03
    assert abs(simulator.state.dof_vel).max() < 0.1
    assert abs(simulator.state.root_spin).max() < 0.2  # joint torques give no angular momentum


@pytest.mark.parametrize("self_collision", [True, False])
def test_limbs_pass_through_each_other_only_without_self_collision(character, self_collision):
    crossed = posed(character, right_thigh=(25, 0, 0), left_thigh=(-25, 0, 0))
    simulator = started(character, NO_GROUND, posed(character), self_collision=self_collision)
    hold(simulator, crossed.dofs, 5)
    right, left = simulator.bodies.pos[0, list(character.feet), 1]
    assert (right < left) == self_collision


def test_a_target_beyond_its_range_is_clamped_to_it(character):
    head, knee = dofs_of(character, "head"), dofs_of(character, "left_shin")
    targets = np.zeros((1, character.num_dofs))
    targets[0, [head[2], knee[0]]] = 2.5, -3
    simulator = started(character, NO_GROUND, posed(character))
    hold(simulator, targets, 30)
    dofs = simulator.state.dofs[0]
    np.testing.assert_allclose(dofs[head], [0, 0, character.dof_limits[head[2], 1]], atol=0.01)
    assert dofs[knee[0]] == pytest.approx(character.dof_limits[knee[0], 0], abs=0.1)


@pytest.mark.parametrize("strength", [0.25, 1, 2])
def test_each_motor_reaches_its_gear_times_strength_and_no_more(character, strength):
    rng = np.random.default_rng(0)
    simulator = started(character, FLAT, posed(character), strength=strength)
    torques = []
    for _ in range(12):
        simulator.reset(tumbling(character, rng, 1, (1, 1, 0.6)))
        torques.append(hold(simulator, within_limits(character, rng, 1), 2).torque)
    shares = abs(np.concatenate(torques)).max(0) / (character.dof_torque_limits * strength)
    assert shares.max() == pytest.approx(1, abs=1e-12) and np.median(shares) > 0.99


def test_in_flight_the_centre_of_mass_follows_a_parabola_however_the_limbs_move(character):
    rng = np.random.default_rng(0)
    state = tumbling(character, rng, 4)
    simulator, centres = started(character, NO_GROUND, state), []
    swing, phases = within_limits(character, rng, 4, 0.4), rng.uniform(0, 6, character.num_dofs)
    times = np.arange(21) / CONTROL_RATE
    for time in times:
        simulator.step(state.dofs + swing * np.sin(8 * time + phases) * min(4 * time, 1))
        centres.append(simulator.bodies.centre.ravel().copy())
    fit = np.polyfit(times, centres, 2)
    assert abs(np.vander(times, 3) @ fit - centres).max() < 0.003
    np.testing.assert_allclose(2 * fit[0].reshape(4, 3), [[0, 0, -GRAVITY]] * 4, atol=0.15)


@pytest.mark.parametrize("file", OTHERS)
def test_other_humanoids_fall_and_come_to_rest_on_the_ground(data, file, backend):
    if backend == "warp":
        pytest.skip("Warp would compile for each skeleton")
    character = load_character(data / file)
    state = posed(character, (1, 1, 1.2))
    state.root_rot[0] = Rotation.from_euler("xy", [20, -70], degrees=True).as_quat()
    simulator = started(character, FLAT, state)
    push = hold(simulator, state.dofs, 150).contact_force[-30:].sum(1).mean(0)
    assert push[2] == pytest.approx(character.mass * GRAVITY, rel=0.03)
    assert abs(depth(simulator, FLAT)) < 0.01 and abs(simulator.state.dof_vel).max() < 1
