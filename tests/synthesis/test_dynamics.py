"""Physics in refinement: its terms against arithmetic and MuJoCo, and what it does to motions."""

import json
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.character.mjcf import HUMANOID_FILE, load_character
from parc_lib.cli.main import main
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames, retime
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.motion.scores import score_clip
from parc_lib.motion.terms import dynamics, likeness, limbs
from parc_lib.motion.terms.holds import Tethers
from parc_lib.motion.unexplained import mass_points
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import Equations
from parc_lib.synthesis.refinement.refine import refine
from parc_lib.synthesis.refinement.settings import Pin, RefinementSettings
from parc_lib.synthesis.refinement.timing import even_frames, source_frames
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.perform import perform
from parc_lib.tracker.settings import SimulationSettings
from tests.character.giant import write_giant
from tests.motion.sample_clips import standing

G, HAND, FOOT = 9.81, 5, 11
GLIDES = Path(__file__).parents[1] / "cases" / "glides_over_rail.npz"
RETIMING = RefinementSettings(retime=True)


@pytest.fixture(scope="module")
def glide():
    """A generated run over a rail, with nothing to hold it up."""
    clip = load_clip(GLIDES)
    return replace(at_frames(clip, np.arange(45, 140)), path=None)


@pytest.fixture(scope="module")
def vault(character, data):
    return fit_terrain(load_clip(data / "parkour/vaulting/humanoid_speed_vault01.pkl"), character)


def masses(clip, character):
    pos, rot = clip.body_poses(character)
    return mass_points(character, pos, rotations.to_matrix(rot)).astype(np.float64)


def moved(before, after, character):
    before = at_frames(before, source_frames(after))
    return np.linalg.norm(after.body_poses(character)[0] - before.body_poses(character)[0], axis=2)


def physics_terms(poses, supports, limits=dynamics.CAUTIOUS, weight=1.0, w_torque=3.0):
    return list(dynamics.dynamics(poses, supports, limits, weight, w_torque, 30, 0.02))


def supports_of(poses, terrain, is_strict=False):
    nothing = np.zeros(poses.body_pos.shape[:2])
    reach = dynamics.support_reach(poses.character, nothing, nothing)
    return dynamics.find_supports(poses, terrain, reach, is_strict)


def cost(terms):
    return sum(term.costs.sum() for term in terms)


@pytest.mark.parametrize("term", ["dynamics", "speeds", "timing"])
def test_gradients_match_finite_differences_in_pose_and_in_time(character, glide, term):
    rng, poses = np.random.default_rng(0), Configuration.of(glide, character)[30:60]
    poses.slowing = rng.normal(-1.5 if term == "speeds" else 0, 0.1, len(poses))
    supports = supports_of(poses, glide.terrain)
    terms = {
        "dynamics": lambda at: physics_terms(at, supports),
        "speeds": lambda at: [limbs.joint_speeds(at, 1, 30)],
        "timing": lambda at: list(likeness.timing_change(at, 1, 30)),
    }[term]
    equations = Equations(poses)
    for one in terms(poses):
        one.add_to(equations)
    assert cost(terms(poses)) > 0
    for part in (np.s_[:3], np.s_[3:6], np.s_[6:-1], np.s_[-1:]):
        step = np.zeros_like(equations.gradient)
        step[:, part] = 1e-4 * np.outer(
            np.sin(np.arange(len(poses)) / 3), rng.normal(size=35)[part]
        )
        expected = (cost(terms(poses.stepped(step))) - cost(terms(poses.stepped(-step)))) / 2
        assert (equations.gradient * step).sum() == pytest.approx(expected, rel=0.01, abs=1e-9)


def test_hovering_costs_gravity_squared_and_standing_nothing(character):
    for lift, expected in ((0.5, 3 * 2 * G**2), (-0.001, 0)):
        poses = Configuration.of(standing(5, lift=lift), character)
        terms = physics_terms(poses, supports_of(poses, Terrain.flat()), weight=2)
        assert cost(terms) == pytest.approx(expected, abs=1e-3)


