from dataclasses import replace

import numpy as np
import pytest

from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.character.mjcf import humanoid
from parc_lib.formats.files import load_clip
from parc_lib.motion.editing import mirror, turn
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.simulator import make_simulator
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.task.compact_observation import reflection_of
from parc_lib.tracker.task.controller import Controller
from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.task.settings import SenseSettings
from tests.generator.tiny_runs import wandering
from tests.motion.sample_clips import standing
from tests.tracker.short_clips import running

STANDING = standing(contacts=np.zeros((10, 15)))
COMPACT = SenseSettings(observation="compact", actions="residual", ray_dx=0.31, ray_points_ahead=5)
PROBING = COMPACT.changed(limb_terrain=True)


def controller_for(clip, settings):
    return Controller(Motions([clip], humanoid(), PhysicsSettings()), settings)


def lagging(clip, settings, lag=3):
    """A body for each frame that is `lag` frames late, so that no error is 0."""
    controller, frames = controller_for(clip, settings), np.arange(clip.num_frames)
    simulator = make_simulator(humanoid(), [clip.terrain], len(frames), threads=1)
    simulator.reset(controller.motions.reference.state.rows((frames - lag).clip(0)))
    return controller, simulator, frames


def observed(clip, settings, lag=3):
    controller, *where = lagging(clip, settings, lag)
    return controller.observe(*where).rows


def targets(clip, settings, actions):
    controller, simulator, frames = lagging(clip, settings)
    where = simulator, frames[: len(actions)]
    return controller.targets(actions, controller.observe(*where).pulls, *where)


@pytest.mark.parametrize("settings", [COMPACT.changed(observation="parc"), PROBING])
def test_turning_and_shifting_the_world_changes_nothing(settings):
    clip = wandering()
    terrain = clip.terrain
    last_y = terrain.origin[1] + (terrain.shape[1] - 1) * terrain.cell_size
    origin = (7 - last_y, terrain.origin[0] - 3)
    moved = Terrain(np.rot90(terrain.heights) + 2, terrain.cell_size, origin)
    elsewhere = replace(turn(clip, np.pi / 2, (7, -3, 2)), terrain=moved)
    rows = observed(clip, settings)
    assert observed(elsewhere, settings) == pytest.approx(rows, abs=1e-3)
    assert (abs(rows).max(0) > 1e-3).mean() > 0.6


def test_the_mirror_shows_what_a_really_mirrored_clip_does(character):
    clip = wandering()
    rows, twin = observed(clip, PROBING), mirror(clip, character)
    reflection_of(character, PROBING).apply(rows, np.ones(len(rows), bool))
    assert rows == pytest.approx(observed(twin, PROBING), abs=1e-4)
    mirrored = PROBING.changed(mirror=True)
    assert observed(clip, mirrored) == pytest.approx(observed(twin, mirrored), abs=1e-4)


def test_a_foot_sees_the_edge_before_it_and_a_knee_the_wall(character):
    """Each ring has six points, and only the outer one's reach 0.14 m ahead, at ±30°."""
    pos = controller_for(STANDING, PROBING).motions.reference.bodies.pos[0]
    foot = character.feet[0]
    centre, knee = pos[foot] + character.mass_centres[foot], pos[character.parents[foot]]

    def probes(edge, beyond):
        terrain = Terrain(np.array([[0.0], [beyond]]), 4.0, (edge - 2, 0))
        return observed(replace(STANDING, terrain=terrain), PROBING)[0, -180:].reshape(4, 3, 15)

    def expected(height, beyond):
        own, far = ((top - height) / (abs(top - height) + 0.1) for top in (0, beyond))
        more = (far - own) * 2 / 24
        return [0, 0, 0] + [own, more, more * np.cos(np.pi / 6), 0] * 3

    assert probes(centre[0] + 0.14, -1)[2, 0] == pytest.approx(expected(centre[2], -1), abs=1e-3)
    assert probes(knee[0] + 0.14, 1)[2, 2] == pytest.approx(expected(knee[2], 1), abs=1e-3)


