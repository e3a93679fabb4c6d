import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.clip import Origin
from parc_lib.physics.replay import replay
from parc_lib.physics.stored import recording_of
from parc_lib.tracker.checkpoint import save_checkpoint
from parc_lib.tracker.learning.ppo import Ppo
from parc_lib.tracker.perform import perform
from parc_lib.tracker.settings import SimulationSettings
from parc_lib.tracker.task.trial import Trial
from parc_lib.tracker.training import trials
from parc_lib.tracker.training.clips import load_clips
from parc_lib.tracker.training.run import train_tracker
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from parc_lib.tracker.training.starting import prepare_trainee
from tests.motion.sample_clips import standing
from tests.tracker.short_clips import CASES, running
from tests.tracker.training.tiny_trackers import PER_ITERATION, checkpoint, rows, settings_for

SAC = {"agent.agent_name": "SAC"}
PAPER = {"device": "cpu", "agent.optimizer.type": "SGD"}


def quietly(share, note):
    pass


def test_a_run_leaves_a_folder_that_tells_everything(character):
    result = train_tracker(settings_for({"held_out_every": 2}))
    assert (result["samples"], result["stopped"]) == (36, False)
    names = "config.yaml versions.json best.ckpt latest.ckpt model.pt dm_env.yaml agent_config.yaml"
    assert set(names.split()) <= {file.name for file in Path("run").iterdir()}
    assert [row["samples"] for row in rows()] == [12, 24, 36]
    keys = "step total_samples time seconds samples_per_second error reward_pose reward_contact "
    keys += "actor_loss critic_loss kl learning_rate action_std trial_success held_out_error"
    assert set(keys.split()) <= set(rows()[-1])
    assert any({"return", "success", "episode_length"} <= set(row) for row in rows())
    trained, held = json.loads(Path("run/clips.json").read_text())["clips"]
    assert (held["name"], held["class"], held["held_out"]) == ("b", "run", True)
    assert held["file"] == str(Path("clips/run/b.npz").absolute())
    assert trained["failure_rate"] < 1 == held["failure_rate"]  # no episode was ever in it
    assert result["held_out_error"] == held["error"] != result["trial_error"]
    assert replay(recording_of(load_clip("run/rollouts/b.npz")), character).matches


@pytest.mark.parametrize("agent", ["PPO", "SAC"])
def test_a_stopped_run_resumes_with_everything_from_its_own_config(agent, monkeypatch):
    settings = settings_for({"agent.agent_name": agent, "max_samples": 60})
    stop_soon = lambda row: row["step"] == 2 and Path("run/stop").touch()  # noqa: E731
    assert train_tracker(settings, stop_soon)["stopped"] and not Path("run/stop").exists()
    saved, folder = checkpoint(), Path("run").absolute()
    monkeypatch.chdir("clips")
    settings = TrackerTrainingSettings.from_config(folder / "config.yaml")

    trainee = prepare_trainee(settings, 1, quietly)
    assert (trainee.step, trainee.samples) == (2, 24)
    torch.testing.assert_close(
        trainee.learner.weights(), {k: saved.learner[k] for k in ("samples", "actor", "critic")}
    )
    for ours, theirs in zip(
        trainee.learner.state()["optimisers"], saved.learner["optimisers"], strict=True
    ):
        assert theirs["state"]
        torch.testing.assert_close(ours["state"], theirs["state"])
    rates = [saved.run["failures"][key][0] for key in trainee.clips.keys]
    assert trainee.task.starts.failure_rates.tolist() == rates != [1, 1]
    assert trainee.learner.rng.bit_generator.state == saved.run["memory"]["random"]
    assert agent == "PPO" or len(trainee.learner.buffer) == 24

    assert train_tracker(settings)["samples_taken"] == 36
    seconds = [row["seconds"] for row in rows(folder)]
    assert seconds == sorted(seconds) and rows(folder)[-1]["step"] == 5
    assert train_tracker(settings)["samples_taken"] == 0


def test_places_of_failure_follow_their_clip_into_another_dataset():
    first = prepare_trainee(settings_for(), 1, quietly)
    first.task.starts.note(np.array([14]), np.array([True]))
    first.save()
    shutil.move("clips/run/b.npz", "moved.npz")
    starts = prepare_trainee(settings_for({"dataset_file": "moved.npz"}), 1, quietly).task.starts
    assert np.flatnonzero(starts.failures).tolist() == [4]


def test_a_stop_does_not_wait_for_an_iteration_and_keeps_none_of_it(monkeypatch):
    fit = Ppo._fit_critic

    def fit_then_stop(self, *arguments):
        loss = fit(self, *arguments)
        Path("run/stop").touch()
        return loss

    fresh = prepare_trainee(settings_for(), 1, quietly).learner.weights()
    monkeypatch.setattr(Ppo, "_fit_critic", fit_then_stop)
    assert train_tracker(settings_for())["samples"] == 0
    torch.testing.assert_close(checkpoint().learner["critic"], fresh["critic"])


