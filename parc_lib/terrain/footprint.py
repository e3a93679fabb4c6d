"""The ground that a motion depends on, and whether an edit has changed it."""

import math
from dataclasses import dataclass

import numpy as np

from parc_lib.terrain.filters import combined_nearby
from parc_lib.terrain.heightfield import Terrain

MARGIN = 0.25  # m around each joint, which takes in its flesh and a foot's toes
HEADROOM = 0.8  # m: ground this far below every joint is not in use, as in PARC's augmentation
_SPACING = 0.1  # m between samples, at most
_SAME = 0.005  # m


@dataclass(frozen=True, eq=False)
class Footprint:
    """Samples in the world's coordinates, so that it outlasts cropping and resampling."""

    xy: np.ndarray  # (samples, 2)
    ground: np.ndarray  # (samples,): the height that the motion was made for
    harmless: np.ndarray  # (samples,): ground that stays below this is too low to matter

    def changed_on(self, terrain: Terrain) -> np.ndarray:
        """(samples,): where `terrain` differs in a way that the motion would feel, or has ended."""
        now = terrain.height_at(self.xy)
        differs = abs(now - self.ground) > _SAME
        is_felt = differs & (np.maximum(now, self.ground) > self.harmless)
        return is_felt | (~terrain.contains(self.xy) & (self.ground > self.harmless))


def footprint_of(terrain: Terrain, joints: np.ndarray) -> Footprint:
    """Of a motion over `terrain` whose joints pass through `joints` (..., 3)."""
    joints = joints.reshape(-1, 3)
    # Samples divide the cells evenly, so that none lies on a wall.
    spacing = terrain.cell_size / math.ceil(terrain.cell_size / _SPACING - 1e-6)
    corner, reach = terrain.extent[0], round(MARGIN / spacing + 0.01)
    samples = np.floor((joints[:, :2] - corner) / spacing).astype(int)
    first = samples.min(0) - reach
    lowest = np.full(samples.max(0) + reach + 1 - first, np.inf, np.float32)
    np.minimum.at(lowest, tuple((samples - first).T), joints[:, 2])
    lowest = combined_nearby(lowest, np.minimum, reach)
    is_near = np.isfinite(lowest)
    xy = corner + (np.argwhere(is_near) + first + 0.5) * spacing
    inside = terrain.contains(xy)
    return Footprint(xy[inside], terrain.height_at(xy[inside]), lowest[is_near][inside] - HEADROOM)
