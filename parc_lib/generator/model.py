"""A generator: a network with its character, features and noise schedule, and its file."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from parc_lib.character.mjcf import humanoid
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.generator.checkpoint_folder import SHIPPED_GENERATOR, find_checkpoint
from parc_lib.generator.compact_network import CompactNetwork
from parc_lib.generator.diffusion import Schedule
from parc_lib.generator.features import FeatureLayout
from parc_lib.generator.model_settings import ModelSettings
from parc_lib.generator.paper_network import PaperNetwork
from parc_lib.generator.parc_checkpoint import from_parc
from parc_lib.generator.repertoire import Repertoire
from parc_lib.storage.limits import MAX_WEIGHTS
from parc_lib.storage.plain_weights import name_of, read_plain
from parc_lib.storage.versions import check_version
from parc_lib.storage.whole import write_whole
from parc_lib.training.checkpoints import is_parc_generator, is_parc_tracker
from parc_lib.training.devices import pick_device

_FORMAT, _VERSION = "parc-studio generator", 2
_UNFIT = "its weights do not fit the network that it names"


class MotionGenerator:
    def __init__(
        self, settings: ModelSettings, character: Character, mean: Tensor, std: Tensor
    ) -> None:
        """`mean` and `std` (frames, features) standardise the features. Weights start random."""
        self.settings = ModelSettings(
            **{key: getattr(settings, key) for key in ModelSettings.model_fields}
        )
        if _least_weights(settings) > MAX_WEIGHTS:
            raise InputError(f"the network would have over the limit of {MAX_WEIGHTS:,} weights")
        self.character = character
        self.layout = FeatureLayout(character, settings.features)
        expected = (settings.window_frames, self.layout.size)
        if not mean.shape == std.shape == expected:
            raise InputError(
                f"its feature statistics have shape {tuple(mean.shape)}, not {expected}"
            )
        self.mean, self.std = mean.float(), std.float()
        self.schedule = Schedule(settings.diffusion_timesteps, settings.noise_shift)
        self.repertoire = Repertoire()
        self.network: Any = (
            PaperNetwork(settings, self.layout)
            if settings.architecture == "paper"
            else CompactNetwork(settings, self.layout, self.mean, self.std)
        )
        self.name = "unsaved"

    @property
    def device(self) -> torch.device:
        return self.mean.device

    def to(self, device: torch.device) -> "MotionGenerator":
        self.network.to(device)
        self.mean, self.std = self.mean.to(device), self.std.to(device)
        return self


def _least_weights(settings: ModelSettings) -> int:
    """Fewer than the network would have, told before it is built."""
    width = settings.d_model
    count = settings.num_layers * width * (4 * width + 2 * settings.d_hid)
    if settings.architecture == "paper":
        chains = [settings.in_mlp_layers, settings.out_mlp_layers[::-1]]
        chains += [settings.target_mlp_layers] * settings.use_target_obs
        count += sum(a * b for chain in chains for a, b in pairwise((*chain, width)))
    return count


def save_generator(
    model: MotionGenerator,
    path: str | Path,
    half: bool = False,
    training: dict[str, Any] | None = None,
) -> None:
    """`half` halves the file. `training` is the state that a run resumes from."""
    weights = model.network.state_dict()
    contents = {
        "format": _FORMAT,
        "version": _VERSION,
        "character": {"name": model.character.name, "bodies": list(model.character.body_names)},
        "settings": model.settings.model_dump(mode="json"),
        "moves": model.repertoire.as_plain(),
        "mean": model.mean.cpu(),
        "std": model.std.cpu(),
        "weights": {key: (w.half() if half else w).cpu() for key, w in weights.items()},
        "training": training,
    }
    with write_whole(path) as stream:
        torch.save(contents, stream)


def read_checkpoint(path: Path) -> dict[str, Any]:
    """The contents as `save_generator` lays them out, also where PARC saved the file."""
    contents = read_plain(path)
    if isinstance(contents, dict) and is_parc_generator(contents):
        try:
            return from_parc(contents)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError(f"{path} is a PARC generator with a part missing: {error}.") from error
    if isinstance(contents, dict) and is_parc_tracker(contents):
        raise InputError(f"{path} is PARC's tracker (stage 3), not a generator (stage 1).")
    if not isinstance(contents, dict) or contents.get("format") != _FORMAT:
        raise InputError(f"{path} is not a generator checkpoint.")
    check_version(contents.get("version"), _VERSION, path)
    return contents


def load_generator(
    path: str | Path | None = None,
    device: str = "cpu",
    character: Character | None = None,
    averaged: bool = False,
    or_stand_in: bool = False,
) -> MotionGenerator:
    """Open a checkpoint, by default the shipped one, for `character`, by default the humanoid.

    `path` may be ours or PARC's, or a folder of them. `averaged` takes the weights' moving average.
    With `or_stand_in`, one that does not name `character` is opened for the humanoid.
    """
    path = SHIPPED_GENERATOR if path is None else find_checkpoint(Path(path))
    contents, character = read_checkpoint(path), character or humanoid()
    try:
        trained_for = contents["character"]
        if or_stand_in and (trained_for or {}).get("name") != character.name:
            character = humanoid()
        own = (character.name, *character.body_names)
        if trained_for and (trained_for["name"], *trained_for["bodies"]) != own:
            raise InputError(f"it was trained for another character, {trained_for['name']}")
        if averaged and not contents["training"]:
            raise InputError("it holds no averaged weights, unlike a run's other checkpoints")
        settings = ModelSettings.parse(contents["settings"], "its settings")
        weights = contents["training"]["average"] if averaged else contents["weights"]
        if _least_weights(settings) > sum(weight.numel() for weight in weights.values()):
            raise InputError(_UNFIT)
        model = MotionGenerator(settings, character, contents["mean"], contents["std"])
        model.network.load_state_dict(weights)
        if "moves" in contents:
            model.repertoire = Repertoire.from_plain(contents["moves"])
        if not all(weight.isfinite().all() for weight in model.network.parameters()):
            raise InputError("its weights are not finite numbers")
        if not (model.mean.isfinite() & model.std.isfinite() & (model.std > 0)).all():
            raise InputError("its feature statistics are not finite, with deviations above 0")
    except InputError as error:
        raise InputError(f"{path}: {str(error).rstrip('.')}.") from error
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise InputError(f"{path}: {_UNFIT}.") from error
    model.name = name_of(path)
    model.name += " averaged" * averaged
    model.network.eval()
    return model.to(pick_device(device))
