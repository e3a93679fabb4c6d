"""Judge freshly generated windows, to choose among a candidate's possible continuations."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import minimum_filter1d

from parc_lib.character.skeleton import Character
from parc_lib.motion.clearance import measure_clearance, tunnelling
from parc_lib.motion.contacts import TOUCHING, slowest_point_speed
from parc_lib.motion.flights import GRAVITY
from parc_lib.motion.scores import body_jerk
from parc_lib.motion.verdict import FLOATING_GAP, GOAL_RADIUS, HIGH_JERK, STROLL
from parc_lib.synthesis.track import Track
from parc_lib.terrain.heightfield import Terrain

_LONGEST_FLIGHT = 0.75  # s; a 2 m drop takes 0.64
_CORRIDOR = 0.35  # m either side of the path that cost nothing
_FALL_STENCIL = 2  # frames; a narrower one would measure jitter
_NEAR_ENOUGH = 0.2  # m
_LATER = 0.4  # weight of frames that will be generated again


@dataclass(frozen=True, eq=False)
class Judgement:
    """Per window, and per frame after the history."""

    cost: np.ndarray  # (windows,)
    arrival: np.ndarray  # (windows,): how many frames it takes to the goal; 0 if it does not arrive
    flaw: np.ndarray  # (windows, frames): roughly the metres by which a frame is impossible
    along: np.ndarray  # (windows, frames), m
    advance: np.ndarray  # (windows, frames), m: `along`, less the height still to be climbed here
    airborne: np.ndarray  # (windows, frames): frames since anything touched the terrain


@dataclass(frozen=True, eq=False)
class Judge:
    character: Character
    terrain: Terrain
    track: Track
    fps: float
    history: int  # frames
    kept: int  # frames of a window that are kept

    @property
    def _upright(self) -> float:
        """Metres from the ground to the root, with the knees a little bent."""
        return 0.965 * self.character.standing_height

    def __call__(
        self,
        body_pos: np.ndarray,
        body_rot: np.ndarray,
        contacts: np.ndarray,
        along: np.ndarray,
        airborne: np.ndarray,
    ) -> Judgement:
        """Whole windows, history included; `along` and `airborne` are as of its last frame."""
        new = np.s_[:, self.history :]
        root, labels = body_pos[new][:, :, 0], contacts[new]
        near = measure_clearance(
            self.character, self.terrain, body_pos[new], body_rot[new], labels > 0.5
        )
        frames = np.arange(1, root.shape[1] + 1)
        last_touch = np.where(near.gap.min(-1) <= FLOATING_GAP, frames, -airborne[:, None])
        airborne = frames - np.maximum.accumulate(last_touch, axis=1)
        reached, away = self.track.follow(root[..., :2], along)
        lowest, highest = self.track.ground_range(reached)
        arrival, miss = self._arrival(root, reached, airborne)

        through = tunnelling(
            self.character, self.terrain, body_pos[:, self.history - 1 :], self.fps
        )
        depth = np.maximum(near.max_depth.max(-1), 0.5 * np.minimum(through, 0.4))
        unsupported = (np.minimum(near.gap, 0.5) * (labels > 0.5)).max(-1)
        overlong = np.maximum(airborne / self.fps - _LONGEST_FLIGHT, 0)
        fallen = np.maximum(lowest - 0.3 - root[..., 2], 0)
        astray = np.maximum(away - _CORRIDOR, 0)
        has_missed = (reached > self.track.length - _NEAR_ENOUGH) & (arrival[:, None] == 0)
        lost = np.maximum(0.5 * (astray - 0.9), 0.25 * np.minimum(away, 0.6) * has_missed)
        flaw = np.max([depth, 0.5 * unsupported, overlong, fallen, lost], axis=0)

        feet, steps = list(self.character.feet), np.s_[:, self.history - 1 :]
        speeds = [
            slowest_point_speed(self.character, f, body_pos[steps], body_rot[steps], self.fps)
            for f in feet
        ]
        planted = (labels[..., feet] > 0.5) & (near.gap[..., feet] <= TOUCHING)
        slide = (np.minimum(np.stack(speeds, -1), 2) * planted).sum(-1)
        per_frame = 400 * flaw**2 + 0.5 * near.summed_depth.sum(-1) + 0.4 * slide + astray**2
        per_frame += 6 * unsupported + 0.4 * self._hovering(body_pos, near.gap)
        weight = np.where(frames <= self.kept, 1, _LATER) * (
            (frames <= arrival[:, None]) | (arrival[:, None] == 0)
        )

        advance = reached - np.maximum(highest + self._upright - root[..., 2], 0)
        # Only dawdling costs, so that candidates keep their own pace.
        enough = STROLL * len(frames) / self.fps
        progress = np.where(arrival > 0, enough, np.minimum(advance[:, -1] - advance[:, 0], enough))
        jerk = (body_jerk(body_pos, self.fps)[:, : self.kept] / HIGH_JERK) ** 2
        cost = (weight * per_frame).sum(1) + 4 * jerk.sum(1) + 4 * (enough - progress) + 5 * miss
        return Judgement(cost, arrival, flaw * (weight > 0), reached, advance, airborne)

    def _hovering(self, body_pos: np.ndarray, gap: np.ndarray) -> np.ndarray:
        """1 for a frame that touches nothing and yet does not fall; 0 in a true flight."""
        height, lag = body_pos[..., 2].mean(-1), _FALL_STENCIL
        bend = height[:, 2 * lag :] - 2 * height[:, lag:-lag] + height[:, : -2 * lag]
        falling = -np.pad(bend, ((0, 0), (lag, lag)), mode="edge") * (self.fps / lag) ** 2
        is_free = minimum_filter1d(gap.min(-1), 2 * lag - 1, axis=1, mode="nearest") > TOUCHING
        return is_free * np.clip(1 - falling[:, self.history :] / (0.7 * GRAVITY), 0, 1)

    def _arrival(
        self, root: np.ndarray, along: np.ndarray, airborne: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Frames to each window's closest pass over the goal, and by how much it misses."""
        offset = root - self.track.goal
        distance = np.hypot(offset[..., 0], offset[..., 1])
        is_upright = abs(offset[..., 2] - self._upright) < 0.45
        is_there = (along > self.track.length - GOAL_RADIUS) & (distance < 0.9 * GOAL_RADIUS)
        is_there[:, :3] &= self.track.length > GOAL_RADIUS  # even going nowhere takes a few frames
        # Ending with a foot down, and standing tall, is worth a little distance.
        crouch = np.maximum(self._upright - 0.1 - offset[..., 2], 0)
        # Near enough is as good as there, or candidates would shuffle about on the goal.
        distance = np.maximum(distance, _NEAR_ENOUGH) + 0.004 * np.arange(distance.shape[1])
        misses = np.where(
            is_there & is_upright, distance + 0.03 * np.minimum(airborne, 8) + crouch, np.inf
        )
        best, miss = misses.argmin(1), misses.min(1)
        arrives = np.isfinite(miss)
        return np.where(arrives, best + 1, 0), np.where(arrives, miss - _NEAR_ENOUGH, 0)
