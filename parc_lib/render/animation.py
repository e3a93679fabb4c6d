"""Body poses over time, ready to draw. Importing this needs no OpenGL."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import forward_kinematics
from parc_lib.character.points import body_points
from parc_lib.character.roles import SIDES
from parc_lib.character.skeleton import Character
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip


@dataclass(frozen=True, eq=False)
class Animation:
    """Several figures on one clock. A figure whose motion has ended repeats its last pose."""

    body_pos: np.ndarray  # (figures, frames, bodies, 3)
    body_rot: np.ndarray  # (figures, frames, bodies, 4)
    fps: float = 30.0
    character: Character | None = None  # None for the one that the scene was made with

    @classmethod
    def of_clips(cls, clips: Sequence[Clip], character: Character | None = None) -> "Animation":
        """The clips must share a frame rate. One that carries its character is posed with that."""
        own = character_of(clips[0]) if clips[0].mjcf else None
        character = own or character or character_of(clips[0])
        frames = np.arange(max(clip.num_frames for clip in clips))
        tracks = [
            [part.take(frames, axis=0, mode="clip") for part in clip.body_poses(character)]
            for clip in clips
        ]
        body_pos, body_rot = (np.stack(parts) for parts in zip(*tracks, strict=True))
        return cls(body_pos, body_rot, clips[0].fps, own)

    @classmethod
    def standing(cls, character: Character, ground: np.ndarray, heading: float) -> "Animation":
        """One figure on the point `ground`, with outstretched arms let down."""
        turns = np.zeros((character.num_bodies, 3))
        roles, (pos, rot) = character.roles, character.zero_pose
        for side in (side for side in SIDES if f"{side}_upper_arm" in roles):
            arm = roles[f"{side}_upper_arm"]
            _, sideways, up = pos[roles[f"{side}_lower_arm"]] - pos[arm]
            if abs(sideways) > abs(up):
                down = np.array([-1.35 * np.sign(sideways), 0, 0])
                turns[arm] = rotations.rotate(rotations.inverse(rot[arm]), down)
        facing = rotations.about_z(np.array([heading]))[0]
        joint_rot = rotations.from_exp_map(turns[1:])
        body_pos, body_rot = forward_kinematics(character, np.zeros(3), facing, joint_rot)
        lowest = body_points(character).in_world(body_pos, body_rot)[:, 2].min()
        return cls((body_pos + ground - [0, 0, lowest])[None, None], body_rot[None, None])

    @property
    def num_frames(self) -> int:
        return self.body_pos.shape[1]

    def at(self, seconds: float, figures: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Positions (figures, bodies, 3) and rotations, blended between the nearest frames."""
        frame = min(max(seconds * self.fps, 0), self.num_frames - 1)
        first, share, chosen = int(frame), frame % 1, list(figures)
        second = min(first + 1, self.num_frames - 1)
        pos = (1 - share) * self.body_pos[chosen, first] + share * self.body_pos[chosen, second]
        a, b = self.body_rot[chosen, first], self.body_rot[chosen, second]
        rot = (1 - share) * a + np.copysign(share, (a * b).sum(-1, keepdims=True)) * b
        return pos, rot / np.linalg.norm(rot, axis=-1, keepdims=True)
