"""Splice mocap to follow random commands, by motion matching (Clavet, 2016).

In minutes of mocap a pose has one future, so a network would learn to ignore its aims. Here the
same pose goes on in many ways, and only the aims tell them apart.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from parc_lib.character.rotations import wrapped
from parc_lib.character.skeleton import Character
from parc_lib.drive.lessons import rows as r
from parc_lib.generator.features import Anchor, Poses, heading_of
from parc_lib.synthesis.pacing import TOP_SPEED, as_complex, as_xy, ease, limited

_AHEAD = np.array([7, 14, 22])  # frames
_SEARCH_EVERY = 6  # frames
_STAY = 0.12  # of cost, which a jump must save
_FADE = 0.42  # per frame: the stiffness with which a jump's offset dies away
_COMMAND_FRAMES = 65  # that a command lasts, on average
# The features' weights.
_FEET, _FEET_SPEED, _HANDS, _ROOT_SPEED, _TRACK, _FACING = 3.0, 0.3, 0.7, 0.4, 2.2, 1.3
_MOST_DRIFT, _MOST_TURN = 0.14, 0.02  # a share of the speed, and rad a frame, toward the command


class Matcher:
    def __init__(self, motions: Sequence[Poses], character: Character) -> None:
        self._character = character
        rows = [r.to_rows(poses, character) for poses in motions]
        self._rows, self._contacts = np.vstack(rows), np.vstack([m.contacts for m in motions])
        features = [self._features(*both) for both in zip(motions, rows, strict=True)]
        self._poses, self._futures = (np.vstack(part) for part in zip(*features, strict=True))
        self._mean_steps = np.concatenate(
            [gaussian_filter1d(as_complex(one[:, r.STEP]), 4, mode="nearest") for one in rows]
        )
        # For each frame, how many more its motion has; a jump may land on any of `_entries`.
        self._left = np.concatenate([np.arange(len(one))[::-1] for one in rows])
        self._entries = np.flatnonzero((self._left > 2 * _SEARCH_EVERY) & (self._left % 2 == 0))
        keys = np.hstack([self._poses, self._futures])[self._entries].astype(np.float32)
        # A query with a 1 appended, times these, ranks the entries by squared distance.
        self._keys = np.column_stack([-2 * keys, (keys**2).sum(1)]).T.copy()

    def _features(self, poses: Poses, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        character, count = self._character, len(rows)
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

    def wander(self, count: int, frames: int, rng: np.random.Generator) -> list[Poses]:
        """Clips that follow commands which change every second or two."""
        at = rng.choice(self._entries, count)
        heading, velocity = np.zeros(count), self._mean_steps[at] * r.FPS
        wanted, facing = random_commands(heading, rng)
        # What a jump leaves over, and its rate of change: a critically damped spring fades them.
        offset, rate = np.zeros((2, count, self._rows.shape[1]))
        rows, contacts = [], []
        for frame in range(frames):
            if frame % _SEARCH_EVERY == 0:
                changes = rng.random(count) < _SEARCH_EVERY / _COMMAND_FRAMES
                new = random_commands(heading, rng)
                wanted, facing = (
                    np.where(changes, *both) for both in zip(new, (wanted, facing), strict=True)
                )
                to = self._best(at, _wish(velocity, heading, wanted, facing))
                offset += self._rows[at] - self._rows[to]
                rate += self._rows[at + 1] - self._rows[at] - self._rows[to + 1] + self._rows[to]
                at = to
            row = self._rows[at] + offset
            velocity, eased = ease(velocity, heading, wanted, facing, r.FPS)
            step, to_world = self._mean_steps[at], np.exp(1j * heading)
            nudge = limited(velocity / to_world / r.FPS - step, _MOST_DRIFT * abs(step))
            row[:, r.STEP] += as_xy(nudge)
            is_stepping = self._contacts[at][:, list(self._character.feet)].min(1) < 0.5
            row[:, r.TURN] += limited(eased - heading - row[:, r.TURN], _MOST_TURN * is_stepping)
            # The command's own velocity must not run away from the body's.
            velocity += 0.04 * ((step + nudge) * to_world * r.FPS - velocity)
            heading = heading + row[:, r.TURN]
            rows.append(row)
            contacts.append(self._contacts[at])
            pull = rate + _FADE * offset
            offset, rate = np.exp(-_FADE) * (offset + pull), np.exp(-_FADE) * (rate - _FADE * pull)
            at = at + 1
        clips = zip(np.stack(rows, 1), np.stack(contacts, 1), strict=True)
        return [self._finished(*both) for both in clips]

    def _best(self, at: np.ndarray, wish: np.ndarray) -> np.ndarray:
        query = np.column_stack([self._poses[at], wish, np.ones(len(at))]).astype(np.float32)
        best = self._entries[(query @ self._keys).argmin(1)]
        staying = np.square(self._futures[at] - wish).sum(1)
        jumping = np.square(self._futures[best] - wish).sum(1)
        jumping += np.square(self._poses[best] - self._poses[at]).sum(1)
        return np.where((staying < jumping + _STAY) & (self._left[at] > _SEARCH_EVERY), at, best)

    def _finished(self, rows: np.ndarray, contacts: np.ndarray) -> Poses:
        character = self._character
        rows[:, r.TURN] = gaussian_filter1d(rows[:, r.TURN], 1.5, mode="nearest")
        rows[:, r.DOFS] = rows[:, r.DOFS].clip(*character.dof_limits.T)
        return r.planted(r.from_rows(rows, contacts, character), character)


def random_commands(heading: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Velocities and facings: mostly forward, often a stop, sometimes sideways or back."""
    count = len(heading)
    facing = heading + rng.normal(0, 1, count) * rng.choice([0.1, 0.5, 1.4], count)
    kind = rng.choice(5, count, p=[0.16, 0.16, 0.42, 0.13, 0.13])  # stop, walk, run, side, back
    speed = rng.uniform(
        *np.array([(0, 0), (0.2, 1.7), (1.7, TOP_SPEED), (0.15, 1.2), (0.4, 3.2)])[kind].T
    )
    skew = np.choose(kind, [0, 0, 0, rng.uniform(-np.pi, np.pi, count), np.pi])
    skew += rng.uniform(-0.7, 0.7, count) * (rng.random(count) < 0.4)
    return speed * np.exp(1j * (facing + skew)), facing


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
