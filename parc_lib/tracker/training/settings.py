"""The config of stage 3. Keys and defaults are PARC's. Importing this needs no torch or numba."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import field_validator

from parc_lib.errors import InputError
from parc_lib.physics.settings import Backend, PhysicsSettings
from parc_lib.storage.config_paths import ConfigPath, ConfigPaths
from parc_lib.storage.ownership import folder_problems, foreign_files
from parc_lib.storage.settings import join_problems, setting
from parc_lib.storage.stage_config import (
    Problem,
    StageSettings,
    character_problems,
    missing_files,
    unwritable_folders,
)
from parc_lib.tracker.learning.settings import AgentSettings
from parc_lib.tracker.task.settings import TaskSettings
from parc_lib.tracker.training.parc_files import read_agent_file, read_env_file

_INCLUDED = ("env_config", "agent_config")
_RESULTS = ("best.ckpt", "model.pt", "clips.json", "dm_env.yaml", "agent_config.yaml", "rollouts/*")


class TrackerTrainingSettings(StageSettings):
    output_dir: ConfigPath = setting(Path("output/train_tracker"), "The run folder.")
    dataset_file: ConfigPaths = setting(
        (), "Folders, dataset YAML files or clips to train on; by default the starter library."
    )
    create_dataset_config: ConfigPath | None = setting(
        None,
        "A config of the dataset builder, which then writes its dataset YAML first.",
        advanced=True,
    )
    in_model_file: ConfigPath | None = setting(
        None, "A tracker checkpoint or run to go on from; it sets the networks' shape."
    )
    char_file: ConfigPath | None = setting(
        None, "The character's MJCF; by default the humanoid.", advanced=True
    )
    num_envs: int = setting(2048, "Characters that are simulated at once.", ge=1, le=65_536)
    max_samples: int = setting(10**10, "Control steps for this run to learn from.", ge=1)
    samples_per_trial: int = setting(
        6_553_600, "Samples between two trials of every clip from its first frame.", ge=1
    )
    lr_decay_share: float = setting(
        0.0, "The last part of the run, in which learning rates and target_kl fall.", ge=0, le=1
    )
    clip_weights: Literal["classes", "duration"] = setting(
        "classes",
        "Make a folder's classes equally likely, or its seconds. A dataset YAML has its own.",
    )
    held_out_every: int = setting(
        0, "Keep one in this many clips of each class out of training; 0 keeps none.", ge=0
    )
    gap_classes: tuple[str, ...] = setting(
        ("jumping",),
        "Classes in which a clip without terrain gets gaps under its leaps.",
        advanced=True,
    )
    device: str = setting("cpu", "Where the networks learn: cpu, or a CUDA device such as cuda:0.")
    backend: Backend = setting(
        "auto",
        "The physics: MuJoCo on the CPU, or MuJoCo Warp on device. Auto takes Warp on CUDA.",
        advanced=True,
    )
    threads: int = setting(0, "Cores to use; 0 means all.", ge=0, le=1024, advanced=True)
    seed: int = setting(0, "Seeds the weights, the starts and the exploration.", ge=0, lt=2**63)
    use_wandb: bool = setting(False, "Also log to Weights & Biases.", advanced=True)
    env_config: ConfigPath | None = setting(
        None, "PARC's environment file, which is read into env.", advanced=True
    )
    agent_config: ConfigPath | None = setting(
        None, "PARC's agent file, which is read into agent.", advanced=True
    )
    env: TaskSettings = setting(TaskSettings(), "Observations, actions, rewards and episodes.")
    agent: AgentSettings = setting(AgentSettings(), "The learner.")
    physics: PhysicsSettings = setting(PhysicsSettings(), "The simulator.")

    preset_folder: ClassVar = "train_tracker"

    @field_validator("held_out_every")
    @classmethod
    def _leave_some_to_train_on(cls, every: int) -> int:
        if every == 1:
            raise ValueError("1 would hold out every clip; use 0 for none, or 2 and more")
        return every

    @classmethod
    def _with_included(cls, values: dict[str, Any], file: Path) -> dict[str, Any]:
        """The config's own keys go before those of the two files."""
        if not any(values.get(key) for key in _INCLUDED):
            return values
        needed = {key: _found(values[key], file) for key in _INCLUDED if key in values}
        named = cls.parse(needed | {key: values[key] for key in {"num_envs"} & set(values)}, file)
        if missing := list(missing_files({key: getattr(named, key) for key in _INCLUDED})):
            raise InputError(join_problems(file, missing))
        if named.env_config:
            values = _over(values, read_env_file(named.env_config))
        if named.agent_config:
            values = _over(values, read_agent_file(named.agent_config, named.num_envs))
        return {key: value for key, value in values.items() if key not in _INCLUDED}

    def problems(self) -> Iterator[Problem]:
        for key in _INCLUDED:
            if getattr(self, key):
                yield key, "only `from_config` reads this file; pass it there as an override"
        if self.create_dataset_config is None:  # otherwise the dataset is yet to be written
            for source in self.dataset_file:
                yield from missing_files({"dataset_file": source})
        yield from missing_files({"create_dataset_config": self.create_dataset_config})
        if not (self.output_dir / "latest.ckpt").exists():  # a resumed run no longer needs it
            yield from missing_files({"in_model_file": self.in_model_file})
        yield from character_problems("char_file", self.char_file)
        yield from unwritable_folders({"output_dir": self.output_dir})
        foreign = foreign_files(self.output_dir, self, "samples_per_trial", _RESULTS)
        yield from folder_problems(foreign)


def _found(written: Any, config: Path) -> Any:
    """PARC's paths start at its checkout, which may be any folder above `config`."""
    if not (isinstance(written, str) and written.strip()):
        return written
    places = (
        folder / written.replace("\\", "/") for folder in (Path(), *config.absolute().parents)
    )
    return next((place for place in places if place.is_file()), written)


def _over(upper: Mapping[str, Any], lower: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(lower)
    for key, value in upper.items():
        is_section = isinstance(lower.get(key), Mapping) and isinstance(value, Mapping | None)
        merged[key] = _over(value or {}, lower[key]) if is_section else value
    return merged
