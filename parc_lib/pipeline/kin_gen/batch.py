"""A run of stage 2: every motion id that is not done yet, on all cores."""

import logging
import time
import uuid
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import closing
from functools import lru_cache, partial
from typing import Any

from parc_lib.character.skeleton import Character
from parc_lib.errors import ParcError
from parc_lib.generator.checkpoint_folder import find_checkpoint
from parc_lib.generator.model import MotionGenerator
from parc_lib.pipeline.cluster import check_scheduler
from parc_lib.pipeline.kin_gen.layout import dataset_folder, results_of, run_folder
from parc_lib.pipeline.kin_gen.motions import Outcome, load_models, make_motion
from parc_lib.pipeline.kin_gen.reuse import batch_inputs, clear_the_way
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.kin_gen.tasks import Sources
from parc_lib.pipeline.threads import one_thread_here
from parc_lib.pipeline.workers import map_jobs
from parc_lib.storage.config_paths import resolve_path
from parc_lib.storage.fingerprints import Inputs, fingerprint_of
from parc_lib.storage.machine import usable_cores
from parc_lib.storage.ownership import foreign_files, refuse_to_replace
from parc_lib.storage.run_folder import RunFolder, open_run
from parc_lib.training.devices import pick_device

_log = logging.getLogger(__name__)
_HOPELESS = 2  # motion ids that fail before any has succeeded


def generate_motions(
    settings: KinGenSettings,
    workers: int | None = None,
    on_progress: Callable[[float, str], None] | None = None,
    *,
    scheduler: str | None = None,
    sources: Sources | None = None,
    on_waiting: Callable[[], None] | None = None,
) -> dict[str, Any]:
    """Make the batch's missing motions, and sum up the run.

    Neither `workers` nor a Dask `scheduler` changes the clips. `on_waiting` may raise to give up.
    Workers are spawned, so a script that calls this needs an `if __name__ == "__main__"` guard.
    """
    settings.check()
    check_scheduler(scheduler)
    settings = _pinned(settings, is_remote=scheduler is not None)
    # Refuse a faulty file before anything is written.
    _, generator = load_models(settings.changed(device="cpu"))
    refuse_to_replace(foreign_files(run_folder(settings), settings, "procgen_mode"))
    inputs = batch_inputs(settings, sources)
    total, show = settings.num_new_motions, on_progress or (lambda share, note: None)
    with open_run(run_folder(settings)) as run:
        pending = clear_the_way(run, settings, sources, generator.name if generator else "")
        done = skipped = total - len(pending)
        if skipped:
            _log.info("%d of %d motions are done already.", skipped, total)
        if pending:
            _begin(run, settings, inputs, pending)
        show(done / total, f"{done} of {total} motions")
        failed: list[Outcome] = []
        stamp = fingerprint_of(inputs)
        outcomes = _outcomes(settings, stamp, pending, workers, scheduler, sources, on_waiting)
        with closing(outcomes):
            for outcome in outcomes:
                run.record(_row(outcome))
                done += outcome.made
                if not outcome.made:
                    failed.append(outcome)
                    if not done and len(failed) == min(_HOPELESS, total):
                        raise ParcError(f"No terrain succeeds, so giving up. {_why(failed)}")
                    _log.warning("Motion %d is left out. %s", outcome.motion_id, _why([outcome]))
                note = f"{done} of {total} motions" + f", {len(failed)} given up" * bool(failed)
                show((done + len(failed)) / total, note)
    files = [file for one in settings.motion_ids for file in results_of(settings, one)]
    return {
        "folder": str(dataset_folder(settings)),
        "run": str(run.path),
        "motions": done,
        "made": done - skipped,
        "failed": [outcome.motion_id for outcome in failed],
        "files": [str(file) for file in files if file.exists()],
    }


def _pinned(settings: KinGenSettings, is_remote: bool) -> KinGenSettings:
    """Choose the checkpoint and the device once: training may be adding to that folder."""
    model, device = settings.mdm_model_path, settings.generator_device
    return settings.changed(
        mdm_model_path=find_checkpoint(model) if model and not settings.only_gen else model,
        device=device if is_remote else str(pick_device(device)),
    )


def _for_any_folder(settings: KinGenSettings) -> KinGenSettings:
    """A cluster's workers have working folders and environments of their own."""
    if settings.procgen_mode == "FILE":
        terrain = resolve_path(str(settings.input_terrain_path)).absolute()
        settings = settings.changed(input_terrain_path=str(terrain))
    return settings.anchored().changed(opt=settings.opt.anchored())


def _begin(run: RunFolder, settings: KinGenSettings, inputs: Inputs, pending: list[int]) -> None:
    run.describe(settings, inputs)
    redone = set(pending)
    run.rewrite([row for row in run.rows() if row["motion_id"] not in redone])
    if settings.opt.use_wandb:
        run.copy_to_wandb("kin-gen", settings)


def _outcomes(
    settings: KinGenSettings,
    stamp: str,
    pending: list[int],
    workers: int | None,
    scheduler: str | None,
    sources: Sources | None,
    on_waiting: Callable[[], None] | None,
) -> Generator[Outcome, None, None]:
    workers = min(workers or (usable_cores() if settings.device == "cpu" else 1), len(pending))
    if workers > 1 or scheduler is not None:
        make = partial(_make_in_worker, _for_any_folder(settings), sources, stamp, uuid.uuid4())
        yield from map_jobs(make, pending, workers, scheduler, run_folder(settings), on_waiting)
        return
    models = load_models(settings)
    with one_thread_here():
        yield from (
            make_motion(settings, motion_id, *models, sources, stamp) for motion_id in pending
        )


@lru_cache(maxsize=2)
def _models_of_this_worker(
    settings: KinGenSettings, _run: uuid.UUID
) -> tuple[Character, MotionGenerator | None]:
    """A cluster's worker outlives a run, and the next may find another model in the same file."""
    return load_models(settings)


def _make_in_worker(
    settings: KinGenSettings, sources: Sources | None, stamp: str, run: uuid.UUID, motion_id: int
) -> Outcome:
    return make_motion(settings, motion_id, *_models_of_this_worker(settings, run), sources, stamp)


def _row(outcome: Outcome) -> dict[str, Any]:
    best = outcome.scores[0].as_dict() if outcome.scores else {}
    return {
        "motion_id": outcome.motion_id,
        "made": outcome.made,
        "attempts": outcome.attempts,
        "seconds": outcome.seconds,
        "time": time.time(),
        "clean": sum(scores.is_clean() for scores in outcome.scores),
        "failures": dict(outcome.failures),
        **best,
    }


def _why(failed: list[Outcome]) -> str:
    failures = sum((outcome.failures for outcome in failed), Counter[str]())
    counts = "; ".join(f"{count} {reason}" for reason, count in failures.most_common())
    attempts = sum(outcome.attempts for outcome in failed)
    if not attempts:
        return f"{counts}. Loosen astar, or make the terrain easier."
    return (
        f"None of {attempts} terrains gave top_k candidates that pass: {counts}. "
        "Loosen the thresholds, make the terrain easier, or raise max_attempts."
    )
