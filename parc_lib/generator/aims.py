"""Optional conditions on a window: its velocity, its facing, and a body's place at a time."""

from dataclasses import dataclass, replace

import numpy as np

from parc_lib.generator.features import Anchor
from parc_lib.generator.model_settings import ModelSettings

STAGES = 3
"""Velocity and facing are given for each of so many equal parts of a window's future."""

_TYPICAL_SPEED, _TYPICAL_REACH = 2.0, 0.4  # m/s and m, which bring the codes to about unit size


@dataclass(frozen=True, eq=False)
class Aims:
    """A row for each window. NaN hides an aim; with all of them hidden, the aim is to stand up."""

    is_aimed: np.ndarray  # (windows,); where false, the window follows its target direction
    velocity: np.ndarray  # (windows, STAGES, 2), m/s: the root's mean
    facing: np.ndarray  # (windows, STAGES), rad: its mean heading
    body: np.ndarray  # (windows,): an index into the model's `aimed_bodies`
    point: np.ndarray  # (windows, 3): where that body should be
    seconds: np.ndarray  # (windows,): and when, within the window

    @classmethod
    def blank(cls, count: int) -> "Aims":
        hidden = (np.full((count, *shape), np.nan) for shape in ((STAGES, 2), (STAGES,), (3,)))
        velocity, facing, point = hidden
        body = np.zeros(count, np.intp)
        return cls(np.ones(count, bool), velocity, facing, body, point, np.zeros(count))

    def __getitem__(self, rows: np.ndarray) -> "Aims":
        return Aims(*(array[rows] for array in vars(self).values()))

    def to_local(self, anchor: Anchor) -> "Aims":
        return replace(
            self,
            velocity=anchor.vectors_to_local(self.velocity),
            facing=self.facing - anchor.heading[:, None],
            point=anchor.vectors_to_local(self.point - anchor.pos),
        )

    def codes(self, settings: ModelSettings) -> np.ndarray:
        """(windows, `code_size`) of aims in the canonical frame; all 0 where none is given."""
        count = len(self.is_aimed)
        velocity = self.velocity.reshape(count, -1)
        target = np.column_stack([self.point / _TYPICAL_REACH, 3 * self.seconds - 1])
        parts = [
            np.hstack([velocity / _TYPICAL_SPEED, np.tanh(2 * velocity)]),
            np.hstack([2 * np.sin(self.facing), 2 * np.cos(self.facing) - 2]),
            *(
                np.where(self.body[:, None] == slot, target, np.nan)
                for slot in range(len(settings.aimed_bodies))
            ),
        ]
        codes = [np.ones((count, 1))]
        for part in parts:
            is_shown = np.isfinite(part).all(1, keepdims=True)
            codes += [is_shown, np.where(is_shown, part, 0)]
        return (np.hstack(codes) * self.is_aimed[:, None]).astype(np.float32)


def code_size(settings: ModelSettings) -> int:
    return 3 + 6 * STAGES + 5 * len(settings.aimed_bodies)


def stage_ends(settings: ModelSettings) -> np.ndarray:
    """(STAGES + 1,) frames of a window, from the history's last."""
    first, last = settings.num_prev_states - 1, settings.window_frames - 1
    return np.linspace(first, last, STAGES + 1).round().astype(np.intp)


def of_track(
    settings: ModelSettings, xy: np.ndarray, heading: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The velocity and facing of a root's track, (windows, frames, 2) and (windows, frames)."""
    ends = stage_ends(settings)
    velocity = np.diff(xy[:, ends], axis=1) * settings.sequence_fps / np.diff(ends)[:, None]
    return velocity, np.angle(np.add.reduceat(np.exp(1j * heading), ends[:-1] + 1, axis=1))
