"""A piece is one variation of a passage, ready to be joined: another height, depth and angle."""

from dataclasses import dataclass, replace

import numpy as np

from parc_lib.character.points import body_points
from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.compose import rows as r
from parc_lib.compose import sites
from parc_lib.compose.passages import Passage
from parc_lib.motion.editing import mirror, turn
from parc_lib.motion.fit_terrain import Layout, fit_layout
from parc_lib.motion.flights import Flight, find_flights, move_landings
from parc_lib.motion.moves import MOVES, VAULTS
from parc_lib.motion.trenches import trenches
from parc_lib.synthesis.variations import VariationSettings, new_rises, resized
from parc_lib.terrain.blocks import Block

_RISES = VariationSettings(step_chance=0, deepest_drop=2.0)
_MOST_RESIZED = 0.38  # m
_STRIDE = 0.1, 1.15  # s and m: the least running stride that can clear a trench
_GRIP = _UNDERFOOT = 0.2  # m from a wrist, or from the lowest point, to what it is on
_LOWEST_HURDLE = 0.22  # m


@dataclass(frozen=True, eq=False)
class Piece:
    passage: Passage  # as varied
    site: sites.Site
    beams: tuple[Block, ...]  # each one's height is its underside
    rows: np.ndarray  # with heights above `ground`
    ground: np.ndarray  # (frames,): the level that it starts from, and then the one that it ends on

    @classmethod
    def of(
        cls, passage: Passage, site: sites.Site, beams: tuple[Block, ...], character: Character
    ) -> "Piece":
        clip, ends = passage.clip, [passage.first, passage.last]
        before, after = site.heights(clip.root_pos[ends])
        is_late = np.arange(clip.num_frames) > sum(ends) / 2
        ground = before + is_late * (after - before)
        rows = r.to_rows(r.poses_of(clip), character)
        rows[:, r.HEIGHT] -= ground
        return cls(passage, site, beams, rows, ground)

    @property
    def above_ground(self) -> Poses:
        poses = r.poses_of(self.passage.clip)
        return replace(poses, root_pos=poses.root_pos - np.outer(self.ground, [0, 0, 1]))

    def mirrored(self, character: Character) -> "Piece":
        passage = replace(self.passage, clip=mirror(self.passage.clip, character))
        beams = tuple(beam.mirrored() for beam in self.beams)
        return Piece.of(passage, replace(self.site, side=-self.site.side), beams, character)


def random_piece(passage: Passage, character: Character, rng: np.random.Generator) -> Piece | None:
    """None where what was drawn leaves the move without ground to start or end on."""
    passage = _with_new_landings(passage, character, rng)
    name, first, last = passage.name, passage.first, passage.last
    # Turned, since fitting favours blocks along the axes.
    clip = turn(passage.clip, rng.uniform(0, 2 * np.pi))
    layout = fit_layout(clip, character, rng=rng)
    if not layout.supports:
        return None
    if name == "roll":  # whose hands pause near the ground, and would get a block of their own
        stood_on = np.array(
            [rest.height for rest in layout.supports if rest.body in character.feet]
        )
        blocks = [b for b in layout.blocks if (abs(stood_on - b.height) < _UNDERFOOT / 3).any()]
        layout = replace(layout, blocks=blocks)
    top = max([block.height - layout.floor for block in layout.blocks], default=0)
    if top > 0.3 and (name == "stairs" or any(s.body in character.hands for s in layout.supports)):
        change = (
            rng.uniform(-0.25, 0.2)
            if name == "stairs"
            else rng.uniform(-1, 1) * _MOST_RESIZED / top
        )
        clip, layout = resized(clip, layout, character, 1 + max(change, -0.35) * (name != "roll"))
    points = body_points(character).in_world(*clip.body_poses(character))
    passage = replace(passage, clip=clip)
    site = sites.random_site(_dressed(passage, layout, points, rng), points[:, ::4], rng)
    # Someone who has just climbed up still leans over the edge.
    is_over_ground = abs(points[..., 2].min(1) - site.heights(clip.root_pos)) < _UNDERFOOT
    before, after = (
        np.flatnonzero(is_over_ground[: first + 1]),
        np.flatnonzero(is_over_ground[last:]),
    )
    if not (len(before) and len(after)):
        return None
    last = min(last + int(after[0]) + 3 * (after[0] > 0), clip.num_frames - 1)
    passage = replace(passage, first=int(before[-1]), last=int(last))
    piece = Piece.of(passage, site, _beams(passage, points, rng), character)
    return piece if _has_a_top(piece, character) else None


