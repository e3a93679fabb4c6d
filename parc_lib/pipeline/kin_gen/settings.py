"""The config of stage 2. The keys are PARC's. Importing this needs no torch."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal

from parc_lib.generator.model_settings import AS_IN_PARC
from parc_lib.generator.sampling_settings import SamplingSettings
from parc_lib.pipeline.kin_gen.terrains import source_problems
from parc_lib.pipeline.suite_names import Suite
from parc_lib.planning.settings import PlannerSettings
from parc_lib.storage.config_paths import ConfigPath
from parc_lib.storage.settings import Settings, setting
from parc_lib.storage.stage_config import (
    Problem,
    StageSettings,
    character_problems,
    missing_files,
    unwritable_folders,
)
from parc_lib.synthesis.refinement.settings import RefinementSettings
from parc_lib.terrain.generators import BoxesSettings, PathsSettings, StairsSettings

_NOT_IN_NAMES = '/\\:*?"<>|'


class PathFollowingSettings(Settings):
    mdm_batch_size: int = setting(32, "Candidates on each terrain.", ge=1, le=1024)
    top_k: int = setting(2, "How many must pass, and are kept.", ge=1)
    w_pen: float = setting(0.1, "Weight of the summed penetration.", unit="/m", ge=0)
    w_contact: float = setting(0.1, "Weight of the summed gaps under contacts.", unit="/m", ge=0)
    next_node_lookahead: int | None = setting(
        None, "How far ahead to aim; by default 1.8 m.", unit="cells", ge=1
    )
    rewind_num_frames: int = setting(
        0, "A window's last frames, generated again; 0 suits the generator.", unit="frames", ge=0
    )
    max_motion_length: float = setting(
        0.0, "Stop a candidate here; 0 allows for the path's length.", unit="s", ge=0, le=3600
    )
    plant_feet: bool = setting(True, "Hold planted feet still while generating.")
    prune: bool = setting(True, "Try several continuations of each candidate and keep the best.")
    effort: float = setting(1.0, "How hard to search at obstacles.", unit="×", ge=0.25, le=16)

    without_effect: ClassVar = dict.fromkeys(
        ("end_of_path_buffer", "w_target", "path_batch_size"), AS_IN_PARC
    )


class DenoisingSettings(SamplingSettings):
    without_effect: ClassVar = dict.fromkeys(
        ("strong_hf_guidance", "target_guidance", "hf_collision_guidance", "guidance_str"),
        AS_IN_PARC,
    )


class OptimisationSettings(RefinementSettings):
    output_dir: ConfigPath | None = setting(None, "Where the refined clips go.")
    char_model: ConfigPath | None = setting(None, "The character's MJCF; by default the humanoid.")
    device: str = setting("cpu", "The generator's device, unless the top-level key gives one.")
    use_wandb: bool = setting(False, "Also log each motion's scores to Weights & Biases.")

    def refinement(self) -> RefinementSettings:
        return RefinementSettings(**self.model_dump(include=set(RefinementSettings.model_fields)))


class KinGenSettings(StageSettings):
    mdm_model_path: ConfigPath | None = setting(
        None, "A generator, or a folder of checkpoints; by default the shipped one."
    )
    use_ema: bool = setting(False, "Generate with the moving average of its weights.")
    device: str | None = setting(None, "cpu, or a CUDA device such as cuda:0.")
    seed: int = setting(0, "With a motion's id, seeds everything about it.", ge=0)
    output_dir: ConfigPath = setting(Path("output/kin_gen"), "Where the clips go.")
    save_name: str = setting("motion", "The start of each file's name.", min_length=1)
    save_format: Literal["pkl", "npz"] = setting("pkl", "PARC's format, or ours.")
    motion_id_offset: int = setting(0, "The first motion id.", ge=0)
    num_new_motions: int = setting(10, "Motion ids, each with its own terrain.", ge=1, le=10**6)

    procgen_mode: Literal["BOXES", "PATHS", "STAIRS", "FILE", "SUITES"] = setting(
        "BOXES", "The terrain. SUITES brings its own sizes and paths."
    )
    suites: tuple[Suite, ...] = setting(
        ("beyond",), "SUITES: new courses like those of `parc eval`, of each in turn.", min_length=1
    )
    # Text, so that $DATA_DIR need not be set in the modes that do not read it.
    input_terrain_path: str | None = setting(None, "FILE: a terrain, a clip, or a YAML list.")
    new_terrain_dim_x: int = setting(16, "A terrain's length.", unit="cells", ge=4, le=4096)
    new_terrain_dim_y: int = setting(16, "A terrain's width.", unit="cells", ge=4, le=4096)
    dx: float = setting(0.4, "A cell's length; FILE keeps the file's.", unit="m", gt=0, le=100)
    dy: float | None = setting(None, "A cell's width, which must equal dx.", unit="m", gt=0)
    simplify_terrain: bool = setting(True, "Widen narrow features, and level the path's ends.")
    boxes: BoxesSettings = setting(BoxesSettings(), "BOXES terrain.")
    paths: PathsSettings = setting(PathsSettings(), "PATHS terrain.")
    stairs: StairsSettings = setting(StairsSettings(), "STAIRS terrain.")
    astar: PlannerSettings = setting(PlannerSettings(), "The planner.")
    only_gen: bool = setting(False, "Write only terrains and paths.")

    first_heading_mode: Literal["auto", "random"] = setting(
        "auto", "Start facing along the path, or anywhere."
    )
    mdm_path: PathFollowingSettings = setting(PathFollowingSettings(), "Following the path.")
    mdm_gen: DenoisingSettings | None = setting(
        None, "How windows are denoised; by default as suits the generator."
    )
    max_pen_loss: float = setting(8.0, "Weighted penetration must be below this.", gt=0)
    max_contact_loss: float = setting(3.0, "Weighted contact gaps must be below this.", gt=0)
    max_total_loss: float = setting(30.0, "Their sum, plus 100 short of the goal, likewise.", gt=0)
    max_attempts: int = setting(20, "Terrains to generate on before giving up an id.", ge=1)

    use_opt: bool = setting(True, "Refine the kept candidates.")
    remove_hesitation: bool = setting(True, "Before refining, cut where the character dithers.")
    mirror: bool = setting(True, "Also write each clip's mirror image.")
    opt: OptimisationSettings = setting(OptimisationSettings(), "Refinement.")

    preset_folder: ClassVar = "kin_gen"

    @property
    def motion_ids(self) -> range:
        return range(self.motion_id_offset, self.motion_id_offset + self.num_new_motions)

    @property
    def generator_device(self) -> str:
        return self.device or self.opt.device

    @property
    def refines(self) -> bool:
        return self.use_opt and not self.only_gen

    def problems(self) -> Iterator[Problem]:
        if self.procgen_mode == "FILE":
            yield from source_problems(self)
        elif self.procgen_mode != "SUITES":
            if self.dy not in (None, self.dx):
                yield "dy", f"cells are square, so it must equal dx ({self.dx:g})"
            yield from self.span_problems((self.new_terrain_dim_x, self.new_terrain_dim_y), self.dx)
        if self.mdm_path.top_k > self.mdm_path.mdm_batch_size:
            yield "mdm_path.top_k", f"it is above mdm_batch_size ({self.mdm_path.mdm_batch_size})"
        if set(self.save_name) & set(_NOT_IN_NAMES) or self.save_name.startswith("."):
            yield "save_name", f"it cannot start with a dot, or hold any of {_NOT_IN_NAMES}"
        if not self.only_gen:
            yield from missing_files({"mdm_model_path": self.mdm_model_path})
        yield from character_problems("opt.char_model", self.opt.char_model)
        refined = self.opt.output_dir if self.refines else None
        yield from unwritable_folders({"output_dir": self.output_dir, "opt.output_dir": refined})

    def span_problems(self, shape: tuple[int, int], cell_size: float) -> Iterator[Problem]:
        rows, columns = shape
        # Endpoints lie in the second or third row or column from a border, and may end that line.
        span = cell_size * max(math.hypot(rows - 3, columns - 1), math.hypot(rows - 1, columns - 3))
        span = max(span, cell_size * math.hypot(rows - 2, columns - 2))
        if span < (wanted := self.astar.min_start_end_xy_dist):
            yield (
                "astar.min_start_end_xy_dist",
                f"endpoints cannot be {wanted:g} m apart on a terrain of {rows * cell_size:g} by "
                f"{columns * cell_size:g} m; lower it to {math.floor(span * 10) / 10:g}, "
                "or enlarge the terrain",
            )
