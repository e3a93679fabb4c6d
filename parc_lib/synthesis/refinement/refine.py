"""Refine a clip onto its terrain, and into a motion that obeys physics."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.editing import at_frames
from parc_lib.motion.fit_terrain import CONTACT_SPEED
from parc_lib.motion.marks import kept_of, marks_of, with_marks
from parc_lib.motion.scores import score_clip
from parc_lib.motion.terms.descent import (
    AFTER_TIMING,
    KINEMATIC,
    PHYSICAL,
    TIMING,
)
from parc_lib.motion.terms.dynamics import limits_for
from parc_lib.motion.terms.inverse_dynamics import balance
from parc_lib.motion.terms.windows import Task, bend
from parc_lib.motion.unexplained import measure_unexplained
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import JERK
from parc_lib.storage.loop_cache import is_cached
from parc_lib.storage.steps import finish
from parc_lib.synthesis.refinement.pins import pin_tethers
from parc_lib.synthesis.refinement.settings import Pin, RefinementSettings
from parc_lib.synthesis.refinement.slopes import with_soles_on_slopes
from parc_lib.synthesis.refinement.timing import SOURCE_FRAMES, even_frames
from parc_lib.terrain.heightfield import Terrain

_DEFAULTS = RefinementSettings()
_TIMING_SHARE = 0.65  # of the work
_SEAM = 0.02  # m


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
    A draft of a shot also meets its keys and waypoints, and keeps their times.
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
    marks, kept = marks_of(clip), kept_of(clip)
    movable = np.arange(clip.num_frames) >= frozen_frames
    for start, stop in kept:
        movable[start:stop] = False
    source = with_soles_on_slopes(labelled(clip, character), character, movable)
    poses = Configuration.of(source, character)
    tethers = pin_tethers(poses, clip.terrain, pins, frozen_frames, marks)
    unexplained, _ = measure_unexplained(
        character, clip.terrain, *clip.body_poses(character), clip.fps
    )
    limits = limits_for(unexplained.mean(), clip.origin.kind == "generated")
    task = Task(source, settings, tethers, movable, limits, marks)
    recipe = {key: value for key, value in clip.origin.settings.items() if key != SOURCE_FRAMES}
    recipe |= {"refinement": settings.model_dump(), "pins": [_as_json(pin) for pin in pins]}

    stages, done = PHYSICAL if settings.physics else KINEMATIC, 0.0
    may_retime = settings.retime and not kept and not any(mark.time for mark in marks)
    if may_retime and settings.physics and clip.num_frames - frozen_frames >= len(JERK):
        stages, done = AFTER_TIMING, _TIMING_SHARE
        poses.slowing = np.zeros(len(poses))
        poses = yield from bend(task, poses, TIMING, (0.0, done))
        assert poses.slowing is not None
        shown = even_frames(poses.slowing, frozen_frames)
        recipe[SOURCE_FRAMES] = shown.round(3).tolist()
        poses = Configuration.of(at_frames(_posed(clip, poses, movable), shown), character)
        marks = [replace(mark, frame=int(abs(shown - mark.frame).argmin())) for mark in marks]
        movable, source = np.arange(len(poses)) >= frozen_frames, at_frames(task.source, shown)
        task = Task(source, settings, tethers.retimed(shown), movable, task.limits, marks)
    poses = yield from bend(task, poses, stages, (done, 1.0))

    refined = replace(
        _posed(clip, poses, movable),
        contacts=task.source.contacts,
        origin=replace(clip.origin, kind="refined", settings=recipe),
    )
    return replace(
        with_marks(refined, marks, kept),
        loop=clip.loop and _keeps_seam(clip, refined, character),
        scores=score_clip(refined, character).as_dict(),
    )


def _keeps_seam(clip: Clip, refined: Clip, character: Character) -> bool:
    """Whether its ends have moved alike, so that it still repeats without a jump."""
    before, after = (one.body_poses(character)[0][[0, -1]] for one in (clip, refined))
    first, last = after - before
    jump = last - first - (last - first)[0] * [1, 1, 0]  # each cycle starts where the last ended
    return bool(np.linalg.norm(jump, axis=-1).max() < _SEAM)


def labelled(clip: Clip, character: Character) -> Clip:
    """With the contact labels that refinement goes by."""
    return label_contacts(clip, character, CONTACT_SPEED) if clip.contacts is None else clip


def _posed(clip: Clip, poses: Configuration, movable: np.ndarray) -> Clip:
    """`poses` where they may move, and else its own frames. Its scores and labels go."""

    def joined(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        new, frozen = new.astype(np.float32), np.flatnonzero(~movable)
        new[frozen] = old[frozen]
        return new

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


def warm_up_refinement() -> None:
    """Compile the inner loops, or load them from numba's cache."""
    sunk = Clip.unposed(humanoid(), np.full((5, 3), 0.5), terrain=Terrain.flat((4, 4)))
    score_clip(sunk, humanoid())  # first, since ranking waits for it too
    refine(sunk, humanoid(), RefinementSettings(num_iters=1))


def is_refinement_compiled() -> bool:
    """Going by its slowest loop to compile."""
    return is_cached(balance)
