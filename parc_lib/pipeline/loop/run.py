"""Run every stage of every iteration that is not done yet."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parc_lib.character.mjcf import character_in
from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import InputError
from parc_lib.generator.checkpoint_folder import SHIPPED_GENERATOR
from parc_lib.generator.checkpoint_folder import find_checkpoint as find_generator
from parc_lib.generator.model import load_generator
from parc_lib.generator.settings import TrainingSettings
from parc_lib.pipeline.loop import clips, measuring, trainings
from parc_lib.pipeline.loop.layout import IterationFolder, Stage
from parc_lib.pipeline.loop.reuse import loop_inputs, refuse_another_loop
from parc_lib.pipeline.loop.settings import LoopSettings
from parc_lib.pipeline.loop.stage_run import Progress, StageRun, Step, is_done, write_table
from parc_lib.pipeline.loop.state import read_loop
from parc_lib.storage.run_folder import open_run
from parc_lib.storage.whole import copy_whole
from parc_lib.tracker.checkpoint import find_checkpoint as find_policy
from parc_lib.tracker.checkpoint import load_checkpoint
from parc_lib.tracker.policy import SHIPPED_POLICY
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from parc_lib.training.devices import pick_device
from parc_lib.training.launch import read_launch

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
    first_models, inputs = _checked_inputs(settings), loop_inputs(settings)
    refuse_another_loop(settings, inputs)  # outside the run, which would then count as crashed
    with open_run(folder) as run:
        run.describe(settings, inputs)
        for copy, model in first_models.items():
            copy_whole(model, copy)
        with run.obeying():
            for number, planned in enumerate(settings.plan()):
                iteration = IterationFolder(folder, number)
                for stage in iteration.stages(planned):
                    if stage in planned and not is_done(settings, iteration, stage):
                        StageRun(settings, iteration, stage, run, on_progress).finish(steps[stage])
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
    env = tracking.env.acting_like(senses)
    differing = [k for k, one in senses if k != "key_bodies" and one != getattr(env, k)]
    if differing and settings.physics and not settings.from_scratch:
        raise InputError(
            f"{policy} was trained with another env.{', env.'.join(differing)} than "
            "train_tracker_config has. Match them, or set from_scratch."
        )
    return {start.generator: generator, start.policy: policy}


def _summary(folder: Path) -> dict[str, Any]:
    state = read_loop(folder)
    last = IterationFolder(folder, state.iterations[-1].number)
    iterations: list[dict[str, Any]] = [
        {"iteration": one.number}
        | {s.name: {**s.result, "seconds": s.seconds} for s in one.stages if s.state == "done"}
        for one in state.iterations
    ]
    write_table(folder)
    return {
        "run": str(folder),
        "generator": str(last.generator),
        "policy": str(last.policy),
        "added": sum(one.get("add", {}).get("clips", 0) for one in iterations[1:]),
        "iterations": iterations,
        "table": state.table,
        "overall": state.table[-1] if state.table else None,
    }
