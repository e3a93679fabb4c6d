"""When, where and on what surface a clip's feet and hands bear."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from parc_lib.character import rotations
from parc_lib.character.points import palm_of
from parc_lib.character.rotations import normalise
from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import TOUCHING, runs_of, slowest_point_speed, surface_of
from parc_lib.motion.probes import probe
from parc_lib.motion.retargeting.figure import UP
from parc_lib.motion.retargeting.parts import LEGS, LIMBS, Limb
from parc_lib.terrain.heightfield import Terrain

_SLIDING = 1.0  # m/s; a limb that is quicker along its surface is meant to move
_SLIP = 0.15  # s; unless it stays put before and after, and is no longer than this about it
_BEARING = 0.01  # m; a point this much farther from the terrain bears 1/e as much
_EASE = 0.2  # s in which a hand or foot makes ready for its surface
_LEDGE, _GRIP = 0.13, 0.05  # m: a hand this near below a top holds it, with its palm this far in


@dataclass(frozen=True, eq=False)
class Touch:
    """Of one limb. Each array has a row for each frame."""

    limb: Limb
    is_down: np.ndarray
    stays: np.ndarray  # until the next frame
    gap: np.ndarray  # m from the terrain
    place: np.ndarray  # of the middle of its sole or palm, on the plane that it touches
    normal: np.ndarray  # of that plane
    readiness: np.ndarray  # 1 while it is down, and easing to 0 before and after

    def bridged(self, values: np.ndarray) -> np.ndarray:
        """`values` (frames, n) while it is down, and a straight way between those times."""
        return bridged(values, self.is_down)


def bridged(values: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    if not is_known.any():
        return np.zeros_like(values)
    frames = np.arange(len(values))
    return np.stack([np.interp(frames, frames[is_known], one[is_known]) for one in values.T], 1)


def smoothed(values: np.ndarray, seconds: float, fps: float) -> np.ndarray:
    return gaussian_filter1d(values, min(seconds * fps, 200), axis=0, mode="nearest")


def smoothstep(share: np.ndarray) -> np.ndarray:
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)


def find_touches(clip: Clip, character: Character, pos: np.ndarray, rot: np.ndarray) -> list[Touch]:
    """The clip has terrain and labels. One far from any terrain is passed over."""
    assert clip.terrain is not None and clip.contacts is not None
    touches = []
    for limb in LIMBS:
        body = character.roles[limb[2]]
        local, axes = surface_of(character, body), rotations.to_matrix(rot[:, body])
        points = pos[:, body, None] + local @ axes.mT
        distance, outward = probe(clip.terrain, points)
        gap = distance.min(1)
        is_down = (clip.contacts[:, body] > 0.5) & (gap < 2.5 * TOUCHING)
        speed = slowest_point_speed(character, body, pos, rot, clip.fps)
        stays = is_down & np.append(is_down[1:] & (speed < _SLIDING), False)
        for start, stop in runs_of(~stays):
            is_within = start > 0 and stop < len(stays) and is_down[start:stop].all()
            stays[start:stop] = is_within and stop - start <= _SLIP * clip.fps
        if limb in LEGS:
            bearing = np.exp((gap[:, None] - distance) / _BEARING)
            normal = normalise((bearing[..., None] * outward).sum(1))
            normal = normalise(smoothed(bridged(normal, is_down), 0.04, clip.fps) + 1e-6 * UP)
            middle = points.mean(1)
            depth = ((middle[:, None] - points) * normal[:, None]).sum(-1).max(1) + gap
            place = middle - depth[:, None] * normal
        else:
            palm = pos[:, body] + axes @ palm_of(character, body)
            place, normal = _holds(clip.terrain, palm, is_down)
        away = distance_transform_edt(~is_down) if is_down.any() else np.full(len(pos), np.inf)
        readiness = smoothstep(1 - away / (_EASE * clip.fps + 1))
        touches.append(Touch(limb, is_down, stays, gap, place, normal, readiness))
    return touches


def _holds(
    terrain: Terrain, palm: np.ndarray, is_down: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A round hand may rest anywhere on an edge, but a flat one lies on the top."""
    distance, normal = probe(terrain, palm)
    place = palm - distance[:, None] * normal
    over = place - _GRIP * normalise(normal * [1, 1, 0]) * (normal[:, 2:] < 0.9) + _LEDGE * UP
    over[:, 2] = terrain.height_at(over)
    is_top = abs(over[:, 2] - place[:, 2]) < _LEDGE
    upward = probe(terrain, over + 0.01 * UP)[1]
    for start, stop in runs_of(is_down):
        run, on_top = np.s_[start:stop], is_top[start:stop]
        if on_top.mean() > 0.5:
            place[run] = bridged(over[run], on_top)
            normal[run] = normalise(upward[run][on_top].mean(0))
        else:
            normal[run] = normalise(normal[run][~on_top].mean(0))
    return place, normalise(bridged(normal, is_down) + 1e-6 * UP)
