"""Write the configs of PARC's stages 3 and 4, and the launcher that runs its scripts on them."""

import math
from pathlib import Path
from typing import Any

import yaml

from parc_lib.errors import InputError
from parc_lib.pipeline.isaac import launch, layout
from parc_lib.pipeline.isaac.manifest import Manifest
from parc_lib.pipeline.isaac.settings import IsaacSettings
from parc_lib.storage.whole import write_text_whole
from parc_lib.storage.yaml_text import read_yaml

# In PARC's own environment and agent files.
_PADDING = 0.4  # m
_STEPS_PER_ITER, _ITERS_PER_CHECKPOINT = 32, 200
_FEWEST_SAVES = 10  # in a run that has so many rows, so that a stop loses little of a short one


def write_configs(
    settings: IsaacSettings, manifest: Manifest, model: Path | None, samples: int
) -> None:
    """For training `model`, or a new one, on so many more samples, and then recording."""
    folder = settings.folder
    files = _stage_3(settings, manifest, model, samples) | _stage_4(settings, manifest)
    motions = [{"file": folder.motions / one.file, "weight": one.weight} for one in manifest.clips]
    for file, values in (files | {folder.listing: {"motions": motions}}).items():
        write_text_whole(file, yaml.safe_dump(_spelt(values, settings), sort_keys=False))
    write_text_whole(folder.launcher, Path(launch.__file__).read_text(encoding="utf-8"))
    folder.recorder.mkdir(exist_ok=True)  # PARC's recorder does not make it


def _stage_3(
    settings: IsaacSettings, manifest: Manifest, model: Path | None, samples: int
) -> dict[Path, Any]:
    folder, templates, files = settings.folder, settings.templates(), {}
    samples, intervals = _schedule(settings, templates["agent_template"], samples)
    config = {
        "env_config": layout.ENV_TEMPLATE,
        "agent_config": layout.AGENT_TEMPLATE,
        "output_dir": folder.tracker,
        "num_envs": settings.num_envs,
        "max_samples": samples,
        "device": settings.device,
        "dataset_file": folder.listing,
        "in_model_file": model.absolute() if model else "None",
    }
    changes: dict[str, Any] = {}  # which the launcher makes, once there is a checkout
    if template := templates["env_template"]:
        config["env_config"] = file = folder.config("tracker_env")
        files[file] = _environment(template, manifest, folder.listing, folder.tracker)
    else:
        changes[layout.ENV_TEMPLATE] = {"env": {"dm": _heightmap(manifest.cell_size, _PADDING)}}
    agent = {"use_wandb": settings.use_wandb, "debug_log": folder.tracker / "debug_log.txt"}
    if template := templates["agent_template"]:
        config["agent_config"] = file = folder.config("agent")
        files[file] = read_yaml(template) | agent | intervals
    else:
        changes[layout.AGENT_TEMPLATE] = agent | intervals
    return files | {folder.config("tracker"): config, folder.config("changes"): changes}


def _schedule(
    settings: IsaacSettings, template: Path | None, samples: int
) -> tuple[int, dict[str, int]]:
    """At least `samples`, and intervals such that the last iteration is logged and saved.

    PARC does either only when its count of iterations, from 0, is a multiple of the interval.
    """
    agent = read_yaml(template) if template else {}
    steps = agent.get("steps_per_iter", _STEPS_PER_ITER)
    per_save = agent.get("iters_per_checkpoint", _ITERS_PER_CHECKPOINT)
    if not all(isinstance(number, int) and number > 0 for number in (steps, per_save)):
        raise InputError(f"{template}: steps_per_iter and iters_per_checkpoint must be counts.")
    per_iteration = settings.num_envs * steps
    last = (samples - 1) // per_iteration
    if template:
        rows = math.ceil(last / min(settings.iters_per_output, per_save))
        per_row = math.ceil(last / rows) if rows else 1
        per_save = per_row * max(min(per_save // per_row, rows // _FEWEST_SAVES), 1)
    else:  # right even if the script is run on PARC's agent file as it is
        per_row = math.gcd(settings.iters_per_output, per_save)
    last = math.ceil(last / per_save) * per_save
    intervals = {"iters_per_output": per_row, "iters_per_checkpoint": per_save}
    return (last + 1) * per_iteration, intervals | {"steps_per_iter": steps}


def _stage_4(settings: IsaacSettings, manifest: Manifest) -> dict[Path, Any]:
    folder, templates = settings.folder, settings.templates()
    listing = folder.recorder / "motions.yaml"
    config = {
        "output_dir": folder.recorder,
        "device": settings.device,
        "create_dataset_config": folder.config("create_dataset"),
        "model_file": folder.model,
        "env_file": folder.tracker / "dm_env.yaml",
        "agent_file": folder.tracker / "agent_config.yaml",
    }
    builder = {
        "save_path": listing,
        "folder_paths": [folder.motions],
        "char_filepath": "data/assets/humanoid.xml",
        "compute_preprocessing_data": False,
        "override_old_hf_mask_inds": False,
        "cut_some_classes_in_half": False,
        "motion_classes_to_cut_in_half": [],
        "max_terrain_dim_x": 100_000,
        "max_terrain_dim_y": 100_000,
        "min_num_frames": 2,
    }
    files = {folder.config("record"): config, folder.config("create_dataset"): builder}
    if template := templates["env_template"]:
        # The builder lists the clips in another order, so the tracker's terrain cache would lie.
        config["env_file"] = file = folder.config("record_env")
        files[file] = _environment(template, manifest, listing, folder.recorder)
    if templates["agent_template"]:
        config["agent_file"] = folder.config("agent")
    return files


def _environment(template: Path, manifest: Manifest, listing: Path, stage: Path) -> dict[str, Any]:
    values = read_yaml(template)
    try:
        padding = float(values["env"]["dm"]["heightmap"].get("padding", _PADDING))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        lack = "env.dm.heightmap, with a padding"
        raise InputError(f"{template} is not PARC's: it lacks {lack}.") from error
    paths = {"motion_file": listing, "terrain_save_path": stage / "terrain.pkl"}
    return launch.merged(values, {"env": {"dm": _heightmap(manifest.cell_size, padding) | paths}})


def _heightmap(cell_size: float, padding: float) -> dict[str, Any]:
    """PARC needs a padding of one or more whole cells, which it counts by rounding down."""
    cells = max(math.ceil(padding / cell_size - 1e-6), 1)
    padding = cells * cell_size
    while padding / cell_size < cells:
        padding = math.nextafter(padding, math.inf)
    return {"heightmap": {"horizontal_scale": cell_size, "padding": padding}}


def _spelt(value: Any, settings: IsaacSettings) -> Any:
    """With its paths as PARC will see them. As in PARC's own configs, a folder ends in a slash."""
    if isinstance(value, dict):
        return {key: _spelt(item, settings) for key, item in value.items()}
    if isinstance(value, list):
        return [_spelt(item, settings) for item in value]
    if not isinstance(value, Path):
        return value
    if settings.seen_as and value.is_relative_to(settings.folder.path):
        value = settings.seen_as / value.relative_to(settings.folder.path)
    return value.as_posix() + "/" * (not value.suffix)
