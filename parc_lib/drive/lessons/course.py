"""All the lessons, in a folder for each class."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.drive.lessons import rows as r
from parc_lib.drive.lessons.gaits import paces, shuffle, skews
from parc_lib.drive.lessons.get_ups import get_up
from parc_lib.drive.lessons.matching import Matcher
from parc_lib.drive.lessons.reaches import reach
from parc_lib.generator.features import Poses
from parc_lib.motion.casting import with_character
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.editing import mirror, resample
from parc_lib.motion.fit_terrain import CONTACT_SPEED

_WANDER_FRAMES, _BATCH, _SHUFFLES = 180, 64, 60
_SHUFFLING = 0.55  # m/s at most


def lessons(
    travelling: Sequence[Clip],
    standing: Sequence[Clip],
    rising: Sequence[Clip],
    character: Character,
    size: int,
    seed: int = 0,
) -> Iterator[tuple[Path, Clip]]:
    """`size` clips of locomotion and fewer of the rest, each with a relative file name.

    The mocap is on level ground. A `standing` clip is still throughout.
    """
    rng = np.random.default_rng(seed)
    travelling, standing, rising = (_prepared(c, character) for c in (travelling, standing, rising))

    def stance() -> Poses:
        poses = r.poses_of(standing[rng.integers(len(standing))])
        frame = [rng.integers(len(poses.root_pos))] * 2
        rows = r.to_rows(poses[frame], character)
        return r.from_rows(rows, poses.contacts[frame], character)[:1]

    motions = [r.poses_of(clip) for clip in standing]
    for clip in travelling:
        motions += [one for pace in paces(clip, character) for one in skews(pace, character)]
    for _ in range(_SHUFFLES):
        speed, turn = rng.uniform(0, _SHUFFLING) * (rng.random() < 0.7), rng.uniform(-2, 2)
        velocity = speed * np.exp(2j * np.pi * rng.random())
        turn *= (1 - speed / _SHUFFLING) ** 2
        poses = shuffle(stance(), velocity, turn, int(rng.integers(1, 6)), character)
        motions += [poses, r.poses_of(mirror(r.clip_of(poses), character))]
    matcher = Matcher(motions, character)

    def made() -> Iterator[tuple[str, Poses]]:
        for done in range(0, size, _BATCH):
            for poses in matcher.wander(min(_BATCH, size - done), _WANDER_FRAMES, rng):
                yield "locomotion", poses
        for number in range(size // 3):
            name = "right_hand" if number % 5 else "head"
            there, back = reach(stance(), character.body(name), character, rng)
            yield from [(f"reaching_{name}", there), ("resting", back)]
        for number in range(size // 4):
            yield "rising", get_up(rising[number % len(rising)], stance(), character, rng)

    for number, (name, poses) in enumerate(made()):
        yield Path(name, f"{name}_{number:04}.npz"), with_character(r.clip_of(poses), character)


def _prepared(clips: Sequence[Clip], character: Character) -> list[Clip]:
    """At our rate, standing on z = 0, with contacts, and mirrored too."""
    ready = []
    for clip in clips:
        clip = label_contacts(replace(resample(clip, r.FPS), terrain=r.FLOOR), character)
        ground = np.percentile(r.clearance(r.poses_of(clip), character), 30)
        clip = replace(clip, root_pos=clip.root_pos - [0, 0, ground])
        clip = label_contacts(clip, character, CONTACT_SPEED)
        ready += [clip, mirror(clip, character)]
    return ready
