"""Refine a clip onto its terrain, and into a motion that obeys physics."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.editing import at_frames
from parc_lib.motion.fit_terrain import CONTACT_SPEED
from parc_lib.motion.scores import score_clip
from parc_lib.motion.unexplained import measure_unexplained
from parc_lib.motion.verdict import GOAL_RADIUS
from parc_lib.storage.loop_cache import is_cached
from parc_lib.storage.steps import finish
from parc_lib.synthesis.refinement.descent import (
    AFTER_TIMING,
    KINEMATIC,
    PHYSICAL,
    TIMING,
    Stage,
    descend,
)
from parc_lib.synthesis.refinement.dynamics import Limits, limits_for
from parc_lib.synthesis.refinement.equations import JERK
from parc_lib.synthesis.refinement.holds import Tethers
from parc_lib.synthesis.refinement.inverse_dynamics import balance
from parc_lib.synthesis.refinement.objective import Objective
from parc_lib.synthesis.refinement.pins import pin_tethers
from parc_lib.synthesis.refinement.poses import Poses
from parc_lib.synthesis.refinement.settings import Pin, RefinementSettings
from parc_lib.synthesis.refinement.timing import SOURCE_FRAMES, even_frames
from parc_lib.terrain.heightfield import Terrain

_DEFAULTS = RefinementSettings()
_WINDOW, _OVERLAP = 400, 30  # frames
_TIMING_SHARE = 0.65  # of the work


def refine(
    clip: Clip,
    character: Character,
    settings: RefinementSettings = _DEFAULTS,
    pins: Sequence[Pin] = (),
    frozen_frames: int = 0,
) -> Clip:
    """The nearest motion on `clip.terrain` that a body could perform, with the labelled contacts.

    A clip without labels is labelled first. The first `frozen_frames` frames stay bit for bit.
    With `settings.retime` the number of frames may change; `pins` count the frames of `clip`.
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
    if clip.terrain is None:
        raise InputError("The clip has no terrain to refine onto. Fit one first.")
    clip.check_character(character)
    if not 0 <= frozen_frames <= clip.num_frames:
        raise InputError(f"frozen_frames must be from 0 to {clip.num_frames}, not {frozen_frames}.")
    poses = Poses.of_clip(clip, character)
    tethers = pin_tethers(poses, clip.terrain, pins, frozen_frames)
    unexplained, _ = measure_unexplained(
        character, clip.terrain, *clip.body_poses(character), clip.fps
    )
    task = _Task(
        labelled(clip, character), settings, tethers, frozen_frames, limits_for(unexplained.mean())
    )
    recipe = {key: value for key, value in clip.origin.settings.items() if key != SOURCE_FRAMES}
    recipe |= {"refinement": settings.model_dump(), "pins": [_as_json(pin) for pin in pins]}

    stages, done = PHYSICAL if settings.physics else KINEMATIC, 0.0
    if settings.retime and settings.physics and clip.num_frames - frozen_frames >= len(JERK):
        stages, done = AFTER_TIMING, _TIMING_SHARE
        poses.slowing = np.zeros(len(poses))
        poses = yield from _bend(task, poses, TIMING, (0.0, done))
        assert poses.slowing is not None
        shown = even_frames(poses.slowing, frozen_frames)
        recipe[SOURCE_FRAMES] = shown.round(3).tolist()
        poses = Poses.of_clip(at_frames(_posed(clip, poses, 0), shown), character)
        task = replace(task, source=at_frames(task.source, shown), pins=tethers.retimed(shown))
    poses = yield from _bend(task, poses, stages, (done, 1.0))

    refined = replace(
        _posed(clip, poses, frozen_frames),
        contacts=task.source.contacts,
        origin=replace(clip.origin, kind="refined", settings=recipe),
    )
    return replace(refined, scores=score_clip(refined, character).as_dict())


def labelled(clip: Clip, character: Character) -> Clip:
    """With the contact labels that refinement goes by."""
    return label_contacts(clip, character, CONTACT_SPEED) if clip.contacts is None else clip


@dataclass(frozen=True, eq=False)
class _Task:
    source: Clip  # with terrain and labels
    settings: RefinementSettings
    pins: Tethers
    frozen_frames: int
    limits: Limits


def _bend(
    task: _Task, poses: Poses, stages: Sequence[Stage], shares: tuple[float, float]
) -> Generator[float, None, Poses]:
    """Go on from `poses`, whose arrays are reused. Progress runs between the two `shares`."""
    clip = task.source
    assert clip.terrain is not None and clip.contacts is not None
    source, windows = Poses.of_clip(clip, poses.character), _windows(task.frozen_frames, len(poses))
    for number, (first, start, stop) in enumerate(windows):
        objective = Objective(
            source[first:stop],
            clip.terrain,
            clip.contacts[first:stop],
            clip.fps,
            task.settings,
            task.pins.within(first, stop),
            _goal_reached(clip) if stop == len(poses) else None,
            task.limits,
        )
        bent = poses[first:stop]
        for share, best in descend(objective, bent, start - first, stages):
            bent = best
            yield float(np.interp(number + share, (0, len(windows)), shares))
        poses.root_pos[first:stop], poses.local_rot[first:stop] = bent.root_pos, bent.local_rot
        if poses.slowing is not None:
            poses.slowing[first:stop] = bent.slowing
    return poses[:]  # with its kinematics worked out anew


def _posed(clip: Clip, poses: Poses, frozen_frames: int) -> Clip:
    """Its frozen frames, and then `poses`. What described the old frames is dropped."""

    def joined(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        return np.concatenate([old[:frozen_frames], new[frozen_frames:]])

    return replace(
        clip,
        root_pos=joined(clip.root_pos, poses.root_pos),
        root_rot=joined(clip.root_rot, poses.local_rot[:, 0]),
        joint_rot=joined(clip.joint_rot, poses.local_rot[:, 1:]),
        contacts=None,
        scores={},
        extras={},
    )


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
    sunk = Clip.unposed(humanoid(), np.full((5, 3), 0.5), terrain=Terrain.flat((4, 4)))
    score_clip(sunk, humanoid())  # first, since ranking waits for it too
    refine(sunk, humanoid(), RefinementSettings(num_iters=1))


def is_refinement_compiled() -> bool:
    """Going by its slowest loop to compile."""
    return is_cached(balance)
