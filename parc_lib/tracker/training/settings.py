"""The config of stage 3. Keys and defaults are PARC's. Importing this needs no torch or numba."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import field_validator

from parc_lib.physics.settings import PhysicsSettings
from parc_lib.storage.config_paths import ConfigPath, ConfigPaths
from parc_lib.storage.settings import setting
from parc_lib.storage.stage_config import (
    Problem,
    StageSettings,
    character_problems,
    missing_files,
    unwritable_folders,
)
from parc_lib.tracker.learning.settings import AgentSettings
from parc_lib.tracker.task.settings import TaskSettings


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
    threads: int = setting(0, "Cores to use; 0 means all.", ge=0, le=1024, advanced=True)
    seed: int = setting(0, "Seeds the weights, the starts and the exploration.", ge=0)
    use_wandb: bool = setting(False, "Also log to Weights & Biases.", advanced=True)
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

    def problems(self) -> Iterator[Problem]:
        if self.create_dataset_config is None:  # otherwise the dataset is yet to be written
            for source in self.dataset_file:
                yield from missing_files({"dataset_file": source})
        yield from missing_files({"create_dataset_config": self.create_dataset_config})
        if not (self.output_dir / "latest.ckpt").exists():  # a resumed run no longer needs it
            yield from missing_files({"in_model_file": self.in_model_file})
        yield from character_problems("char_file", self.char_file)
        yield from unwritable_folders({"output_dir": self.output_dir})
