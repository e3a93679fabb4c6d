"""Write the configs of PARC's stages 3 and 4. Its scripts run in its checkout."""

import logging
from pathlib import Path
from typing import Any

import yaml

from parc_lib.errors import InputError
from parc_lib.pipeline.isaac import layout
from parc_lib.pipeline.isaac.manifest import Manifest
from parc_lib.pipeline.isaac.settings import IsaacSettings
from parc_lib.storage.whole import write_text_whole
from parc_lib.storage.yaml_text import read_yaml

_log = logging.getLogger(__name__)
_PARCS_CELL = 0.4  # m, in its own environment file


def write_configs(
    settings: IsaacSettings, manifest: Manifest, model: Path | None, samples: int
) -> None:
    """For training `model`, or a new one, on so many more samples, and then recording."""
    folder = settings.folder
    files = _stage_3(settings, manifest, model, samples) | _stage_4(settings, manifest)
    motions = [{"file": folder.motions / one.file, "weight": one.weight} for one in manifest.clips]
    for file, values in (files | {folder.listing: {"motions": motions}}).items():
        write_text_whole(file, yaml.safe_dump(_spelt(values, settings), sort_keys=False))
    if "ignore" in _spelt(folder.motions, settings):
        _log.warning("PARC's recorder will find no clip, since their path contains 'ignore'.")


def _stage_3(
    settings: IsaacSettings, manifest: Manifest, model: Path | None, samples: int
) -> dict[Path, Any]:
    folder, templates, files = settings.folder, settings.templates(), {}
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
    if template := templates["env_template"]:
        config["env_config"] = file = folder.config("tracker_env")
        files[file] = _environment(template, manifest, folder.listing, folder.tracker)
    elif manifest.cell_size != _PARCS_CELL:
        advice = "Give a checkout, or set env.dm.heightmap.horizontal_scale to %g in its %s."
        _log.warning(advice, manifest.cell_size, layout.ENV_TEMPLATE)
    if template := templates["agent_template"]:
        config["agent_config"] = file = folder.config("agent")
        files[file] = read_yaml(template) | {
            "use_wandb": settings.use_wandb,
            "iters_per_output": settings.iters_per_output,
            "debug_log": folder.tracker / "debug_log.txt",
        }
    return files | {folder.config("tracker"): config}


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
        motions = values["env"]["dm"]
        motions["heightmap"]["horizontal_scale"] = manifest.cell_size
    except (KeyError, TypeError) as error:
        raise InputError(f"{template} is not PARC's: it lacks env.dm.heightmap.") from error
    motions |= {"motion_file": listing, "terrain_save_path": stage / "terrain.pkl"}
    return values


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
