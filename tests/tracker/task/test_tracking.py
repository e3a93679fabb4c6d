from math import exp
from types import SimpleNamespace

import numpy as np
import pytest

from parc_lib.character.mjcf import humanoid
from parc_lib.physics.rig import bodies_of
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.tracker.perform import prepare
from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.task.rewards import TERMS, Rewards
from parc_lib.tracker.task.settings import TaskSettings
from parc_lib.tracker.task.starts import Starts
from parc_lib.tracker.task.tracking import TrackingTask
from parc_lib.tracker.task.trial import run_trial
from tests.motion.sample_clips import standing
from tests.tracker.short_clips import teleporting

CALM = TaskSettings(observation="compact", actions="residual", rand_root_pos_offset_scale=0)


def motions_of(*clips):
    return Motions([prepare(clip, humanoid()) for clip in clips], humanoid(), PhysicsSettings())


def task_from_the_start(clip, count=1, **changes):
    task = TrackingTask(
        motions_of(clip), np.ones(1), CALM.changed(**changes), count, np.random.default_rng(0), 1
    )
    task.starts.draw = lambda count, _rng: np.zeros(count, int)
    task.reset()
    return task


def first_end(task):
    for steps in range(1, 100):
        step = task.step(np.zeros((task.count, 28)))
        if (step.failed | step.timed_out).any():
            return steps, step
    raise AssertionError("no episode ended")


def test_reward_terms_match_hand_arithmetic(character):
    reference, frames = motions_of(standing()).reference, np.zeros(3, int)
    state, forces = reference.state.rows(frames), np.zeros((3, 15, 3))
    state.root_pos[0] += [0.3, 0, 0]
    state.root_vel[0] = [0, 0.5, 0]
    state.dofs[1, 9], state.dof_vel[1, 17] = np.pi / 3, 10  # the right elbow, and the right knee
    state.root_rot[2], state.root_spin[2] = [0, 0, np.sin(0.25), np.cos(0.25)], [0, 0, 2]
    forces[0, [11, 14, 2], 2] = 300, 0.25, 9  # both feet, which are labelled, and the head
    body = SimpleNamespace(state=state, bodies=bodies_of(character, state), contact_force=forces)
    rewards = Rewards(character, np.array([5, 8, 11, 14]), TaskSettings())
    terms = rewards.terms(body, reference, frames)
    moved, bent, turned = (dict(zip(TERMS, row, strict=True)) for row in terms)
    assert moved == pytest.approx(
        {"pose": 1, "vel": 1, "key_pos": 1}
        | {"root_pos": exp(-5 * 0.09), "root_vel": exp(-0.25), "body_pos": exp(-5 * 0.3)}
        | {"centre_vel": exp(-1.5 * np.hypot(1.5 * 0.3, 0.5)), "contact": 5 * (1 + 0.25 - 1) / 15}
    )
    assert bent["pose"] == pytest.approx(exp(-0.25 * 0.4 * (np.pi / 3) ** 2))
    assert bent["vel"] == pytest.approx(exp(-0.01 * 0.6 * 100))
    assert bent["key_pos"] == pytest.approx(exp(-10 * 0.258947**2))  # 60° moves it by its radius
    assert turned["root_pos"] == pytest.approx(exp(-5 * 0.1 * 0.5**2))
    assert turned["root_vel"] == pytest.approx(exp(-0.1 * 2**2))
    assert rewards.weights == pytest.approx([0.5, 0.1, 0.15, 0.1, 0.15, 0, 0, 1])


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    ("clip", "changes", "steps", "is_final", "success"),
    [
        (standing(6), {}, 5, False, 1),
        (standing(6), {"clip_end_is_final": True}, 5, True, 1),
        (standing(9), {"episode_length": 0.1, "clip_end_is_final": True}, 3, False, 1),
        (teleporting(9, at=4), {}, 4, True, 0),
        (teleporting(9, at=4), {"enable_early_termination": False}, 8, False, 1),
    ],
)
def test_falls_are_told_from_time_outs(count, clip, changes, steps, is_final, success):
    task = task_from_the_start(clip, count, **changes)
    fresh = task.reset()
    taken, step = first_end(task)
    assert (taken, step.failed.tolist()) == (steps, [is_final] * count)
    assert step.timed_out.tolist() == [not is_final] * count
    assert np.array_equal(step.observations, fresh)
    assert not np.array_equal(step.last_observations, fresh)
    figures = task.take_figures()
    assert (figures["success"], figures["episode_length"]) == (success, steps)


@pytest.mark.parametrize("speed", [1e12, np.nan])
def test_a_simulation_that_blows_up_fails_and_leaves_no_log(speed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task = task_from_the_start(standing(), 2, enable_early_termination=False)
    task.simulator.batch.qvel[1, 8] = speed
    step = task.step(np.zeros((2, 28)))
    assert step.failed.tolist() == [False, True] and step.rewards[1] == 0
    assert all(np.isfinite(part).all() for part in step)
    assert not task.step(np.zeros((2, 28))).failed.any()
    assert np.isfinite(list(task.take_figures().values())).all()
    assert list(tmp_path.iterdir()) == []


def test_starts_follow_weights_and_failure_rates():
    motions, rng = motions_of(*[standing()] * 4), np.random.default_rng(0)
    starts = Starts(motions, np.array([1, 1, 2, 0]), CALM.changed(min_motion_weight=0.1))
    starts.note(np.repeat([19, 29], [2, 500]), np.zeros(502, bool))
    # Two failures are assumed. From the hundredth episode on, old ones fade.
    assert starts.failure_rates == pytest.approx([1, 2 / 4, 2 / 100 * 0.99**402, 1])
    frames = starts.draw(20_000, rng)
    shares = np.bincount(motions.clip_of[frames], minlength=4) / 20_000
    assert shares == pytest.approx(np.array([1, 0.5, 2 * 0.1, 0]) / 1.7, abs=0.01)
    assert set(frames % 10) == set(range(9))


def test_a_recalled_failure_rate_is_not_taken_for_a_first_guess():
    starts = Starts(motions_of(standing()), np.ones(1), CALM)
    starts.recall(0, 0.5, np.zeros(10))
    starts.note(np.array([9]), np.array([True]))
    assert starts.failure_rates == pytest.approx([0.505])


def test_starts_gather_before_where_a_clip_fails_until_it_no_longer_does():
    rng = np.random.default_rng(0)
    starts = Starts(motions_of(standing(201)), np.ones(1), CALM.changed(failure_focus=0.5))

    def share_before(frame):
        frames = starts.draw(4000, rng)
        return ((frame - 45 < frames) & (frames <= frame - 10)).mean()

    by_chance = 35 / 200
    starts.note(np.full(5, 150), np.ones(5, bool))
    assert share_before(150) == pytest.approx(0.5 + by_chance / 2, abs=0.03)
    starts.note(np.full(300, 60), np.ones(300, bool))
    assert share_before(150) == pytest.approx(by_chance / 2, abs=0.03)


def test_a_trial_tells_how_far_each_clip_got():
    task = TrackingTask(
        motions_of(standing(8), teleporting(13, at=3)),
        np.ones(2),
        CALM,
        1,
        np.random.default_rng(0),
    )
    trial = run_trial(task.controller, lambda rows: np.zeros((len(rows), 28)), 1)
    assert trial.success.tolist() == [True, False]
    assert trial.progress.tolist() == [1, 3 / 12]
    assert trial.error[0] < 0.01 < trial.error[1]
