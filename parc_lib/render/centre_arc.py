"""The line that a clip's centre of mass follows, thick where it flies. This needs no numba."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.render import solids
from parc_lib.render.floor import terrain_of
from parc_lib.render.marks import Mark

_NEAR = 0.03  # m from the terrain, within which a point may bear weight
_THICK, _THIN = 0.016, 0.007  # m


@dataclass(frozen=True, eq=False)
class CentreArc:
    points: np.ndarray  # (frames, 3)
    is_flying: np.ndarray  # (frames,)

    @classmethod
    def of(cls, clip: Clip) -> "CentreArc":
        """Labels may be wrong, so they tell flight from support only where there is no terrain."""
        character = character_of(clip)
        body_pos, body_rot = clip.body_poses(character)
        centres = body_pos + rotations.rotate(body_rot, character.mass_centres)
        points = character.masses @ centres / character.mass
        if clip.terrain is None and clip.contacts is not None:
            return cls(points, clip.contacts.max(-1) <= 0.5)
        terrain, skin = terrain_of(clip), body_points(character).in_world(body_pos, body_rot)
        is_flying = np.ones(clip.num_frames, bool)
        for aside in _NEAR * np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]]):  # which finds walls
            left = skin[is_flying]
            gaps = left[..., 2] - terrain.height_at(left + np.append(aside, 0 * aside[..., :1], -1))
            is_flying[is_flying] = (gaps > _NEAR).all(-1)
        return cls(points, is_flying)

    def marks(self, flying: str, supported: str, scale: float = 1.0) -> list[Mark]:
        """In those two colours. A flight runs from the last frame of support to the next."""
        in_air = self.is_flying[:-1] | self.is_flying[1:]
        ends = [0, *(np.flatnonzero(np.diff(in_air)) + 1), len(in_air)]
        marks = []
        for first, last in pairwise(ends) if len(in_air) else ():
            radius, colour = (_THICK, flying) if in_air[first] else (_THIN, supported)
            marks.append(Mark(solids.tube(self.points[first : last + 1], scale * radius), colour))
        return marks
