"""Where a training run starts: afresh, from a given generator, or from its own last checkpoint."""

import logging
from collections.abc import Callable
from itertools import compress
from pathlib import Path

import numpy as np
import torch

from parc_lib.character.mjcf import character_in
from parc_lib.dataset.builder import BuilderSettings, create_dataset
from parc_lib.errors import InputError
from parc_lib.generator.bank import load_bank
from parc_lib.generator.checkpoint_folder import find_checkpoint
from parc_lib.generator.features import FeatureLayout
from parc_lib.generator.learner import Learner
from parc_lib.generator.model import MotionGenerator, load_generator, read_checkpoint
from parc_lib.generator.model_settings import ModelSettings
from parc_lib.generator.repertoire import Repertoire
from parc_lib.generator.settings import TrainingSettings
from parc_lib.generator.statistics_file import read_statistics, write_statistics
from parc_lib.generator.windows import WindowSampler
from parc_lib.storage.ownership import is_run, refuse_to_replace
from parc_lib.storage.progress import Progress
from parc_lib.training.checkpoints import FINAL, LATEST, NUMBERED
from parc_lib.training.ranks import ALONE, Ranks
from parc_lib.training.resuming import Resuming, belongs_to

_log = logging.getLogger(__name__)
_NETWORK_KEYS = [key for key in ModelSettings.model_fields if key != "dropout"]
# The inputs that a trained network can gain, and the keys that change with each.
_GAINS = {"use_aims": ("aimed_bodies", "heading_style"), "use_direction": ("noise_shift",)}
_LEAST_TURN_DEVIATION = 0.1
_FREE_TO_CHANGE = {"epochs", "epochs_per_checkpoint", "device", "use_wandb", "output_dir"}
_FREE_TO_CHANGE |= {"input_model_path", "sampler_save_filepath", "sampler_stats_filepath"}
_FREE_TO_CHANGE |= {"mixed_precision"}
RESUMING = Resuming(
    "motion_lib_file", "input_model_path", "epochs", _FREE_TO_CHANGE, find_checkpoint
)
MakeLessons = Callable[[TrainingSettings, Progress | None], Path]
"""Makes the dataset that teaches `settings.teach`, which takes packages above this one."""


def prepare_learner(
    settings: TrainingSettings,
    on_progress: Progress | None = None,
    ranks: Ranks = ALONE,
    make_lessons: MakeLessons | None = None,
) -> Learner:
    """Everything that can be refused quickly is, before the dataset is prepared."""
    character = character_in(settings.char_file)
    device, source = ranks.device(settings.device), _source(settings)
    ranks.share_of("batch_size", settings.batch_size)
    earlier = load_generator(source, character=character) if source else None
    is_new = not (settings.output_dir / LATEST).exists()
    gains = _gains(earlier, settings) if earlier and is_new else ()
    if earlier:
        settings = _with_network_of(earlier, settings, gains)
    layout = FeatureLayout(character, settings.features)
    statistics = _known_statistics(settings, layout, earlier)

    settings = _with_built_dataset(settings, on_progress, ranks)
    RESUMING.refuse_another_run(settings)
    taught = settings
    if settings.teach:
        if make_lessons is None or ranks.size > 1:
            raise InputError(
                "A move is taught by `parc teach` or `parc train-gen`, in one process."
            )
        taught = settings.changed(motion_lib_file=make_lessons(settings, on_progress))
    bank = load_bank(taught, character, on_progress)
    sampler = WindowSampler(bank, settings, layout, earlier.repertoire if earlier else Repertoire())
    mean, std = statistics or sampler.statistics()
    if (file := settings.sampler_stats_filepath) and not file.exists() and ranks.is_first:
        write_statistics(file, mean, std)
    torch.manual_seed(settings.seed)
    model = MotionGenerator(settings, character, torch.from_numpy(mean), torch.from_numpy(std))
    model.repertoire = sampler.repertoire
    if earlier:
        model.network.load_state_dict(earlier.network.state_dict(), strict=not gains)
    learner = Learner(model.to(device), sampler, settings, ranks)
    if source and not gains:
        _restore(learner, source)
    if not is_run(settings.output_dir):  # PARC's, say
        epoch = learner.step // settings.iters_per_epoch
        numbered = sorted((settings.output_dir / NUMBERED).glob("model_*.ckpt"))
        numbers = (file.stem.removeprefix("model_") for file in numbered)
        later = [number.isdigit() and int(number) > epoch for number in numbers]
        refuse_to_replace(list(compress(numbered, later)))
    return learner


