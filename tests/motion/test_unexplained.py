"""The score against truths: hand arithmetic, SciPy's least squares, MuJoCo and real recordings."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from scipy.spatial.transform import Rotation

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.character.mjcf import load_character
from parc_lib.character.overlaps import find_overlaps
from parc_lib.formats.files import load_clip
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import resample
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.motion.friction import best_pushes
from parc_lib.motion.scores import score_clip
from parc_lib.motion.unexplained import mass_points, measure_unexplained
from parc_lib.motion.verdict import Cause
from parc_lib.physics.rollout import roll_out
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.state import State
from parc_lib.terrain.heightfield import Terrain
from tests.character.giant import write_giant
from tests.motion.sample_clips import standing

G = 9.81
TOES = 0.045 + 0.0885  # m ahead of the ankle
CASES = Path(__file__).parents[1] / "cases"


def measured(clip, character):
    return measure_unexplained(character, clip.terrain, *clip.body_poses(character), clip.fps)


def centre_of(clip, character):
    pos, rot = clip.body_poses(character)
    return character.masses / character.mass @ mass_points(character, pos, rotations.to_matrix(rot))


def thrown(character, fps=30, gravity=G):
    time = np.arange(round(0.8 * fps))[:, None] / fps
    root_pos = [2, 2, 4] + time * [3, 1, 4] - time**2 * [0, 0, gravity / 2]
    return Clip.unposed(character, root_pos, fps=fps, terrain=Terrain.flat())


@given(st.integers(0, 10_000), st.integers(1, 8))
def test_round_cones_leave_what_scipy_leaves_with_many_edges(seed, points):
    rng = np.random.default_rng(seed)
    effects, wanted = rng.normal(size=(points, 6, 3)), rng.normal(0, 5, 6)
    axes, turns = Rotation.random(points, rng=rng).as_matrix(), np.linspace(0, 2 * np.pi, 360)
    edges = axes @ np.stack([0.7 * np.cos(turns), 0.7 * np.sin(turns), np.ones(360)])
    expected = nnls(np.hstack(effects @ edges), wanted)[1]
    left, owners, directions, sizes = best_pushes(
        effects, axes[..., 2].copy(), np.zeros(points), wanted, 0.7
    )
    assert np.linalg.norm(left) == pytest.approx(expected, abs=0.01)
    pushed = np.einsum("nij,nj,n->i", effects[owners], directions, sizes)
    assert pushed + left == pytest.approx(wanted) and (sizes >= 0).all()


@pytest.mark.parametrize("fps", [12, 24, 30, 60, 120])
def test_a_thrown_body_is_explained_at_any_frame_rate(character, fps):
    assert measured(thrown(character, fps), character)[0].max() < 0.01


@pytest.mark.parametrize("gravity", [0, 1.62, 15])
def test_a_throw_under_other_gravity_is_off_by_the_difference(character, tmp_path, gravity):
    for body in (character, load_character(write_giant(tmp_path))):
        amount, cause = measured(thrown(body, gravity=gravity), body)
        assert amount == pytest.approx(abs(G - gravity), abs=0.01)
        assert (cause == Cause.FLIGHT).all()


def test_a_spin_that_grows_in_flight_is_off_by_its_torque(character):
    clip, rate = thrown(character), 2.0  # rad/s²
    turn = rotations.about_z(rate / 2 * (np.arange(clip.num_frames) / 30) ** 2)
    spun = replace(clip, root_rot=turn)
    centre = centre_of(clip, character)
    spun = replace(spun, root_pos=spun.root_pos + centre - centre_of(spun, character))
    pos, rot = clip.body_poses(character)
    arms = mass_points(character, pos, rotations.to_matrix(rot))[0] - centre[0]
    inertia = character.masses @ (arms[:, :2] ** 2).sum(1) / character.mass
    assert measured(spun, character)[0][:8] == pytest.approx(rate * inertia, rel=0.1)


@pytest.mark.parametrize("degrees", [0, 5, 15, 30])
def test_leaning_is_explained_until_the_centre_passes_the_toes(character, degrees):
    lean, dofs = np.radians(degrees), np.zeros((9, character.num_dofs))
    dofs[:, [19, 26]] = -lean  # the soles stay flat
    turn = rotations.from_exp_map(np.tile([0, lean, 0], (9, 1)))
    root_pos = np.array([2, 2, 0.05]) + rotations.rotate(turn, np.array([0, 0, 0.831416]))
    clip = Clip(root_pos, turn, dofs_to_rotations(character, dofs), terrain=Terrain.flat())
    x, _, z = centre_of(clip, character)[0]
    beyond = max(x - 2 - TOES, 0)
    # The toes' push turns nothing about them. Gravity does, and a wrench of least size undoes that.
    amount, cause = measured(clip, character)
    assert amount == pytest.approx(G * beyond / np.sqrt(1 + z * z + beyond**2), abs=0.01)
    assert (beyond > 0) == (degrees > 5) and (cause == Cause.BALANCE).all()


@pytest.mark.parametrize("push", [5.0, 15.0])
def test_a_lying_body_cannot_be_pushed_along_by_more_than_friction(character, push):
    slab = replace(
        character, shapes=(replace(character.shapes[-1], body=0, size=np.array([3, 3, 0.01])),)
    )
    time = np.arange(9)[:, None] / 30
    root_pos = [5, 5, 0.033] + time**2 * [push / 2, 0, 0]
    amount, cause = measured(Clip.unposed(slab, root_pos, terrain=Terrain.flat()), slab)
    assert amount == pytest.approx(max(push - G, 0) / np.sqrt(2), abs=0.01)
    assert (cause == Cause.SLIPPING).all() == (push > G)


def test_what_mujoco_simulates_is_explained_and_its_slow_motion_is_not(character):
    start = State.zeros(character, 1)
    start.root_pos[:], start.root_vel[:] = (5, 5, 2.5), (1, 0, 2)
    targets = 0.4 * np.sin(np.arange(60)[:, None] / 6 + np.arange(character.num_dofs))
    fall = roll_out(character, Terrain.flat(), start, targets, PhysicsSettings()).clip
    assert score_clip(fall, character).unexplained < 0.3
    assert score_clip(replace(fall, fps=15), character).unexplained > 2


def test_parcs_recording_passes_as_it_is(character, data):
    clip = load_clip(data / "parc/clips/dec2024_teaser_717_1_opt_dm.pkl")
    scores = score_clip(clip, character)
    assert scores.faults() == {} and scores.unexplained < 0.1


def test_gliding_over_a_rail_fails_at_those_frames(character):
    scores = score_clip(load_clip(CASES / "glides_over_rail.npz"), character)
    first, last = scores.frames["worst_unexplained"]
    assert first <= 98 and last >= 114
    assert f"frames {first} to {last}" in scores.faults()["worst_unexplained"]


@pytest.mark.parametrize("fps", [30, 60])
def test_a_real_run_passes_until_it_is_lifted_for_a_second(character, data, fps):
    run = load_clip(sorted((data / "parkour/running").iterdir())[3])
    run = resample(fit_terrain(run, character), fps)
    lift = 0.25 * np.sin(np.pi * np.clip(np.arange(run.num_frames) / fps - 1, 0, 1)) ** 2
    lifted = score_clip(replace(run, root_pos=run.root_pos + np.outer(lift, [0, 0, 1])), character)
    assert score_clip(run, character).is_clean() and lifted.cause == Cause.FLIGHT
    assert np.divide(lifted.frames["worst_unexplained"], fps) == pytest.approx([1, 2], abs=0.3)


def test_crossed_legs_overlap_by_their_radii_and_neighbours_never_do(character):
    dofs = np.zeros((1, character.num_dofs))
    dofs[:, [9, 13]] = 2.79, -2.79  # forearms folded onto upper arms
    folded = replace(standing(1), joint_rot=dofs_to_rotations(character, dofs * 0.8))
    pos, rot = folded.body_poses(character)
    assert not len(find_overlaps(character, pos, rotations.to_matrix(rot)).depth)
    dofs[:], dofs[:, 14] = 0, 0.3  # the right shin's axis passes through the left's
    scores = score_clip(replace(folded, joint_rot=dofs_to_rotations(character, dofs)), character)
    assert scores.overlap == pytest.approx(2 * 0.05, abs=1e-4)
    assert scores.faults()["overlap"] == "has one limb 10 cm inside another in frame 0"
