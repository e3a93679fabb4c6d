"""What a clip is shown on."""

from dataclasses import replace

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.terrain.heightfield import Terrain


def terrain_of(clip: Clip) -> Terrain:
    """Its own, or else a floor."""
    if clip.terrain is not None:
        return clip.terrain
    low, high = clip.root_pos[:, :2].min(0) - 2, clip.root_pos[:, :2].max(0) + 2
    cell_size = max(0.4, float((high - low).max()) / 128)
    rows, columns = np.ceil((high - low) / cell_size).astype(int) + 1
    return replace(Terrain.flat((rows, columns), cell_size), origin=tuple(low))
