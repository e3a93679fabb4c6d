"""Beams overhead, which a heightfield cannot hold. A composed clip lists them in its origin."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.terrain.blocks import Block
from parc_lib.terrain.heightfield import Terrain

OPEN_SKY = 1e3  # m
_KEY = "beams"


def with_beams(clip: Clip, beams: Sequence[Block]) -> Clip:
    """A beam's height is its underside."""
    rows = [np.round([*b.low, *b.high, b.angle, b.height], 3).tolist() for b in beams]
    origin = replace(clip.origin, settings=clip.origin.settings | {_KEY: rows})
    return replace(clip, origin=origin) if rows else clip


def ceiling_over(terrain: Terrain, clip: Clip) -> Terrain:
    """The lowest underside of the clip's beams, above each cell."""
    heights = np.full(terrain.shape, OPEN_SKY)
    for row in clip.origin.settings.get(_KEY, ()):
        beam = Block(np.array(row[:2]), np.array(row[2:4]), *row[4:])
        heights = np.minimum(heights, np.where(beam.covers(terrain.centres()), beam.height, np.inf))
    return Terrain(heights, terrain.cell_size, terrain.origin)
