"""What a tracker reports while it works."""

from dataclasses import dataclass

from parc_lib.motion.clip import Clip


@dataclass(frozen=True, eq=False)
class Advance:
    clip: Clip  # what has been performed so far, without terrain; it shrinks on backing up
    reference: Clip  # of this attempt, with its terrain: frame k belongs with frame k of `clip`
    start_fraction: float
    backups: int  # so far in this attempt

    @property
    def fraction(self) -> float:
        return self.clip.num_frames / self.reference.num_frames
