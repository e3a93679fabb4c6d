"""Infer plain block terrain from a motion that has none.

Weight-bearing rests are grouped into levels, and the lowest level is the floor. Each other level
gets as few rectangles as will hold its rests without taking in anything that the body sweeps below
that height. The motion does not say where an edge lies between a rest and that sweep, so the edge
goes halfway, unless a foot pushes against it.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts, runs_of
from parc_lib.motion.placing import FINE_CELL, MARGIN
from parc_lib.motion.rests import Rest, find_rests
from parc_lib.motion.trenches import trenches
from parc_lib.terrain.blocks import Block, terrain_of_blocks
from parc_lib.terrain.heightfield import Terrain

CONTACT_SPEED = 1.0  # m/s; faster feet and hands only brush past

_SAME_LEVEL = 0.06  # m
_GRAZE = 0.035, 0.055  # the usual and the most metres that the body may sink into a top
_REACH = 1.2  # m that a block extends where nothing stops it
_ANGLES = np.radians(np.arange(0, 90, 7.5))
_SLIVER = 0.1  # m; a thinner block would not survive the grid
_WALL = 0.45  # m; anything lower is a step
_FOOT_LENGTH, _ARM_SPAN = 0.25, 0.9  # m
_THINNING = 0.02  # m between the swept points that are kept
_UNDERFOOT = 0.04  # m around a rest's centre, where nothing may pass beneath it
_PIT_ROOM, _PIT_MARGIN = 0.1, 0.05  # m below and around what dips under the floor
_PUSH_REACH = 0.2  # m beyond a side's room, within which a foot pushes on that side


@dataclass(eq=False)
class _Level:
    rests: list[Rest]

    @property
    def height(self) -> float:
        return float(np.median([rest.height for rest in self.rests if rest.bears_weight]))


@dataclass(frozen=True, eq=False)
class Layout:
    """Fitted terrain before it is laid on a grid."""

    floor: float
    blocks: list[Block]  # later ones overwrite earlier ones
    supports: list[Rest]  # the rests that the floor and the blocks carry, in order of time

    def terrain(self, root_pos: np.ndarray, cell_size: float) -> Terrain:
        low, high = root_pos[:, :2].min(0) - MARGIN, root_pos[:, :2].max(0) + MARGIN
        return terrain_of_blocks(self.blocks, self.floor, low, high, cell_size)


def fit_terrain(
    clip: Clip, character: Character, gaps: bool = False, cell_size: float = FINE_CELL
) -> Clip:
    """The same motion, with terrain under it and its contacts labelled.

    `gaps` opens a trench under each long leap. A leap alone does not prove a gap, so use it for
    clips known to be jumps.
    """
    if not 0.01 <= cell_size <= 1:
        raise InputError(f"cell_size must be from 0.01 to 1 m, not {cell_size}.")
    terrain = fit_layout(clip, character, gaps).terrain(clip.root_pos, cell_size)
    return label_contacts(replace(clip, terrain=terrain, extras={}), character, CONTACT_SPEED)


def fit_layout(
    clip: Clip, character: Character, gaps: bool = False, rng: np.random.Generator | None = None
) -> Layout:
    """With `rng`, whatever the motion leaves open is drawn at random instead of taken halfway."""
    body_pos, body_rot = clip.body_poses(character)
    points = body_points(character).in_world(body_pos, body_rot)
    swept = points.reshape(-1, 3)
    rests = find_rests(character, body_pos, body_rot, clip.fps)
    levels = _without_wall_holds(_levels(rests, swept, character), swept, character)
    if not levels:
        return Layout(float(swept[:, 2].min()), [], [])
    height_of = {rest: level.height for level in levels for rest in level.rests}
    supports = [rest for rest in rests if rest in height_of]
    pushes = [rest for rest in rests if rest not in height_of and rest.body in character.feet]
    blocks = _pits(points, levels[0].height)
    for level in levels[1:]:
        # A block runs on under the next step up, or the floor would show between them.
        steps_up = [
            higher
            for pair in pairwise(supports)
            for lower, higher in (pair, pair[::-1])
            if lower in level.rests and height_of[higher] > level.height
        ]
        below = np.reshape([push.centre for push in pushes if push.height < level.height], (-1, 2))
        blockers = _blockers(level, swept)
        cores = _best_cores(level, steps_up, blockers, clip.root_pos, rng)
        grown = [_grow(core, blockers, below, rng) for core in cores]
        blocks += [block for block in grown if min(block.high - block.low) > _SLIVER]
    if gaps:
        blocks += trenches(supports, clip, rng)
    return Layout(levels[0].height, blocks, supports)


def _levels(rests: list[Rest], swept: np.ndarray, character: Character) -> list[_Level]:
    """Lowest first."""
    possible = [rest for rest in rests if rest.upright and _has_room_below(rest, swept)]
    levels: list[_Level] = []
    for rest in sorted((r for r in possible if r.bears_weight), key=lambda rest: rest.height):
        if levels and rest.height - levels[-1].height < _SAME_LEVEL:
            levels[-1].rests.append(rest)
        else:
            levels.append(_Level([rest]))
    for rest in (r for r in possible if levels and not r.bears_weight):
        level = min(levels, key=lambda level: abs(level.height - rest.height))
        nearest = min(np.hypot(*(r.centre - rest.centre)) for r in level.rests if r.bears_weight)
        # A hand that hangs still often matches some level's height by chance.
        is_plausible = rest.body in character.feet or nearest < _ARM_SPAN
        if abs(level.height - rest.height) < _SAME_LEVEL and is_plausible:
            level.rests.append(rest)
    return levels


def _has_room_below(rest: Rest, swept: np.ndarray) -> bool:
    under = swept[swept[:, 2] < rest.height - 2 * _SAME_LEVEL, :2]
    return not (abs(under - rest.centre).max(-1) < _UNDERFOOT).any()


def _without_wall_holds(
    levels: list[_Level], swept: np.ndarray, character: Character
) -> list[_Level]:
    """Drop the levels that are only feet pressed against a higher level's wall."""

    def is_on_wall(rest: Rest, top: _Level) -> bool:
        hangs = any(
            hold.body in character.hands and hold.start < rest.stop and rest.start < hold.stop
            for hold in top.rests
        )
        stands = [hold for hold in top.rests if np.hypot(*(hold.centre - rest.centre)) < _REACH]
        if rest.body in character.hands:  # over the edge, rather than on top
            return bool(stands) and top.height - rest.height < 2 * _SAME_LEVEL
        if top.height - rest.height < (0.1 if hangs else _WALL) or rest.stands_flat or not stands:
            return False
        # The wall stands where the sweep ends, on the way from the foot to the rest above.
        nearest = min(stands, key=lambda hold: np.hypot(*(hold.centre - rest.centre)))
        core = Block.around(nearest.centre[None], 0.0, top.height)
        wall = _grow(core, _blockers(top, swept), rest.centre[None], None)
        return hangs or bool(wall.beyond_sides(rest.centre).max() < _FOOT_LENGTH)

    kept: list[_Level] = []
    for level in levels[:0:-1]:
        if not all(any(is_on_wall(rest, top) for top in kept) for rest in level.rests):
            kept.append(level)
    return levels[:1] + kept[::-1]


