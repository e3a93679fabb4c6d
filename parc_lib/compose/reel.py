"""A course's motion as it grows: travel from a matcher, and pieces spliced into it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.compose import rows as r
from parc_lib.compose.matching import Command, Matcher, Runner
from parc_lib.compose.pieces import Piece
from parc_lib.synthesis.trajectory import as_complex

_REWIND = 16  # frames of travel that a join may take back
_FADE_BEFORE, _FADE_AFTER, _LEAST_FADE = 9, 7, 3  # frames
_EARLY = 0.02  # of cost, for each frame of a move's own run-up that is kept
_RATE = 2.5  # frames of change that count as much as the pose
_STRETCH, _VEER, _RUN_UP = 0.07, 0.007, 24  # spreads, as a share and in rad a frame; frames


@dataclass(frozen=True, eq=False)
class Splice:
    """Frame `t` of the reel is frame `t - shift` of the piece, from `start` to `stop` - 1."""

    piece: Piece
    shift: int
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Join:
    cost: float
    piece: Piece
    cut: int  # the reel's frame that gives way
    entry: int  # to this one of the piece


class Reel:
    def __init__(self, matcher: Matcher, runner: Runner) -> None:
        self.character: Character = matcher.character
        self._matcher, self._runner = matcher, runner
        self.rows, self.contacts = matcher.rows[:0], matcher.contacts[:0]
        self.ground = np.zeros(0)
        self.splices: list[Splice] = []
        self._kept = 0  # frames that may no longer change
        self._is_in_piece = False
        self._weights = _weights(self.character)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def heading(self) -> float:
        return float(self.rows[:, r.TURN].sum())

    @property
    def way(self) -> float:
        """The direction in which it was last going, which after climbing down is behind it."""
        if not self._is_in_piece:
            return self.heading
        splice = self.splices[-1]
        middle = splice.shift + (splice.piece.passage.first + splice.piece.passage.last) // 2
        heading = np.cumsum(self.rows[:, r.TURN]) - self.rows[:, r.TURN]
        steps = as_complex(self.rows[:, r.STEP]) * np.exp(1j * heading)
        way = np.angle(steps[max(middle - 45, splice.start) : self._kept + 1].sum())
        return self.heading + float(np.angle(np.exp(1j * (way - self.heading))))

    def travel(self, command: Command, frames: int, slope: float = 0.0) -> None:
        if self._is_in_piece:
            self._leave(command)
        rows, contacts = self._runner.follow(command, frames)
        rise = slope * abs(as_complex(rows[:, r.STEP])) * np.hanning(frames) ** 0.3
        self._append(rows, contacts, np.cumsum(rise))

    def best_join(self, pieces: Sequence[Piece]) -> Join:
        cuts = np.arange(max(self._kept, len(self) - _REWIND, 1), len(self))
        here, joins = self._keys(self.rows, self.contacts)[cuts], []
        for piece in pieces:
            assert piece.passage.clip.contacts is not None
            entries = np.arange(piece.passage.first + 1)
            there = self._keys(piece.rows, piece.passage.clip.contacts)[entries]
            costs = np.square(here[:, None] - there).sum(-1) + _EARLY * entries[::-1]
            cut, entry = np.unravel_index(costs.argmin(), costs.shape)
            joins.append(Join(float(costs.min()), piece, int(cuts[cut]), int(entry)))
        return min(joins, key=lambda join: join.cost)

    def splice(self, join: Join, rng: np.random.Generator) -> None:
        piece, cut, entry = join.piece, join.cut, join.entry
        passage, offset = piece.passage, piece.rows[entry] - self.rows[cut]
        assert passage.clip.contacts is not None
        self._cut(cut)
        rise = piece.ground[entry:] - piece.ground[entry]
        self._append(piece.rows[entry:], passage.clip.contacts[entry:], rise)
        takeoff = cut + passage.first - entry
        start = max(cut - np.clip(cut - self._kept, _LEAST_FADE, _FADE_BEFORE), 0)
        stop = cut + np.clip(takeoff - cut, _LEAST_FADE, _FADE_AFTER)
        frames = np.arange(start, stop)
        share = r.smooth_step((frames - start + 1) / (stop - start + 1)) - (frames >= cut)
        self.rows[frames] += share[:, None] * offset
        seam = slice(max(cut - 2, 0), cut + 2)
        self.rows[seam] = gaussian_filter1d(self.rows[: cut + 6], 0.8, axis=0)[seam]
        # Longer, shorter and curving run-ups, so that an obstacle may be met from any stride.
        run_up = slice(max(takeoff - _RUN_UP, self._kept), takeoff)
        swell = np.hanning(len(self.rows[run_up]) + 2)[1:-1] ** 0.5
        stretch, veer = np.clip(rng.normal(size=2), -2, 2) * (_STRETCH, _VEER)
        self.rows[run_up, r.STEP] *= 1 + stretch * swell[:, None]
        self.rows[run_up, r.TURN] += veer * swell
        self.splices.append(Splice(piece, cut - entry, cut, len(self)))
        self._kept, self._is_in_piece = cut + passage.last - entry, True

    def poses(self) -> Poses:
        rows = self.rows.copy()
        rows[:, r.HEIGHT] += self.ground
        return r.from_rows(rows, self.contacts, self.character)

    def _leave(self, command: Command) -> None:
        splice, heading = self.splices[-1], self.heading
        piece, own = (
            splice.piece,
            Command(command.velocity * np.exp(-1j * heading), command.facing - heading),
        )
        exits = np.arange(piece.passage.last, len(piece.rows))
        frame, at = self._matcher.after(piece.above_ground, piece.rows, exits, own)
        self._cut(frame + splice.shift)
        self._runner = Runner(self._matcher, at, self.heading)
        self._runner.take_over(*piece.rows[frame - 1 : frame + 1])
        self._is_in_piece = False

    def _cut(self, frames: int) -> None:
        self.rows, self.contacts = self.rows[:frames], self.contacts[:frames]
        self.ground = self.ground[:frames]
        if self.splices and (last := self.splices[-1]).stop > frames:
            self.splices[-1] = Splice(last.piece, last.shift, last.start, frames)

    def _append(self, rows: np.ndarray, contacts: np.ndarray, rise: np.ndarray) -> None:
        self.ground = np.append(self.ground, rise + (self.ground[-1] if len(self) else 0))
        self.rows, self.contacts = (
            np.vstack([self.rows, rows]),
            np.vstack([self.contacts, contacts]),
        )

    def _keys(self, rows: np.ndarray, contacts: np.ndarray) -> np.ndarray:
        rows = rows * self._weights
        feet = gaussian_filter1d(contacts[:, list(self.character.feet)], 1, axis=0)
        return np.hstack([rows, _RATE * np.gradient(rows, axis=0)[:, r.HEIGHT :], 0.6 * feet])


def _weights(character: Character) -> np.ndarray:
    """Of a row's numbers, in a match. Hips and knees count most."""
    shins = [character.parents[foot] for foot in character.feet]
    is_leg = np.isin(character.dof_joints + 1, shins + [character.parents[one] for one in shins])
    return np.concatenate([[0.6 * r.FPS] * 2, [3, 4], [1.2] * 3, np.where(is_leg, 0.8, 0.2)])
