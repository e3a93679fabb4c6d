"""Check a user's pins, and turn them and a shot's keys into tethers."""

from collections.abc import Sequence

import numpy as np

from parc_lib.errors import InputError
from parc_lib.motion.marks import Mark
from parc_lib.motion.probes import probe
from parc_lib.motion.terms.holds import Tethers
from parc_lib.solver.configuration import Configuration
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.terrain.heightfield import Terrain

_FARTHEST = 2.0  # m; a longer pull would make another motion, not refine this one
_BURIED = 0.05  # m


def pin_tethers(
    source: Configuration,
    terrain: Terrain,
    pins: Sequence[Pin],
    frozen: int,
    marks: Sequence[Mark] = (),
) -> Tethers:
    ties = []
    taken = np.zeros(source.body_pos.shape[:2], bool)
    for pin in pins:
        name = _checked_name(source, pin, frozen)
        frames = np.s_[pin.start : pin.stop, pin.body]
        if taken[frames].any():
            raise InputError(f"{name} overlaps another pin of that body.")
        taken[frames] = True
        target = _target(source, terrain, pin, name)
        if (pull := np.linalg.norm(source.body_pos[frames] - target, axis=-1).max()) > _FARTHEST:
            raise InputError(
                f"{name} would move it by {pull:.1f} m, and {_FARTHEST:g} m is the most. "
                "Pin fewer frames, or choose a nearer point."
            )
        ties.append((range(pin.start, pin.stop), pin.body, np.zeros((1, 3)), target, 0.0))
    for mark in (mark for mark in marks if mark.at and not mark.is_waypoint):
        body, target = source.character.body(mark.body) if mark.body else 0, np.array(mark.at)
        is_near = np.linalg.norm(source.body_pos[mark.frame, body] - target) < _FARTHEST
        if is_near and not taken[mark.frame, body]:
            ties.append((range(mark.frame, mark.frame + 1), body, np.zeros((1, 3)), target, 0.0))
    return Tethers.of(ties)


def _checked_name(source: Configuration, pin: Pin, frozen: int) -> str:
    names, limbs = source.character.body_names, source.character.hands + source.character.feet
    if pin.body not in limbs:
        given = names[pin.body] if 0 <= pin.body < len(names) else f"body {pin.body}"
        raise InputError(f"Only {', '.join(names[b] for b in limbs)} can be pinned, not {given}.")
    name = f"The pin of {names[pin.body]} over frames {pin.start} to {pin.stop - 1}"
    if not 0 <= pin.start < pin.stop <= len(source):
        raise InputError(f"{name} should run forward, within frames 0 to {len(source) - 1}.")
    if pin.stop <= frozen:
        raise InputError(f"{name} can do nothing: the first {frozen} frames are frozen.")
    return name


def _target(source: Configuration, terrain: Terrain, pin: Pin, name: str) -> np.ndarray:
    if pin.point is None:
        return source.body_pos[pin.start, pin.body]
    point = np.array(pin.point, np.float64)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise InputError(f"{name} needs a point of three finite numbers, not {pin.point}.")
    if (depth := -probe(terrain, point)[0]) > _BURIED:
        raise InputError(f"{name} has its point {depth:.2f} m inside the terrain.")
    return point
