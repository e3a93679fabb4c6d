"""Lay terrain under a reel: each cell takes the ground of the frame that passes nearest."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from parc_lib.character import rotations
from parc_lib.character.poses import Poses
from parc_lib.compose import rows as r
from parc_lib.compose.reel import Reel, Splice
from parc_lib.compose.sites import in_cells
from parc_lib.generator.features import heading_of
from parc_lib.motion.ceilings import with_beams
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import turn
from parc_lib.motion.moves import MOVES, Move, with_named
from parc_lib.terrain.blocks import Block, terrain_of_blocks, turned
from parc_lib.terrain.generators import PathsSettings, make_paths
from parc_lib.terrain.heightfield import CELL_SIZE

_CELL, _MARGIN = 0.1, 2.6  # m
_WALKWAY, _HALF_WIDTH = 0.5, (0.42, 1.0)  # its chance; m from the nearest limb to its edge


def with_landscape(reel: Reel, rng: np.random.Generator) -> Clip:
    poses = reel.poses()
    clip = Clip(poses.root_pos, poses.root_rot, poses.joint_rot, r.FPS, poses.contacts)
    x, y, _ = clip.root_pos[-1] - clip.root_pos[0]
    clip = turn(clip, rng.normal(0, 0.1) - np.arctan2(y, x))  # which keeps the grid small
    xy = clip.root_pos[:, :2]
    terrain = terrain_of_blocks([], 0.0, xy.min(0) - _MARGIN, xy.max(0) + _MARGIN, _CELL)
    centres = terrain.centres()
    nearest = KDTree(xy).query(centres)[1]
    heights, beams, named = reel.ground[nearest], list[Block](), []
    for splice in reel.splices:
        piece, passage = splice.piece, splice.piece.passage
        angle, shift = _placing(splice, r.poses_of(clip))
        own = (splice.start <= nearest) & (nearest < splice.stop)
        heights[own] = piece.site.heights(turned(centres[own] - shift[:2], -angle)) + shift[2]
        moved = [beam.moved(angle, shift[:2]) for beam in piece.beams]
        beams += [replace(beam, height=beam.height + float(shift[2])) for beam in moved]
        if passage.name not in (*MOVES, "run"):
            span = splice.shift + passage.first, splice.shift + passage.last
            named.append(Move(passage.name, *span))
    if rng.random() < _WALKWAY:
        limbs = clip.body_poses(reel.character)[0][
            ::2, [0, *reel.character.feet, *reel.character.hands]
        ]
        is_far, wild = _beyond_walkway(centres, limbs[..., :2].reshape(-1, 2), rng)
        level = gaussian_filter1d(reel.ground, r.FPS, mode="nearest")[nearest]
        heights = np.where(is_far, np.round(level / 0.5) * 0.5 + wild, heights)
    clip = replace(clip, terrain=replace(terrain, heights=heights))
    return with_named(with_beams(clip, beams), named)


def _placing(splice: Splice, poses: Poses) -> tuple[float, np.ndarray]:
    """The turn and the shift from a piece's own world to the course's."""
    passage = splice.piece.passage
    frame = (passage.first + passage.last) // 2
    own, here = r.poses_of(passage.clip)[[frame]], poses[[frame + splice.shift]]
    spin = rotations.multiply(here.root_rot, rotations.inverse(own.root_rot))
    return float(heading_of(spin, "twist")[0]), (
        here.root_pos - rotations.rotate(spin, own.root_pos)
    )[0]


def _beyond_walkway(
    centres: np.ndarray, limbs: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Which cells lie off a walkway of blocks, and the heights of other walkways and pits there."""
    angle, shift = rng.uniform(0, np.pi / 2), rng.uniform(0, CELL_SIZE, 2)
    blocks, reach = in_cells(centres, angle, shift), rng.uniform(*_HALF_WIDTH)
    is_far = KDTree(limbs).query(blocks, distance_upper_bound=reach)[0] > reach
    lift = rng.uniform(-1, 1)
    settings = PathsSettings(num_terrain_paths=int(rng.integers(0, 12)))
    others = make_paths((32, 32), CELL_SIZE, settings, rng)
    return is_far, others.height_at(turned(blocks, -angle) % (32 * CELL_SIZE)) + lift