def test_strictly_a_foot_may_push_as_it_lands_but_not_as_it_leaves(character):
    """Both need 27 m/s² and gravity in the middle frame, and only there are the feet down."""

    def cost_with(lifts):
        poses = Configuration.of(standing(3, lift=np.array(lifts) - 0.001), character)
        supports = supports_of(poses, Terrain.flat(), is_strict=True)
        return cost(physics_terms(poses, supports, dynamics.Limits(1, 100, 100)))

    assert cost_with([0.03, 0, 0]) == pytest.approx(0, abs=1e-3)
    assert cost_with([0, 0, 0.03]) > 10


def test_the_torque_that_holds_an_arm_out_is_mujocos(character):
    model = mujoco.MjModel.from_xml_path(str(HUMANOID_FILE))
    mujoco.mj_forward(model, state := mujoco.MjData(model))
    held = abs(state.qfrc_bias[6 + 6])  # the right shoulder, about x
    limits = np.where(np.arange(character.num_dofs) == 6, held / 3, 1e4)
    weak = replace(character, dof_torque_limits=limits)
    poses = Configuration.of(standing(3, lift=-0.001), weak)
    terms = physics_terms(poses, supports_of(poses, Terrain.flat()), dynamics.Limits(1, 1, 9), 1, 5)
    assert cost(terms) == pytest.approx(5 * (3 - 1) ** 2, rel=1e-3)


def test_a_hand_bears_no_more_than_its_arm_can(character):
    assert dynamics.hand_strength(character, HAND) == pytest.approx(70 / (0.258947 / 2))
    poses = Configuration.of(standing(3, lift=1), character)
    centre = character.masses / character.mass @ masses(standing(3, lift=1), character)[1]
    local, up = (centre - poses.body_pos[1, HAND])[None], np.array([[0, 0, 1.0]])
    one = np.ones(1, np.int64)
    supports = dynamics.Supports(one, HAND * one, local, up, centre[2:], one)
    for elbow, is_enough in ((70, True), (35, False)):
        limits = np.where(np.arange(character.num_dofs) == 9, elbow, 1e4)
        body = Configuration(
            replace(character, dof_torque_limits=limits), poses.root_pos, poses.local_rot
        )
        terms = physics_terms(body, supports, dynamics.Limits(1, 100, 9), 1, 1e6)
        short = max(G - elbow / (0.258947 / 2) / character.mass, 0)
        assert (short == 0) == is_enough
        assert cost(terms) == pytest.approx(short**2, abs=0.01)


@pytest.mark.parametrize("is_giant", [False, True])
def test_flight_becomes_ballistic_and_keeps_its_angular_momentum(character, tmp_path, is_giant):
    character = load_character(write_giant(tmp_path)) if is_giant else character
    time = np.arange(15)[:, None] / 30
    clip = Clip.unposed(character, [2, 2, 3] + time * [3, 0, 0], terrain=Terrain.flat())
    clip = replace(clip, root_rot=rotations.from_exp_map(time**2 * [0, 4, 0]))  # it starts to flip

    def momentum(of):
        points, shares = masses(of, character), character.masses / character.mass
        arms = points - (shares @ points)[:, None]
        return shares @ np.cross(arms[:-1], np.diff(arms, axis=0) * 30), shares @ points

    spin, centre = momentum(refine(clip, character))
    assert np.diff(centre, 2, axis=0) * 900 == pytest.approx(np.tile([0, 0, -G], (13, 1)), abs=0.2)
    assert np.ptp(spin, axis=0).max() < 0.1 * np.ptp(momentum(clip)[0], axis=0).max()


