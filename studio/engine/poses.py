"""Poses on their way from the engine to the window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from parc_lib.character.skeleton import resized
from parc_lib.motion.clip import Clip
from parc_lib.render.animation import Animation
from studio.document.character import CharacterSource


@dataclass(frozen=True, eq=False)
class SentPoses:
    """They name their character, since the scene would mesh each unpickled copy anew."""

    bare: Animation
    character: CharacterSource
    size: float = 1.0  # of a stand-in

    @classmethod
    def of_clips(cls, clips: Sequence[Clip]) -> "SentPoses":
        bare = replace(Animation.of_clips(clips), character=None)
        return cls(bare, CharacterSource(clips[0].character, clips[0].mjcf))

    @cached_property
    def animation(self) -> Animation:
        own = self.character.load()
        return replace(self.bare, character=own if self.size == 1 else resized(own, self.size))
