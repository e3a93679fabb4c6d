"""A rig that copies one figure of an animation. Importing this needs no OpenGL."""

from dataclasses import dataclass, field

from parc_lib.character.mjcf import humanoid
from parc_lib.motion.rigs.poses import RigPoses, follow
from parc_lib.motion.rigs.rig import Rig
from parc_lib.render.animation import Animation

_STRETCH = 30  # frames, which cost little more to pose than one


@dataclass(frozen=True, eq=False)
class Following:
    """Posed a stretch at a time as it is shown, so that a long motion starts at once."""

    rig: Rig
    poses: Animation
    figure: int
    _stretches: dict[int, RigPoses] = field(default_factory=dict, repr=False)

    def at(self, seconds: float) -> RigPoses:
        poses = self.poses
        frame = min(max(seconds * poses.fps, 0), poses.num_frames - 1)
        first = int(frame // _STRETCH) * _STRETCH
        if first not in self._stretches:
            part = self.figure, slice(first, first + _STRETCH + 1)
            bodies = poses.body_pos[part], poses.body_rot[part]
            self._stretches[first] = follow(self.rig, poses.character or humanoid(), *bodies, 1)
        return self._stretches[first].at(frame - first)
