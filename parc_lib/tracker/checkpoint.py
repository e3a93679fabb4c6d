"""A tracker's checkpoint: what it was trained for, its networks, and perhaps a run's state."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.storage.plain_weights import read_plain
from parc_lib.storage.versions import check_version
from parc_lib.storage.whole import write_whole
from parc_lib.tracker.learning.settings import AgentSettings
from parc_lib.tracker.task.settings import SenseSettings
from parc_lib.training.checkpoints import LATEST, is_parc_generator, is_parc_tracker

BEST = "best.ckpt"
_FORMAT, _VERSION = "parc-studio-tracker", 2


class Checkpoint(NamedTuple):
    senses: SenseSettings
    agent: AgentSettings
    learner: dict[str, Any]  # its `state()`, which has at least "samples" and "actor"
    run: dict[str, Any] | None = None  # whatever else a run resumes from


def save_checkpoint(
    checkpoint: Checkpoint, character: Character, path: str | Path, half: bool = False
) -> None:
    """With `half`, matrices take half the space. Statistics and biases keep their precision."""
    contents = {
        "format": _FORMAT,
        "version": _VERSION,
        "character": {"name": character.name, "bodies": list(character.body_names)},
        "senses": checkpoint.senses.model_dump(
            mode="json", include=set(SenseSettings.model_fields)
        ),
        "agent": checkpoint.agent.model_dump(mode="json"),
        "learner": _halved(checkpoint.learner) if half else checkpoint.learner,
        "run": checkpoint.run,
    }
    with write_whole(path) as stream:
        torch.save(contents, stream)


def _halved(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _halved(part) for key, part in value.items()}
    return value.half() if isinstance(value, torch.Tensor) and value.ndim == 2 else value


def find_checkpoint(path: Path) -> Path:
    """A file stands for itself, and a run's folder for its best checkpoint."""
    if not path.is_dir():
        return path
    for name in (BEST, LATEST):
        if (path / name).is_file():
            return path / name
    raise InputError(f"{path} holds no tracker checkpoint ({BEST} or {LATEST}).")


def load_checkpoint(path: Path, character: Character) -> Checkpoint:
    contents = read_plain(path)
    contents = contents if isinstance(contents, dict) else {}
    if is_parc_tracker(contents):
        raise InputError(
            f"{path} is PARC's own tracker. It was trained in PhysX, whose contacts and motors are "
            "not MuJoCo's, so it cannot drive this simulator. Train one with `parc train-tracker`."
        )
    if is_parc_generator(contents) or "generator" in str(contents.get("format")):
        raise InputError(f"{path} is a generator (stage 1), not a tracker (stage 3).")
    if contents.get("format") != _FORMAT:
        raise InputError(f"{path} is not a tracker checkpoint.")
    check_version(contents.get("version"), _VERSION, path)
    try:
        trained_for = contents["character"]
        if (trained_for["name"], *trained_for["bodies"]) != (character.name, *character.body_names):
            raise InputError(
                f"{path} was trained for the character {trained_for['name']} "
                f"({len(trained_for['bodies'])} bodies), not for {character.name} "
                f"({character.num_bodies} bodies)."
            )
        if not all(weight.isfinite().all() for weight in contents["learner"]["actor"].values()):
            raise InputError(f"{path} has weights that are not finite numbers.")
        senses = SenseSettings.parse(contents["senses"], path)
        agent = AgentSettings.parse(contents["agent"], path)
        _check_widths(contents["learner"]["actor"], agent, path)
        return Checkpoint(senses, agent, contents["learner"], contents["run"])
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is a tracker checkpoint with a part missing.") from error


def _check_widths(actor: Mapping[str, torch.Tensor], agent: AgentSettings, path: Path) -> None:
    """Before a network is built, since a damaged description could ask for gigabytes."""
    widths = tuple(len(bias) for name, bias in actor.items() if name.endswith(".bias"))
    if widths[:-1] != agent.model.actor_net:
        raise unfit_weights(path)


def unfit_weights(path: Path) -> InputError:
    return InputError(f"{path}: its weights do not fit its own network.")
