"""The config of the whole loop. Importing this needs no torch or numba."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from parc_lib.errors import InputError
from parc_lib.generator.settings import TrainingSettings
from parc_lib.pipeline.cluster import check_scheduler
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.loop.layout import STAGES, IterationFolder, Stage
from parc_lib.pipeline.record.settings import RecordSettings
from parc_lib.pipeline.suite_names import Suite
from parc_lib.pipeline.templates import Changes, dotted, in_checkout
from parc_lib.storage.config_paths import ConfigPath, ConfigPaths
from parc_lib.storage.ownership import folder_problems, foreign_files, is_run
from parc_lib.storage.settings import Settings, setting
from parc_lib.storage.stage_config import Problem, StageSettings, missing_files, unwritable_folders
from parc_lib.tracker.training.settings import TrackerTrainingSettings

_Kind = TypeVar("_Kind", bound=StageSettings)

_KINDS: dict[str, type[StageSettings]] = {
    "train_gen": TrainingSettings,
    "kin_gen": KinGenSettings,
    "train_tracker": TrackerTrainingSettings,
    "record": RecordSettings,
}
_SET_BY_THE_LOOP = {
    "train_gen": (
        *("output_dir", "motion_lib_file", "create_dataset_config", "input_model_path"),
        *("sampler_save_filepath", "sampler_stats_filepath", "seed"),
    ),
    "kin_gen": (
        *("output_dir", "opt.output_dir", "mdm_model_path", "num_new_motions"),
        *("motion_id_offset", "only_gen", "seed"),
    ),
    "train_tracker": (
        *("output_dir", "dataset_file", "create_dataset_config", "in_model_file", "seed"),
    ),
    "record": (
        *("output_dir", "dataset_file", "create_dataset_config", "policy", "model_file", "seed"),
    ),
}


def _config(stage: str) -> str:
    return setting("laptop", f"The preset or YAML file of {stage}.", advanced=True, min_length=1)


def _changes(stage: str) -> dict[str, Any]:
    return setting({}, f"Keys that take the place of those in {stage}_config.", advanced=True)


class EvaluationSettings(Settings):
    suite: Suite = setting("paths", "The unseen terrains. paths is the paper's protocol.")
    terrains: int = setting(20, "The paper uses 100; 0 skips evaluation.", ge=0, le=100_000)
    candidates: int = setting(32, "Motions on each terrain.", ge=1, le=1024)
    prune: bool = setting(False, "Measure the generator with pruning, which the paper lacks.")
    tracked: int | None = setting(
        None, "Terrains whose best motion is performed in physics; by default all.", ge=0
    )
    error_starts: int = setting(
        8, "Episodes from random frames behind the joint error; the paper uses 2048.", ge=1
    )
    search: bool = setting(True, "Also perform each as `parc simulate --no-retry` does.")
    seed: int = setting(0, "Seeds the terrains and the motions, alike in every iteration.", ge=0)


class LoopSettings(StageSettings):
    output_dir: ConfigPath = setting(Path("output/loop"), "The loop's folder.")
    iterations: int = setting(2, "Raise it to go on after the loop has finished.", ge=1, le=1000)
    motions: int = setting(50, "New terrains to generate on in each iteration.", ge=1, le=10**5)
    dataset: ConfigPaths = setting(
        (), "Folders, dataset YAML files or clips to start from; by default generated ones."
    )
    starting_motions: int = setting(
        50, "Without a dataset, the terrains to generate one on.", ge=1, le=10**5, advanced=True
    )
    generator: ConfigPath | None = setting(None, "The first generator; by default the shipped one.")
    policy: ConfigPath | None = setting(None, "The first policy; by default the shipped one.")
    from_scratch: bool = setting(
        False, "Give the first iteration new networks, as the stages' configs describe them."
    )
    terrains: ConfigPaths = setting((), "Hand-made terrains, or clips that have one.")
    terrain_share: float = setting(
        0.5, "The share of new motions that cross hand-made terrains, if there are any.", gt=0, le=1
    )
    physics: bool = setting(
        True, "Correct new motions in physics. Without it, the refined ones join the dataset."
    )
    review: bool = setting(False, "Wait until each new clip is accepted or rejected.")
    closing_training: bool = setting(
        False, "Train and evaluate the generator once more, on the last iteration's clips too."
    )
    new_class_weight: float = setting(
        1.0, "How often the generator draws each class of new clips.", unit="×", gt=0, advanced=True
    )
    rehearsal: int = setting(
        120,
        "Courses on which the first generator shows its moves, so that training keeps them.",
        ge=0,
        le=10**5,
        advanced=True,
    )
    tracker_dataset: ConfigPaths = setting((), "More clips, for the tracker alone.", advanced=True)
    tracker_uses_dataset: bool = setting(
        True, "Train the tracker on the starting dataset too.", advanced=True
    )
    tracker_leg: int = setting(
        1_000_000,
        "Samples between the points from which the tracker's training resumes.",
        ge=1,
        advanced=True,
    )
    seed: int = setting(0, "Seeds every stage but the evaluation.", ge=0, lt=2**63)
    device: str | None = setting(None, "cpu or cuda:0, say; by default as in each stage's config.")
    workers: int | None = setting(
        None, "Processes that generate, record and evaluate; by default one a core.", ge=1, le=4096
    )
    scheduler: str | None = setting(
        None, "A Dask scheduler's address or file, in place of those processes.", advanced=True
    )
    evaluation: EvaluationSettings = setting(EvaluationSettings(), "The table.")

    train_gen_config: str = _config("train_gen")
    train_gen: Changes = _changes("train_gen")
    kin_gen_config: str = _config("kin_gen")
    kin_gen: Changes = _changes("kin_gen")
    train_tracker_config: str = _config("train_tracker")
    train_tracker: Changes = _changes("train_tracker")
    record_config: str = _config("record")
    record: Changes = _changes("record")

    preset_folder: ClassVar = "loop"

    @classmethod
    def _with_included(cls, values: dict[str, Any], file: Path) -> dict[str, Any]:
        """A stage's config may lie beside the loop's."""
        keys = {f"{stage}_config" for stage in _KINDS} & set(values)
        return values | {key: in_checkout(values[key], file) for key in keys}

    def plan(self) -> list[list[Stage]]:
        """The stages of each iteration. Iteration 0 is what comes before the first."""
        evaluate: list[Stage] = ["evaluate"] if self.evaluation.terrains else []
        start: list[Stage] = [] if self.dataset else ["kin_gen", "add"]
        whole: list[Stage] = ["train_gen", "kin_gen"]
        whole += ["train_tracker", "record"] if self.physics else []
        whole += ["review", "add"] if self.review else ["add"]
        closing: list[list[Stage]] = [["train_gen"]] if self.closing_training else []
        return [[*stages, *evaluate] for stages in (start, *[whole] * self.iterations, *closing)]

    def stage_settings(self, kind: type[_Kind], **given: Any) -> _Kind:
        """The stage's config, under this one's changes to it, under `given`."""
        stage = str(kind.preset_folder)
        # A config from PARC names files and folders of its own, which need not exist.
        values: dict[str, Any] = {
            key: kind.model_fields[key].default if key in kind.model_fields else None
            for key in _SET_BY_THE_LOOP[stage]
        }
        if self.device and kind is not RecordSettings:
            values["device"] = self.device
        values |= dict(dotted(getattr(self, stage))) | given
        return kind.from_config(getattr(self, f"{stage}_config"), values, check=False)

    def with_absolute_paths(self) -> Self:
        """So that the saved config resumes the loop from any working folder."""
        changes = {}
        for key in ("scheduler", *(f"{stage}_config" for stage in _KINDS)):
            if (file := Path(getattr(self, key) or "")).is_file():
                changes[key] = str(file.absolute())
        return self.anchored().changed(**changes)

    def problems(self) -> Iterator[Problem]:
        for key in ("dataset", "terrains", "tracker_dataset"):
            for source in getattr(self, key):
                yield from missing_files({key: source})
        if not IterationFolder(self.output_dir, 0).policy.exists():  # the loop keeps copies
            yield from missing_files({"generator": self.generator, "policy": self.policy})
        yield from unwritable_folders({"output_dir": self.output_dir})
        yield from folder_problems(self._foreign_files())
        try:
            check_scheduler(self.scheduler)
        except InputError as error:
            yield "scheduler", str(error)
        for stage in _KINDS:
            yield from self._stage_problems(stage)

    def _foreign_files(self) -> list[Path]:
        """An iteration's folder is another's, such as `setup-iter`'s, if no stage began in it."""
        foreign = foreign_files(self.output_dir, self, "train_tracker_config", ["table.csv"])
        for number in range(is_run(self.output_dir), len(self.plan())):
            folder = IterationFolder(self.output_dir, number).path
            if any(folder.glob("[!.]*")) and not (folder / STAGES).exists():
                foreign.append(folder)
        return foreign

    def _stage_problems(self, stage: str) -> Iterator[Problem]:
        own = _SET_BY_THE_LOOP[stage]
        if taken := [key for key, _ in dotted(getattr(self, stage)) if key in own]:
            yield from ((f"{stage}.{key}", "the loop sets this itself") for key in taken)
            return
        try:
            settings = self.stage_settings(_KINDS[stage])
        except InputError as error:
            yield stage, str(error)
            return
        yield from ((f"{stage}.{key}", why) for key, why in settings.problems() if key not in own)
        if isinstance(settings, KinGenSettings):
            for file in filter(Path.exists, self.terrains):
                on_file = settings.changed(procgen_mode="FILE", input_terrain_path=str(file))
                causes = (why for key, why in on_file.problems() if key not in own)
                yield from (("terrains", why) for why in causes)
