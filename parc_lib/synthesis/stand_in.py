"""Generate for a character that the generator does not know, with its own as a stand-in.

The stand-in runs on a terrain that is scaled until it is to the stand-in what the real one is to
the character. Each draft is then scaled back and retargeted.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character
from parc_lib.motion.asked import AskedMove, with_asked
from parc_lib.motion.clip import Clip
from parc_lib.motion.marks import Mark
from parc_lib.motion.moves import named_moves, with_named
from parc_lib.motion.retargeting.posing import size_of
from parc_lib.motion.retargeting.retarget import drafted
from parc_lib.motion.scores import score_clip
from parc_lib.storage.steps import relayed
from parc_lib.synthesis.candidates import Candidate, Preview
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain

_GENERATING = 0.4  # of the work; the rest is retargeting
_FADE = 8  # frames
_SPEEDS = 0.3, 5.0  # m/s that the stand-in can be asked for

Steps = Generator[Preview, None, list[Candidate]]


def through_stand_in(
    generate: Callable[..., Steps],
    stand_in: Character,
    character: Character,
    terrain: Terrain,
    path: np.ndarray,
    settings: GenerationSettings,
    prefix: Clip | None,
    moves: Sequence[AskedMove],
    marks: Sequence[Mark],
) -> Steps:
    """`generate` takes the other arguments as `generate_steps` does. The result is not ranked."""
    size = size_of(character, stand_in)
    steps = generate(
        terrain.scaled(1 / size),
        path / size,
        settings.changed(speed=settings.speed and float(np.clip(settings.speed / size, *_SPEEDS))),
        prefix=prefix and drafted(prefix, character, stand_in, 1 / size),
        moves=[AskedMove(name, (x / size, y / size)) for name, (x, y) in moves],
        marks=[_for_stand_in(mark, character, stand_in, 1 / size) for mark in marks],
    )
    shown: list[Preview] = []

    def resized(seen: Preview) -> Preview:
        progress = _GENERATING * seen.progress
        shown[:] = [Preview(size * seen.body_pos, seen.body_rot, seen.fps, progress, size)]
        return shown[0]

    drafts = yield from relayed(steps, resized)
    candidates = []
    for number, draft in enumerate(drafts, 1):
        clip, named = drafted(draft.clip, stand_in, character, size), named_moves(draft.clip)
        clip = clip if prefix is None else _going_on_from(prefix, clip)
        assert clip.terrain is not None
        origin = draft.clip.origin
        origin = replace(origin, settings=origin.settings | {"speed": settings.speed})
        inner = clip.terrain.extent + np.array([[1], [-1]]) * terrain.cell_size / 2
        ground = terrain.crop_around(inner, 0)
        clip = replace(clip, terrain=ground, path=path, origin=with_asked(origin, moves))
        scores = score_clip(clip := with_named(clip, named), character)
        candidates.append(Candidate(replace(clip, scores=scores.as_dict()), scores, draft.moves))
        yield replace(shown[0], progress=_GENERATING + (1 - _GENERATING) * number / len(drafts))
    return candidates


def _for_stand_in(mark: Mark, character: Character, stand_in: Character, factor: float) -> Mark:
    moved = mark.scaled(factor)
    if mark.body:
        roles = (
            role for role, body in character.roles.items() if body == character.body(mark.body)
        )
        return replace(moved, body=min(roles, key=lambda role: role != mark.body, default="pelvis"))
    if mark.pose is None:
        return moved
    pose = Clip(np.array([mark.at or (0, 0, 0)]), mark.pose[:1], mark.pose[None, 1:])
    own = drafted(pose, character, stand_in, factor)
    at = mark.at and tuple(own.root_pos[0].tolist())
    return replace(moved, at=at, pose=np.vstack([own.root_rot, own.joint_rot[0]]))


def _going_on_from(prefix: Clip, clip: Clip) -> Clip:
    """With the prefix's own frames, in place of those that came back from the stand-in."""
    count = prefix.num_frames
    share = np.clip(1 - np.arange(1, clip.num_frames - count + 1) / _FADE, 0, 1)[:, None]
    shift = prefix.root_pos[-1] - clip.root_pos[count - 1]

    def eased(own: np.ndarray, made: np.ndarray, part: np.ndarray) -> np.ndarray:
        turn = rotations.to_exp_map(rotations.multiply(rotations.inverse(made[count - 1]), own[-1]))
        return np.vstack(
            [own, rotations.multiply(made[count:], rotations.from_exp_map(part * turn))]
        )

    return replace(
        clip,
        root_pos=np.vstack([prefix.root_pos, clip.root_pos[count:] + share * shift]),
        root_rot=eased(prefix.root_rot, clip.root_rot, share),
        joint_rot=eased(prefix.joint_rot, clip.joint_rot, share[:, None]),
    )
