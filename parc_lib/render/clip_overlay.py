"""What is drawn over a library clip: its flaws, and its centre of mass's arc before and after."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames
from parc_lib.render import palette, solids
from parc_lib.render.centre_arc import CentreArc
from parc_lib.render.flaw_marks import FlawOverlay
from parc_lib.render.marks import Mark
from parc_lib.render.shot_marks import KeyOverlay

_PIECE = 5.0  # s. A long clip shows the arc of the piece that is playing, and of its neighbours
_WHOLE = 20.0  # s that are shown whole
_BALL = solids.capsule(0.035, 0, 12)


class ArcOverlay:
    """`other` is another version of `clip`, frame for frame in step with it."""

    def __init__(self, clip: Clip, other: Clip | None = None) -> None:
        self._clip, self._other = clip, other
        self._frames, self._points = range(0), np.zeros((0, 3))
        self._lines: list[Mark] = []

    def at(self, seconds: float) -> tuple[list[Mark], list[Mark]]:
        """The marks that stand in the scene, and those that show through everything in it."""
        frame = min(max(seconds * self._clip.fps, 0), self._clip.num_frames - 1)
        if (frames := self._frames_around(frame)) != self._frames:
            self._trace(frames)
        centre = [np.interp(frame, self._frames, axis) for axis in self._points.T]
        return self._lines, [Mark(_BALL.moved(np.array(centre)), palette.CENTRE)]

    def _frames_around(self, frame: float) -> range:
        clip = self._clip
        if clip.duration <= _WHOLE:
            return range(clip.num_frames)
        length = max(round(_PIECE * clip.fps), 1)
        first = int(frame) // length * length
        return range(max(first - length, 0), min(first + 2 * length, clip.num_frames))

    def _trace(self, frames: range) -> None:
        arc = CentreArc.of(at_frames(self._clip, np.array(frames)))
        self._frames, self._points = frames, arc.points
        self._lines = arc.marks(palette.FLIGHT, palette.CENTRE)
        if self._other:
            other, ghostly = at_frames(self._other, np.array(frames)), palette.GHOSTS[0]
            self._lines += CentreArc.of(other).marks(ghostly, ghostly, scale=0.7)


@dataclass(eq=False)
class ClipOverlay:
    parts: Sequence[FlawOverlay | ArcOverlay | KeyOverlay]
    _standing: list[Mark] = field(default_factory=list, init=False)

    def at(self, seconds: float) -> tuple[list[Mark], list[Mark]]:
        layers = [part.at(seconds) for part in self.parts]
        standing = [mark for marks, _ in layers for mark in marks]
        if standing != self._standing:  # the same list is not sent to the graphics card again
            self._standing = standing
        return self._standing, [mark for _, marks in layers for mark in marks]
