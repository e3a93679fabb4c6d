"""Which character a clip is for."""

from dataclasses import replace

import numpy as np

from parc_lib.character.mjcf import character_from_mjcf, humanoid
from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip


def character_of(clip: Clip) -> Character:
    """The one whose MJCF the clip carries, or else the built-in humanoid."""
    if not clip.mjcf and clip.character != Clip.character:
        raise InputError(
            f"The clip is for the character {clip.character}, but does not carry its MJCF. "
            "Name that file with --character; `parc convert` then saves the two together."
        )
    character = character_from_mjcf(clip.mjcf, clip.character) if clip.mjcf else humanoid()
    clip.check_character(character)
    return character


def with_character(clip: Clip, character: Character) -> Clip:
    """The same frames, marked as `character`'s, so that they open again by themselves."""
    clip = replace(clip, character=character.name, mjcf=character.mjcf)
    clip.check_character(character)
    return clip


def standing_still(character: Character) -> Clip:
    """A second of its zero pose, with its lowest point at z = 0."""
    clip = with_character(Clip.unposed(character, np.zeros((31, 3))), character)
    lowest = body_points(character).in_world(*clip.body_poses(character))[..., 2].min(initial=0)
    return replace(clip, root_pos=clip.root_pos - [0, 0, lowest])
