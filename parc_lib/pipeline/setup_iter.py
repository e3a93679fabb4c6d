"""PARC's stage 0: write the configs of one iteration. The keys are PARC's. This needs no torch."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import yaml

from parc_lib.dataset.builder import BuilderSettings
from parc_lib.errors import InputError
from parc_lib.generator.settings import TrainingSettings
from parc_lib.pipeline.kin_gen.layout import batch_folders
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.loop.layout import CONFIGS, FOLDERS, Stage
from parc_lib.pipeline.record.settings import RecordSettings
from parc_lib.pipeline.templates import Changes, dotted, filled_in, in_checkout
from parc_lib.storage.config_paths import ConfigPath, ConfigPaths
from parc_lib.storage.settings import setting
from parc_lib.storage.shipped import PRESETS, RESOURCES
from parc_lib.storage.signed_text import read_signed, write_signed
from parc_lib.storage.stage_config import Problem, StageSettings, unwritable_folders
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from parc_lib.training.checkpoints import NUMBERED

_log = logging.getLogger(__name__)
_BUILDER, _LISTING = "create_dataset_config.yaml", "motions.yaml"


class _Template(NamedTuple):
    kind: type[StageSettings]
    path_key: str  # of the setting that names it
    switch_key: str  # of the one that asks for the stage


_TEMPLATES: dict[Stage, _Template] = {
    "train_gen": _Template(TrainingSettings, "input_mdm_config_path", "write_train_gen"),
    "kin_gen": _Template(KinGenSettings, "input_kin_gen_config_path", "write_kin_gen"),
    "train_tracker": _Template(
        TrackerTrainingSettings, "input_tracker_config_path", "write_tracker"
    ),
    "record": _Template(RecordSettings, "input_phys_record_config_path", "write_phys_record"),
}
# PARC's own setup config names these: one from its checkout, and one from its authors' disk.
_STAND_INS = {
    "input_create_dataset_config_path": ("data/configs/create_dataset_config.yaml", None),
    "input_kin_gen_config_path": ("p2_kin_gen/teaser_2500_2549/kin_gen_config.yaml", "paper"),
}
Configs = dict[Path, dict[str, Any]]


def _template(stage: int) -> str:
    return setting("laptop", f"The preset or file that stage {stage} starts from.", min_length=1)


class SetupSettings(StageSettings):
    output_dir: ConfigPath = setting(Path("output/iteration"), "The iteration's folder.")
    write_train_gen: bool = setting(True, "Write stage 1's config.")
    write_kin_gen: bool = setting(True, "Write stage 2's configs.")
    write_tracker: bool = setting(True, "Write stage 3's config.")
    write_phys_record: bool = setting(True, "Write stage 4's config.")
    seed: int | None = setting(None, "Every stage's seed; by default each one's own.", ge=0)

    input_dataset_folder_paths: ConfigPaths = setting(
        (), "The dataset so far; by default the starter library."
    )
    input_create_dataset_config_path: str | None = setting(None, "The dataset builder's config.")
    iter_start_dataset_path: ConfigPath | None = setting(None, "Where stage 1 lists its clips.")
    input_mdm_config_path: str = _template(1)
    input_mdm_model_path: ConfigPath | None = setting(
        None, "A generator, or 'shipped', to go on from."
    )
    input_sampler_stats_path: ConfigPath | None = setting(None, "Its feature statistics.")

    input_kin_gen_config_path: str = _template(2)
    kin_gen_num_batches_of_motions: int = setting(2, "Independent batches.", ge=1, le=10_000)
    kin_gen_num_motions_per_batch: int = setting(25, "Motion ids in each.", ge=1, le=10**6)
    kin_gen_motion_id_offset: int = setting(0, "The first motion id.", ge=0)
    kin_gen_save_name: str | None = setting(None, "Replaces save_name.")
    kin_gen_procgen_mode: Literal["BOXES", "PATHS", "STAIRS", "FILE"] | None = setting(
        None, "Replaces procgen_mode."
    )
    kin_gen_start_heading_mode: Literal["auto", "random"] | None = setting(
        None, "Replaces first_heading_mode."
    )

    input_tracker_config_path: str = _template(3)
    input_tracker_model_path: ConfigPath | None = setting(
        None, "A policy, or 'shipped', to go on from."
    )
    input_phys_record_config_path: str = _template(4)

    train_gen: Changes = setting({}, "Keys that take the place of those in stage 1's config.")
    kin_gen: Changes = setting({}, "Likewise for stage 2.")
    train_tracker: Changes = setting({}, "Likewise for stage 3.")
    record: Changes = setting({}, "Likewise for stage 4.")

    preset_folder: ClassVar = "setup_iter"

    @classmethod
    def _with_included(cls, values: dict[str, Any], file: Path) -> dict[str, Any]:
        values |= {
            k: in_checkout(v, file) for k, v in values.items() if str(k).endswith("_config_path")
        }
        for key, (ending, stand_in) in _STAND_INS.items():
            written = str(values.get(key))
            if written.endswith(ending) and not Path(written).is_file():
                _log.warning("%s does not exist, so %s has PARC's defaults.", written, key)
                values[key] = stand_in
        return values

    @property
    def stages(self) -> list[Stage]:
        """Those whose configs are to be written."""
        return [stage for stage, one in _TEMPLATES.items() if getattr(self, one.switch_key)]

    def problems(self) -> Iterator[Problem]:
        yield from unwritable_folders({"output_dir": self.output_dir})
        for stage in self.stages:
            try:
                _Setup(self).configs(stage)
            except InputError as error:
                yield _TEMPLATES[stage].path_key, str(error)


def set_up_iteration(settings: SetupSettings) -> dict[str, list[str]]:
    """Write the configs and nothing else. Returns, for each stage, those to run.

    One that was edited is kept. If its settings have changed too, nothing is written.
    """
    settings.check()
    setup, stamp = _Setup(settings), time.strftime("%Y%m%d_%H%M%S")
    for path in filter(None, (*setup.dataset, setup.generator, setup.policy)):
        if not path.exists():
            _log.warning("%s does not exist yet.", path)
    texts = {
        (stage, file): yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
        for stage in settings.stages
        for file, values in setup.configs(stage).items()
    }
    standing = _standing({file: text for (_, file), text in texts.items()})
    to_run: dict[str, list[str]] = {stage: [] for stage in _TEMPLATES}
    for (stage, file), text in texts.items():
        is_main = file.name == CONFIGS[stage]
        to_run[stage] += [str(file)] * is_main
        if file not in standing:
            write_signed(file, text)
            if is_main and stage != "kin_gen":
                write_signed(file.with_stem(f"{file.stem}_{stamp}"), text)
    return to_run


def _standing(texts: dict[Path, str]) -> set[Path]:
    """The files that were written with these very texts, and perhaps edited since."""
    found = {file: read_signed(file) for file in texts if file.exists()}
    same = {file for file, one in found.items() if one.body == texts[file]}
    edited = [file for file, one in found.items() if not (one.is_unedited or file in same)]
    if clashes := [file for file in edited if not found[file].was_written_as(texts[file])]:
        raise InputError(
            f"These settings would replace {', '.join(map(str, clashes))}, written or edited by "
            "hand. Move what you want to keep, or choose another output_dir."
        )
    for file in edited:
        _log.info("%s keeps your edits.", file)
    return same | set(edited)


class _Setup:
    def __init__(self, settings: SetupSettings) -> None:
        self._settings = settings
        self._folders = {
            stage: settings.output_dir.absolute() / FOLDERS[stage] for stage in _TEMPLATES
        }
        given = settings.input_dataset_folder_paths
        self.dataset = [one.absolute() for one in given] or [PRESETS / "starter"]
        self.generator = _model(settings.input_mdm_model_path, "generator")
        self.policy = _model(settings.input_tracker_model_path, "tracker")

    def configs(self, stage: Stage) -> Configs:
        makers = {
            "train_gen": self._train_gen,
            "kin_gen": self._kin_gen,
            "train_tracker": self._train_tracker,
            "record": self._record,
        }
        return makers[stage](self._folders[stage])

    def _train_gen(self, folder: Path) -> Configs:
        listing = (self._settings.iter_start_dataset_path or folder / _LISTING).absolute()
        statistics = self._settings.input_sampler_stats_path or folder / "sampler_stats.yaml"
        return self._with_builder(
            "train_gen",
            self.dataset,
            listing,
            motion_lib_file=listing,
            input_model_path=self.generator,
            sampler_save_filepath=folder / "sampler.pkl",
            sampler_stats_filepath=statistics.absolute(),
        )

    def _kin_gen(self, folder: Path) -> Configs:
        settings, count = self._settings, self._settings.kin_gen_num_motions_per_batch
        chosen = {
            "save_name": settings.kin_gen_save_name,
            "procgen_mode": settings.kin_gen_procgen_mode,
            "first_heading_mode": settings.kin_gen_start_heading_mode,
        }
        given: dict[str, Any] = {key: one for key, one in chosen.items() if one is not None}
        given |= {"output_dir": folder, "opt.output_dir": folder, "opt.use_wandb": False}
        given["mdm_model_path"] = self._trained("train_gen", NUMBERED, self.generator)
        values = self._filled("kin_gen", given | {"num_new_motions": count})
        checked, configs = KinGenSettings.parse(values), {}
        checked.changed(mdm_model_path=None).check(settings.input_kin_gen_config_path)
        for number in range(settings.kin_gen_num_batches_of_motions):
            first = settings.kin_gen_motion_id_offset + number * count
            raw, batch = batch_folders(folder, checked.changed(motion_id_offset=first))
            configs[batch / CONFIGS["kin_gen"]] = values | {
                "motion_id_offset": first,
                "output_dir": str(raw),
                "opt": values["opt"] | {"output_dir": str(batch)},
            }
        return configs

    def _train_tracker(self, folder: Path) -> Configs:
        sources, listing = [*self.dataset, self._folders["kin_gen"]], folder / _LISTING
        return self._with_builder(
            "train_tracker", sources, listing, dataset_file=listing, in_model_file=self.policy
        )

    def _record(self, folder: Path) -> Configs:
        tracker = self._folders["train_tracker"]
        return self._with_builder(
            "record",
            [self._folders["kin_gen"]],
            folder / _LISTING,
            dataset_file=folder / _LISTING,
            model_file=self._trained("train_tracker", "model.pt", self.policy),
            policy=None,
            env_file=tracker / "dm_env.yaml",
            agent_file=tracker / "agent_config.yaml",
        )

    def _trained(self, stage: Stage, name: str, given: Path | None) -> Path:
        """What the stage will train, unless this iteration has no such stage."""
        folder = self._folders[stage]
        has_stage = stage in self._settings.stages or folder.exists()
        return folder / name if has_stage or given is None else given

    def _with_builder(
        self, stage: Stage, sources: list[Path], listing: Path, **given: Any
    ) -> Configs:
        folder, template = self._folders[stage], self._settings.input_create_dataset_config_path
        builder = {"folder_paths": [str(one) for one in sources], "save_path": str(listing)}
        given |= {"output_dir": folder, "create_dataset_config": folder / _BUILDER}
        if template:
            builder = filled_in(BuilderSettings, template, builder)
        return {folder / _BUILDER: builder, folder / CONFIGS[stage]: self._filled(stage, given)}

    def _filled(self, stage: Stage, given: dict[str, Any]) -> dict[str, Any]:
        settings, template = self._settings, _TEMPLATES[stage]
        seeded = {} if settings.seed is None else {"seed": settings.seed}
        changes = dict(dotted(getattr(settings, stage))) | seeded | given
        return filled_in(template.kind, getattr(settings, template.path_key), changes)


def _model(given: Path | None, kind: str) -> Path | None:
    if given == Path("shipped") and not given.exists():
        return RESOURCES / kind / "parkour.ckpt"
    return given and given.absolute()
