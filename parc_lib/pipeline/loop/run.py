"""Run every stage of every iteration that is not done yet."""

import csv
import io
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import InputError
from parc_lib.generator.checkpoint_folder import find_checkpoint as find_generator
from parc_lib.generator.devices import pick_device
from parc_lib.generator.launch import read_launch
from parc_lib.generator.model import SHIPPED_GENERATOR, load_generator
from parc_lib.generator.settings import TrainingSettings
from parc_lib.pipeline.loop import clips, measuring, trainings
from parc_lib.pipeline.loop.iteration import Interrupted, Iteration, Result
from parc_lib.pipeline.loop.layout import IterationFolder, Stage
from parc_lib.pipeline.loop.settings import LoopSettings
from parc_lib.pipeline.loop.state import COLUMNS, TITLES, is_loop, read_loop
from parc_lib.pipeline.record.clips import character_in
from parc_lib.storage.run_folder import RunFolder, open_run
from parc_lib.storage.whole import remove_drafts, write_text_whole, write_whole
from parc_lib.tracker.checkpoint import find_checkpoint as find_policy
from parc_lib.tracker.checkpoint import load_checkpoint
from parc_lib.tracker.policy import SHIPPED_POLICY
from parc_lib.tracker.training.settings import TrackerTrainingSettings

_log = logging.getLogger(__name__)
_WRITE_EVERY = 1.0  # s
_FREE_TO_CHANGE = {"output_dir", "iterations", "closing_training", "evaluation", "review"}
_FREE_TO_CHANGE |= {"device", "workers", "scheduler"}
Step = Callable[[Iteration], Result]
Progress = Callable[[int, Stage, float, str], None]  # the iteration, its stage, share done, a note
STEPS: Mapping[Stage, Step] = {
    "train_gen": trainings.train_generator,
    "kin_gen": clips.generate,
    "train_tracker": trainings.train_tracker,
    "record": clips.record,
    "review": clips.review,
    "add": clips.add,
    "evaluate": measuring.evaluate,
}


def run_loop(
    settings: LoopSettings,
    steps: Mapping[Stage, Step] | None = None,
    on_progress: Progress | None = None,
) -> dict[str, Any]:
    """Go on from wherever the loop in `output_dir` stopped. `steps` replace some of `STEPS`.

    Workers are spawned, so a script that calls this needs an `if __name__ == "__main__"` guard.
    """
    settings.check()
    if read_launch().world_size > 1:
        raise InputError(
            "The loop is one process. Give its trainings' configs to torchrun instead."
        )
    if unknown := set(steps or ()) - set(STEPS):
        raise InputError(f"There is no step '{min(unknown)}', only {', '.join(STEPS)}.")
    settings, steps = settings.with_absolute_paths(), {**STEPS, **(steps or {})}
    folder = settings.output_dir
    if (folder / "config.yaml").exists() and not is_loop(folder):
        raise InputError(f"{folder} holds a config.yaml that the loop's own would replace.")
    first_models = _checked_inputs(settings)
    with open_run(folder) as run:
        run.warn_of_changes(settings, _FREE_TO_CHANGE)
        run.describe(settings)
        for copy, model in first_models.items():
            with write_whole(copy) as stream:
                stream.write(model.read_bytes())
        with run.obeying():
            for number, planned in enumerate(settings.plan()):
                iteration = IterationFolder(folder, number)
                for stage in iteration.stages(planned):
                    if stage in planned and not _is_done(settings, iteration, stage):
                        _StageRun(settings, iteration, stage, run, on_progress).finish(steps[stage])
        return _summary(folder) | {"stopped": run.was_stopped}


def _checked_inputs(settings: LoopSettings) -> dict[Path, Path]:
    """Refuse now what would fail hours in. Returns the first models, by where their copies go."""
    list_dataset([*settings.dataset, *settings.tracker_dataset])
    training = settings.stage_settings(TrainingSettings)
    tracking = settings.stage_settings(TrackerTrainingSettings)
    for device in (training.device, tracking.device if settings.physics else "cpu"):
        pick_device(device)
    start = IterationFolder(settings.output_dir, 0)
    if start.policy.exists():
        return {}
    generator = find_generator(settings.generator or SHIPPED_GENERATOR)
    policy = find_policy(settings.policy or SHIPPED_POLICY)
    load_generator(generator, character=character_in(training.char_file))
    senses = load_checkpoint(policy, character_in(tracking.char_file)).senses
    differing = [k for k, one in senses if k != "key_bodies" and one != getattr(tracking.env, k)]
    if differing and settings.physics and not settings.from_scratch:
        raise InputError(
            f"{policy} was trained with another env.{', env.'.join(differing)} than "
            "train_tracker_config has. Match them, or set from_scratch."
        )
    return {start.generator: generator, start.policy: policy}