def test_the_best_is_kept_across_a_resume_and_held_out_clips_have_no_say(monkeypatch):
    progress = iter([[0.2, 0.9], [0.6, 0.1], [0.5, 1.0], [0.4, 1.0]])
    monkeypatch.setattr(
        trials,
        "run_trial",
        lambda *_: Trial(np.zeros(2, bool), np.array(next(progress)), np.ones(2)),
    )
    train_tracker(settings_for({"held_out_every": 2}))
    train_tracker(settings_for({"held_out_every": 2, "max_samples": 48}))
    assert checkpoint("run/best.ckpt").learner["samples"] == 24
    assert checkpoint("run/model.pt").learner["samples"] == 24
    assert checkpoint().learner["samples"] == 48


def test_the_best_checkpoint_alone_starts_another_run_with_its_networks(caplog):
    train_tracker(settings_for())
    best = checkpoint("run/best.ckpt")
    assert best.learner["critic"]["0.weight"].dtype == torch.float16
    changes = {"in_model_file": "run", "output_dir": "next", "agent.model.actor_net": [5, 5]}
    learner = prepare_trainee(settings_for(changes), 1, quietly).learner
    assert "with its own actor_net" in caplog.text
    assert torch.equal(learner.critic[0].weight, best.learner["critic"]["0.weight"].float())
    assert learner.learning_rate == best.run["learning_rate"] != 0.001
    assert train_tracker(settings_for(changes))["samples"] == 36
    assert checkpoint("next/latest.ckpt").learner["samples"] == best.learner["samples"] + 36
    train_tracker(settings_for(changes | SAC | {"output_dir": "soft"}))
    assert "no critic for this learner" in caplog.text


@pytest.mark.parametrize("probes", [False, True])
def test_a_run_has_the_probes_of_the_policy_that_it_goes_on_from(probes, caplog):
    train_tracker(settings_for({"env.limb_terrain": probes}))
    changes = {"in_model_file": "run", "output_dir": "next", "env.limb_terrain": not probes}
    trainee = prepare_trainee(settings_for(changes), 1, quietly)
    assert trainee.task.observation_size == 394 + 180 * probes
    assert f"the run has env.limb_terrain {probes}" in caplog.text


def test_rates_fall_over_the_last_share_of_a_run():
    changes = {"agent.target_kl": None, "max_samples": 96, "samples_per_trial": 1}
    train_tracker(settings_for(changes | {"lr_decay_share": 0.5}))
    rates = [1000 * row["learning_rate"] for row in rows()]
    assert rates == pytest.approx([1, 1, 1, 1, 1, 0.75, 0.5, 0.25])


def spoil(monkeypatch, when):
    learn, calls = Ppo._learn, iter(range(1000))

    def spoilt(self, experience):
        figures = learn(self, experience)
        if when(next(calls)):
            self.critic[0].weight.data[0, 0] = torch.inf
        return figures

    monkeypatch.setattr(Ppo, "_learn", spoilt)


def test_an_update_that_is_not_finite_is_undone_and_explained(monkeypatch):
    spoil(monkeypatch, lambda call: call == 1)
    assert train_tracker(settings_for())["samples"] == 36
    log = Path("run/run.log").read_text()
    assert "after 12 samples is undone, since the critic's weights are not finite" in log
    assert checkpoint().learner["critic"]["0.weight"].isfinite().all()


def test_a_run_gives_up_if_that_keeps_happening_and_its_checkpoint_stays(monkeypatch):
    spoil(monkeypatch, lambda call: call >= 2)
    with pytest.raises(ParcError, match=r"gave up.*latest.ckpt is the last good checkpoint"):
        train_tracker(settings_for())
    assert checkpoint().learner["samples"] == 2 * PER_ITERATION
    assert checkpoint().learner["critic"]["0.weight"].isfinite().all()


@pytest.mark.parametrize("optimiser", ["SGD", "SOAP"])
def test_an_absurd_learning_rate_ends_in_advice_that_works(optimiser):
    absurd = {"agent.optimizer.type": optimiser, "agent.optimizer.learning_rate": 1e30}
    with pytest.raises(ParcError, match=r"lower agent.optimizer.learning_rate"):
        train_tracker(settings_for(absurd))
    assert train_tracker(settings_for({"agent.optimizer.type": optimiser}))["samples"] == 36


