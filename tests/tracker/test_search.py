from dataclasses import replace

import mujoco
import numpy as np
import pytest

from parc_lib.errors import ParcError
from parc_lib.formats.files import load_clip
from parc_lib.motion.editing import at_frames
from parc_lib.motion.scores import body_jerk
from parc_lib.physics.mujoco_batch import MujocoBatch
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.simulator import make_simulator
from parc_lib.physics.state import State
from parc_lib.storage.steps import finish
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.effort import EFFORTS
from parc_lib.tracker.perform import perform, perform_steps
from parc_lib.tracker.performance import Performance
from parc_lib.tracker.reference import reference_of
from parc_lib.tracker.response import Response
from parc_lib.tracker.search import KNOTS
from parc_lib.tracker.settings import SimulationSettings
from parc_lib.tracker.window import Window
from tests.cases import COURSES
from tests.motion.sample_clips import standing

SEARCH = SimulationSettings(tracker="search", effort="fast", retry=False)


@pytest.fixture(scope="module")
def run():
    return at_frames(load_clip(COURSES / "slalom.npz"), np.arange(45))


def test_the_response_of_a_linear_system_is_learnt_and_then_solves_it():
    rng = np.random.default_rng(0)
    truth, at_rest = rng.normal(size=(6, 15)), rng.normal(size=15)
    truth[4:, :5] = 0  # the third knot cannot reach the first stretch
    response = Response(stretches=3, dofs=2, block=5)
    for _ in range(30):
        offsets = rng.normal(size=(8, 6))
        response.learn(offsets, at_rest + offsets @ truth, np.ones(8))
    [step] = response.steps(at_rest, np.zeros((6, 6)), np.zeros(6), np.array([1e-9]))
    np.testing.assert_allclose(step, np.linalg.lstsq(truth.T, -at_rest)[0], atol=1e-3)


def test_search_runs_smoothly_where_the_bare_targets_fall(run, character):
    reference = reference_of(run, character, PhysicsSettings())
    bare = Performance(make_simulator(character, [run.terrain], 1), reference)
    bare.follow(reference.targets[:-1])
    assert not bare.succeeded

    recording = perform(run, character, SEARCH.changed(effort="balanced"))
    moved, wanted = (clip.body_poses(character)[0] for clip in (recording.clip, run))
    assert recording.outcome.success
    error = np.linalg.norm(moved - wanted, axis=-1).mean()
    assert error == pytest.approx(recording.outcome.mean_error, abs=1e-5)
    assert error < 0.12
    assert body_jerk(moved, 30).max() < 11666


def test_a_searched_run_neither_sinks_nor_slides(run, character):
    scores = perform(run, character, SEARCH.changed(effort="balanced"), threads=1).clip.scores
    assert scores["max_depth"] < 0.012 and scores["foot_slide"] < 0.1


@pytest.mark.parametrize(("rise", "grows"), [(0.0, False), (0.4, True)])
def test_the_view_grows_only_where_the_plan_is_strained(character, monkeypatch, rise, grows):
    clip, views, resize = standing(22), [], Window.resize
    clip.root_pos[10:, 2] += rise
    monkeypatch.setattr(Window, "resize", lambda *given: views.append(given[1]) or resize(*given))
    monkeypatch.setitem(EFFORTS, "fast", replace(EFFORTS["fast"], growth=2))
    perform(clip, character, SEARCH, threads=1)
    assert max(views) == KNOTS + 2 * grows and views[-1] == KNOTS


def test_after_a_fall_it_backs_up_and_in_the_end_says_what_happened(run, character):
    sunk = replace(run.terrain, heights=run.terrain.heights - 5)
    steps = perform_steps(replace(at_frames(run, np.arange(24)), terrain=sunk), character, SEARCH)
    backups = []
    with pytest.raises(StopIteration) as finished:
        while True:
            backups.append(next(steps).backups)
    recording = finished.value.value
    assert max(backups) == 2
    assert "pelvis" in recording.outcome.cause
    assert recording.clip.duration == pytest.approx((2 * 0.6 / 9.81) ** 0.5, abs=0.15)


def test_recorded_torques_are_those_that_inverse_dynamics_finds(character):
    settings, rng = PhysicsSettings(substeps=2), np.random.default_rng(0)
    settings = settings.changed(self_collision=False)
    simulator = make_simulator(character, [Terrain.flat(height=-50)], 1, settings)
    start = State.zeros(character, 1)
    start.dofs[:] = character.dof_limits.mean(1)
    simulator.reset(start)
    batch, found = simulator.batch, []
    substep = batch.step

    def watched(ids):
        data = batch.get_data(0)
        substep(ids)
        mujoco.mj_forward(batch.model, data)
        inertial = np.zeros(batch.model.nv)
        change = (batch.qvel[0] - data.qvel) / batch.model.opt.timestep
        mujoco.mj_mulM(batch.model, data, inertial, change)
        found.append(inertial + data.qfrc_bias)

    batch.step = watched
    measured = simulator.step_measured(start.dofs + rng.normal(0, 0.05, start.dofs.shape)).torque
    np.testing.assert_allclose(np.array(found)[:, :6], 0, atol=1e-6)  # nothing pushes the root
    np.testing.assert_allclose(abs(measured[0]), np.abs(found).max(0)[6:], atol=1e-6)
    assert abs(measured).max() > 5


def test_the_search_gives_up_where_even_the_first_step_diverges(run, character, monkeypatch):
    def no_endless_retries(advance):
        assert advance.backups < 10

    monkeypatch.setattr(MujocoBatch, "has_diverged", np.ones(1, bool))
    steps = perform_steps(at_frames(run, np.arange(5)), character, SEARCH, threads=1)
    with pytest.raises(ParcError, match="diverged at once"):
        finish(steps, no_endless_retries)
