"""Pausing, stopping and killing the training commands."""

import logging
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest
import torch
from filelock import FileLock, Timeout

from parc_lib.generator.learner import Learner
from parc_lib.generator.model import read_checkpoint
from parc_lib.generator.training import train_generator
from parc_lib.storage import run_folder
from tests.generator import tiny_runs
from tests.tracker.training.tiny_trackers import checkpoint, rows, settings_for

TRAIN = ("train-tracker", "--config")


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)


def test_a_run_pauses_with_its_lock_and_recovers_from_being_killed(parc):
    Path("config.yaml").write_text(settings_for({"max_samples": 10**9}).as_yaml())
    command = [sys.executable, "-m", "parc_lib.cli", *TRAIN, "config.yaml"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(Path("run/best.ckpt").exists, process)
            Path("run/pause").touch()
            wait_for(lambda: "Paused" in Path("run/run.log").read_text(), process)
            paused_at = checkpoint().learner["samples"]
            assert paused_at == rows()[-1]["samples"]
            with pytest.raises(Timeout):
                FileLock("run/run.lock").acquire(blocking=False)
            assert "Another run is using" in parc.error(*TRAIN, "config.yaml")
            Path("run/pause").unlink()
            wait_for(lambda: checkpoint().learner["samples"] > paused_at, process)
        finally:
            process.kill()
    with Path("run/metrics.jsonl").open("a") as metrics:
        metrics.write('{"step": 99999}\n{"step": 1')
    for folder in ("run", "run/rollouts"):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, f".{uuid.uuid4().hex}.part").touch()
    saved = checkpoint().learner["samples"]
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace(str(10**9), str(saved + 12)))
    assert parc.json(*TRAIN, config)["samples_taken"] == 12
    steps = [row["step"] for row in rows()]
    assert steps == sorted(set(steps)) and steps[-1] == saved // 12 + 1
    assert not list(Path("run").rglob(".*"))


@pytest.mark.skipif(os.name == "nt", reason="Windows kills a process that is sent SIGTERM")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_ends_the_run_as_a_success(parc, monkeypatch, number):
    monkeypatch.setattr(run_folder.RunFolder, "record", lambda *_: signal.raise_signal(number))
    Path("config.yaml").write_text(settings_for().as_yaml())
    handler = signal.getsignal(number)
    result = parc.json(*TRAIN, "config.yaml")
    assert result["stopped"] and result["samples"] == checkpoint().learner["samples"] == 12
    assert signal.getsignal(number) is handler


def test_flags_replace_the_config_and_no_dataset_means_the_starter_library(parc):
    Path("config.yaml").write_text(settings_for({"dataset_file": None}).as_yaml())
    flags = ("--data", "clips", "--out", "other", "--seed", 4, "--from", "config.yaml")
    config = parc.json(*TRAIN, "config.yaml", *flags, "--check")["config"]
    keys = ("dataset_file", "output_dir", "seed", "in_model_file")
    assert [config[key] for key in keys] == [["clips"], "other", 4, "config.yaml"]
    assert "dataset_file: gone does not exist" in parc.error(*TRAIN, "quick", "--data", "gone")
    assert parc.json(*TRAIN, "config.yaml")["samples"] == 36
    assert "hurdles" in Path("run/clips.json").read_text()


def test_both_stages_stop_while_preparing_and_leave_no_request_behind(parc):
    Path("tracker.yaml").write_text(settings_for().as_yaml())
    Path("gen.yaml").write_text(tiny_runs.settings_for().as_yaml())
    Path("run").mkdir()
    for stage in ("tracker", "gen"):
        Path("run/stop").touch()
        Path("run/pause").touch()
        assert parc.json(f"train-{stage}", "--config", f"{stage}.yaml")["stopped"]
        assert {file.name for file in Path("run").iterdir()} <= {"run.lock", "run.log"}


def test_a_generator_pauses_and_stops_within_an_epoch_and_ends_the_same(parc, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    settings, learn, saved = tiny_runs.settings_for(iters_per_epoch=4), Learner.learn, []
    train_generator(settings.changed(output_dir="unbroken"))

    def learn_then_ask(self):
        losses = learn(self)
        if request := {1: "pause", 6: "stop"}.get(self.step):
            Path("run", request).touch()
        return losses

    def end_the_pause(_seconds):
        saved.append(read_checkpoint(Path("run/latest.ckpt"))["training"]["step"])
        Path("run/pause").unlink()

    monkeypatch.setattr(Learner, "learn", learn_then_ask)
    monkeypatch.setattr(run_folder.time, "sleep", end_the_pause)
    result = train_generator(settings)
    assert (saved, result["steps"], result["stopped"]) == ([1], 6, True)
    assert train_generator(settings)["steps_taken"] == 2
    ours, theirs = (torch.load(f"{run}/weights.ckpt")["weights"] for run in ("run", "unbroken"))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)