def _inputs_of(settings: LoopSettings, folder: IterationFolder, stage: Stage) -> Any:
    """Only an evaluation is ever redone: no other stage depends on it."""
    if stage != "evaluate":
        return None
    models = [one.relative_to(folder.loop).as_posix() for one in (folder.generator, folder.policy)]
    return settings.evaluation.model_dump(mode="json") | {"models": models}


def _is_done(settings: LoopSettings, folder: IterationFolder, stage: Stage) -> bool:
    entry = folder.entries().get(stage, {})
    return bool(entry.get("done")) and entry.get("inputs") == _inputs_of(settings, folder, stage)


class _StageRun:
    """Keeps `stages.json` up to date while a step works."""

    def __init__(
        self,
        settings: LoopSettings,
        folder: IterationFolder,
        stage: Stage,
        run: RunFolder,
        on_progress: Progress | None,
    ) -> None:
        self._iteration = Iteration(settings, folder, run, self._show)
        self._stage, self._on_progress = stage, on_progress
        earlier = folder.entries().get(stage, {})
        self._began = time.monotonic() - earlier.get("seconds", 0.0)
        self._share = 0.0 if earlier.get("done") else earlier.get("share", 0.0)
        self._note, self._written = "", -_WRITE_EVERY

    def finish(self, step: Step) -> None:
        iteration, stage, result = self._iteration, self._stage, None
        while result is None:
            self._began += iteration.run.attend()
            self._show(self._share, "starting")
            with suppress(Interrupted):
                result = dict(step(iteration))
        remove_drafts(iteration.folder.of(stage), below=True)
        note, inputs = (
            result.pop("note", ""),
            _inputs_of(iteration.settings, iteration.folder, stage),
        )
        self._write({"done": True, "share": 1.0, "note": note, "result": result, "inputs": inputs})
        iteration.run.record(
            {"iteration": iteration.number, "stage": stage, "time": time.time(), **result}
        )
        if stage == "evaluate":
            _write_table(iteration.folder.loop)
        _log.info("Iteration %d. %s: %s.", iteration.number, TITLES[stage], note or "done")

    def _show(self, share: float, note: str) -> None:
        if note != self._note and time.monotonic() - self._written >= _WRITE_EVERY:
            self._share, self._note = share, note
            self._write({"share": share, "note": note})
        if self._on_progress:
            self._on_progress(self._iteration.number, self._stage, share, note)

    def _write(self, entry: dict[str, Any]) -> None:
        self._written = time.monotonic()
        seconds = self._written - self._began
        self._iteration.folder.write_entry(self._stage, entry | {"seconds": seconds})


def _write_table(folder: Path) -> None:
    text, keys = io.StringIO(), ["iteration", *(column.key for column in COLUMNS)]
    table = csv.DictWriter(text, [*keys, "terrains", "clips", "tracked"], extrasaction="ignore")
    table.writeheader()
    table.writerows(read_loop(folder).table)
    write_text_whole(folder / "table.csv", text.getvalue())


def _summary(folder: Path) -> dict[str, Any]:
    state = read_loop(folder)
    last = IterationFolder(folder, state.iterations[-1].number)
    iterations: list[dict[str, Any]] = [
        {"iteration": one.number}
        | {s.name: {**s.result, "seconds": s.seconds} for s in one.stages if s.state == "done"}
        for one in state.iterations
    ]
    _write_table(folder)
    return {
        "run": str(folder),
        "generator": str(last.generator),
        "policy": str(last.policy),
        "added": sum(one.get("add", {}).get("clips", 0) for one in iterations[1:]),
        "iterations": iterations,
        "table": state.table,
        "overall": state.table[-1] if state.table else None,
    }
