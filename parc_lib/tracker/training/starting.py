"""Where a run starts: afresh, from a given policy, or from its own last checkpoint."""

import logging
from pathlib import Path

import numpy as np

from parc_lib.character.mjcf import character_in
from parc_lib.character.skeleton import Character
from parc_lib.dataset.builder import BuilderSettings, create_dataset
from parc_lib.errors import InputError
from parc_lib.physics.backends import choose_warp_device
from parc_lib.storage.progress import Progress
from parc_lib.storage.shipped import PRESETS
from parc_lib.tracker.checkpoint import (
    BEST,
    Checkpoint,
    find_checkpoint,
    load_checkpoint,
    unfit_weights,
)
from parc_lib.tracker.learning.algorithms import make_learner
from parc_lib.tracker.learning.learner import set_apart
from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.task.settings import SenseSettings
from parc_lib.tracker.task.tracking import TrackingTask, check_task
from parc_lib.tracker.training.clips import load_clips
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from parc_lib.tracker.training.trainee import Trainee
from parc_lib.tracker.training.trials import PARC_MODEL
from parc_lib.training.checkpoints import LATEST
from parc_lib.training.ranks import ALONE, Ranks
from parc_lib.training.resuming import Resuming

_log = logging.getLogger(__name__)
_SHAPE = ("actor_net", "critic_net", "activation", "action_gain")
_FREE_TO_CHANGE = {"max_samples", "samples_per_trial", "device", "threads", "use_wandb"}
_FREE_TO_CHANGE |= {"output_dir", "in_model_file", "backend"}
RESUMING = Resuming(
    "dataset_file", "in_model_file", "max_samples", _FREE_TO_CHANGE, find_checkpoint
)


def prepare_trainee(
    settings: TrackerTrainingSettings, threads: int, on_progress: Progress, ranks: Ranks = ALONE
) -> Trainee:
    """Everything that can be refused quickly is, before the dataset is prepared."""
    character = character_in(settings.char_file)
    check_task(character, settings.env)
    device, source = ranks.device(settings.device), _source(settings)
    warp_device = choose_warp_device(settings.backend, str(device))
    count = ranks.share_of("num_envs", settings.num_envs)
    is_resumed = source == settings.output_dir / LATEST
    if source:
        earlier = load_checkpoint(source, character)
        if (env := settings.env.acting_like(earlier.senses)) != settings.env:
            taken = [f"env.{key} {one}" for key, one in env if one != getattr(settings.env, key)]
            _log.warning("As in %s, the run has %s.", source, " and ".join(taken))
            settings = settings.changed(env=env)
        _refuse_other_senses(earlier.senses, settings.env, character, source)
        if is_resumed:
            _refuse_other_run(earlier, settings)
        settings = _with_networks_of(earlier, settings, source)

    settings = _with_dataset(settings, on_progress, ranks)
    RESUMING.refuse_another_run(settings.anchored())
    clips = load_clips(settings, character, on_progress)
    motions = Motions(clips.clips, character, settings.physics)
    for share in motions.designing() if settings.env.actions == "regulated" else ():
        on_progress(share, "designing the regulator")
    on_progress(1.0, "starting the simulator")
    rng = np.random.default_rng([settings.seed, 1])  # apart from the learner's
    set_apart(rng, ranks)
    task = TrackingTask(motions, clips.weights, settings.env, count, rng, threads, warp_device)
    learner = make_learner(task, settings.agent, device, settings.seed, ranks)
    trainee = Trainee(settings.anchored(), clips, task, learner)
    if source:
        try:
            trainee.go_on_from(earlier, is_resumed)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise unfit_weights(source) from error
        _log.info("Going on from %s, with %d samples behind it.", source, learner.samples)
    return trainee


def _source(settings: TrackerTrainingSettings) -> Path | None:
    folder, given = settings.output_dir, settings.in_model_file
    if (folder / LATEST).exists():
        if given:
            _log.info("%s holds a run already, so in_model_file is not read.", folder)
        return folder / LATEST
    given = given and find_checkpoint(given)
    is_own = given is not None and given.resolve().parent == folder.resolve()
    if not is_own and any((folder / name).exists() for name in (BEST, PARC_MODEL)):
        raise InputError(
            f"{folder} holds a model that a new run would replace. Choose another output_dir, "
            "or go on from that model with in_model_file."
        )
    return given


def _refuse_other_senses(
    theirs: SenseSettings, ours: SenseSettings, character: Character, source: Path
) -> None:
    usual = tuple(character.body_names[body] for body in character.hands + character.feet)
    before, now = (dict(one) | {"key_bodies": one.key_bodies or usual} for one in (theirs, ours))
    differences = [
        f"env.{key} is {before[key]} there and {now[key]} here"
        for key in SenseSettings.model_fields
        if before[key] != now[key]
    ]
    if differences:
        raise InputError(
            f"{source} was trained with other observations or actions: {'; '.join(differences)}."
        )


def _refuse_other_run(earlier: Checkpoint, settings: TrackerTrainingSettings) -> None:
    theirs, ours = earlier.agent, settings.agent
    keys = [f"model.{key}" for key in _SHAPE if dict(theirs.model)[key] != dict(ours.model)[key]]
    keys = [] if settings.in_model_file else keys  # the shape never was this config's
    keys += ["agent_name"] * (theirs.agent_name != ours.agent_name)
    if keys:
        raise InputError(
            f"{settings.output_dir} holds a run with another agent.{', agent.'.join(keys)}. "
            "Choose another output_dir, or resume with the config.yaml there."
        )


def _with_networks_of(
    earlier: Checkpoint, settings: TrackerTrainingSettings, source: Path
) -> TrackerTrainingSettings:
    agent, model = settings.agent, settings.agent.model
    shape = earlier.agent.model.model_dump(include=set(_SHAPE))
    given = model.model_dump(exclude_unset=True)
    if overruled := [key for key, value in shape.items() if given.get(key, value) != value]:
        _log.warning("The networks are those of %s, with its own %s.", source, ", ".join(overruled))
    agent = agent.changed(model=model.changed(**shape), norm_obs_clip=earlier.agent.norm_obs_clip)
    return settings.changed(agent=agent)


def _with_dataset(
    settings: TrackerTrainingSettings, on_progress: Progress, ranks: Ranks
) -> TrackerTrainingSettings:
    """The builder runs once: a resumed run reads the list that it wrote."""
    sources = settings.dataset_file
    if settings.create_dataset_config is not None:
        builder = BuilderSettings.from_config(settings.create_dataset_config)
        listing = create_dataset(builder, on_progress) if ranks.is_first else builder.save_path
        if sources and listing.resolve() not in map(Path.resolve, sources):
            _log.warning("%s is written, but dataset_file names another dataset.", listing)
        sources = sources or (listing,)
    return settings.changed(dataset_file=sources or PRESETS / "starter", create_dataset_config=None)
