"""A training run: prepare, then learn, try, report and save until it is done or told to stop."""

import logging
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import fmean
from typing import Any, NamedTuple

import torch
from threadpoolctl import threadpool_limits

from parc_lib.errors import ParcError
from parc_lib.storage.machine import keep_freed_memory, usable_cores
from parc_lib.storage.progress import Progress
from parc_lib.storage.run_folder import RunFolder
from parc_lib.storage.whole import remove_drafts
from parc_lib.tracker.checkpoint import BEST
from parc_lib.tracker.learning.learner import Abandoned
from parc_lib.tracker.learning.optimisers import NotFinite
from parc_lib.tracker.training.parc_files import write_parc_files
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from parc_lib.tracker.training.starting import RESUMING, prepare_trainee
from parc_lib.tracker.training.trainee import Trainee
from parc_lib.tracker.training.trials import ROLLOUTS, Trials
from parc_lib.training.checkpoints import LATEST
from parc_lib.training.ranks import Ranks
from parc_lib.training.shared_run import SharedRun, open_shared_run

_log = logging.getLogger(__name__)
_REPORT_EVERY, _SAVE_EVERY = 3.0, 60.0  # s
_MOST_REJECTED, _AMONG_STEPS = 5, 50
_SUMMED_UP = ("trial_success", "trial_error", "held_out_success", "held_out_error")
Report = dict[str, Any]


def train_tracker(
    settings: TrackerTrainingSettings,
    on_report: Callable[[Report], None] | None = None,
    on_preparing: Progress | None = None,
    *,
    accept_finished: bool = False,
) -> Report:
    """Train into `settings.output_dir`, going on from where an earlier run there stopped.

    `on_report` gets each row of `metrics.jsonl`. The result sums up the run.
    Under `torchrun` every process calls this, and only the first reports.
    A run that has finished with other settings is an error, unless `accept_finished`.
    """
    settings.check()
    keep_freed_memory()
    loop = None
    with (
        open_shared_run(settings.output_dir) as shared,
        _on_threads(settings.threads, shared.ranks) as threads,
    ):
        run, ranks = shared.folder, shared.ranks
        with run.obeying():
            attending = run.attending(on_preparing)
            trainee = shared.prepare(
                lambda: prepare_trainee(settings, threads, attending, ranks),
                writes=settings.create_dataset_config is not None,
            )
            learner = trainee.learner
            ranks.check_same_start(learner.samples, learner.actor.log_std.device)
            ranks.copy_first([*learner.actor.parameters(), *learner.critic.parameters()])
            loop = _Loop(trainee, shared, threads, on_report)
            if trainee.is_finished:
                if not accept_finished:
                    shared.on_first(lambda: RESUMING.refuse_another_result(trainee.settings))
                _log.warning(
                    "The run in %s has finished already, at %d samples. To train on, raise "
                    "max_samples; to start anew, choose another output_dir.",
                    run.path,
                    trainee.samples,
                )
            else:
                shared.on_first(lambda: _begin(trainee, run))
                loop.train()
        outcome = {"run": str(settings.output_dir), "stopped": run.was_stopped}
        return outcome | (loop.summary() if loop and ranks.is_first else {})


