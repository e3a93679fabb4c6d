"""Draw courses, and lessons on level ground, from sorted takes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.compose import rows as r
from parc_lib.compose.gaits import paces, shuffle, skews
from parc_lib.compose.get_ups import get_up
from parc_lib.compose.landings import rolled_landing
from parc_lib.compose.landscape import with_landscape
from parc_lib.compose.matching import Command, Matcher, random_command
from parc_lib.compose.pieces import Piece, random_piece
from parc_lib.compose.reaches import reach
from parc_lib.compose.reel import Reel
from parc_lib.compose.sifting import possible_parts
from parc_lib.compose.takes import Takes
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import mirror
from parc_lib.synthesis.trajectory import as_complex

FRAMES = 300
"""About how many one draw has."""

_SHUFFLES, _SHUFFLING = 60, 0.55  # m/s at most
_COMMAND_FRAMES = 65  # that a command lasts, on average
_GOOD_JOIN, _DIRECT_JOIN, _JOIN_TRIES = 1.1, 1.8, 5
_RAMP, _STEEPEST = 0.15, 0.25  # its chance, and its slope
_LANDED = 0.8  # the chance that a roll comes out of a drop
_PACES = (0.7, 1.7), (1.9, 3.0), (3.0, 4.7)  # m/s: a walk, a jog and a run

Made = Iterator[tuple[str, Clip]]
"""Clips with their classes."""


class Composer:
    def __init__(self, takes: Takes, character: Character, favoured: Sequence[str] = ()) -> None:
        self.takes, self.character = takes, character
        names = Counter(passage.name for passage in takes.passages)
        # A move with many takes comes up only a little more often, and a slow one less.
        weights = [names[p.name] ** -0.8 / (p.last - p.first + 20) ** 0.6 for p in takes.passages]
        is_favoured = np.array([passage.name in favoured for passage in takes.passages], int)
        shares = weights / np.bincount(is_favoured, weights)[is_favoured]
        self._chances = shares / (shares.sum() or 1)

    @cached_property
    def _paces(self) -> list[Poses]:
        return [poses for clip in self.takes.travel for poses in paces(clip, self.character)]

    @cached_property
    def _forward(self) -> Matcher:
        return Matcher(self._paces, self.character)

    @cached_property
    def _any_way(self) -> Matcher:
        """Also with the body turned from its way, and with small steps."""
        character, rng = self.character, np.random.default_rng(0)
        motions = self._paces + [
            one for poses in self._paces[::5] for one in skews(poses, character)
        ]
        for _ in range(_SHUFFLES if self.takes.stances else 0):
            speed, turn = rng.uniform(0, _SHUFFLING) * (rng.random() < 0.7), rng.uniform(-2, 2)
            velocity = speed * np.exp(2j * np.pi * rng.random())
            turn *= (1 - speed / _SHUFFLING) ** 2
            poses = shuffle(self._stance(rng), velocity, turn, int(rng.integers(1, 6)), character)
            motions += [poses, r.poses_of(mirror(r.clip_of(poses), character))]
        return Matcher(motions, character)

    def course(self, rng: np.random.Generator) -> Made:
        pace = 0.0 if rng.random() < 0.15 else _pace(rng)
        reel = Reel(self._forward, self._forward.anywhere(rng, pace))
        reel.travel(Command.ahead(pace, 0.0), 8 if pace else int(rng.integers(3, 20)))
        reel.travel(Command.ahead(_pace(rng), _turned(0.0, rng)), int(rng.integers(12, 30)))
        while len(reel) < FRAMES - 60:
            if piece := self._piece(rng):
                self._lead_to(piece, reel, rng)
            else:
                self._leg(reel, int(rng.integers(20, 50)), rng)
        self._leg(reel, int(rng.integers(16, 40)), rng)
        if rng.random() < 0.35:
            reel.travel(Command.ahead(0.0, reel.heading), 45)
        for part in possible_parts(with_landscape(reel, rng), self.character):
            yield "courses", part

    def level_lesson(self, rng: np.random.Generator) -> Made:
        """Reaches and get-ups are posed, and start from odd poses on purpose, so stay as made."""
        character, kind = self.character, rng.random()
        if self.takes.stances and kind < 0.13:
            for number in range(2):
                name = "right_hand" if number or rng.random() < 0.6 else "head"
                there, back = reach(self._stance(rng), character.body(name), character, rng)
                yield from [(f"reaching_{name}", r.clip_of(there)), ("resting", r.clip_of(back))]
        elif self.takes.stances and self.takes.get_ups and kind < 0.28:
            for index in rng.integers(len(self.takes.get_ups), size=3):
                poses = get_up(self.takes.get_ups[index], self._stance(rng), character, rng)
                yield "rising", r.clip_of(poses)
        else:
            reel = Reel(self._any_way, self._any_way.anywhere(rng, _pace(rng) * (kind < 0.7)))
            while len(reel) < FRAMES - 20:
                frames = 6 + int(min(rng.exponential(_COMMAND_FRAMES), 120))
                reel.travel(random_command(reel.heading, rng), frames)
            for part in possible_parts(r.clip_of(reel.poses()), character):
                yield "locomotion", part

    def _stance(self, rng: np.random.Generator) -> Poses:
        """One frame, at the origin and facing along x."""
        poses = self.takes.stances[rng.integers(len(self.takes.stances))]
        frame = [rng.integers(len(poses.root_pos))] * 2
        rows = r.to_rows(poses[frame], self.character)
        return r.from_rows(rows, poses.contacts[frame], self.character)[:1]

    def _piece(self, rng: np.random.Generator) -> Piece | None:
        if not self.takes.passages or rng.random() < 0.08:
            return None
        passage = self.takes.passages[rng.choice(len(self._chances), p=self._chances)]
        if passage.name == "roll" and rng.random() < _LANDED:
            drops = [one for one in self.takes.passages if one.name == "drop"]
            passage = rolled_landing(passage, drops, self.character, rng) or passage
        tries = (random_piece(passage, self.character, rng) for _ in range(3))
        return next(filter(None, tries), None)

    def _leg(self, reel: Reel, frames: int, rng: np.random.Generator) -> None:
        slope = rng.uniform(-_STEEPEST, _STEEPEST) * (frames > 20 and rng.random() < _RAMP)
        reel.travel(Command.ahead(_pace(rng), _turned(reel.way, rng)), frames, slope)

    def _lead_to(self, piece: Piece, reel: Reel, rng: np.random.Generator) -> None:
        """At once, if the last move's end matches; otherwise by a run-up until a stride does."""
        pieces = [piece, piece.mirrored(self.character)]
        kind = rng.random()
        is_ahead = abs(reel.way - reel.heading) < 1
        if kind < 0.3 and is_ahead and (join := reel.best_join(pieces)).cost < _DIRECT_JOIN:
            return reel.splice(join, rng)
        if kind > 0.55 or not is_ahead:
            self._leg(reel, int(rng.integers(12, 36)) + 15 * (not is_ahead), rng)
        run_up = piece.rows[max(piece.passage.first - 10, 0) : piece.passage.first + 1, r.STEP]
        speed = abs(as_complex(run_up).mean()) * r.FPS * rng.uniform(0.88, 1.08)
        command = Command.ahead(speed, _turned(reel.way, rng))
        for tries in range(_JOIN_TRIES):
            reel.travel(command, 9)
            if (join := reel.best_join(pieces)).cost < _GOOD_JOIN * (1 + 0.35 * tries):
                break
        return reel.splice(join, rng)


def _pace(rng: np.random.Generator) -> float:
    return rng.uniform(*_PACES[rng.choice(3, p=[0.17, 0.33, 0.5])])


def _turned(heading: float, rng: np.random.Generator) -> float:
    """Drawn back toward x, so that a course seldom crosses itself."""
    turn = abs(rng.normal(0, rng.choice([0.15, 0.6, 1.1])))
    return heading + min(turn, 2.0) * (-1 if rng.normal(0, 0.8) < heading else 1)
