"""What is wanted of a window, as data: aims, a path, the next moves and keys. Each can hide."""

from dataclasses import dataclass, replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.generator.aims import Aims
from parc_lib.generator.features import Anchor

PATH = 0.35 * np.arange(11)
"""Metres along the path, from where the root is, at which its points are given."""
NEXT_MOVES, MOST_MOVES = 2, 32
MOVE_SIGHT = 5.0  # m
KEY_TIMES = np.array([*np.linspace(0, 0.8, 13), 1.0, 1.3, 1.6, 2.0])  # s

_DISTANCES = np.linspace(-1.5, MOVE_SIGHT, 14)  # m
WAY_CODES = 1 + 4 * len(PATH) - 2 + NEXT_MOVES * (MOST_MOVES + 3 + len(_DISTANCES))


@dataclass(frozen=True, eq=False)
class Keys:
    """Arrays start (windows, keys). NaN hides a part, and a NaN time hides the whole key."""

    seconds: np.ndarray  # from the history's last frame, up to 2: a key may lie past the window
    root_pos: np.ndarray  # (..., 3)
    root_rot: np.ndarray  # (..., 4)
    limbs: np.ndarray  # (..., limbs, 3): the places of the feet, then the hands
    dofs: np.ndarray  # (..., dofs)

    def to_local(self, anchor: Anchor) -> "Keys":
        return replace(
            self,
            root_pos=anchor.vectors_to_local(self.root_pos - anchor.pos[:, None]),
            root_rot=rotations.multiply(rotations.about_z(-anchor.heading)[:, None], self.root_rot),
            limbs=anchor.vectors_to_local(self.limbs - anchor.pos[:, None, None]),
        )

    def codes(self) -> np.ndarray:
        """(windows, keys, `key_codes`). The first are its time's, which are 0 for a hidden key."""
        limbs = self.limbs.reshape(*self.seconds.shape, -1)
        parts = np.dstack([2 * self.root_pos, rotations.to_6d(self.root_rot), 2 * limbs, self.dofs])
        codes = [_nearness(self.seconds, KEY_TIMES), np.isfinite(parts), parts]
        return np.nan_to_num(np.dstack(codes)).astype(np.float32)


def key_codes(limbs: int, dofs: int) -> int:
    return len(KEY_TIMES) + 2 * (9 + 3 * limbs + dofs)


@dataclass(frozen=True, eq=False)
class Direction:
    """A row for each window. None hides a part from all of them, and NaN or -1 from one."""

    aims: Aims | None = None
    path: np.ndarray | None = None  # (windows, PATH, 2); past its end, the end again
    moves: np.ndarray | None = None  # (windows, NEXT_MOVES): indices into the repertoire's names
    places: np.ndarray | None = None  # (windows, NEXT_MOVES, 3): each one's first edge, on top
    keys: Keys | None = None

    def to_local(self, anchor: Anchor) -> "Direction":
        def local(points: np.ndarray | None) -> np.ndarray | None:
            if points is None:
                return None
            return anchor.vectors_to_local(points - anchor.pos[:, None, : points.shape[-1]])

        aims, keys = (
            self.aims and self.aims.to_local(anchor),
            self.keys and self.keys.to_local(anchor),
        )
        return Direction(aims, local(self.path), self.moves, local(self.places), keys)

    def shown_path(self, count: int) -> np.ndarray:
        return np.full((count, len(PATH), 2), np.nan) if self.path is None else self.path

    def way_codes(self, count: int) -> np.ndarray:
        """(windows, `WAY_CODES`) of the path and the moves, in the canonical frame."""
        path = self.shown_path(count)
        headings = np.diff(path, axis=1) / PATH[1]
        codes = [np.isfinite(path[:, :1, 0]), path - np.outer(PATH, [1, 0]), headings]
        moves = np.full((count, NEXT_MOVES), -1) if self.moves is None else self.moves
        places = np.zeros((count, NEXT_MOVES, 3)) if self.places is None else self.places
        way = np.where(np.isfinite(headings[:, :1]), headings[:, :1], [1.0, 0.0])
        distance = np.hypot(places[..., 0], places[..., 1])
        is_shown = ((moves >= 0) & (distance < MOVE_SIGHT))[..., None]
        distance *= np.where((places[..., :2] * way).sum(-1) < 0, -1, 1)
        named = 3.0 * (moves[..., None] == np.arange(MOST_MOVES))
        codes += [
            is_shown * part for part in (named, places / 1.5, 2 * _nearness(distance, _DISTANCES))
        ]
        flat = np.hstack([part.reshape(count, -1) for part in codes])
        return np.nan_to_num(flat).astype(np.float32)


def _nearness(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """(..., knots): each value shared between the two knots around it."""
    index = np.interp(values, knots, np.arange(len(knots)))
    return np.maximum(1 - abs(index[..., None] - np.arange(len(knots))), 0)