@contextmanager
def _on_threads(wanted: int, ranks: Ranks) -> Iterator[int]:
    """BLAS's own threads would spin on the cores that the simulator needs."""
    before = torch.get_num_threads()
    if ranks.size > 1:  # torchrun would leave each with one thread
        wanted = wanted or max(usable_cores() // ranks.neighbours, 1)
    torch.set_num_threads(wanted or before)
    try:
        with threadpool_limits(1, "blas"):
            yield wanted or before
    finally:
        torch.set_num_threads(before)


def _begin(trainee: Trainee, run: RunFolder) -> None:
    settings = trainee.settings
    if trainee.step:
        run.warn_of_changes(settings, RESUMING.free)
    remove_drafts(run.path / ROLLOUTS)  # opening the run has cleared the folder itself
    run.describe(settings, RESUMING.inputs(settings))
    write_parc_files(settings.env, settings.agent, run.path)
    run.rewind(trainee.step)
    trainee.save()  # a full disk should show now, not after an hour
    held_out = int(trainee.clips.held_out.sum())
    _log.info(
        "Training on %d clips, with %d held out.", len(trainee.clips.clips) - held_out, held_out
    )
    if settings.use_wandb:
        run.copy_to_wandb("train-tracker", settings)


class _Mark(NamedTuple):
    """How far the run had come."""

    samples: int
    seconds: float


class _Loop:
    def __init__(
        self,
        trainee: Trainee,
        shared: SharedRun,
        threads: int,
        on_report: Callable[[Report], None] | None,
    ) -> None:
        self._trainee, self._run, self._on_report = trainee, shared.folder, on_report
        self._shared = shared
        self._trials = Trials(trainee, threads * shared.ranks.neighbours)  # which wait for it
        self._figures: defaultdict[str, list[float]] = defaultdict(list)  # since the last row
        self._rejected: deque[int] = deque(maxlen=_MOST_REJECTED)  # the steps
        self._first = self._reported = self._mark()
        self._saved, self._ticked = trainee.seconds, time.perf_counter()
        trainee.learner.on_step = self._leave_if_called

    def train(self) -> None:
        trainee = self._trainee
        while not trainee.is_finished:
            self._tick()
            self._ticked += self._shared.attend(self._save)
            try:
                self._advance()
            except Abandoned:
                continue
            except NotFinite as error:
                self._reject(error)

    def summary(self) -> Report:
        trainee, folder = self._trainee, self._run.path
        samples = trainee.samples - self._first.samples
        seconds = trainee.seconds - self._first.seconds
        tried: Report = next(
            (row for row in reversed(self._run.rows()) if "trial_success" in row), {}
        )
        return {
            "model": str(folder / (BEST if (folder / BEST).exists() else LATEST)),
            "samples": trainee.samples,
            "samples_taken": samples,
            "samples_per_second": samples / seconds if samples else 0.0,
            **{key: tried.get(key) for key in _SUMMED_UP},
        }

    def _advance(self) -> None:
        figures = self._trainee.iterate()
        self._shared.on_first(lambda: self._take_stock(figures), Abandoned)

    def _take_stock(self, figures: dict[str, float]) -> None:
        trainee = self._trainee
        for name, value in figures.items():
            self._figures[name].append(value)
        if has_trial := trainee.samples >= trainee.next_trial or trainee.is_finished:
            # The last trial is never abandoned: a finished run would not come back to it.
            on_step = (lambda: None) if trainee.is_finished else self._leave_if_called
            self._figures |= {name: [one] for name, one in self._trials.hold(on_step).items()}
            every = trainee.settings.samples_per_trial
            trainee.next_trial = (trainee.samples // every + 1) * every
        self._tick()
        if has_trial or trainee.seconds - self._saved > _SAVE_EVERY:
            self._save()
        elif trainee.seconds - self._reported.seconds > _REPORT_EVERY:
            self._report()

    def _leave_if_called(self) -> None:
        """A pause or a stop does not wait for a long iteration or trial to end."""
        if self._run.is_called:
            raise Abandoned

    def _mark(self) -> _Mark:
        return _Mark(self._trainee.samples, self._trainee.seconds)

    def _tick(self) -> None:
        now = time.perf_counter()
        self._trainee.seconds += now - self._ticked
        self._ticked = now

    def _save(self) -> None:
        self._report()  # first: a resumed run drops a row too many, but cannot make up a lost one
        self._trainee.save()
        self._saved = self._trainee.seconds

    def _report(self) -> None:
        if not self._figures:
            return
        trainee, (samples, seconds) = self._trainee, self._reported
        row = {
            "step": trainee.step,
            "samples": trainee.samples,
            "total_samples": trainee.settings.max_samples,
            "time": time.time(),
            "seconds": trainee.seconds,
            "samples_per_second": (trainee.samples - samples) / (trainee.seconds - seconds),
            **trainee.task.take_figures(),
            **{name: fmean(values) for name, values in self._figures.items()},
        }
        self._figures.clear()
        self._reported = self._mark()
        self._run.record(row)
        if self._on_report:
            self._on_report(row)

    def _reject(self, error: NotFinite) -> None:
        trainee, rejected = self._trainee, self._rejected
        rejected.append(trainee.step)
        _log.warning("The update after %d samples is undone, since %s.", trainee.samples, error)
        if len(rejected) == _MOST_REJECTED and trainee.step - rejected[0] < _AMONG_STEPS:
            raise ParcError(
                f"Training gave up after {_MOST_REJECTED} updates were undone, the last since "
                f"{error}. {trainee.settings.output_dir / LATEST} is the last good checkpoint; "
                "lower agent.optimizer.learning_rate and resume."
            ) from error
        self._figures.clear()
        trainee.task.take_figures()  # which may not be finite either
        trainee.learner.restart_episodes()
