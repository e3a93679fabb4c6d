"""Training and searching on MuJoCo Warp."""

import numpy as np
import pytest
import torch

from parc_lib.formats.files import load_clip, save_clip
from parc_lib.physics.arrays import beside, on_host
from parc_lib.physics.replay import replay
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.stored import recording_of
from parc_lib.tracker.perform import prepare
from parc_lib.tracker.policy import Policy
from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.task.trial import run_trial
from parc_lib.tracker.training.run import train_tracker
from parc_lib.tracker.training.starting import prepare_trainee
from tests.generator.devices import Downloads
from tests.physics.backends import DEVICE, NEEDS_WARP
from tests.tracker.short_clips import running
from tests.tracker.training.tiny_trackers import checkpoint, rows, settings_for

pytestmark = NEEDS_WARP


def trainee_for(**changes):
    return prepare_trainee(settings_for({"device": DEVICE} | changes), 1, lambda *_: None)


def test_the_task_is_the_same_on_both_back_ends():
    ours, warp = (trainee_for(backend=name).task for name in ("mujoco", "warp"))
    ends = 0
    for actions in np.random.default_rng(0).normal(0, 0.05, (9, 3, 28)).astype(np.float32):
        truth, found = ours.step(actions), warp.step(torch.tensor(actions, device=DEVICE))
        assert found.failed.tolist() == truth.failed.tolist()
        assert found.timed_out.tolist() == truth.timed_out.tolist()
        for name in ("observations", "rewards", "last_observations"):
            assert np.median(abs(on_host(getattr(found, name)) - getattr(truth, name))) < 1e-3
        ends += truth.timed_out.sum()
    assert ends >= 3 and warp.take_figures() == pytest.approx(ours.take_figures(), abs=0.02)


@pytest.mark.parametrize("agent", ["PPO", "SAC"])
def test_collecting_brings_only_the_failures_down_to_the_host(agent):
    changes = {"backend": "warp", "agent.agent_name": agent, "agent.steps_per_iter": 10}
    learner = trainee_for(**changes).learner
    with Downloads() as downloads:
        learner._collect()
    assert downloads.seen == [(torch.bool, (3,))] * 10


def test_a_policy_from_mujoco_performs_on_warp(character):
    policy = Policy(character)
    clips = [prepare(running(30, first), character) for first in (0, 20, 40)]
    controller = policy.controller(Motions(clips, character, PhysicsSettings()))
    ours = run_trial(controller, policy.act, 1)
    warp = run_trial(controller, lambda seen: beside(policy.act(on_host(seen)), seen), 1, DEVICE)
    assert ours.success.any() and warp.success[ours.success].all()
    np.testing.assert_allclose(warp.error[ours.success], ours.error[ours.success], atol=0.01)


def test_a_run_on_warp_records_honestly_and_goes_on_on_mujoco(character):
    result = train_tracker(settings_for({"backend": "warp", "device": DEVICE}))
    assert replay(recording_of(load_clip("run/rollouts/a.npz")), character).max_deviation == 0
    resumed = trainee_for(backend="mujoco")
    trial = run_trial(resumed.task.controller, resumed.learner.actor.act, 1)
    assert trial.error.mean() == pytest.approx(result["trial_error"], abs=0.003)
    assert train_tracker(settings_for({"max_samples": 48}))["samples_taken"] == 12
    assert checkpoint().learner["samples"] == rows()[-1]["samples"] == 48


def test_a_search_on_warp_gives_a_recording_that_mujoco_replays_exactly(parc, monkeypatch):
    from parc_lib.physics.warp.batch import WarpBatch

    step, steps = WarpBatch.step, []
    monkeypatch.setattr(WarpBatch, "step", lambda *given: steps.append(step(*given)))
    hopping = running(7)
    hopping.root_pos[3:, 2] += 0.3  # an easy clip would need no round of the search
    save_clip(hopping, "run.npz")
    how = "--tracker", "search", "--effort", "fast", "--backend", "warp", "--device", DEVICE
    assert parc.json("simulate", "run.npz", *how, "--out", "a.npz")["success"]
    assert len(steps) > 20
    assert parc.json("replay", "a.npz")["max_deviation"] == 0
