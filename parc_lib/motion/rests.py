"""Find where feet and hands rest, from the motion alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import minimum_filter1d

from parc_lib.character import rotations
from parc_lib.character.points import body_points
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
_ON_FLOOR = 0.06  # m above the lowest that the body gets
_OVER = 0.25  # the tangent of the lean, from a foot to the root, at which the body is over it
_STRIDE = 0.1  # m that the root travels over a foot that steps, and not over one that dangles
_PAUSE = 0.2  # s; a raised hand that is still for longer holds on to something
_BALLISTIC = 0.02  # m that the centre of mass strays from a free flight, if nothing pushes it
_GRAVITY = np.array([0, 0, -9.81])


@dataclass(frozen=True, eq=False)
class Rest:
    body: int
    start: int
    stop: int  # one past the last frame
    xy: np.ndarray  # (frames, 2): the middle of its lowest points
    height: float
    upright: bool  # a hand, or a foot that is flat enough to stand, or steps on tiptoe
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

    # Whatever is on the floor carries the body, be it a knee, or a foot that slides or is tilted.
    cloud = body_points(character)
    heights = cloud.in_world(body_pos, body_rot)[..., 2]
    floor = min([rest.height for rest in standing], default=np.median(heights.min(1)))
    off_feet = np.isinf(lowest_foot)
    others = heights[:, ~np.isin(cloud.body, character.hands)].min(1, initial=np.inf)
    off_floor = off_feet & (abs(others - floor) > _ON_FLOOR)
    mass_points = body_pos + rotations.rotate(body_rot, character.mass_centres)
    centre = character.masses @ mass_points / character.mass

    def bears_weight(rest: Rest) -> bool:
        unsupported = lowest_foot > rest.height - _LOWER
        if rest.body in character.feet:
            return rest.upright and bool(unsupported[rest.start : rest.stop].any())
        is_raised = rest.height > centre[rest.start : rest.stop, 2].max()
        only_pauses = is_raised and rest.stop - rest.start <= _PAUSE * fps
        carried = off_feet if rest.height < floor + _ON_FLOOR else off_floor
        return any(
            stop - start >= _HAND_FLIGHT * fps
            and min(stop, rest.stop) - max(start, rest.start) > 1
            and not (only_pauses and _flies_freely(centre[start:stop], fps))
            for start, stop in runs_of(carried)
        )

    weighed = [replace(rest, bears_weight=bears_weight(rest)) for rest in rests]
    return sorted(weighed, key=lambda rest: rest.start + rest.stop)


def _flies_freely(centre: np.ndarray, fps: float) -> bool:
    """A hand that pauses at the top of a leap pushes on nothing."""
    seconds = np.arange(len(centre))[:, None] / fps
    track, line = centre - _GRAVITY * seconds**2 / 2, np.hstack([seconds, np.ones_like(seconds)])
    misses = track - line @ np.linalg.lstsq(line, track)[0]
    return bool(np.sqrt((misses**2).sum(-1).mean()) < _BALLISTIC)


def _steps_on_tiptoe(to_root: np.ndarray, foot_rot: np.ndarray) -> bool:
    """With its toes down, and the body passing over it, which a wall would not let it do."""
    is_over = np.hypot(*to_root[:, :2].T) < _OVER * to_root[:, 2]
    points_down = rotations.to_matrix(foot_rot)[:, 2, 0] < -_TIPTOE
    return bool(
        (is_over & points_down).any() and np.hypot(*np.ptp(to_root[:, :2], axis=0)) > _STRIDE
    )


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
            upright = bool(levelness[down].max() > _TIPTOE) or _steps_on_tiptoe(
                body_pos[down, 0] - np.column_stack([xy[down], bottom[down]]), body_rot[down, body]
            )
            flat = bool((levelness[down] > _FLAT_SOLE).sum() > _FLAT_FOR * fps)
            span = int(down[0]), int(down[-1]) + 1
            rests.append(Rest(body, *span, xy[down], height, upright, flat))
    return rests