def test_a_stiff_landing_is_absorbed(character):
    height = np.maximum(0.8 - G / 2 * (np.arange(40) / 30) ** 2, 0)
    dofs = np.zeros((40, character.num_dofs))
    dofs[:, [15, 17, 19, 22, 24, 26]] = [-0.2, 0.4, -0.2] * 2
    stiff = standing(40, lift=height - 0.831416 * (1 - np.cos(0.2)) - 0.001)
    stiff = replace(stiff, joint_rot=dofs_to_rotations(character, dofs))
    refined = refine(stiff, character, frozen_frames=2)  # or it would start lower

    def hardest(clip):  # in body weights
        centre = character.masses / character.mass @ masses(clip, character)
        return np.diff(centre[:, 2], 2).max() * 900 / G + 1

    assert hardest(stiff) > 10 and hardest(refined) < 7
    assert refined.root_pos[:, 2].min() < stiff.root_pos[:, 2].min() - 0.05
    assert score_clip(refined, character).is_clean()


def test_joints_without_a_torque_limit_are_as_strong_as_need_be(character):
    unpowered = replace(character, dof_torque_limits=np.zeros(character.num_dofs))
    assert moved(standing(), refine(standing(), unpowered), unpowered).max() < 0.005


def test_crossed_legs_are_parted(character):
    dofs = np.zeros((12, character.num_dofs))
    dofs[:, 14], dofs[:, 15] = 0.25, -0.03
    crossed = replace(standing(12), joint_rot=dofs_to_rotations(character, dofs))
    assert score_clip(crossed, character).overlap > 0.07
    assert refine(crossed, character).scores["overlap"] < 0.02


def test_a_joint_that_snaps_round_is_slowed_to_what_its_servo_gives(character):
    dofs = np.zeros((20, character.num_dofs))
    dofs[:, 5] = np.where(np.arange(20) < 10, -0.7, 0.7)  # the head turns, and no mass moves
    snap = replace(standing(20), joint_rot=dofs_to_rotations(character, dofs))
    neck = refine(snap, character, RefinementSettings(w_joint_speed=100)).joint_rot[:, 1]
    speed = np.sqrt(rotations.squared_angle_between(neck[:-1], neck[1:])).max() * 30
    assert speed < 1.2 * 100 / 10 * 1.74532 < 1.4 * 30


def test_a_glide_becomes_a_motion_that_passes(character, glide):
    refined = refine(glide, character)
    scores = score_clip(refined, character)
    assert refined.num_frames == glide.num_frames and scores.faults() == {}
    assert scores.unexplained < 0.15 and scores.foot_slide < 0.08
    assert abs(np.mean(refined.root_pos[:, 2] - glide.root_pos[:, 2])) < 0.06  # no crouch
    assert scores.jerk < 1.2 * score_clip(glide, character).jerk  # no wobble


def test_a_refined_run_is_tracked_closely(character):
    run = at_frames(load_clip(GLIDES), np.arange(45))
    refined = refine(replace(run, path=None), character, RETIMING)
    outcome = perform(refined, character, SimulationSettings(tracker="search", retry=False)).outcome
    assert outcome.success and outcome.mean_error < 0.06


def test_more_physics_leaves_less_unexplained_and_changes_more(character, glide):
    clips = [refine(glide, character, RefinementSettings(physics=p)) for p in (0, 0.3, 0.6, 1)]
    assert (np.diff([clip.scores["unexplained"] for clip in clips]) < 0).all()
    assert (np.diff([moved(glide, clip, character).mean() for clip in clips]) > 0).all()


def test_what_cannot_be_saved_fails_with_its_frames_and_reason(character):
    pins = [Pin(foot, 0, 40) for foot in character.feet]
    scores = score_clip(
        refine(standing(40, lift=0.5), character, RefinementSettings(), pins), character
    )
    assert scores.faults()["worst_unexplained"].startswith("flies as no thrown body would")
    assert scores.frames["worst_unexplained"][1] - scores.frames["worst_unexplained"][0] > 14


