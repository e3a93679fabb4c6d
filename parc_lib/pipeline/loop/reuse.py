"""Whether the stages that a loop's folder has finished were run on the inputs that it has now."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from parc_lib.dataset.listing import dataset_fingerprint, list_dataset
from parc_lib.errors import InputError
from parc_lib.generator.checkpoint_folder import SHIPPED_GENERATOR
from parc_lib.generator.checkpoint_folder import find_checkpoint as find_generator
from parc_lib.generator.settings import TrainingSettings
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.kin_gen.terrains import source_files, terrain_inputs
from parc_lib.pipeline.loop.layout import IterationFolder, Stage
from parc_lib.pipeline.loop.settings import LoopSettings
from parc_lib.pipeline.record.settings import RecordSettings
from parc_lib.storage.fingerprints import Inputs, differences, fingerprint_of, inputs_of
from parc_lib.storage.run_folder import CONFIG, read_inputs
from parc_lib.storage.stage_config import StageSettings
from parc_lib.tracker.checkpoint import find_checkpoint as find_policy
from parc_lib.tracker.policy import SHIPPED_POLICY
from parc_lib.tracker.training.settings import TrackerTrainingSettings

_AS_WRITTEN = "config.yaml"  # among the inputs: by this an edit of the loop's own config shows
_WHERE_IT_RUNS = ("device", "threads", "backend", "search_gpu", "use_wandb", "mixed_precision")
_STAGES: dict[Stage, tuple[type[StageSettings], tuple[str, ...]]] = {
    "train_gen": (TrainingSettings, ("from_scratch", "new_class_weight", "rehearsal")),
    "kin_gen": (KinGenSettings, ("terrains", "terrain_share")),
    "train_tracker": (
        TrackerTrainingSettings,
        ("tracker_dataset", "tracker_uses_dataset", "tracker_leg"),
    ),
    "record": (RecordSettings, ()),
}
"""Each stage's config, and the keys of the loop's that it is the first to depend on."""


def loop_inputs(settings: LoopSettings) -> Inputs:
    stages = {stage: settings.stage_settings(kind) for stage, (kind, _) in _STAGES.items()}
    kin_gen = settings.stage_settings(KinGenSettings)
    on_files = [kin_gen.changed(input_terrain_path=str(one)) for one in settings.terrains]
    inputs = inputs_of(
        settings,
        dataset=_dataset(settings, settings.dataset),
        tracker_dataset=_dataset(settings, settings.tracker_dataset),
        terrains=[terrain_inputs(file) for one in on_files for file in source_files(one)],
    )
    for stage, config in stages.items():
        values, given = dict(config), dict[str, object]()
        without = [*_WHERE_IT_RUNS, "keep_failures"]
        if isinstance(config, KinGenSettings):
            files = source_files(config) if config.procgen_mode == "FILE" else []
            given["input_terrain_path"] = list(map(terrain_inputs, files))
            given["char_model"] = config.opt.char_model
            without += ["max_attempts", "opt.device", "opt.use_wandb", "opt.char_model"]
        else:
            given["char_file"] = values["char_file"]
        inputs |= {f"{stage}.{k}": v for k, v in inputs_of(config, without, **given).items()}
    return inputs | {_AS_WRITTEN: fingerprint_of(settings.as_yaml())}


def refuse_another_loop(settings: LoopSettings, inputs: Inputs) -> None:
    """Every stage builds on those before it, so finished ones cannot be made again one by one.

    An edit of the loop's own config.yaml asks for a change from here on, and gets it.
    """
    folder = settings.output_dir
    before, own = read_inputs(folder), _own_config(folder)
    is_steered = own is not None and _is_steered(settings, own, before)
    if before is None and own is not None:
        with suppress(InputError):  # the first release kept only paths, which may be gone
            before = loop_inputs(own)
    changed = differences(before or {}, inputs)
    # A model that is named as before may have been trained on since: the loop has its copy.
    if models := [key for key in _other_models(settings) if key in changed]:
        raise InputError(
            f"{folder} holds a loop that began with another {' and '.join(models)}. "
            "Choose another output_dir."
        )
    used = _used_keys(settings)
    changed = [key for key in changed if re.sub(r"\..*", ".", key) in used]
    if changed and not is_steered:
        raise InputError(
            f"{folder} holds a loop with another {', '.join(changed)}. Choose another output_dir. "
            f"To change only stages that are still to come, edit {folder / CONFIG} and give that "
            "as the config."
        )


def _is_steered(settings: LoopSettings, own: LoopSettings, before: Inputs | None) -> bool:
    flags = ("output_dir", "iterations", "workers", "scheduler", "device", "review")
    is_own = (
        settings.changed(**{key: getattr(own, key) for key in flags}).as_yaml() == own.as_yaml()
    )
    is_edited = (before or {}).get(_AS_WRITTEN) != fingerprint_of(own.as_yaml())
    return is_own and is_edited and _has_work_left(settings)


def _own_config(folder: Path) -> LoopSettings | None:
    with suppress(InputError):
        return LoopSettings.load(folder / CONFIG).with_absolute_paths()
    return None


def _dataset(settings: LoopSettings, sources: tuple[Path, ...]) -> str:
    """Without what the loop has made, in case it lies in its dataset."""
    made = [one.resolve() for one in settings.output_dir.glob("iter_*")]
    entries = list_dataset(sources)
    return dataset_fingerprint(
        [one for one in entries if not any(map(one.file.resolve().is_relative_to, made))]
    )


def _other_models(settings: LoopSettings) -> Iterator[str]:
    """Those that differ from the loop's copies of its first ones."""
    start = IterationFolder(settings.output_dir, 0)
    for key, copy, find, shipped in (
        ("generator", start.generator, find_generator, SHIPPED_GENERATOR),
        ("policy", start.policy, find_policy, SHIPPED_POLICY),
    ):
        given = getattr(settings, key) or shipped
        can_tell = start.policy.exists() and given.exists()
        if can_tell and fingerprint_of(find(given)) != fingerprint_of(copy):
            yield key


def _used_keys(settings: LoopSettings) -> set[str]:
    """Those that a finished stage has depended on. `stage.` stands for all of a stage's config."""
    used: set[str] = set()
    for folder in settings.output_dir.glob("iter_*"):
        if not (number := folder.name.removeprefix("iter_")).isdigit():
            continue
        iteration = IterationFolder(settings.output_dir, int(number))
        for stage, (_, keys) in _STAGES.items():
            if iteration.result(stage) is not None:
                used |= {"seed", "dataset", f"{stage}.", *keys}
        if iteration.result("kin_gen") is not None:
            used.add("motions" if iteration.number else "starting_motions")
        if iteration.number and iteration.result("add") is not None:
            used.add("physics")
    return used


def _has_work_left(settings: LoopSettings) -> bool:
    for number, planned in enumerate(settings.plan()):
        iteration = IterationFolder(settings.output_dir, number)
        left = (one for one in iteration.stages(planned) if iteration.result(one) is None)
        if set(left) - {"evaluate"}:
            return True
    return False
