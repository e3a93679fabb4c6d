"""Runs of a few iterations, in the working directory."""

import json
from pathlib import Path

from parc_lib.character.mjcf import humanoid
from parc_lib.formats.files import save_clip
from parc_lib.tracker.checkpoint import load_checkpoint
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from tests.tracker.short_clips import running

PER_ITERATION = 12
TINY = {
    "dataset_file": "clips",
    "output_dir": "run",
    "num_envs": 3,
    "threads": 1,
    "max_samples": 3 * PER_ITERATION,
    "samples_per_trial": 2 * PER_ITERATION,
    "agent.steps_per_iter": 4,
    "agent.model.actor_net": [8],
    "agent.model.critic_net": [8],
    "agent.optimizer.type": "Adam",
    "agent.sac.minibatch": 8,
    "agent.sac.buffer_size": 30,
}


def settings_for(changes=None, preset="quick"):
    if not Path("clips").exists():
        for name, first in (("a", 10), ("b", 20)):
            save_clip(running(10, first), f"clips/run/{name}.npz")
    return TrackerTrainingSettings.from_config(preset, TINY | (changes or {}))


def rows(folder="run"):
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


def checkpoint(path="run/latest.ckpt"):
    return load_checkpoint(Path(path), humanoid())
