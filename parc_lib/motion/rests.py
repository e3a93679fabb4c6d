"""Find where feet and hands rest, from the motion alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import minimum_filter1d

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.motion.contacts import runs_of, slowest_point_speed, speed_per_frame, surface_of

_STILL = 0.55  # m/s
_SKIDDING = 1.5  # m/s; or `_SKID_SHARE` of the root's speed, where that is more
_SKID_SHARE = 0.6
_TIPTOE, _FLAT_SOLE = 0.7, 0.98  # cosines of the sole's tilt
_HAND_FLIGHT = 0.3  # s off the feet, before a still hand is taken to carry the body
_FLAT_FOR = 0.3  # s on the whole sole, to stand flat
_LOWER = 0.05  # m; a foot this far below a rest carries the body in its place
_UNDERSIDE = 0.02  # m above a body's lowest point
_DIP_REACH, _DIP = 0.15, 0.015  # s to each side, and m above their lowest: the bottom of a step
_STEADY = 0.03  # m that a resting body's height may stray


@dataclass(frozen=True, eq=False)
class Rest:
    body: int
    start: int
    stop: int  # one past the last frame
    xy: np.ndarray  # (frames, 2): the middle of its lowest points
    height: float
    upright: bool  # a hand, or a foot flat enough to stand on something level
    stands_flat: bool  # a foot that stays on its whole sole, which no wall hold allows
    bears_weight: bool = False  # at some moment nothing lower holds the body up

    @property
    def centre(self) -> np.ndarray:
        return self.xy.mean(0)


def find_rests(
    character: Character, body_pos: np.ndarray, body_rot: np.ndarray, fps: float
) -> list[Rest]:
    """Rests in order of time. Hands that merely hang still are included, but bear no weight."""
    rests = [
        rest
        for body in character.feet + character.hands
        for rest in _rests_of(character, body, body_pos, body_rot, fps)
    ]
    standing = [rest for rest in rests if rest.body in character.feet and rest.upright]
    lowest_foot = np.full(len(body_pos), np.inf)
    for rest in standing:
        span = lowest_foot[rest.start : rest.stop]
        np.minimum(span, rest.height, out=span)

    def bears_weight(rest: Rest) -> bool:
        unsupported = lowest_foot > rest.height - _LOWER
        if rest.body in character.feet:
            return rest.upright and bool(unsupported[rest.start : rest.stop].any())
        return any(
            stop - start >= _HAND_FLIGHT * fps and min(stop, rest.stop) - max(start, rest.start) > 1
            for start, stop in runs_of(np.isinf(lowest_foot))
        )

    weighed = [replace(rest, bears_weight=bears_weight(rest)) for rest in rests]
    return sorted(weighed, key=lambda rest: rest.start + rest.stop)


def _rests_of(
    character: Character, body: int, body_pos: np.ndarray, body_rot: np.ndarray, fps: float
) -> list[Rest]:
    local = surface_of(character, body)
    points = body_pos[:, body, None] + rotations.rotate(body_rot[:, body, None], local)
    bottom = points[..., 2].min(1)
    near_bottom = (points[..., 2] < bottom[:, None] + _UNDERSIDE)[..., None]
    xy = (points[..., :2] * near_bottom).sum(1) / near_bottom.sum(1)
    speed = speed_per_frame(slowest_point_speed(character, body, body_pos, body_rot, fps))
    resting = speed < _STILL
    levelness = np.ones(len(bottom))
    if body in character.feet:
        levelness = rotations.to_matrix(body_rot[:, body])[:, 2, 2]
        # Simulated and generated feet skid: the bottom of a step counts if it lags behind the root.
        root_steps = np.linalg.norm(np.diff(body_pos[:, 0], axis=0), axis=-1) * fps
        lagging = speed < np.maximum(_SKIDDING, _SKID_SHARE * speed_per_frame(root_steps))
        level = speed_per_frame(abs(np.diff(bottom)) * fps) < _STILL
        lowest_near = minimum_filter1d(bottom, 2 * round(_DIP_REACH * fps) + 1, mode="nearest")
        resting |= lagging & level & (bottom < lowest_near + _DIP)
    rests = []
    for start, stop in runs_of(resting):
        height = float(np.median(bottom[start:stop]))
        down = start + np.flatnonzero(abs(bottom[start:stop] - height) <= _STEADY)
        if len(down):
            upright = bool(levelness[down].max() > _TIPTOE)
            flat = bool((levelness[down] > _FLAT_SOLE).sum() > _FLAT_FOR * fps)
            span = int(down[0]), int(down[-1]) + 1
            rests.append(Rest(body, *span, xy[down], height, upright, flat))
    return rests
