"""The YAML file in which PARC carries feature statistics from one iteration to the next."""

from pathlib import Path

import numpy as np
import yaml

from parc_lib.errors import InputError
from parc_lib.storage.whole import write_text_whole
from parc_lib.storage.yaml_text import read_yaml


def read_statistics(path: Path, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the deviation, each of `shape`: (frames, features)."""
    values = read_yaml(path)
    try:
        with np.errstate(over="ignore"):
            mean, std = (np.array(values[key], np.float32) for key in ("mean", "std"))
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path} should hold two tables of numbers, mean and std.") from error
    if not mean.shape == std.shape == shape:
        raise InputError(
            f"{path} has statistics of shape {mean.shape} and {std.shape}, but these settings give "
            f"{shape[0]} frames of {shape[1]} features. Choose another sampler_stats_filepath."
        )
    if not (np.isfinite([mean, std]).all() and (std > 0).all()):
        raise InputError(f"{path}: every value must be finite, and every std above 0.")
    return mean, std


def write_statistics(path: Path, mean: np.ndarray, std: np.ndarray) -> None:
    tables = {"mean": mean.tolist(), "std": std.tolist()}
    write_text_whole(path, yaml.safe_dump(tables, default_flow_style=None))
