"""Moves that are asked for at places, and whether a clip makes them."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip, Origin
from parc_lib.motion.moves import GAITS, Move

AT_THE_MOVE = 1.5  # m
_KEY = "asked_moves"
_RUNNING = 2.1  # m/s


class AskedMove(NamedTuple):
    name: str
    xy: tuple[float, float]

    def __str__(self) -> str:
        return f"{self.name}@{self.xy[0]:g},{self.xy[1]:g}"

    @classmethod
    def parse(cls, text: str) -> "AskedMove":
        try:
            name, x, y = re.split("[@,]", text.replace("−", "-"))
            if math.isfinite(float(x) + float(y)):
                return cls(name.strip(), (float(x), float(y)))
        except ValueError:
            pass
        raise InputError(f"A move is asked for as NAME@X,Y, such as speed_vault@6,3, not '{text}'.")

    def is_made(self, clip: Clip, moves: Sequence[Move]) -> bool:
        away = np.hypot(*(clip.root_pos[:, :2] - self.xy).T)
        if self.name in GAITS:  # a second on, since a gait takes a few steps to change
            later = clip.root_pos[away.argmin() + round(clip.fps) :][: round(clip.fps), :2]
            speed = np.hypot(*np.diff(later, axis=0).T) * clip.fps
            return not len(speed) or (speed.mean() > _RUNNING) == (GAITS[self.name] > _RUNNING)
        spans = (away[first : last + 1] for name, first, last in moves if name == self.name)
        return any(span.min() < AT_THE_MOVE for span in spans)


def with_asked(origin: Origin, asked: Sequence[AskedMove]) -> Origin:
    texts = [str(one) for one in asked]
    return replace(origin, settings=origin.settings | {_KEY: texts}) if texts else origin


def asked_of(clip: Clip) -> list[AskedMove]:
    return list(map(AskedMove.parse, clip.origin.settings.get(_KEY, ())))


def missed_moves(clip: Clip, moves: Sequence[Move]) -> list[AskedMove]:
    """Those that the clip's origin asked for, and its `moves` lack."""
    return [one for one in asked_of(clip) if not one.is_made(clip, moves)]
