"""Refine a clip onto its terrain."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.fit_terrain import CONTACT_SPEED
from parc_lib.motion.scores import score_clip
from parc_lib.motion.verdict import GOAL_RADIUS
from parc_lib.synthesis.refinement.descent import descend
from parc_lib.synthesis.refinement.equations import JERK
from parc_lib.synthesis.refinement.objective import Objective
from parc_lib.synthesis.refinement.pins import pin_tethers
from parc_lib.synthesis.refinement.poses import Poses
from parc_lib.synthesis.refinement.settings import Pin, RefinementSettings
from parc_lib.synthesis.steps import finish
from parc_lib.terrain.heightfield import Terrain

_DEFAULTS = RefinementSettings()
_WINDOW, _OVERLAP = 400, 30  # frames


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
    if not 0 <= frozen_frames <= clip.num_frames:
        raise InputError(f"frozen_frames must be from 0 to {clip.num_frames}, not {frozen_frames}.")
    source = Poses.of_clip(clip, character)
    tethers = pin_tethers(source, terrain, pins, frozen_frames)
    labels = clip.contacts
    if labels is None:
        labels = label_contacts(clip, character, CONTACT_SPEED).contacts
        assert labels is not None
    goal = _goal_reached(clip)

    root_pos, local_rot = source.root_pos.copy(), source.local_rot.copy()
    windows = _windows(frozen_frames, clip.num_frames)
    for number, (first, start, stop) in enumerate(windows):
        objective = Objective(
            source[first:stop],
            terrain,
            labels[first:stop],
            clip.fps,
            settings,
            tethers.within(first, stop),
            goal if stop == clip.num_frames else None,
        )
        so_far = Poses(character, root_pos[first:stop], local_rot[first:stop])
        for share, poses in descend(objective, so_far, start - first):
            so_far = poses
            yield (number + share) / len(windows)
        root_pos[start:stop] = so_far.root_pos[start - first :]
        local_rot[start:stop] = so_far.local_rot[start - first :]

    def joined(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        return np.concatenate([old[:frozen_frames], new[frozen_frames:]])

    recipe = {"refinement": settings.model_dump(), "pins": [_as_json(pin) for pin in pins]}
    refined = replace(
        clip,
        root_pos=joined(clip.root_pos, root_pos),
        root_rot=joined(clip.root_rot, local_rot[:, 0]),
        joint_rot=joined(clip.joint_rot, local_rot[:, 1:]),
        contacts=labels,
        origin=replace(clip.origin, kind="refined", settings=clip.origin.settings | recipe),
        extras={},
    )
    return replace(refined, scores=score_clip(refined, character).as_dict())


def _as_json(pin: Pin) -> dict[str, object]:
    point = None if pin.point is None else [float(value) for value in pin.point]
    return {"body": int(pin.body), "start": int(pin.start), "stop": int(pin.stop), "point": point}


def _goal_reached(clip: Clip) -> np.ndarray | None:
    if clip.path is None or not len(clip.path):
        return None
    is_near = np.linalg.norm((clip.root_pos[-1] - clip.path[-1])[:2]) <= GOAL_RADIUS
    return clip.path[-1] if is_near else None


def _windows(frozen_frames: int, frames: int) -> list[tuple[int, int, int]]:
    """(first frame looked at, first moved, stop). Windows bound memory and the wait for a yield."""
    if frozen_frames == frames:
        return []
    starts = range(frozen_frames, max(frames - _OVERLAP, frozen_frames + 1), _WINDOW - _OVERLAP)
    return [
        (max(start - len(JERK) + 1, 0), start, min(start + _WINDOW, frames)) for start in starts
    ]


def warm_up_refinement() -> None:
    """Compile the inner loops, or load them from numba's cache."""
    sunk = Clip.unposed(humanoid(), np.full((4, 3), 0.5), terrain=Terrain.flat((4, 4)))
    refine(sunk, humanoid(), RefinementSettings(num_iters=1))
