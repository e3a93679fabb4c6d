"""Cut frames out of a clip, and close the gap."""

from dataclasses import replace

from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.motion import stitching
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import check_range
from parc_lib.storage.steps import finish
from parc_lib.synthesis.seams import mend

_ROOM = 0.35  # s on each side of a cut, for the new steps


def cut(clip: Clip, start: int, stop: int, character: Character) -> Clip:
    """The steps around it make up the way if they can. Otherwise new ones go the direct way."""
    check_range(clip, start, stop)
    try:
        return stitching.cut(clip, start, stop, character, mend)
    except InputError:
        if (
            clip.terrain is None
            or not start
            or (made := _regenerated(clip, start, stop, character)) is None
        ):
            raise
        return made


def _regenerated(clip: Clip, start: int, stop: int, character: Character) -> Clip | None:
    """Only if that is sound, and saves at least half of the frames."""
    from parc_lib.generator.model import load_generator  # most cuts need no torch
    from parc_lib.shots.bridging import Job
    from parc_lib.shots.regenerating import regenerate_steps
    from parc_lib.synthesis.refined import refine_best

    assert clip.terrain is not None
    job, room = Job(load_generator(), character, clip.terrain), round(_ROOM * clip.fps)
    span = max(start - room, 1), min(stop + room, clip.num_frames - 1)
    made = finish(regenerate_steps(job, clip, *span, marks=(), is_hurried=True))
    longest = clip.num_frames - (stop - start) / 2
    sound = [
        one for one in made if one.clip.num_frames <= longest and not one.scores.draft_faults()
    ]
    if not sound:
        return None
    best = refine_best(sound, 1, character)[0][1].clip
    return replace(best, terrain=clip.terrain, origin=clip.origin)
