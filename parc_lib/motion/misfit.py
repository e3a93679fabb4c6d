"""Whether an edited motion suits its terrain as well as the frames that it was made from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from parc_lib.character import rotations
from parc_lib.character.overlaps import find_overlaps
from parc_lib.character.skeleton import Character
from parc_lib.motion import verdict
from parc_lib.motion.clearance import measure_clearance, tunnelling
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import TOUCHING, slowest_point_speed
from parc_lib.motion.scores import body_jerk, skids
from parc_lib.motion.unexplained import measure_unexplained

_NEARBY = 0.3  # s; a flaw of the source excuses one this near to it
_SLACK = 1.2  # times the source's own flaw


class _Limits(NamedTuple):
    clean: float
    tolerated: float
    mendable: float  # by refinement, without making another motion of it
    words: str


_LIMITS = (
    _Limits(0.02, verdict.MAX_DEPTH, 0.2, "go {:.2f} m into the terrain"),
    _Limits(0.1, verdict.MAX_TUNNELLING, 0.4, "pass through terrain {:.2f} m below its top"),
    _Limits(TOUCHING, verdict.FLOATING_GAP, 0.25, "rest a hand or foot on air, {:.2f} m up"),
    _Limits(0.5, verdict.DRAFT_FOOT_SLIDE, np.inf, "slide a planted foot at {:.1f} m/s"),
    _Limits(verdict.MAX_WORST_SLIDE / 2, verdict.MAX_WORST_SLIDE, np.inf, "skid at {:.1f} m/s"),
    _Limits(verdict.MAX_OVERLAP, 0.1, np.inf, "have one limb {:.2f} m inside another"),
    _Limits(2000.0, verdict.HIGH_JERK / 2, np.inf, "jerk at {:,.0f} m/s³"),
    _Limits(
        verdict.MAX_WORST_UNEXPLAINED,
        verdict.PROMISING_UNEXPLAINED,
        np.inf,
        "move as no body could ({:.1f} m/s² unexplained)",
    ),
)


def measure_flaws(clip: Clip, character: Character) -> np.ndarray:
    """(frames, kinds). Those that need terrain or labels are 0 without them."""
    frames, fps = clip.num_frames, clip.fps
    pos, rot = clip.body_poses(character)
    depth, through, hover, slide, skid, overlap, jerk, unexplained = flaws = np.zeros((8, frames))
    touches = np.zeros(pos.shape[:2], bool) if clip.contacts is None else clip.contacts > 0.5
    limbs, moment = list(character.feet + character.hands), max(round(verdict.MOMENT * fps), 1)
    speeds = np.zeros((frames - 1, character.num_bodies))
    for limb in limbs:
        speeds[:, limb] = slowest_point_speed(character, limb, pos, rot, fps)
    slide[:-1] = (speeds * (touches[:-1] & touches[1:]))[:, character.feet].max(1, initial=0)
    if clip.terrain is not None:
        clearance = measure_clearance(character, clip.terrain, pos, rot, exact=touches)
        depth[:], hover[:] = clearance.max_depth.max(-1), (clearance.gap * touches).max(-1)
        through[:-1] = tunnelling(character, clip.terrain, pos, fps)
        amounts = measure_unexplained(character, clip.terrain, pos, rot, fps)[0]
        unexplained[:] = uniform_filter1d(amounts, moment)
        skid[:-1] = uniform_filter1d(skids(speeds[:, limbs].T, clearance.gap[:, limbs].T), moment)
    overlaps = find_overlaps(character, pos, rotations.to_matrix(rot))
    np.maximum.at(overlap, overlaps.frames, overlaps.depth)
    stride = max(round(fps / 30), 1)  # as the scores do
    if frames > 3 * stride:
        jerks = body_jerk(pos[::stride], fps / stride).repeat(stride)
        jerk[stride : stride + len(jerks)] = jerks
    return flaws.T


def excused_flaws(source: Clip, character: Character) -> np.ndarray:
    """(frames, kinds): what an edit of each frame may have without being to blame for it."""
    width = 2 * round(_NEARBY * source.fps) + 1
    return _SLACK * maximum_filter1d(measure_flaws(source, character), width, axis=0)


@dataclass(frozen=True, eq=False)
class Misfit:
    flaws: np.ndarray  # (frames, kinds)
    excused: np.ndarray

    @property
    def cost(self) -> float:
        """0 where the edit has added no flaw that shows."""
        return float(np.maximum(self._shares("clean").max(0) - 1, 0).sum())

    @property
    def is_tolerated(self) -> bool:
        return bool(self._shares("tolerated").max() <= 1)

    @property
    def is_mendable(self) -> bool:
        return bool(self._shares("mendable").max() <= 1)

    @property
    def flawed_frames(self) -> np.ndarray:
        return np.flatnonzero(self._shares("clean").max(1) > 1)

    def worst(self) -> tuple[int, str]:
        """A frame, and what the character would do there."""
        shares = self._shares("tolerated" if self.is_mendable else "mendable")
        frame, kind = np.unravel_index(shares.argmax(), shares.shape)
        return int(frame), _LIMITS[kind].words.format(self.flaws[frame, kind])

    def _shares(self, level: str) -> np.ndarray:
        return self.flaws / np.maximum(self.excused, [getattr(one, level) for one in _LIMITS])
