"""The solver's terms that put a rig's skin on the terrain, and keep it still there."""

from functools import lru_cache

import numpy as np

from parc_lib.character.points import body_points
from parc_lib.motion.probes import probe
from parc_lib.motion.retargeting.parts import ARMS
from parc_lib.motion.rigs.drafting import bearing_point
from parc_lib.motion.rigs.rig import Rig
from parc_lib.motion.rigs.touches import Touch
from parc_lib.motion.terms.holds import Locks, locking
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import PointSprings
from parc_lib.solver.penalties import springs_along
from parc_lib.terrain.heightfield import Terrain

_TOUCH, _TOUCH_SOFTNESS = 0.6, 0.008
_PRESS, _PRESS_SOFTNESS = 0.3, 0.03
_MISSED, _ASTRAY = 0.03, 0.12  # m from the terrain, and from the plane of the source's touch
_LOCK, _LOCK_SOFTNESS = 1.0, 0.004
_BEARING = 0.004  # m; a point this much farther from the terrain bears 1/e of the weight
_PIVOT_SHARE = 0.4  # of a lock that resists turning on the spot


class Footing:
    """Of one hand, or of a foot with its toe. `touching`, `pressing` and `staying` are goals."""

    def __init__(self, rig: Rig, touch: Touch, terrain: Terrain, fps: float) -> None:
        self.touch, self._terrain, self._fps = touch, terrain, fps
        cloud = body_points(rig.character)
        is_own = np.isin(cloud.body, bodies := rig.bodies_of(touch.limb[2]))
        self._bodies, self._owners, self._local = bodies, cloud.body[is_own], cloud.local[is_own]
        self._middle = bearing_point(rig, touch)
        self._measured = lru_cache(maxsize=1)(self._measure)

    def is_off(self, poses: Configuration) -> np.ndarray:
        """(frames,): whether it should be down but is not, or touches some other surface."""
        rows, points, distance, _ = self._measure(poses, None, None)
        heights = (points - self.touch.place[rows, None]) @ self.touch.normal[rows, :, None]
        is_off = np.zeros(len(poses), bool)
        is_off[rows] = (abs(distance.min(1)) > _MISSED) | (abs(heights).min((1, 2)) > _ASTRAY)
        return is_off

    def pressing(self, poses: Configuration, frames: slice) -> PointSprings:
        """A palm belongs on its own surface, though fingertips could touch a nearer one."""
        rows = np.flatnonzero(self.touch.is_down[frames] & (self.touch.limb in ARMS))
        bodies, normal = np.full(len(rows), self._bodies[0]), self.touch.normal[frames][rows]
        points = poses.in_world(rows, bodies, self._middle)
        height = ((points - self.touch.place[frames][rows]) * normal).sum(1)
        return springs_along(rows, bodies, points, normal, height, _PRESS, _PRESS_SOFTNESS)

    def touching(self, poses: Configuration, frames: slice) -> PointSprings:
        rows, points, distance, outward = self._measured(poses, frames.start, frames.stop)
        nearest = np.arange(len(rows)), distance.argmin(1)
        where = rows, self._owners[nearest[1]], points[nearest], outward[nearest]
        return springs_along(*where, distance[nearest], _TOUCH, _TOUCH_SOFTNESS)

    def staying(self, poses: Configuration, frames: slice) -> PointSprings:
        """What bears the weight stands still, as that travels from heel to toe."""
        rows, _, distance, _ = self._measured(poses, frames.start, frames.stop)
        steps = np.flatnonzero(self.touch.stays[frames][rows[:-1]])
        gap = (distance[steps] + distance[steps + 1]) / 2
        bearing = np.exp((gap.min(1, keepdims=True) - gap) / _BEARING)
        bearing /= bearing.sum(1, keepdims=True)
        step, point = np.nonzero(bearing > 0.04)
        locks = [
            (step, self._owners[point], self._local[point], _PIVOT_SHARE * bearing[step, point])
        ]
        for body in self._bodies:
            own = bearing * (self._owners == body)
            step = np.flatnonzero((share := own.sum(1)) > 0.01)
            middle = own[step] @ self._local / share[step, None]
            locks.append((step, np.full(len(step), body), middle, share[step]))
        step, *rest = (np.concatenate(column) for column in zip(*locks, strict=True))
        return locking(poses, Locks(rows[steps[step]], *rest), _LOCK, self._fps, _LOCK_SOFTNESS)

    def _measure(
        self, poses: Configuration, start: int | None, stop: int | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The frames in which it is down, and its points there with their distances and normals."""
        rows = np.flatnonzero(self.touch.is_down[start:stop])
        clouds = [
            poses.body_pos[rows, body, None]
            + self._local[self._owners == body] @ poses.body_axes[rows, body].mT
            for body in self._bodies
        ]
        points = np.concatenate(clouds, axis=1)
        return rows, points, *probe(self._terrain, points)
