"""Where and when a clip sinks, slides or defies physics. This needs no numba."""

from dataclasses import dataclass

import numpy as np

SINKING = 0.02  # m; mocap soles are usually a little way in
SLIDING = 0.5  # m/s


@dataclass(frozen=True, eq=False)
class Flaws:
    fps: float
    depth: np.ndarray  # (frames, bodies), m; 0 up to SINKING
    slide: np.ndarray  # (frames, bodies), m/s of a planted foot to the next frame; 0 up to SLIDING
    sunk_points: np.ndarray  # (points, 3), in order of time
    sunk_frames: np.ndarray  # (points,)
    skids: np.ndarray  # (skids, 2, 3): where a sliding sole is, and where in the next frame
    skid_frames: np.ndarray  # (skids,)
    unexplained: np.ndarray  # (frames,), m/s²
    causes: np.ndarray  # (frames,): the `Cause` of each

    @property
    def starts(self) -> np.ndarray:
        """The frames at which some body begins to sink or slide."""
        flawed = np.hstack([self.depth, self.slide]) > 0
        return np.flatnonzero((np.diff(flawed.astype(np.int8), axis=0, prepend=0) > 0).any(1))