def _has_a_top(piece: Piece, character: Character) -> bool:
    """Fitting can miss a hand that only slaps a vault's top, or give each hand a post."""
    clip, hands = piece.passage.clip, list(character.hands)
    assert clip.contacts is not None
    held = clip.body_poses(character)[0][:, hands][clip.contacts[:, hands] > 0.5]
    if piece.passage.name not in VAULTS or not len(held):
        return True
    crossed = piece.site.heights(np.linspace(clip.root_pos[:-1], clip.root_pos[1:], 4)).max()
    return bool(np.median(held[:, 2] - np.minimum(piece.site.heights(held), crossed)) < _GRIP)


def _with_new_landings(passage: Passage, character: Character, rng: np.random.Generator) -> Passage:
    clip, first, last = passage.clip, passage.first, passage.last
    own = [flight for flight in find_flights(clip) if first <= flight[0] and flight[1] <= last]
    rises: dict[Flight, float] = {}
    if passage.name == "run":
        rise = rng.choice(
            [0, rng.uniform(0.13, 0.36), rng.uniform(-0.7, -0.13)], p=[0.25, 0.4, 0.35]
        )
        rises = dict.fromkeys(own[: rng.choice([1, 3], p=[0.7, 0.3]) if rise > -0.4 else 1], rise)
    elif passage.name in ("step_up", "drop", "jump", "stride"):
        rises = {f: rise for f, rise in new_rises(clip, character, _RISES, rng).items() if f in own}
    elif passage.name in VAULTS and own and rng.random() < 0.2:
        rises = {own[-1]: -rng.uniform(0.1, 0.6)} if own[-1][0] > (first + last) / 2 else {}
    moved = move_landings(clip, rises)
    return replace(passage, clip=moved, last=last + moved.num_frames - clip.num_frames)


def _dressed(
    passage: Passage, layout: Layout, points: np.ndarray, rng: np.random.Generator
) -> Layout:
    """With what the motion allows but does not prove: gaps, hurdles, rails, width and treads."""
    clip, name = passage.clip, passage.name
    travel = (clip.root_pos[passage.last] - clip.root_pos[passage.first])[:2]
    if name == "stairs" and rng.random() < 0.8:
        layout = sites.with_every_tread(layout)
    blocks = layout.blocks
    if name in VAULTS or name not in MOVES:
        shares = np.minimum(rng.uniform(-0.2, 1.4, 4), 1)
        blocks = [sites.thinned(block, layout.supports, travel, shares) for block in blocks]
    if rng.random() < 0.7:
        blocks = [sites.widened(block, travel) for block in blocks]
    own = [s for s in layout.supports if passage.first <= s.stop and s.start <= passage.last]
    if name == "jump" and not blocks and rng.random() < 0.35:
        peak = clip.root_pos[
            passage.first + clip.root_pos[passage.first : passage.last, 2].argmax()
        ]
        strip, heights = sites.beside(points, peak, travel, rng.uniform(0.1, 0.6))
        if (top := heights.min() - rng.uniform(0.02, 0.15)) > layout.floor + _LOWEST_HURDLE:
            return replace(layout, blocks=[replace(strip, height=float(top))])
    chance = {"jump": 1, "stride": 1, "run": 0.3 if blocks else 1, "step_up": 0.3, "drop": 0.3}
    if own and rng.random() < chance.get(name, 0):
        gaps = trenches(own, clip, rng, _STRIDE)
        blocks = blocks + (gaps[: rng.integers(1, 3)] if name == "run" else gaps)
    return replace(layout, blocks=blocks)


def _beams(passage: Passage, points: np.ndarray, rng: np.random.Generator) -> tuple[Block, ...]:
    if passage.name != "duck":
        return ()
    root_pos = passage.clip.root_pos
    lowest = passage.first + points[passage.first : passage.last, :, 2].max(1).argmin()
    travel = (root_pos[passage.last] - root_pos[passage.first])[:2]
    strip, heights = sites.beside(points, root_pos[lowest], travel, rng.uniform(0.2, 0.8))
    return (replace(strip, height=float(heights.max() + rng.uniform(0.03, 0.3))),)
