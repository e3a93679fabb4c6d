"""The term that lays a hand on top of a ledge. On the very edge, the least error slips it off."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from parc_lib.character.points import palm_of
from parc_lib.motion.contacts import runs_of
from parc_lib.motion.terms.holds import Tethers, body_constraints
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import PointSprings
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.world import world_of

_INSET = 0.08  # m from the edge, where the top is wide enough
_REACH = 0.2  # m by which a hand may be moved
_LEVEL = 0.12  # m above or below a hand, within which a surface is the top that it means
_SPACING = 0.01  # m


def find_handholds(source: Configuration, terrain: Terrain, touching: np.ndarray) -> Tethers:
    """For each run of contact near a top's edge, the nearest spot that is well within it."""
    line = np.arange(-_REACH - _INSET, _REACH + _INSET + _SPACING / 2, _SPACING)
    around = np.stack(np.meshgrid(line, line, [_LEVEL], indexing="ij"), axis=-1)[:, :, 0]
    away, ties = np.linalg.norm(around[..., :2], axis=-1), []
    for hand in source.character.hands:
        palm = palm_of(source.character, hand)
        places = source.body_pos[:, hand] + source.body_axes[:, hand] @ palm
        for start, stop in runs_of(touching[:, hand] > 0.5):
            place = np.median(places[start:stop], axis=0)
            is_top = abs(world_of(terrain).ground(place + around) - place[2]) < _LEVEL
            if is_top.all() or not is_top[away <= _REACH].any():
                continue
            inset = _SPACING * distance_transform_edt(is_top) * (away <= _REACH)
            is_safe = inset >= min(_INSET, inset.max())
            nearest = np.unravel_index(np.where(is_safe, away, np.inf).argmin(), away.shape)
            spot, slack = place + around[nearest], max(inset[nearest] - _INSET, 0)
            ties.append((range(start, stop), hand, palm[None], spot, slack))
    return Tethers.of(ties)


def holding(
    poses: Configuration, holds: Tethers, weights: np.ndarray, softness: float
) -> PointSprings:
    """How far each hand is from its spot, seen from above. `weights` are (frames, bodies)."""
    own = weights[holds.frames, holds.bodies]
    return body_constraints(poses, holds, own, softness, axes=(1, 1, 0))
