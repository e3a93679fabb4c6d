"""The config of stage 4. The keys are PARC's, and the tracker's. This needs no MuJoCo."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal

from parc_lib.storage.config_paths import ConfigPath, ConfigPaths
from parc_lib.storage.settings import setting
from parc_lib.storage.stage_config import (
    Problem,
    StageSettings,
    character_problems,
    missing_files,
    unwritable_folders,
)
from parc_lib.tracker.settings import SimulationSettings


class RecordSettings(StageSettings, SimulationSettings):
    dataset_file: ConfigPaths = setting((), "Folders, dataset YAML files or clips to record.")
    create_dataset_config: ConfigPath | None = setting(
        None, "A config of the dataset builder, whose list takes the place of dataset_file."
    )
    policy: ConfigPath | None = setting(None, "A trained tracker; by default the shipped one.")
    model_file: ConfigPath | None = setting(None, "PARC's name for policy.")
    char_file: ConfigPath | None = setting(None, "The character's MJCF; by default the humanoid.")
    seed: int = setting(0, "Seeds the search of each clip.", ge=0)
    output_dir: ConfigPath = setting(Path("output/record"), "Where recordings and the report go.")
    save_format: Literal["pkl", "npz"] = setting("pkl", "PARC's format, or ours.")
    keep_failures: bool = setting(False, "Also write failed attempts, where no dataset looks.")
    use_wandb: bool = setting(False, "Also log each clip's outcome to Weights & Biases.")

    preset_folder: ClassVar = "record"
    without_effect: ClassVar = {
        "device": "since recording runs on the CPU",
        **dict.fromkeys(("env_file", "agent_file"), "since Isaac Gym is not used"),
    }

    def simulation(self) -> SimulationSettings:
        values = self.model_dump(include=set(SimulationSettings.model_fields))
        return SimulationSettings.parse(values | {"policy": self.policy or self.model_file})

    def problems(self) -> Iterator[Problem]:
        if self.create_dataset_config is None:
            if not self.dataset_file:
                yield "dataset_file", "there are no clips; set this, or pass --data FOLDER"
            for source in self.dataset_file:
                yield from missing_files({"dataset_file": source})
        if self.policy and self.model_file not in (None, self.policy):
            yield "policy", "it differs from model_file, which means the same; keep one"
        inputs = ("create_dataset_config", "policy", "model_file")
        yield from missing_files({key: getattr(self, key) for key in inputs})
        yield from character_problems("char_file", self.char_file)
        yield from unwritable_folders({"output_dir": self.output_dir})
