"""Splice mocap to follow random commands, by motion matching (Clavet, 2016).

In minutes of mocap a pose has one future, so a network would learn to ignore its aims. Here the
same pose goes on in many ways, and only the aims tell them apart.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from parc_lib.character.poses import Poses
from parc_lib.character.rotations import wrapped
from parc_lib.character.skeleton import Character
from parc_lib.compose import rows as r
from parc_lib.generator.features import Anchor, heading_of
from parc_lib.synthesis.trajectory import TOP_SPEED, as_complex, as_xy, ease, limited

_AHEAD = np.array([7, 14, 22])  # frames
_SEARCH_EVERY = 6  # frames
_STAY = 0.12  # of cost, which a jump must save
_FADE = 0.42  # per frame: the stiffness with which a jump's offset dies away
_EXIT_WISH, _LATE = 0.4, 0.015  # on leaving a move: the command's weight, and each frame's cost
# The features' weights.
_FEET, _FEET_SPEED, _HANDS, _ROOT_SPEED, _TRACK, _FACING = 3.0, 0.3, 0.7, 0.4, 2.2, 1.3
_MOST_DRIFT, _MOST_TURN = 0.14, 0.02  # a share of the speed, and rad a frame, toward the command


class Command(NamedTuple):
    velocity: complex  # m/s
    facing: float

    @classmethod
    def ahead(cls, speed: float, heading: float) -> "Command":
        return cls(speed * np.exp(1j * heading), heading)


class Matcher:
    def __init__(self, motions: Sequence[Poses], character: Character) -> None:
        self.character = character
        rows = [r.to_rows(poses, character) for poses in motions]
        self.rows, self.contacts = np.vstack(rows), np.vstack([m.contacts for m in motions])
        features = [self._features(*both) for both in zip(motions, rows, strict=True)]
        self._poses, self._futures = (np.vstack(part) for part in zip(*features, strict=True))
        self.mean_steps = np.concatenate(
            [gaussian_filter1d(as_complex(one[:, r.STEP]), 4, mode="nearest") for one in rows]
        )
        # For each frame, how many more its motion has; a jump may land on any of `_entries`.
        self._left = np.concatenate([np.arange(len(one))[::-1] for one in rows])
        self._entries = np.flatnonzero((self._left > 2 * _SEARCH_EVERY) & (self._left % 2 == 0))
        self._keys, self._exit_keys = self._ranking(1), self._ranking(_EXIT_WISH)

    def _ranking(self, wish_weight: float) -> np.ndarray:
        """A query with a 1 appended, times this, ranks the entries by squared distance."""
        keys = np.hstack([self._poses, wish_weight * self._futures])[self._entries]
        return np.column_stack([-2 * keys, (keys**2).sum(1)]).T.astype(np.float32, order="C")

    def _features(self, poses: Poses, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        character, count = self.character, len(rows)
        anchor = Anchor(poses.root_pos, heading_of(poses.root_rot, "twist"))
        pos = poses.bodies(character)[0]
        place = anchor.vectors_to_local(pos - pos[:, :1] * [1, 1, 0])
        speed = anchor.vectors_to_local(np.gradient(pos, axis=0) * r.FPS)
        feet, hands = list(character.feet), list(character.hands)
        parts = [_FEET * place[:, feet], _FEET_SPEED * speed[:, feet], _HANDS * place[:, hands]]
        now = np.hstack([part.reshape(count, -1) for part in (*parts, _ROOT_SPEED * speed[:, 0])])
        # Past its end, a clip goes on as it ended.
        steps = np.pad(as_complex(rows[:, r.STEP]), (0, _AHEAD[-1]), "mean", stat_length=8)
        turns = np.pad(rows[:, r.TURN], (0, _AHEAD[-1]))
        heading = np.cumsum(turns) - turns
        track = np.cumsum(np.append(0, steps * np.exp(1j * heading)))
        later, here = np.arange(count)[:, None] + _AHEAD, np.s_[:count, None]
        travel = (track[later] - track[here]) * np.exp(-1j * heading[here])
        return now, _future_codes(travel, heading[later] - heading[here])

    def anywhere(self, rng: np.random.Generator, speed: float) -> "Runner":
        """A start in mid-stride, at about this speed along the way that it faces."""
        miss = abs(self.mean_steps[self._entries] * r.FPS - speed)
        at = rng.choice(self._entries[miss <= miss.min() + 0.15])
        return Runner(self, int(at), 0.0)

    def after(
        self, poses: Poses, rows: np.ndarray, frames: np.ndarray, command: Command
    ) -> tuple[int, int]:
        """Which of `frames` to leave a motion at, and where to go on. `command` is in its frame."""
        now = self._features(poses, rows)[0][frames]
        velocity = as_complex(rows[frames, r.STEP]) * r.FPS
        ahead = (np.full(len(frames), part) for part in command)
        wish = _wish(velocity, np.zeros(len(frames)), *ahead)
        query = np.column_stack([now, _EXIT_WISH * wish, np.ones(len(frames))]).astype(np.float32)
        costs = query @ self._exit_keys + np.square(query[:, :-1]).sum(1, keepdims=True)
        row, entry = np.unravel_index(
            (costs + _LATE * np.arange(len(frames))[:, None]).argmin(), costs.shape
        )
        return int(frames[row]), int(self._entries[entry])

    def best(self, at: int, wish: np.ndarray) -> int:
        query = np.concatenate([self._poses[at], wish, [1]]).astype(np.float32)
        best = int(self._entries[(query @ self._keys).argmin()])
        staying = np.square(self._futures[at] - wish).sum()
        jumping = np.square(self._futures[best] - wish).sum()
        jumping += np.square(self._poses[best] - self._poses[at]).sum()
        return at if staying < jumping + _STAY and self._left[at] > _SEARCH_EVERY else best


class Runner:
    """Plays a `Matcher`'s motions. What a jump leaves over fades by a critically damped spring."""

    def __init__(self, matcher: Matcher, at: int, heading: float) -> None:
        self._matcher, self._at, self._frame = matcher, at, 1
        self._heading = np.array([heading])
        self._velocity = matcher.mean_steps[[at]] * r.FPS * np.exp(1j * heading)
        self._offset, self._rate = np.zeros((2, matcher.rows.shape[1]))

    def take_over(self, before: np.ndarray, now: np.ndarray) -> None:
        """Make `now` the next row, as the one that follows `before`."""
        rows, at = self._matcher.rows, self._at
        self._offset, self._rate = now - rows[at], now - before - (rows[at + 1] - rows[at])

    def follow(self, command: Command, frames: int) -> tuple[np.ndarray, np.ndarray]:
        """The next rows and contacts."""
        wanted, facing = (np.array([part]) for part in command)
        rows, contacts = zip(*(self._next(wanted, facing) for _ in range(frames)), strict=True)
        return np.array(rows), np.array(contacts)

    def _next(self, wanted: np.ndarray, facing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        matcher, heading, known = self._matcher, self._heading, self._matcher.rows
        if self._frame % _SEARCH_EVERY == 0:
            at = self._at
            self._at = to = matcher.best(at, _wish(self._velocity, heading, wanted, facing)[0])
            self._offset += known[at] - known[to]
            self._rate += known[at + 1] - known[at] - known[to + 1] + known[to]
        row, contacts = known[self._at] + self._offset, matcher.contacts[self._at]
        velocity, eased = ease(self._velocity, heading, wanted, facing, r.FPS)
        step, to_world = matcher.mean_steps[self._at], np.exp(1j * heading)
        nudge = limited(velocity / to_world / r.FPS - step, _MOST_DRIFT * abs(step))
        row[r.STEP] += as_xy(nudge)[0]
        is_stepping = contacts[list(matcher.character.feet)].min() < 0.5
        row[r.TURN] += limited(eased - heading - row[r.TURN], _MOST_TURN * is_stepping)[0]
        # The command's own velocity must not run away from the body's.
        self._velocity = velocity + 0.04 * ((step + nudge) * to_world * r.FPS - velocity)
        self._heading, self._at, self._frame = heading + row[r.TURN], self._at + 1, self._frame + 1
        pull, kept = self._rate + _FADE * self._offset, np.exp(-_FADE)
        self._offset, self._rate = kept * (self._offset + pull), kept * (self._rate - _FADE * pull)
        return row, contacts


def random_command(heading: float, rng: np.random.Generator) -> Command:
    """Mostly forward, often a stop, sometimes sideways or back."""
    facing = heading + rng.normal(0, rng.choice([0.1, 0.5, 1.4]))
    kind = rng.choice(5, p=[0.16, 0.16, 0.42, 0.13, 0.13])  # stop, walk, run, side, back
    speed = rng.uniform(*[(0, 0), (0.2, 1.7), (1.7, TOP_SPEED), (0.15, 1.2), (0.4, 3.2)][kind])
    skew = [0, 0, 0, rng.uniform(-np.pi, np.pi), np.pi][kind]
    skew += rng.uniform(-0.7, 0.7) * (rng.random() < 0.4)
    return Command(speed * np.exp(1j * (facing + skew)), facing)


def _wish(
    velocity: np.ndarray, heading: np.ndarray, wanted: np.ndarray, facing: np.ndarray
) -> np.ndarray:
    eased = [(velocity, heading)]
    for _ in range(_AHEAD[-1]):
        eased.append(ease(*eased[-1], wanted, facing, r.FPS))
    velocities, headings = (np.stack(part, 1) for part in zip(*eased, strict=True))
    travel = np.cumsum(velocities, axis=1)[:, _AHEAD - 1] / r.FPS * np.exp(-1j * heading[:, None])
    return _future_codes(travel, wrapped(headings[:, _AHEAD] - heading[:, None]))


def _future_codes(travel: np.ndarray, turn: np.ndarray) -> np.ndarray:
    # Compressed, so that a few centimetres count at a shuffle but not at a run.
    travel = _TRACK * travel / (abs(travel) + 0.1) ** 0.4
    return np.hstack([travel.real, travel.imag, _FACING * turn])