def _pits(points: np.ndarray, floor: float) -> list[Block]:
    """Room for whatever dips below the floor, as a foot does over an edge."""
    below = points[..., 2] < floor - _SAME_LEVEL
    dips = [points[start:stop][below[start:stop]] for start, stop in runs_of(below.sum(-1) > 0)]
    pits = [Block.around(dip[:, :2], 0.0, float(dip[:, 2].min()) - _PIT_ROOM) for dip in dips]
    pits.sort(key=lambda pit: -pit.height)  # so that the deepest overwrites the others
    return [pit.grown(np.full(4, _PIT_MARGIN)) for pit in pits]


def _blockers(level: _Level, swept: np.ndarray) -> np.ndarray:
    """The xy points near a level that its blocks must not cover."""
    stands = np.array([rest.centre for rest in level.rests])
    # Where rests are uneven, the lowest must not block its own support.
    sunk = level.height - min(rest.height for rest in level.rests) + 0.015
    xy = swept[swept[:, 2] < level.height - np.clip(sunk, *_GRAZE), :2]
    near = (xy > stands.min(0) - 3 * _REACH) & (xy < stands.max(0) + 3 * _REACH)
    thinned = np.unique(np.round(xy[near.all(-1)] / _THINNING) @ [1, 1j])  # quicker than rows
    return np.stack([thinned.real, thinned.imag], -1) * _THINNING


