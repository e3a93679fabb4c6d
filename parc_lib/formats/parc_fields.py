"""The fields that PARC's and MimicKit's pickle layouts spell alike."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.contents import optional_array, required_array
from parc_lib.terrain.heightfield import Terrain

NO_BOUNDS = np.array([1, -1], np.float32)
"""What PARC puts in every cell of `hf_maxmin` until it has computed the bounds."""


def read_terrain(fields: Mapping[str, Any], cell_size: float) -> Terrain:
    bounds = optional_array(fields, "hf_maxmin", 3)
    if bounds is not None and bounds.shape[-1] == 2 and (bounds == NO_BOUNDS).all():
        bounds = None
    origin = tuple(required_array(fields, "min_point", 1))
    return Terrain(required_array(fields, "hf", 2), cell_size, origin, bounds=bounds)


def read_path(fields: Mapping[str, Any]) -> np.ndarray | None:
    nodes = fields.get("path_nodes")
    return (
        None if isinstance(nodes, list) and not nodes else optional_array(fields, "path_nodes", 2)
    )


def read_loop(fields: Mapping[str, Any]) -> bool:
    mode = fields.get("loop_mode")
    if isinstance(mode, np.ndarray):
        mode = mode.item() if mode.size == 1 else mode.tolist()
    if mode not in (None, "CLAMP", 0, "WRAP", 1):
        raise InputError(f"loop_mode should be CLAMP (0) or WRAP (1), not {mode!r:.40}.")
    return mode in ("WRAP", 1)