def _gains(earlier: MotionGenerator, settings: TrainingSettings) -> tuple[str, ...]:
    new = [key for key in _GAINS if getattr(settings, key) and not getattr(earlier.settings, key)]
    return tuple(key for gain in new for key in (gain, *_GAINS[gain]))


def _source(settings: TrainingSettings) -> Path | None:
    folder, given = settings.output_dir, settings.input_model_path
    given = given and find_checkpoint(given)
    if (folder / LATEST).exists():
        if given and given.resolve() != (folder / LATEST).resolve():
            _log.warning(
                "%s holds a run already, which goes on from its %s and not from %s.",
                folder,
                LATEST,
                given,
            )
        return folder / LATEST
    has_models = (folder / FINAL).exists() or any((folder / NUMBERED).glob("*.ckpt"))
    if has_models and not (given and belongs_to(folder, given)):
        raise InputError(
            f"{folder} holds checkpoints that a new run would replace. Choose another output_dir, "
            "or go on from one of them with input_model_path."
        )
    return given


def _with_network_of(
    earlier: MotionGenerator, settings: TrainingSettings, but: tuple[str, ...]
) -> TrainingSettings:
    """With the keys that shape `earlier`'s network, `but` for those that it is to gain."""
    theirs, ours = earlier.settings.model_dump(), settings.model_dump()
    if earlier.settings.architecture == "compact":
        theirs |= {key: ours[key] for key in but}
    differing = [key for key in _NETWORK_KEYS if theirs[key] != ours[key]]
    if differing and settings.input_model_path is None:
        raise InputError(
            f"{settings.output_dir} holds a run with another {', '.join(differing)}. "
            "Choose another output_dir, or resume with the config.yaml there."
        )
    if overruled := [key for key in differing if key in settings.model_fields_set]:
        _log.warning(
            "The network is that of %s, with its own %s.", earlier.name, ", ".join(overruled)
        )
    if "dropout" in settings.model_fields_set:
        del theirs["dropout"]
    return settings.changed(**theirs)


def _known_statistics(
    settings: TrainingSettings, layout: FeatureLayout, earlier: MotionGenerator | None
) -> tuple[np.ndarray, np.ndarray] | None:
    file, shape = settings.sampler_stats_filepath, (settings.window_frames, layout.size)
    stored = read_statistics(file, shape) if file and file.exists() else None
    if earlier is None:
        return stored
    own = earlier.mean.numpy(), earlier.std.numpy()
    if settings.heading_style != earlier.settings.heading_style:
        # The old heading held a number of the root's rotation at 0, which the new one does not.
        turn = own[1][:, layout.slices["ROOT_ROT"]]
        turn[:] = np.maximum(turn, _LEAST_TURN_DEVIATION)
    if stored and not np.allclose(stored, own, atol=1e-4):
        _log.warning("%s keeps its own statistics, which differ from %s.", earlier.name, file)
    return own


def _with_built_dataset(
    settings: TrainingSettings, on_progress: Progress | None, ranks: Ranks
) -> TrainingSettings:
    if settings.create_dataset_config is None:
        return settings
    builder = BuilderSettings.from_config(settings.create_dataset_config)
    listing = create_dataset(builder, on_progress) if ranks.is_first else builder.save_path
    sources = settings.motion_lib_file
    if sources and listing.resolve() not in map(Path.resolve, sources):
        _log.warning("%s is written, but motion_lib_file names another dataset.", listing)
    override = settings.override_old_hf_mask_inds or builder.override_old_hf_mask_inds
    return settings.changed(motion_lib_file=sources or listing, override_old_hf_mask_inds=override)


def _restore(learner: Learner, source: Path) -> None:
    if state := read_checkpoint(source)["training"]:
        # Another run's finished model starts a new schedule; anything else is interrupted work.
        is_finished = state["step"] >= min(state["total_steps"], learner.total_steps)
        is_own = belongs_to(learner.settings.output_dir, source)
        learner.restore(state, 0 if is_finished and not is_own else state["step"])
    _log.info("Going on from %s at step %d of %d.", source, learner.step, learner.total_steps)
