"""The loop's two trainings. Each ends with the same weights, wherever it was interrupted."""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from parc_lib.character.mjcf import character_in
from parc_lib.errors import ParcError
from parc_lib.generator import training
from parc_lib.generator.settings import TrainingSettings
from parc_lib.pipeline.loop.iteration import Interrupted, Iteration, Result
from parc_lib.pipeline.loop.layout import CONFIGS
from parc_lib.pipeline.loop.rehearsing import with_rehearsal
from parc_lib.storage import run_folder
from parc_lib.storage.run_folder import PAUSE, STOP, STOPPED
from parc_lib.storage.run_status import is_alive
from parc_lib.storage.whole import copy_whole, write_text_whole
from parc_lib.tracker.checkpoint import BEST, load_checkpoint
from parc_lib.tracker.training import run as tracker_run
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from parc_lib.tracker.training.trials import PARC_MODEL
from parc_lib.training.checkpoints import LATEST

_LOOK_EVERY = 0.2  # s
_TRACKER_STATE = (LATEST, BEST, PARC_MODEL)
_LEG_START, _DRAFT = "leg_start", ".leg_start"


def train_generator(iteration: Iteration) -> Result:
    """On the dataset so far. Its own checkpoints resume exactly."""
    loop, folder = iteration.settings, iteration.folder.of("train_gen")
    settings = loop.stage_settings(
        TrainingSettings,
        output_dir=folder,
        motion_lib_file=[*loop.dataset, *iteration.added_before()],
        input_model_path=None if iteration.starts_afresh else iteration.previous.generator,
        sampler_save_filepath=folder / "sampler",
        seed=iteration.seed,
    )
    classes = (one for added in iteration.added_before(1) for one in sorted(added.iterdir()))
    weights = {one.name: loop.new_class_weight for one in classes if one.is_dir()}
    settings = settings.changed(class_weights=weights | settings.class_weights)
    settings = with_rehearsal(settings, iteration)
    write_text_whole(folder / CONFIGS["train_gen"], settings.as_yaml())
    _refuse_if_in_use(folder)

    def show(row: dict[str, Any]) -> None:
        step, steps = row["step"], row["total_steps"]
        iteration.show(step / steps, f"step {step} of {steps}, loss {row['loss']:.4g}")

    with _without_requests(folder), _passing_on_calls(iteration, folder) as was_called:
        summary = training.train_generator(
            settings, show, lambda _, note: iteration.show(0, note), accept_finished=True
        )
    if summary["stopped"]:
        if not was_called.is_set():  # a signal, which the training has taken for itself
            iteration.stop_loop()
        raise Interrupted
    (folder / "sampler.cache").unlink(missing_ok=True)
    return {
        **{key: summary[key] for key in ("steps", "loss", "held_out_loss")},
        "model": iteration.relative(summary["model"]),
        "note": f"{summary['steps']:,} steps, loss {summary['loss']:.4g}",
    }


def train_tracker(iteration: Iteration) -> Result:
    """On the dataset and the new clips, in legs.

    A checkpoint lacks the simulator's state, so where a run is resumed changes what it learns.
    This one is therefore always resumed at the same samples, and a broken leg is run again.
    """
    loop, folder = iteration.settings, iteration.folder.of("train_tracker")
    uses_all = loop.tracker_uses_dataset
    known = [*(loop.dataset if uses_all else ()), *iteration.added_before(0 if uses_all else 1)]
    settings = loop.stage_settings(
        TrackerTrainingSettings,
        output_dir=folder,
        dataset_file=[*known, *loop.tracker_dataset, *iteration.generated()],
        in_model_file=None if iteration.starts_afresh else iteration.previous.policy,
        seed=iteration.seed,
    )
    write_text_whole(folder / CONFIGS["train_tracker"], settings.as_yaml())
    _refuse_if_in_use(folder)
    _undo_broken_leg(settings)  # that of a loop that was killed
    summary: Result = {"stopped": True}
    try:
        while summary["stopped"]:
            _copy_state(folder, folder / _DRAFT)
            (folder / _DRAFT).rename(folder / _LEG_START)
            summary = _train_one_leg(iteration, settings, _samples_done(settings))
            _forget_leg_start(folder)
    finally:
        _undo_broken_leg(settings)
    summary["model"] = iteration.relative(summary["model"])
    return {
        **{key: summary[key] for key in ("model", "samples", "trial_success", "trial_error")},
        "note": "{samples:,} samples, {trial_success:.0%} of clips completed".format(**summary),
    }


def _train_one_leg(iteration: Iteration, settings: TrackerTrainingSettings, start: int) -> Result:
    """Up to the first trial in the next leg: trials fall on set samples, other rows on a clock."""
    leg, total, has_arrived = iteration.settings.tracker_leg, settings.max_samples, False

    def show(samples: int, note: str) -> None:
        iteration.show(min(samples / total, 1), note)
        iteration.run.attend()  # a pause waits here, and so loses nothing

    def on_report(row: dict[str, Any]) -> None:
        nonlocal has_arrived
        show(row["samples"], f"{row['samples']:,} of {total:,} samples")
        if "trial_success" in row and row["samples"] // leg > start // leg:
            has_arrived = True
            (settings.output_dir / STOP).touch()

    with _without_requests(settings.output_dir):
        summary = tracker_run.train_tracker(
            settings, on_report, lambda _, note: show(start, note), accept_finished=True
        )
    if summary["stopped"] and not has_arrived:
        iteration.stop_loop()
    return summary


def _refuse_if_in_use(folder: Path) -> None:
    if is_alive(folder):
        raise ParcError(f"Another run is using {folder}.")


def _samples_done(settings: TrackerTrainingSettings) -> int:
    if not (latest := settings.output_dir / LATEST).exists():
        return 0
    run = load_checkpoint(latest, character_in(settings.char_file)).run or {}
    return int(run["counters"]["samples"])


def _undo_broken_leg(settings: TrackerTrainingSettings) -> None:
    """A run that has reached its end is kept, also if someone took it there by hand."""
    folder = settings.output_dir
    if (folder / _LEG_START).exists():
        if _samples_done(settings) < settings.max_samples:
            _copy_state(folder / _LEG_START, folder)
        _forget_leg_start(folder)


def _forget_leg_start(folder: Path) -> None:
    shutil.rmtree((folder / _LEG_START).rename(folder / _DRAFT))  # never seen half removed


def _copy_state(source: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    for name in _TRACKER_STATE:
        if (source / name).exists():
            copy_whole(source / name, target / name)
        else:
            (target / name).unlink(missing_ok=True)


@contextmanager
def _without_requests(folder: Path) -> Iterator[None]:
    """Clear what a killed loop has left, and keep a training's own stops out of the loop's log."""

    def is_news(record: logging.LogRecord) -> bool:
        return record.msg != STOPPED

    for request in (PAUSE, STOP):
        (folder / request).unlink(missing_ok=True)
    log = logging.getLogger(run_folder.__name__)
    log.addFilter(is_news)
    try:
        yield
    finally:
        log.removeFilter(is_news)
        (folder / STOP).unlink(missing_ok=True)


@contextmanager
def _passing_on_calls(iteration: Iteration, folder: Path) -> Iterator[threading.Event]:
    """Stop the training in `folder` when the loop is called, rather than an epoch later."""
    is_over, was_called = threading.Event(), threading.Event()

    def watch() -> None:
        while not is_over.wait(_LOOK_EVERY):
            if iteration.run.is_called:
                was_called.set()
                (folder / STOP).touch()
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield was_called
    finally:
        is_over.set()
        watcher.join()