def _best_cores(
    level: _Level,
    steps_up: list[Rest],
    blockers: np.ndarray,
    root_pos: np.ndarray,
    rng: np.random.Generator | None,
) -> list[Block]:
    """At the angle that needs the fewest, and leaves them most room under the body's track."""
    rests = sorted(level.rests + steps_up, key=lambda rest: rest.start + rest.stop)
    track = np.concatenate([root_pos[rest.start : rest.stop, :2] for rest in level.rests])

    def merit(cores: list[Block]) -> tuple[int, float]:
        blocks = [_grow(core, blockers, np.empty((0, 2)), None) for core in cores]
        growth = [[c.low - b.low, b.high - c.high] for b, c in zip(blocks, cores, strict=True)]
        room = np.sqrt(np.maximum(growth, 0)).sum() / len(cores)
        covered = np.any([block.covers(track) for block in blocks], axis=0).mean()
        # Captures are mostly laid out along the axes, so those win a near tie.
        bonus = (0.4 if cores[0].angle == 0 else 0) + (0 if rng is None else rng.normal(0, 0.2))
        return -len(cores), float(room + 2 * covered + bonus)

    return max((_cores(rests, level, angle, blockers) for angle in _ANGLES), key=merit)


def _cores(rests: list[Rest], level: _Level, angle: float, blockers: np.ndarray) -> list[Block]:
    """Tight rectangles around runs of rests, each as long as no blocker falls inside it."""

    def around(group: list[Rest]) -> Block:
        return Block.around(np.array([rest.centre for rest in group]), angle, level.height)

    def is_clear(group: list[Rest]) -> bool:
        core = around(group)
        is_compact = min(core.high - core.low) < 2.5 * _REACH
        return is_compact and not core.grown(np.full(4, 0.02)).covers(blockers).any()

    groups = [[rests[0]]]
    for previous, rest in pairwise(rests):
        is_next_step = np.hypot(*(rest.centre - previous.centre)) < 3 * _REACH
        if is_next_step and is_clear([*groups[-1], rest]):
            groups[-1].append(rest)
        elif is_next_step and is_clear([previous, rest]):
            groups.append([previous, rest])
        else:
            groups.append([rest])
    return [around(group) for group in groups if any(rest in level.rests for rest in group)]


def _grow(
    core: Block, blockers: np.ndarray, pushes: np.ndarray, rng: np.random.Generator | None
) -> Block:
    """Move each side out toward the nearest blocker that faces it, tightest side first."""
    growth = np.full(4, _REACH) if rng is None else _REACH * rng.uniform(0.3, 2.5, 4)
    beyond, push_beyond = core.beyond_sides(blockers), core.beyond_sides(pushes)
    while len(beyond := beyond[(beyond <= 2 * growth).all(-1)]):
        nearest = beyond[beyond.max(-1).argmin()]
        side = int(nearest.argmax())
        room = nearest[side] - 0.01
        faces_side = push_beyond.argmax(-1) == side
        if (faces_side & (push_beyond[:, side] < room + _PUSH_REACH)).any():
            share = 1.0
        else:
            share = 0.5 if rng is None else rng.uniform(0.25, 0.9)
        growth[side] = min(growth[side], max(share * room, min(room, 0.1)))
        beyond = beyond[beyond[:, side] < min(growth[side] + 0.005, nearest[side])]
    return core.grown(growth)
