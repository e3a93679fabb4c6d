"""Carry an entry's two versions, their timing and its pins through an edit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.synthesis.refinement.timing import SOURCE_FRAMES

Span = tuple[int, int]  # the first frame, and the one after the last


@dataclass(frozen=True, eq=False)
class Edited:
    """What an edit has made of one version."""

    clip: Clip
    shown: np.ndarray | None = None  # the fractional old frame of each new one, if they differ
    carry: Callable[[Pin], Pin] | None = None  # for an edit that moves or mirrors the body

    @property
    def old_frames(self) -> np.ndarray:
        return np.arange(self.clip.num_frames) if self.shown is None else self.shown

    def new_frames(self, old: np.ndarray) -> np.ndarray:
        return np.interp(old, self.old_frames, np.arange(self.clip.num_frames))

    def pins(self, pins: tuple[Pin, ...]) -> tuple[Pin, ...]:
        """In the new frames. One goes only if all of its frames were taken out."""
        return tuple(self.carry(pin) if self.carry else pin for pin in self._retimed(pins))

    def _retimed(self, pins: tuple[Pin, ...]) -> Iterator[Pin]:
        is_resampled = not np.issubdtype(self.old_frames.dtype, np.integer)
        spans: dict[int, tuple[int, int]] = {}
        free: dict[int, int] = {}  # for each body, since pins that come together may not overlap
        for index, pin in sorted(enumerate(pins), key=lambda one: one[1].start):
            if is_resampled:
                start, last = self.new_frames(np.array([pin.start, pin.stop - 1])).round()
                start = max(start, free.get(pin.body, 0))
                stop = min(max(last, start) + 1, self.clip.num_frames)
            else:
                start, stop = np.searchsorted(self.old_frames, [pin.start, pin.stop])
            if start < stop:
                spans[index], free[pin.body] = (int(start), int(stop)), int(stop)
        for index, (start, stop) in sorted(spans.items()):
            yield replace(pins[index], start=start, stop=stop)


def in_step(refined: Edited, raw: Edited, raw_frames: np.ndarray) -> Clip:
    """The refined clip, with the raw frame that each of its frames now shows.

    `raw_frames` is what they showed before the edit.
    """
    before = np.interp(refined.old_frames, np.arange(len(raw_frames)), raw_frames)
    origin = refined.clip.origin
    settings = origin.settings | {SOURCE_FRAMES: raw.new_frames(before).round(3).tolist()}
    return replace(refined.clip, origin=replace(origin, settings=settings))


def outside(span: Span, redone: Span, longer: int) -> list[Span]:
    """Its parts on either side of the `redone` frames, once there are `longer` more of those."""
    (start, stop), (first, end) = redone, span
    parts = (first, min(end, start)), (max(first, stop) + longer, end + longer)
    return [(a, b) for a, b in parts if a < b]