@pytest.mark.parametrize("skill", ["jumping", "mid_climbing", "platform", "running", "vaulting"])
def test_real_parkour_barely_moves(character, data, skill):
    clip = load_clip(sorted((data / "parkour" / skill).iterdir())[1])
    clip = fit_terrain(clip, character, gaps=skill == "jumping")
    assert moved(clip, refine(clip, character), character).mean() < 0.04


@pytest.mark.parametrize("speed", [0.6, 1.4])
def test_retiming_undoes_a_wrong_speed_and_spares_the_poses(character, vault, speed):
    wrong = retime(vault, speed)
    retimed = refine(wrong, character, RETIMING)
    assert abs(retimed.duration - vault.duration) < 0.7 * abs(wrong.duration - vault.duration)
    bent = refine(wrong, character)
    assert moved(wrong, retimed, character).mean() < moved(wrong, bent, character).mean()


def test_retiming_keeps_the_length_of_real_motion(character, vault):
    assert refine(vault, character, RETIMING).duration == pytest.approx(vault.duration, rel=0.05)


def test_contacts_pins_frozen_frames_and_the_path_follow_a_retiming(character, glide):
    quick = retime(glide, 1.3)
    quick = replace(quick, path=quick.root_pos[::12] - [0, 0, 0.9])
    point = quick.body_poses(character)[0][60, HAND]
    refined = refine(quick, character, RETIMING, [Pin(HAND, 60, 62, tuple(point))], 6)
    shown = source_frames(refined)
    assert refined.num_frames > quick.num_frames + 5 and (np.diff(shown) > 0).all()
    assert shown[-1] == quick.num_frames - 1 and (shown[:7] == np.arange(7)).all()
    assert refined.joint_rot[:6].tobytes() == quick.joint_rot[:6].tobytes()
    assert refined.contacts == pytest.approx(at_frames(quick, shown).contacts, abs=1e-3)
    held = refined.body_poses(character)[0][abs(shown - 60.5) < 0.99, HAND]
    assert len(held) and abs(held - point).max() < 0.01
    np.testing.assert_array_equal(refined.path, quick.path)
    again = refine(refined, character, RefinementSettings(num_iters=0))
    assert (source_frames(again) == np.arange(refined.num_frames)).all()


def test_a_pin_on_one_frame_survives_a_speeding_up():
    pins = Tethers.of([(range(3, 4), HAND, np.zeros((1, 3)), np.ones(3), 0.0)])
    assert pins.retimed(even_frames(np.full(11, np.log(0.2)), 0)).frames.tolist() == [1]
    assert pins.retimed(even_frames(np.full(11, np.log(3)), 0)).frames.tolist() == [8, 9, 10]


@pytest.mark.parametrize("frames", [1, 2, 3, 4, 5, 450])
def test_standing_of_any_length_is_retimed_to_itself(character, frames):
    refined = refine(standing(frames), character, RETIMING)
    assert refined.num_frames == frames
    assert moved(standing(frames), refined, character).max() < 0.005


def test_the_command_keeps_the_frames_unless_it_may_retime(character, glide, tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments), "--json"])
        assert not stop.value.code
        return json.loads(capsys.readouterr().out)

    save_clip(quick := retime(glide, 1.3), file := tmp_path / "quick.npz")
    out = tmp_path / "out.npz"
    assert run("refine", file, "--out", out)["frames"] == quick.num_frames
    report = run("refine", file, "--out", out, "--retime")
    assert report["frames"] == load_clip(out).num_frames > quick.num_frames
    assert report["after"]["clean"] and not report["before"]["clean"]
    scored = run("score", file, "--per-frame")
    assert np.mean(scored["per_frame"]["unexplained"]) == pytest.approx(scored["unexplained"], 1e-3)
    assert set(scored["per_frame"]["cause"]) == {"in flight", "off balance", "slipping"}