def test_the_regulators_advice_looks_the_same_on_a_mirrored_run(character):
    clip, settings = running(), COMPACT.changed(mirror=True, actions="regulated")
    ours, twins = (observed(one, settings, lag=1) for one in (clip, mirror(clip, character)))
    assert ours == pytest.approx(twins, abs=0.02)
    assert ours.shape[1] == observed(clip, COMPACT).shape[1] + 2 * 28 + 2 * 4 * 3
    assert abs(ours[:, -24:]).max() > 1  # a running foot bears more than the weight


@pytest.mark.parametrize("actions", ["residual", "absolute"])
def test_one_action_moves_mirrored_clips_in_mirrored_ways(character, actions):
    clip, settings = wandering(), COMPACT.changed(mirror=True, actions=actions)
    chosen = np.random.default_rng(0).uniform(-0.3, 0.3, (30, 28))
    ours, twins = (
        dofs_to_rotations(character, targets(one, settings, chosen))
        for one in (clip, mirror(clip, character))
    )
    assert mirror(replace(clip, joint_rot=ours), character).joint_rot == pytest.approx(
        twins, abs=1e-4
    )


def test_actions_are_clipped_to_parcs_bounds_or_to_a_residual(character):
    actions = np.array([[-5.0], [0], [1]]).repeat(28, 1)
    absolute = targets(STANDING, SenseSettings(), actions)
    knee, hip = 17, slice(14, 17)
    assert np.degrees(absolute[:, knee]) == pytest.approx([80 - 112, 80, 80 + 112])  # 0° to 160°
    largest = abs(character.dof_limits[hip]).max()
    assert absolute[:, hip] == pytest.approx(np.outer([-1.2, 0, 1.2], [largest] * 3))
    residual = targets(STANDING, COMPACT, actions)
    assert residual[:, knee] == pytest.approx(np.array([-4, 0, 4]) * 150 / 500)


def test_parcs_layout_is_that_of_parcs_own_recording(data):
    clip = load_clip(data / "parc/clips/dec2024_teaser_717_1_opt_dm.pkl")
    ours, theirs = observed(clip, SenseSettings(), lag=0), np.asarray(clip.extras["obs"])
    assert ours.shape == theirs.shape == (142, 1312)
    # The root, torso, head, legs and key bodies. It was recorded with other zero poses of the arms.
    exact = np.r_[0:6, 12:24, 60:96, 124:136]
    assert ours[:, exact] == pytest.approx(theirs[:, exact], abs=1e-3)
    near_rays = np.arange(871, 1312).reshape(7, 63)[:, :25]  # its terrain was cropped afterwards
    assert (abs(ours - theirs)[:, near_rays] < 1e-3).mean() > 0.995
    # We have the motion that it made, not the reference that it saw, so these are only close.
    ahead = np.arange(136, 766).reshape(6, 105)
    for part in (np.s_[:3], np.s_[3:9], np.s_[57:93], np.s_[93:]):
        assert abs(ours - theirs)[:, ahead[:, part]].mean() < 0.1
    assert abs(ours - theirs)[:, 766:856].mean() < 0.03


def test_felt_contacts_are_not_standardised_and_survive_a_snapshot(character):
    clip = STANDING
    controller, frames = controller_for(clip, SenseSettings()), np.zeros(2, int)
    assert (controller.observation_size, controller.standardised_size) == (1312, 766)
    simulator = make_simulator(character, [clip.terrain], 2, threads=1)
    simulator.reset(controller.motions.reference.start_at([0]))
    fresh = simulator.snapshot(np.array([0]))
    for _ in range(3):
        simulator.step(np.zeros((2, 28)), np.array([0]))
    felt = controller.observe(simulator, frames).rows[0]
    assert np.flatnonzero(felt[856:871]).tolist() == list(character.feet)
    simulator.restore(simulator.snapshot(np.array([0])))
    assert np.array_equal(controller.observe(simulator, frames).rows[1], felt)
    simulator.restore(fresh)
    assert not controller.observe(simulator, frames).rows[:, 856:871].any()
