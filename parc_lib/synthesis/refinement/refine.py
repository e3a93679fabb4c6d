"""Refine a clip onto its terrain."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import asdict, replace

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.fit_terrain import CONTACT_SPEED
from parc_lib.motion.scores import score_clip
from parc_lib.synthesis.refinement.descent import descend
from parc_lib.synthesis.refinement.objective import Objective
from parc_lib.synthesis.refinement.poses import Poses
from parc_lib.synthesis.refinement.settings import Pin, RefinementSettings
from parc_lib.terrain.heightfield import Terrain

_DEFAULTS = RefinementSettings()


def refine(
    clip: Clip,
    character: Character,
    settings: RefinementSettings = _DEFAULTS,
    pins: Sequence[Pin] = (),
    frozen_frames: int = 0,
) -> Clip:
    """The nearest motion that stays out of `clip.terrain` and plants what its labels say.

    A clip without labels is labelled first. The first `frozen_frames` frames stay bit for bit.
    """
    return finish(refine_steps(clip, character, settings, pins, frozen_frames))


def finish(
    steps: Generator[float, None, Clip], on_progress: Callable[[float], object] | None = None
) -> Clip:
    """Run `refine_steps` to its end."""
    while True:
        try:
            share = next(steps)
        except StopIteration as finished:
            return finished.value
        if on_progress is not None:
            on_progress(share)


def refine_steps(
    clip: Clip,
    character: Character,
    settings: RefinementSettings = _DEFAULTS,
    pins: Sequence[Pin] = (),
    frozen_frames: int = 0,
) -> Generator[float, None, Clip]:
    """`refine` in small pieces: yields the share done and returns the clip. Close it to cancel."""
    terrain = clip.terrain
    if terrain is None:
        raise InputError("The clip has no terrain to refine onto. Fit one first.")
    clip.check_character(character)
    if clip.contacts is None:
        clip = label_contacts(clip, character, CONTACT_SPEED)
    assert clip.contacts is not None
    has_goal = clip.path is not None and len(clip.path) and score_clip(clip, character).reached
    goal = clip.path[-1] if clip.path is not None and has_goal else None
    source = Poses.of_clip(clip, character)
    objective = Objective(source, terrain, clip.contacts, clip.fps, settings, pins, goal)
    poses = yield from descend(objective, frozen_frames)

    def joined(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        return np.concatenate([old[:frozen_frames], new[frozen_frames:]])

    recipe = {"refinement": settings.model_dump(), "pins": [asdict(pin) for pin in pins]}
    refined = replace(
        clip,
        root_pos=joined(clip.root_pos, poses.root_pos),
        root_rot=joined(clip.root_rot, poses.local_rot[:, 0]),
        joint_rot=joined(clip.joint_rot, poses.local_rot[:, 1:]),
        origin=replace(clip.origin, kind="refined", settings=clip.origin.settings | recipe),
        extras={},
    )
    return replace(refined, scores=score_clip(refined, character).as_dict())


def warm_up_refinement() -> None:
    """Compile the inner loops, or load them from numba's cache."""
    unturned = np.tile([0.0, 0.0, 0.0, 1.0], (4, humanoid().num_bodies, 1))
    sunk = Clip(np.full((4, 3), 0.5), unturned[:, 0], unturned[:, 1:], terrain=Terrain.flat((4, 4)))
    refine(sunk, humanoid(), RefinementSettings(num_iters=1))
