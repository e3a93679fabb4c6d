"""How the kinds of run differ. A new kind is one more `Kind` in `KINDS`."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from parc_lib.generator.checkpoint_folder import FINAL, NUMBERED
from parc_lib.generator.settings import TrainingSettings
from parc_lib.storage.metrics_log import read_end
from parc_lib.storage.shipped import PRESETS, RESOURCES
from parc_lib.storage.stage_config import StageSettings
from parc_lib.tracker.training.settings import TrackerTrainingSettings

CONFIG, LATEST, BEST = "config.yaml", "latest.ckpt", "best.ckpt"
_LONGEST_CONFIG = 1 << 20


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    command: str  # of `parc`, which takes --config, --out, --data and --from
    settings: type[StageSettings]
    dataset_key: str
    model_key: str
    main_keys: Mapping[str, str]  # dotted, each with its label in the form
    makes: Literal["generator", "policy"]  # the project's field that a checkpoint can fill
    checkpoints: Callable[[Path, bool], list[Path]]  # of a folder that is finished or not

    @property
    def shipped(self) -> Path:
        return RESOURCES / self.name / "parkour.ckpt"

    @property
    def presets(self) -> list[str]:
        """From the smallest."""
        found = {file.stem for file in (PRESETS / str(self.settings.preset_folder)).glob("*.yaml")}
        return sorted(found, key=lambda name: (name != "quick", name))


def files_in(folder: Path, pattern: str) -> list[Path]:
    with suppress(OSError):
        return list(folder.glob(pattern))
    return []


def epoch_of(file: Path) -> int | None:
    return int(found[1]) if (found := re.fullmatch(r"model_(\d+)", file.stem)) else None


def _generator_checkpoints(folder: Path, is_finished: bool) -> list[Path]:
    numbered = [file for file in files_in(folder, f"{NUMBERED}/*.ckpt") if epoch_of(file)]
    numbered.sort(key=lambda file: -(epoch_of(file) or 0))
    return (numbered or [folder / FINAL]) if is_finished else [folder / LATEST, *numbered]


TRACKER = Kind(
    "tracker",
    "train-tracker",
    TrackerTrainingSettings,
    "dataset_file",
    "in_model_file",
    {"agent.agent_name": "Learner", "max_samples": "Samples", "seed": "Seed"},
    "policy",
    lambda folder, _: [folder / BEST, folder / LATEST],
)
GENERATOR = Kind(
    "generator",
    "train-gen",
    TrainingSettings,
    "motion_lib_file",
    "input_model_path",
    {"epochs": "Epochs", "lr": "Learning rate", "seed": "Seed"},
    "generator",
    _generator_checkpoints,
)
KINDS = TRACKER, GENERATOR


def kind_of(folder: Path) -> Kind | None:
    """None if it is no training run. Parsing the YAML of every run would stall the window."""
    config = read_end(folder / CONFIG, _LONGEST_CONFIG).decode(errors="replace")
    keys = set(re.findall(r"^(\w+):", config, re.MULTILINE))
    return next((kind for kind in KINDS if {kind.dataset_key, kind.model_key} <= keys), None)


def kind_for(settings: StageSettings) -> Kind:
    return next(kind for kind in KINDS if isinstance(settings, kind.settings))
