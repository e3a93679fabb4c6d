"""A clip's footfalls, and the steps between them that cross something."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.motion.clearance import measure_clearance
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import TOUCHING, runs_of
from parc_lib.motion.obstacles import LEVEL, ground_by, line_of
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.world import world_of

_ON_TOP = 0.08  # m between a sole and the ground that it is taken to stand on
_SPACING = 0.04  # m
_UPRIGHT, _LOW = 0.62, 0.6  # the least cosine of the trunk's lean; m from the feet to the root
_LONGEST_SWING, _SETTLING = 0.6, 0.25  # s


@dataclass(frozen=True, eq=False)
class Footfall:
    start: int
    stop: int  # one past its last frame
    xy: np.ndarray
    ground: float


@dataclass(frozen=True, eq=False)
class Step:
    """From one footfall to the next. Heights are metres."""

    before: Footfall
    after: Footfall
    hump: float  # the ground between them, above the higher one
    dip: float  # and below the lower one
    edge: float  # its tallest face; a ramp has none
    flight: int  # frames in which no foot is near the ground
    first: int
    last: int

    @property
    def rise(self) -> float:
        return self.after.ground - self.before.ground

    @property
    def is_level(self) -> bool:
        return min(max(abs(self.rise), self.hump, self.dip), self.edge) <= LEVEL


class Carriage:
    """How a body carries itself through a clip, which has terrain and contact labels."""

    def __init__(self, clip: Clip, character: Character) -> None:
        assert clip.terrain is not None and clip.contacts is not None
        self.clip, self.character, self.terrain = clip, character, clip.terrain
        self.world = world_of(clip.terrain)
        self.pos, self.rot = clip.body_poses(character)
        self.gap = measure_clearance(character, clip.terrain, self.pos, self.rot).gap
        self.touches = (clip.contacts > 0.5) & (self.gap <= 2 * TOUCHING)
        self.hands_down: np.ndarray = self.touches[:, list(character.hands)].max(1, initial=False)
        middle = [body for body, side in enumerate(character.sides) if side == "middle"]
        top = character.both("upper_arm") or [middle[-1]]
        self.neck = [character.roles["head"]] if "head" in character.roles else list(top)
        self.trunk, self.head = middle, self.pos[:, self.neck].mean(1)
        spine = self.head - self.pos[:, character.roles["pelvis"]]
        self.spine = spine / np.maximum(np.linalg.norm(spine, axis=-1, keepdims=True), 1e-9)
        tall = self.pos[:, 0, 2] - self.pos[:, list(character.feet), 2].min(1, initial=np.inf)
        self.is_upright = (self.spine[:, 2] > _UPRIGHT) & (tall > _LOW - 0.15) & ~self.hands_down
        self.is_upright &= self.pos[:, 0, 2] - self.world.ground(self.pos[:, 0]) > _LOW
        self.line = line_of(clip.root_pos, clip.fps)
        self.facing = rotations.normalise(rotations.to_matrix(self.rot[:, 0])[:, :2, 0])
        self.footfalls = sorted(self._footfalls(), key=lambda one: one.start)
        self.steps = [self._step(*pair) for pair in pairwise(self.footfalls)]

    def _footfalls(self) -> list[Footfall]:
        """A foot that pushes on a wall makes none."""
        cloud, found = body_points(self.character), []
        points = cloud.in_world(self.pos, self.rot)
        for foot in self.character.feet:
            for start, stop in runs_of(self.touches[:, foot]):
                own = points[start:stop, cloud.body == foot].reshape(-1, 3)
                ground = self.world.ground(own)
                is_on = (abs(own[:, 2] - ground) < _ON_TOP) & (
                    ground < own[:, 2].min() + 2 * _ON_TOP
                )
                if is_on.any():
                    level = float(np.median(ground[is_on]))
                    found.append(Footfall(start, stop, own[is_on, :2].mean(0), level))
        return found

    def _step(self, before: Footfall, after: Footfall) -> Step:
        fps, grounds = self.clip.fps, (before.ground, after.ground)
        relief = _relief(self.terrain, before.xy, after.xy, *sorted(grounds))
        leaves = min(before.stop, after.start)
        first = max((before.start + leaves) // 2, leaves - round(_LONGEST_SWING * fps))
        last = min(after.stop - 1, after.start + round(_SETTLING * fps))
        feet = self.gap[before.stop : after.start, list(self.character.feet)]
        return Step(before, after, *relief, int((feet.min(1) > TOUCHING).sum()), first, last)

    def widened(self, first: int, last: int) -> tuple[int, int]:
        """Out to the nearest frames in which the body is upright, with its hands free."""
        earlier = np.flatnonzero(self.is_upright[: first + 1])
        later = last + np.flatnonzero(self.is_upright[last:])
        return int(earlier.max(initial=0)), int(later.min(initial=self.clip.num_frames - 1))


def _relief(
    terrain: Terrain, start: np.ndarray, end: np.ndarray, low: float, high: float
) -> tuple[float, float, float]:
    along = np.linspace(start, end, 3 + int(np.hypot(*(end - start)) / _SPACING))
    heights = ground_by(terrain, along, high)
    if not terrain.solids:  # so that a clipped corner does not count
        heights = median_filter(heights, 3)
    hump, dip = max(float(heights.max()) - high, 0), max(low - float(heights.min()), 0)
    return hump, dip, float(abs(np.diff(heights)).max())
