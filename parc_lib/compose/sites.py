"""The ground of one passage, as a height at any point, and the ways in which it may differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from parc_lib.motion.fit_terrain import Layout
from parc_lib.motion.rests import Rest
from parc_lib.terrain.blocks import Block, turned
from parc_lib.terrain.heightfield import CELL_SIZE

_TRIES = 7
_COARSE, _SQUARE = 0.65, 0.25  # the chances of block terrain's cells, and of those along the edge
_SKEW = 0.4  # rad: the spread of the angle at which an obstacle is met
_GRIP = 0.12  # m of top on either side of a hand or foot
_WIDE = 3.0  # m
_DOUBLE_TREAD = 0.3, 0.5  # m


@dataclass(frozen=True, eq=False)
class Site:
    floor: float
    blocks: Sequence[Block]
    grid: tuple[float, np.ndarray] | None = None  # the angle and shift of coarse cells
    side: int = 1  # -1 for the mirror image

    def heights(self, xy: np.ndarray) -> np.ndarray:
        xy = xy[..., :2] * [1, self.side]
        if self.grid:
            xy = in_cells(xy, *self.grid)
        heights = np.full(xy.shape[:-1], self.floor)
        for block in self.blocks:
            heights[block.covers(xy)] = block.height
        return heights


def in_cells(xy: np.ndarray, angle: float, shift: np.ndarray) -> np.ndarray:
    """The centres of the cells that hold these points, on a turned and shifted grid."""
    cells = np.rint((turned(xy, -angle) - shift) / CELL_SIZE)
    return turned(cells * CELL_SIZE + shift, angle)


def random_site(layout: Layout, points: np.ndarray, rng: np.random.Generator) -> Site:
    """Of a few turned and coarsened versions, the one that the body's `points` mind least."""
    plain = Site(layout.floor, layout.blocks)
    if not layout.blocks:
        return plain
    stands = np.array([rest.centre for rest in layout.supports])
    on_top = stands[layout.blocks[-1].covers(stands)]
    pivot = _centre(layout.blocks[-1]) if not len(on_top) else on_top[0]
    is_coarse, is_square = rng.random(2) < (_COARSE, _SQUARE)
    skew = rng.normal(0, _SKEW)
    levels = plain.heights(stands)
    # A little to each side, so that no foot stands on a mere corner.
    around = stands[:, None] + 0.05 * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])

    def option(share: float) -> tuple[float, Site]:
        angle, nudge = share * skew, rng.normal(0, 0.05, 2)
        blocks = [b.moved(angle, pivot - turned(pivot, angle) + nudge) for b in layout.blocks]
        along = blocks[-1].angle if is_square else rng.uniform(0, np.pi / 2)
        grid = (along, rng.uniform(0, CELL_SIZE, 2)) if is_coarse else None
        site = Site(layout.floor, blocks, grid)
        buried = (site.heights(points) - points[..., 2] > 0.08).mean()
        unsupported = (abs(site.heights(around) - levels[:, None]) > 0.05).mean(1).sum()
        return 150 * buried + unsupported - 0.25 * share, site

    return min(map(option, np.linspace(1, 0, _TRIES)), key=lambda one: one[0])[1]


def _centre(block: Block) -> np.ndarray:
    return turned((block.low + block.high) / 2, block.angle)


def _crossed_sides(block: Block, travel: np.ndarray) -> np.ndarray:
    """(4,): which sides face along the way, in the order of `Block.beyond_sides`."""
    x, y = abs(turned(travel, -block.angle))
    return np.tile([x >= y, x < y], 2)


def widened(block: Block, travel: np.ndarray) -> Block:
    return block.grown(_WIDE * ~_crossed_sides(block, travel))


def thinned(block: Block, supports: Sequence[Rest], travel: np.ndarray, share: np.ndarray) -> Block:
    """Toward a rail under the hands, by a `share` (4,) of what each side can give."""
    stands = np.array([rest.centre for rest in supports])
    if not len(stands := stands[block.covers(stands)]):
        return block
    room = np.maximum(-block.beyond_sides(stands).max(0) - _GRIP, 0)
    return block.grown(-share * room * _crossed_sides(block, travel))


def with_every_tread(layout: Layout) -> Layout:
    """A runner takes two stairs at a time, and fitting finds only those that were trodden."""
    levels = sorted({layout.floor, *(block.height for block in layout.blocks)})
    below = {high: low for low, high in pairwise(levels)}
    blocks = []
    for block in layout.blocks:
        rise = block.height - below.get(block.height, block.height)
        if _DOUBLE_TREAD[0] < rise < _DOUBLE_TREAD[1]:
            blocks.append(replace(block.grown(np.full(4, 0.22)), height=block.height - rise / 2))
            block = block.grown(np.full(4, -0.14))
        blocks.append(block)
    return replace(layout, blocks=blocks)


def beside(
    points: np.ndarray, middle: np.ndarray, travel: np.ndarray, depth: float
) -> tuple[Block, np.ndarray]:
    """A strip across the way at `middle`, and the heights of the `points` that pass it."""
    strip = Block.around(middle[None, :2], float(np.arctan2(travel[1], travel[0])), 0.0)
    strip = strip.grown(np.array([depth / 2, _WIDE] * 2))
    return strip, points[strip.grown(np.full(4, 0.08)).covers(points[..., :2]), 2]
