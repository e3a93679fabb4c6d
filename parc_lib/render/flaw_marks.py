"""Marks for the points of a clip that are inside its terrain, and for the feet that slide."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from parc_lib.character.rotations import normalise
from parc_lib.motion.flaws import Flaws
from parc_lib.render import palette, solids
from parc_lib.render.marks import Mark

SUNK, SKID = palette.FORCE, palette.JUMP

_MOST_TRACES = 2000
_ARROW = 0.35  # m


def _dots(points: np.ndarray, half: float, colour: str) -> list[Mark]:
    return [Mark(solids.boxes(points - half, points + half), colour)] if len(points) else []


@dataclass(frozen=True, eq=False)
class FlawOverlay:
    flaws: Flaws

    @cached_property
    def _traces(self) -> list[Mark]:
        """Skid marks, which stay on the ground."""
        skids = self.flaws.skids[:: len(self.flaws.skids) // _MOST_TRACES + 1]
        along = np.linspace(0, 1, 4)[:, None, None]
        points = skids[:, 0] + along * (skids[:, 1] - skids[:, 0])
        return _dots(points.reshape(-1, 3), 0.012, SKID)

    def at(self, seconds: float) -> tuple[list[Mark], list[Mark]]:
        """The marks that stand in the scene, and those that show through everything in it."""
        flaws, frame = self.flaws, round(seconds * self.flaws.fps)
        sunk = flaws.sunk_points[slice(*np.searchsorted(flaws.sunk_frames, [frame, frame + 1]))]
        arrows = [
            Mark(solids.arrow(start, _ARROW * normalise(end - start), 0.016), SKID)
            for start, end in flaws.skids[flaws.skid_frames == frame]
            if (end != start).any()
        ]
        return self._traces, _dots(sunk, 0.013, SUNK) + arrows
