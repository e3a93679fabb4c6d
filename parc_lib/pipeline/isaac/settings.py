"""The config of a run of PARC's own tracker. Importing this needs no torch or numba."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal

from parc_lib.pipeline.isaac import layout
from parc_lib.storage.config_paths import ConfigPath, ConfigPaths
from parc_lib.storage.ownership import folder_problems, foreign_files
from parc_lib.storage.settings import setting
from parc_lib.storage.stage_config import Problem, StageSettings, missing_files, unwritable_folders


class IsaacSettings(StageSettings):
    output_dir: ConfigPath = setting(Path("output/isaac"), "The run folder.")
    dataset_file: ConfigPaths = setting((), "Folders, dataset YAML files or clips to train on.")
    in_model_file: ConfigPath | None = setting(None, "A model.pt of PARC's to go on from.")
    python: str | None = setting(None, "The interpreter that has Isaac Gym and PARC's packages.")
    checkout: ConfigPath | None = setting(None, "The folder of PARC's code, which is only read.")
    until: Literal["export", "train", "record"] = setting(
        "record", "The last step. An export alone needs no interpreter or checkout."
    )
    num_envs: int = setting(2048, "Characters that are simulated at once.", ge=1, le=65_536)
    max_samples: int = setting(10**10, "Control steps for this run to learn from.", ge=1)
    iters_per_output: int = setting(100, "Iterations between rows of PARC's log, at most.", ge=1)
    device: str = setting("cuda:0", "Where PARC simulates and learns.")
    use_wandb: bool = setting(False, "Let PARC log to Weights & Biases, if you are logged in.")
    env_template: ConfigPath | None = setting(
        None, "PARC's environment file; by default the checkout's own.", advanced=True
    )
    agent_template: ConfigPath | None = setting(
        None, "PARC's agent file; by default the checkout's own.", advanced=True
    )
    gap_classes: tuple[str, ...] = setting(
        ("jumping",),
        "Classes in which a clip without terrain gets gaps under its leaps.",
        advanced=True,
    )
    seen_as: str | None = setting(
        None, "For an export: the folder's path on the machine that will run PARC.", advanced=True
    )

    preset_folder: ClassVar = "isaac"

    @property
    def folder(self) -> layout.IsaacFolder:
        return layout.IsaacFolder(self.output_dir.absolute())

    @property
    def interpreter(self) -> Path | None:
        """Links are not followed, since a virtual environment is known by its link."""
        found = shutil.which(os.path.expanduser(self.python or ""))  # noqa: PTH111
        return Path(found).absolute() if found else None

    def templates(self) -> dict[str, Path | None]:
        own = {"env_template": layout.ENV_TEMPLATE, "agent_template": layout.AGENT_TEMPLATE}
        return {
            key: getattr(self, key) or (self.checkout and self.checkout / name)
            for key, name in own.items()
        }

    def problems(self) -> Iterator[Problem]:
        if not self.dataset_file:
            yield "dataset_file", "there are no clips; set this, or pass --data FOLDER"
        for source in self.dataset_file:
            yield from missing_files({"dataset_file": source})
            if self.output_dir.resolve().is_relative_to(source.resolve()):
                yield "output_dir", f"it lies in the dataset {source}, which would then list it"
        if not self.folder.model.exists():  # a resumed run no longer needs it
            yield from missing_files({"in_model_file": self.in_model_file})
        if self.in_model_file and self.in_model_file.suffix != ".pt":
            yield "in_model_file", f"PARC reads only its own .pt files, not {self.in_model_file}"
        yield from unwritable_folders({"output_dir": self.output_dir})
        yield from folder_problems(foreign_files(self.output_dir, self, "checkout", layout.WRITTEN))
        scripts = layout.TRAIN_SCRIPT, layout.RECORD_SCRIPT
        lacking = [one for one in scripts if self.checkout and not (self.checkout / one).is_file()]
        if lacking:
            yield "checkout", f"{self.checkout} is no checkout of PARC: it lacks {lacking[0]}"
        else:
            yield from missing_files(self.templates())
        if self.until != "export":
            yield from self._launch_problems()

    def _launch_problems(self) -> Iterator[Problem]:
        if sys.platform == "win32":
            yield "until", "Isaac Gym needs Linux; here it can only be export"
        if self.python is None:
            yield "python", "name the interpreter that has Isaac Gym"
        elif self.interpreter is None:
            yield "python", f"{self.python} is not a program that can be run"
        if self.checkout is None:
            yield "checkout", "name the folder of PARC's code"
        if self.seen_as:
            yield "seen_as", "it is only for an export, since PARC would run on this machine"
