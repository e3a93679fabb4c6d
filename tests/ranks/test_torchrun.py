"""Two processes under the real `torchrun`, on gloo and the loopback interface."""

import json
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
import torch

from parc_lib.generator import learner as learning
from parc_lib.generator.settings import TrainingSettings
from parc_lib.generator.starting import prepare_learner
from parc_lib.tracker.training.run import train_tracker
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from tests.generator import tiny_runs
from tests.tracker.training import tiny_trackers

HERE = Path(__file__).parent
pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface"),
    pytest.mark.timeout(900),
]
both = pytest.mark.parametrize("agent", ["PPO", "SAC"])


def torchrun(folder, *arguments):
    command = [sys.executable, HERE / "loopback_torchrun.py", "--nproc-per-node=2", *arguments]
    settings = os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen(command, cwd=folder, env=settings, stdout=subprocess.PIPE) as launcher:
        try:
            printed = launcher.communicate(timeout=600)[0]
        finally:
            launcher.terminate()  # which, unlike a kill, it passes on to the ranks
    assert launcher.returncode == 0
    return printed


def assert_same(a, b):
    torch.testing.assert_close(a, b, rtol=0, atol=0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with chdir(made := tmp_path_factory.mktemp("ranks")):
        changes = {"num_envs": 8, "max_samples": 96, "samples_per_trial": 32}
        tracker = tiny_trackers.settings_for(changes | {"dataset_file": "clips/run"})
        clips = {f"walk/{seed}": tiny_runs.wandering(seed=seed) for seed in range(3)}
        choices = {"batch_size": 4, "dropout": 0.0, "optimizer": "muon", **tiny_runs.COMPACT}
        generator = tiny_runs.settings_for(clips, **choices, motion_lib_file="clips/walk")
        Path("tracker.yaml").write_text(tracker.as_yaml())
        Path("generator.yaml").write_text(generator.as_yaml())
    return made


@pytest.fixture(scope="module")
def seen(folder):
    """For each of the scenes, what the first rank saw and what the second did."""
    torchrun(folder, HERE / "scenes.py")
    first, second = (torch.load(folder / f"rank{rank}.pt") for rank in (0, 1))
    return {scene: (first[scene], second[scene]) for scene in first}


def test_statistics_are_those_of_both_ranks_rows(seen):
    rows, (first, second) = seen["rows"][0].flatten(0, 1), seen["normaliser"]
    assert_same(first, second)
    truth = {"mean": rows.mean(0), "variance": rows.var(0, correction=0), "count": torch.tensor(10)}
    torch.testing.assert_close(dict(first), truth)


def test_no_thread_of_the_group_is_left_to_abort_the_exit(seen, folder):
    for rank in (0, 1):
        names = (folder / f"threads{rank}").read_text()
        assert names and "gloo" not in names


def test_ranks_prepare_at_once_unless_the_first_has_to_write(seen):
    assert seen["preparing"] == ((1.0, True), (1.0, True))


def test_two_ranks_train_the_generator_that_one_process_does(seen, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(learning, "_PIECE", 2)  # so that it draws a batch in the same two halves
    alone = prepare_learner(TrainingSettings.from_config("generator.yaml"))
    for _ in range(4):
        alone.learn()
    first, second = seen["generator"]
    assert_same(first["weights"], second["weights"])
    torch.testing.assert_close(first["weights"], alone.model.network.state_dict())
    assert first["saves"] > 0 == second["saves"]


def test_a_signal_to_one_rank_stops_both_and_the_generator_resumes_exactly(seen):
    assert [(r["result"]["stopped"], r["result"]["steps"]) for r in seen["signalled"]] == [
        (True, 1)
    ] * 2
    for resumed in seen["resumed"]:
        assert_same(resumed["weights"], seen["generator"][0]["weights"])


@pytest.mark.parametrize(
    ("scene", "cause"), [("nan loss", "finite at step 2"), ("uneven", "batch_size: 3 cannot be")]
)
def test_both_ranks_end_with_the_same_error(seen, scene, cause):
    first, second = seen[scene]
    assert cause in first["result"] and first["result"] == second["result"]


def assert_one_model_from_two_streams(first, second):
    for part in ("actor", "critic"):
        assert_same(first["state"][part], second["state"][part])
    assert len({*first["streams"], *second["streams"]}) == 4
    assert first["saves"] > 0 == second["saves"] and first["step"] == second["step"]


@both
def test_a_tracker_stops_and_resumes_with_one_model(seen, folder, agent):
    for scene, steps in (("stopped", 1), ("resumed", 3)):
        first, second = seen[f"{agent} {scene}"]
        assert_one_model_from_two_streams(first, second)
        assert first["result"]["stopped"] == second["result"]["stopped"] == (steps == 1)
        assert first["result"]["samples"] == 32 * steps
    assert [row["step"] for row in tiny_trackers.rows(folder / agent)] == [1, 2, 3]


@pytest.mark.parametrize(("agent", "cause"), [("PPO", "a reward"), ("SAC", "critic's gradient")])
def test_what_is_not_finite_on_one_rank_is_undone_on_both(seen, folder, agent, cause):
    first, second = seen[f"{agent} spoilt"]
    assert_one_model_from_two_streams(first, second)
    log = (folder / f"{agent}-spoilt" / "run.log").read_text()
    assert log.count("is undone") == 1 and cause in log and first["step"] == 3


def test_a_paused_tracker_goes_on(seen, folder):
    assert_one_model_from_two_streams(*seen["paused"])
    assert (folder / "paused" / "was-paused").exists() and seen["paused"][0]["step"] == 3


def test_the_command_prints_once_and_resumes_a_run_of_one_process(folder, monkeypatch):
    monkeypatch.chdir(folder)
    train_tracker(TrackerTrainingSettings.from_config("tracker.yaml", {"max_samples": 32}))
    command = "-m", "parc_lib.cli", "train-tracker", "--config", "tracker.yaml", "--json"
    summary = json.loads(torchrun(folder, *command))
    assert (summary["samples"], summary["samples_taken"]) == (96, 64)