def test_saving_is_proved_before_any_learning(monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(torch, "save", full_disk)
    spoil(monkeypatch, lambda _: pytest.fail("it learnt first"))
    with pytest.raises(ParcError, match=r"latest.ckpt: No space left"):
        train_tracker(settings_for())


def test_a_checkpoint_for_something_else_is_refused_by_name(character):
    train_tracker(settings_for())
    save_checkpoint(checkpoint(), replace(character, name="robot"), "robot.ckpt")
    torch.save({"_obs_norm._mean": torch.zeros(1312)}, "physx.pt")
    before = Path("run/config.yaml").read_text()
    for changes, cause in [
        ({"env.ray_dx": 0.3}, r"env.ray_dx is 0.25 there and 0.3 here"),
        ({"in_model_file": "run", "output_dir": "x", "env.mirror": False}, "env.mirror is True"),
        ({"agent.model.actor_net": [9]}, "holds a run with another agent.model.actor_net"),
        (SAC, "another agent.agent_name"),
        ({"in_model_file": "robot.ckpt", "output_dir": "x"}, "for the character robot"),
        ({"in_model_file": "physx.pt", "output_dir": "x"}, "trained in PhysX"),
    ]:
        with pytest.raises(InputError, match=cause):
            train_tracker(settings_for(changes))
    assert Path("run/config.yaml").read_text() == before
    Path("run/latest.ckpt").unlink()
    with pytest.raises(InputError, match="a model that a new run would replace"):
        train_tracker(settings_for())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"env.key_bodies": ["left_hand"]}, "left_hand needs its twin"),
        ({"env.key_bodies": ["tail"]}, "no body 'tail'"),
        ({"env.contact_weights": [1, 2]}, "contact_weights: this character needs 15 values"),
        ({"env.pose_termination_dist": [1]}, "pose_termination_dist: this character needs 14"),
    ],
)
def test_a_task_that_does_not_fit_the_character_is_refused_before_any_clip(changes, cause):
    with pytest.raises(InputError, match=cause):
        train_tracker(settings_for(changes), on_preparing=lambda *_: pytest.fail("too late"))


def test_clips_are_prepared_weighted_and_held_out(character, caplog):
    for k in range(8):
        save_clip(standing(10), f"clips/walk/{k}.npz")
    save_clip(replace(standing(20), terrain=None), "clips/bare/only.npz")
    save_clip(standing(1), "clips/bare/pose.npz")
    by_time = load_clips(settings_for({"held_out_every": 5}), character, quietly)
    assert "pose.npz holds no motion" in caplog.text
    assert [by_time.entries[k].file.stem for k in np.flatnonzero(by_time.held_out)] == ["2", "7"]
    assert by_time.weights * 8 == pytest.approx([2, 1, 1, 0, 1, 1, 1, 1, 0])
    assert all(clip.terrain is not None and clip.contacts.any() for clip in by_time.clips)
    by_class = load_clips(settings_for({"clip_weights": "classes"}), character, quietly)
    assert by_class.weights * 16 == pytest.approx([8] + [1] * 8)


def test_a_take_is_held_out_with_all_that_is_made_from_it(character):
    def save(name, **settings):
        save_clip(replace(standing(4), origin=Origin(settings=settings)), f"clips/{name}.npz")

    for name in ("walk/a", "walk/a_flipped", "walk/b", "walk/b_flipped", "walk/c"):
        save(name)
    save("varied/z", source="b")
    save("courses/spared", held_out=True)
    save("courses/trained", held_out=False)
    clips = load_clips(settings_for({"held_out_every": 2}), character, quietly)
    spared = {clips.entries[k].file.stem for k in np.flatnonzero(clips.held_out)}
    assert spared == {"b", "b_flipped", "z", "spared"}
    assert not load_clips(settings_for(), character, quietly).held_out.any()


def test_bare_jumps_get_gaps_under_their_leaps(character):
    leaps = replace(load_clip(CASES / "leaps.npz"), terrain=None)
    for name in ("jumping", "running"):
        save_clip(leaps, f"clips/{name}/leaps.npz")
    jumping, running = load_clips(settings_for(), character, quietly).clips
    assert jumping.terrain.heights.min() < running.terrain.heights.min() - 0.3


@pytest.mark.parametrize(
    ("preset", "changes"), [("quick", {}), ("quick", SAC), ("paper", PAPER | {"num_envs": 1})]
)
def test_a_trained_policy_performs_alone_or_with_search_and_replays(character, preset, changes):
    train_tracker(settings_for(changes | {"max_samples": 4}, preset))
    alone = SimulationSettings(tracker="policy", policy=Path("run/latest.ckpt"), retry=False)
    recording = perform(running(10, 10), character, alone, threads=1)
    assert recording.outcome.tracker == "policy" and replay(recording, character).matches
    tried = json.loads(Path("run/clips.json").read_text())["clips"][0]
    assert recording.outcome.mean_error == pytest.approx(tried["error"], abs=0.01)
    helped = perform(
        running(7), character, alone.changed(tracker="auto", effort="thorough"), threads=1
    )
    assert helped.outcome.tracker == "search+policy" and helped.outcome.success
    assert replay(helped, character).matches


def test_without_wandb_a_run_only_warns(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "wandb", None)
    assert train_tracker(settings_for({"use_wandb": True}))["samples"] == 36
    assert "wandb is not installed" in caplog.text
