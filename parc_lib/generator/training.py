"""A training run: prepare the data, resume or start, learn, report and save."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from parc_lib.character.mjcf import humanoid, load_character
from parc_lib.generator.bank import load_bank
from parc_lib.generator.devices import pick_device
from parc_lib.generator.features import FeatureLayout
from parc_lib.generator.learner import Learner
from parc_lib.generator.model import (
    MotionGenerator,
    load_generator,
    read_checkpoint,
    save_generator,
)
from parc_lib.generator.settings import TrainingSettings
from parc_lib.generator.windows import WindowSampler
from parc_lib.storage.run_folder import open_run

_log = logging.getLogger(__name__)
_SAVE_EVERY = 60.0  # s
Report = dict[str, Any]


def train_generator(
    settings: TrainingSettings, on_report: Callable[[Report], None] | None = None
) -> Report:
    """Train into `settings.output_dir`, going on from where an earlier run there stopped.

    `on_report` gets each epoch's row of `metrics.jsonl`. The result sums up the run.
    """
    latest = settings.output_dir / "latest.ckpt"
    learner = _prepare(settings, latest)
    settings, final = learner.settings, settings.output_dir / "final_model.ckpt"

    def save(path: Path) -> None:
        save_generator(learner.model, path, training=learner.state())

    with open_run(settings.output_dir, settings) as run:
        run.rewind(learner.step)
        save(latest)  # a full disk should show now, not after an hour
        first_step, started = learner.step, time.perf_counter()
        saved = started
        while learner.step < learner.total_steps:
            row = _epoch(learner)
            run.record(row)
            if row["epoch"] % settings.epochs_per_checkpoint == 0:
                save(settings.output_dir / "checkpoints" / f"model_{row['epoch']}.ckpt")
            if time.perf_counter() - saved > _SAVE_EVERY or learner.step == learner.total_steps:
                save(latest)
                saved = time.perf_counter()
            if on_report:
                on_report(row)
        save(final)
        save_generator(learner.model, settings.output_dir / "weights.ckpt", half=True)
        seconds = time.perf_counter() - started
        speed = (learner.step - first_step) * settings.batch_size / seconds
        last = run.rows()[-1] if run.rows() else {}
        losses = {key: last.get(key) for key in ("loss", "held_out_loss")}
        return {"model": str(final), "steps": learner.step, "samples_per_second": speed, **losses}


def _prepare(settings: TrainingSettings, latest: Path) -> Learner:
    character = load_character(settings.char_file) if settings.char_file else humanoid()
    source = latest if latest.exists() else settings.input_model_path
    model = load_generator(source, character=character) if source else None
    if model:
        settings = settings.changed(**model.settings.model_dump())
    layout = FeatureLayout(character, settings.features)
    sampler = WindowSampler(load_bank(settings, character), settings, layout)
    if model is None:
        torch.manual_seed(settings.seed)
        model = MotionGenerator(settings, character, *map(torch.from_numpy, sampler.statistics()))
    learner = Learner(model.to(pick_device(settings.device)), sampler, settings)
    if source and (state := read_checkpoint(source)["training"]):
        # Another run's finished model starts a new schedule; anything else is interrupted work.
        is_finished = source != latest and state["step"] >= min(
            state["total_steps"], learner.total_steps
        )
        learner.restore(state, 0 if is_finished else state["step"])
        _log.info("Going on from %s at step %d.", source, learner.step)
    return learner


def _epoch(learner: Learner) -> Report:
    settings, started = learner.settings, time.perf_counter()
    count = settings.iters_per_epoch - learner.step % settings.iters_per_epoch
    steps = [learner.learn() for _ in range(count)]
    speed = count * settings.batch_size / (time.perf_counter() - started)
    terms = {name: float(np.mean([step[name] for step in steps])) for name in steps[0]}
    return {
        "epoch": learner.step // settings.iters_per_epoch,
        "step": learner.step,
        "total_steps": learner.total_steps,
        "samples": learner.step * settings.batch_size,
        "time": time.time(),
        "samples_per_second": speed,
        "lr": learner.learning_rate,
        "loss": sum(terms.values()),
        "held_out_loss": learner.held_out_loss() if learner.sampler.has_held_out else None,
        "terms": terms,
    }
