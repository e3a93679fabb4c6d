"""A motion, with the terrain and path that it belongs to."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from parc_lib.character.kinematics import forward_kinematics
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.storage.limits import FRAME_RATES, MAX_DISTANCE, MAX_FRAMES
from parc_lib.terrain.heightfield import Terrain

UNTURNED = np.array([0.0, 0.0, 0.0, 1.0])

PUSHED = "pushed"
"""In an origin's settings: outside forces acted, so the motion is nothing to learn from."""

HELD_OUT = "held_out"
"""In a composed clip's settings: whether it was made from the takes that are kept to test on."""

LOST = "lost"
"""In a retargeted clip's settings: a phrase for each thing that its character could not keep."""


def check_frames(frames: int) -> None:
    """Refuse a clip before it is allocated."""
    if not 1 <= frames <= MAX_FRAMES:
        raise InputError(f"A clip needs 1 to {MAX_FRAMES:,} frames, not {frames:,}.")


@dataclass(frozen=True)
class Origin:
    """How a clip was made, in enough detail to make it again. `settings` holds JSON values."""

    kind: Literal["imported", "generated", "refined", "recorded"] = "imported"
    model: str = ""
    seed: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    def marked_like(self, source: "Origin") -> "Origin":
        """Whatever is made from a pushed recording is as unfit to learn from as that is."""
        is_pushed = source.settings.get(PUSHED)
        return replace(self, settings=self.settings | {PUSHED: True}) if is_pushed else self


@dataclass(frozen=True, eq=False)
class Clip:
    """World metres, z up, quaternions (x, y, z, w). Arrays are float32."""

    root_pos: np.ndarray  # (frames, 3)
    root_rot: np.ndarray  # (frames, 4)
    joint_rot: np.ndarray  # (frames, bodies - 1, 4), local
    fps: float = 30.0
    contacts: np.ndarray | None = None  # (frames, bodies) in [0, 1]
    terrain: Terrain | None = None
    path: np.ndarray | None = None  # (nodes, 3)
    loop: bool = False
    character: str = "humanoid"
    scores: dict[str, float] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    extras: dict[str, Any] = field(default_factory=dict)  # a foreign file's other data, kept as is
    mjcf: str = ""  # the character's text, unless it is the built-in one

    def __post_init__(self) -> None:
        frames = self._keep("root_pos", (None, 3))[0]
        check_frames(frames)
        self._keep("root_rot", (frames, 4))
        joints = self._keep("joint_rot", (frames, None, 4))[1]
        if self.contacts is not None:
            self._keep("contacts", (frames, joints + 1))
        if self.path is not None:
            self._keep("path", (None, 3))
        for name in ("root_rot", "joint_rot"):
            self._make_unit(name)
        if not self.fps > 0:
            raise InputError(f"fps must be above 0, not {self.fps}.")
        if not FRAME_RATES[0] <= self.fps <= FRAME_RATES[1]:
            slowest, fastest = FRAME_RATES
            raise InputError(f"fps must be from {slowest} to {fastest:,.0f}, not {self.fps}.")
        object.__setattr__(self, "fps", float(self.fps))

    @classmethod
    def unposed(cls, character: Character, root_pos: np.ndarray, **fields: Any) -> "Clip":
        """The character's zero pose, carried along `root_pos` (frames, 3)."""
        unturned = np.tile(UNTURNED, (len(root_pos), character.num_bodies, 1))
        return cls(root_pos, unturned[:, 0], unturned[:, 1:], **fields)

    def _keep(self, name: str, shape: tuple[int | None, ...]) -> tuple[int, ...]:
        array = np.ascontiguousarray(getattr(self, name), dtype=np.float32)
        sizes = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or any(want not in (None, got) for want, got in sizes):
            expected = ", ".join("any" if size is None else str(size) for size in shape)
            raise InputError(f"{name} has shape {array.shape}, but should have ({expected}).")
        if not max(array.max(initial=0), -array.min(initial=0)) <= MAX_DISTANCE:
            place = tuple(np.argwhere(~(abs(array) <= MAX_DISTANCE))[0])
            cause = "too large" if np.isfinite(array[place]) else "not a finite number"
            raise InputError(f"{name}[{place[0]}] is {cause}.")
        object.__setattr__(self, name, array)
        return array.shape

    def _make_unit(self, name: str) -> None:
        quaternions = getattr(self, name)
        lengths = np.linalg.norm(quaternions.astype(np.float64), axis=-1, keepdims=True)
        if (lengths < 1e-6).any():
            raise InputError(f"{name}[{np.argwhere(lengths < 1e-6)[0, 0]}] is a zero quaternion.")
        if (abs(lengths - 1) > 1e-4).any():  # otherwise files would not round-trip bit for bit
            object.__setattr__(self, name, (quaternions / lengths).astype(np.float32))

    @property
    def num_frames(self) -> int:
        return len(self.root_pos)

    @property
    def duration(self) -> float:
        """Seconds from the first frame to the last."""
        return (self.num_frames - 1) / self.fps

    def check_character(self, character: Character) -> None:
        if self.mjcf and self.character != character.name:
            raise InputError(
                f"The clip is for the character {self.character}, not {character.name}."
            )
        bodies = self.joint_rot.shape[1] + 1
        if bodies != character.num_bodies:
            raise InputError(
                f"The clip moves {bodies} bodies, but {character.name} has {character.num_bodies}."
            )

    def body_poses(self, character: Character) -> tuple[np.ndarray, np.ndarray]:
        """World positions (frames, bodies, 3) and rotations (frames, bodies, 4)."""
        self.check_character(character)
        return forward_kinematics(character, self.root_pos, self.root_rot, self.joint_rot)
