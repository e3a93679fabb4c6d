"""Marks that move with a simulated character: its contacts, their forces, its centre and trails."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.render import palette, solids
from parc_lib.render.marks import Mark
from parc_lib.tracker.inspection import Inspection

Layer = Literal["contacts", "forces", "centre", "trails"]

ARROW_PER_WEIGHT = 0.5  # m of arrow for a force of the character's weight
LONGEST_ARROW = 2.0  # m
TRAIL_SECONDS = 1.0
_GRAVITY = 9.81
_SHORTEST_ARROW = 0.02  # m
_CONTACT_BALL, _CENTRE_BALL = solids.capsule(0.028, 0, 8), solids.capsule(0.045, 0, 12)


@dataclass(frozen=True, eq=False)
class Overlay:
    inspection: Inspection
    character: Character
    layers: frozenset[Layer] = frozenset(get_args(Layer))

    def at(self, seconds: float) -> tuple[list[Mark], list[Mark]]:
        """The marks that stand in the scene, and those that show through everything in it."""
        centre = self.inspection.centre
        frame = min(max(seconds * self.inspection.recording.clip.fps, 0), len(centre) - 1)
        on_top = self._contact_marks(round(frame))
        if "centre" in self.layers:
            on_top.append(Mark(_CENTRE_BALL.moved(_between(centre, frame)), palette.CENTRE))
        return self._trails(frame) if "trails" in self.layers else [], on_top

    def _contact_marks(self, frame: int) -> list[Mark]:
        if (forces := self.inspection.recording.forces) is None:
            return []
        marks, scale = [], ARROW_PER_WEIGHT / (self.character.mass * _GRAVITY)
        for body in np.flatnonzero(forces.contact_force[frame].any(-1)):
            point, push = forces.contact_point[frame, body], forces.contact_force[frame, body]
            if "contacts" in self.layers:
                marks.append(Mark(_CONTACT_BALL.moved(point), palette.CONTACT))
            length = scale * float(np.linalg.norm(push))
            if "forces" in self.layers and length > _SHORTEST_ARROW:
                reach = push * scale * min(LONGEST_ARROW / length, 1)
                marks.append(Mark(solids.arrow(point, reach, 0.014), palette.FORCE))
        return marks

    def _trails(self, frame: float) -> list[Mark]:
        inspection, character = self.inspection, self.character
        first = max(int(frame - TRAIL_SECONDS * inspection.recording.clip.fps), 0)
        tracks = [(inspection.centre, palette.CENTRE)] + [
            (inspection.body_pos[:, body], palette.SIDES[character.sides[body]])
            for body in (*character.hands, *character.feet)
        ]
        marks = []
        for track, colour in tracks if frame > 0 else ():
            line = np.vstack([track[first : int(np.ceil(frame))], _between(track, frame)])
            tapering = np.linspace(0.005, 0.011, len(line))
            marks.append(Mark(solids.tube(line, tapering, sides=4), colour))
        return marks


def _between(track: np.ndarray, frame: float) -> np.ndarray:
    before, after = track[int(frame)], track[min(int(frame) + 1, len(track) - 1)]
    return before + frame % 1 * (after - before)
