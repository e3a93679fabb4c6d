"""Beams overhead, which a heightfield cannot hold. A composed clip lists them in its origin."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from parc_lib.motion.clip import Clip
from parc_lib.terrain.blocks import Block
from parc_lib.terrain.columns import CRAWL
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.storeys import CELL
from parc_lib.terrain.world import world_of

OPEN_SKY = 1e3  # m
_SAME_PLACE, _MEMORY = 1.5, 10_000  # m, and frames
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


def on_its_storey(clip: Clip, margin: float) -> tuple[Clip, Terrain]:
    """Among solids: the clip on blocks that show its ground as it is sensed, and the ceiling."""
    assert clip.terrain is not None
    near = clip.terrain.crop_around(clip.root_pos, margin)
    world = world_of(near)
    storeys = world.storeys()
    grid = Terrain(np.zeros(storeys.cells.shape[:2]), CELL, (storeys.x, storeys.y))
    eyes = clip.root_pos[KDTree(clip.root_pos[:, :2]).query(grid.centres())[1], 2]
    ground, ceiling = world.sensed(np.dstack([grid.centres(), eyes]))
    above = replace(grid, heights=np.minimum(ceiling, eyes + OPEN_SKY))
    return replace(clip, terrain=replace(grid, heights=ground)), above


def storey_stretches(clip: Clip) -> list[tuple[int, int]]:
    """(start, stop) of frames, in each of which it never passes over or under itself."""
    assert clip.terrain is not None
    starts, root, world = [0], clip.root_pos.astype(float), world_of(clip.terrain)
    grounds = world.ground(root, CRAWL)
    for frame in range(1, len(root)):
        own = np.arange(max(starts[-1], frame - _MEMORY), frame)
        own = own[np.hypot(*(root[own] - root[frame])[:, :2].T) < _SAME_PLACE]
        own = own[abs(grounds[own] - grounds[frame]) > CRAWL]
        from_here = np.column_stack([root[own, :2], np.full(len(own), root[frame, 2])])
        if (abs(world.ground(from_here, CRAWL) - grounds[own]) > CRAWL).any():
            starts.append(frame)
    return list(pairwise([*starts, len(root)]))
