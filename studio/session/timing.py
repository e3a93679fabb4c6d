"""Between the frames of a raw clip and those of a version of it, which may be retimed."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from parc_lib.motion.clip import Clip
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.synthesis.refinement.timing import SOURCE_FRAMES, source_frames


@dataclass(frozen=True, eq=False)
class Timing:
    """For each frame of a version, the fractional raw frame that it shows."""

    raw_frames: np.ndarray = field(default_factory=lambda: np.zeros(1))

    @classmethod
    def of(cls, version: Clip | None, raw: Clip | None) -> "Timing":
        if version is None:
            return cls()
        # A raw clip may have been retimed itself, and its versions inherit the note of that.
        notes = [clip.origin.settings.get(SOURCE_FRAMES) for clip in (version, raw) if clip]
        if len(notes) == 2 and notes[0] == notes[1]:
            return cls(np.arange(version.num_frames, dtype=np.float64))
        return cls(source_frames(version))

    def to_raw(self, frames: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(frames), np.arange(len(self.raw_frames)), self.raw_frames)

    def from_raw(self, frames: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(frames), self.raw_frames, np.arange(len(self.raw_frames)))

    def span_to_raw(self, start: int, stop: int) -> tuple[int, int]:
        """A span is its first frame, and the one after its last."""
        first, last = self.to_raw([start, stop - 1]).round()
        return int(first), int(last) + 1

    def span_from_raw(self, start: int, stop: int) -> tuple[int, int]:
        first, last = self.from_raw([start, stop - 1]).round()
        return int(first), int(last) + 1

    def pin_from_raw(self, pin: Pin) -> Pin:
        start, stop = self.span_from_raw(pin.start, pin.stop)
        return replace(pin, start=start, stop=stop)
