"""A training run: prepare the data, resume or start, learn, report and save."""

import logging
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from parc_lib.generator.learner import Learner
from parc_lib.generator.model import save_generator
from parc_lib.generator.settings import TrainingSettings
from parc_lib.generator.starting import RESUMING, MakeLessons, prepare_learner
from parc_lib.storage.progress import Progress
from parc_lib.storage.run_folder import RunFolder
from parc_lib.training.checkpoints import FINAL, LATEST, NUMBERED
from parc_lib.training.shared_run import SharedRun, open_shared_run

_log = logging.getLogger(__name__)
_SAVE_EVERY = 60.0  # s
Report = dict[str, Any]


def train_generator(
    settings: TrainingSettings,
    on_report: Callable[[Report], None] | None = None,
    on_preparing: Progress | None = None,
    *,
    accept_finished: bool = False,
    make_lessons: MakeLessons | None = None,
) -> Report:
    """Train into `settings.output_dir`, going on from where an earlier run there stopped.

    `on_report` gets each epoch's row of `metrics.jsonl`. The result sums up the run.
    Under `torchrun` every process calls this, and only the first reports.
    A run that has finished with other settings is an error, unless `accept_finished`.
    """
    settings.check()
    with open_shared_run(settings.output_dir) as shared:
        run, ranks, learner = shared.folder, shared.ranks, None
        with run.obeying():
            attending = run.attending(on_preparing)
            learner = shared.prepare(
                lambda: prepare_learner(settings, attending, ranks, make_lessons)
            )
            ranks.check_same_start(learner.step, learner.model.device)
            ranks.copy_first(learner.model.network.parameters())
            first_step, started = learner.step, time.perf_counter()
            if learner.step >= learner.total_steps and not accept_finished:
                shared.on_first(partial(RESUMING.refuse_another_result, learner.settings))
            _train(learner, shared, on_report)
        if learner is None:
            return {"stopped": True}
        steps_taken = learner.step - first_step
        samples = steps_taken * learner.settings.batch_size
        last = rows[-1] if (rows := run.rows()) else {}
        return {
            "model": str(settings.output_dir / (LATEST if run.was_stopped else FINAL)),
            "stopped": run.was_stopped,
            "steps": learner.step,
            "steps_taken": steps_taken,
            "samples_per_second": samples / (time.perf_counter() - started),
            **{key: last.get(key) for key in ("loss", "held_out_loss")},
        }


def _train(learner: Learner, shared: SharedRun, on_report: Callable[[Report], None] | None) -> None:
    run = shared.folder
    if learner.step >= learner.total_steps:
        shared.on_first(lambda: _note_finished(learner, run))
        return
    shared.on_first(lambda: _begin(learner, run))
    saved = time.perf_counter()

    def take_stock(row: Report) -> None:
        nonlocal saved
        row["held_out_loss"] = learner.held_out_loss() if learner.sampler.has_held_out else None
        run.record(row)
        is_last = learner.step == learner.total_steps
        is_numbered = is_last or row["epoch"] % learner.settings.epochs_per_checkpoint == 0
        if is_numbered:
            _save(learner, run.path / NUMBERED / f"model_{row['epoch']}.ckpt")
        if is_last:  # before the latest, which marks the run as finished
            _save_results(learner, run.path)
        if is_numbered or time.perf_counter() - saved > _SAVE_EVERY:
            _save(learner, run.path / LATEST)
            saved = time.perf_counter()
        if on_report:
            on_report(row)

    while learner.step < learner.total_steps:
        shared.on_first(partial(take_stock, _epoch(learner, shared)))


def _note_finished(learner: Learner, run: RunFolder) -> None:
    _log.warning(
        "The run in %s has finished already, at step %d. To train on, raise epochs; "
        "to start anew, choose another output_dir.",
        run.path,
        learner.step,
    )
    if not (run.path / FINAL).exists():
        run.claim()
        _save_results(learner, run.path)


def _begin(learner: Learner, run: RunFolder) -> None:
    settings = learner.settings
    if learner.step:
        run.warn_of_changes(settings, RESUMING.free)
    run.describe(settings, RESUMING.inputs(settings))
    if settings.use_wandb:
        run.copy_to_wandb("train-mdm", settings)
    run.rewind(learner.step)
    _save(learner, run.path / LATEST)  # a full disk should show now, not after an hour


def _save(learner: Learner, path: Path) -> None:
    save_generator(learner.model, path, training=learner.state())


def _save_results(learner: Learner, folder: Path) -> None:
    save_generator(learner.model, folder / "weights.ckpt", half=True)
    _save(learner, folder / FINAL)


def _epoch(learner: Learner, shared: SharedRun) -> Report:
    settings, started = learner.settings, time.perf_counter()
    learning_rate = learner.learning_rate
    count = settings.iters_per_epoch - learner.step % settings.iters_per_epoch
    steps = []
    for _ in range(count):
        started += shared.attend(lambda: _save(learner, shared.folder.path / LATEST))
        steps.append(learner.learn())
    speed = count * settings.batch_size / (time.perf_counter() - started)
    terms = {name: float(np.mean([step[name] for step in steps])) for name in steps[0]}
    return {
        "epoch": learner.step // settings.iters_per_epoch,
        "step": learner.step,
        "total_steps": learner.total_steps,
        "samples": learner.step * settings.batch_size,
        "time": time.time(),
        "samples_per_second": speed,
        "lr": learning_rate,
        "loss": sum(terms.values()),
        "held_out_loss": None,  # the first rank's to measure
        "terms": terms,
    }
