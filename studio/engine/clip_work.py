"""The clip edits that need compiled code or take a while, and writing many clips out."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.errors import ParcError
from parc_lib.motion import placing, stitching
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.fit_terrain import CONTACT_SPEED, fit_terrain
from parc_lib.motion.flaw_finding import find_flaws
from parc_lib.motion.flaws import Flaws
from parc_lib.motion.hesitation import without_hesitation
from parc_lib.motion.marks import kept_of, marks_of, with_marks
from parc_lib.render.export import export_clip
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.terrain.heightfield import Terrain
from studio.document.clip_place import clip_at
from studio.document.versions import Edited
from studio.engine.lane import relay
from studio.engine.protocol import (
    BlendPhysics,
    ClipTool,
    EditClip,
    ExportClips,
    FindFlaws,
    Progress,
    Steps,
)

_HELD = 0.03  # m from its pin, within which a body counts as held


def edit_steps(command: EditClip) -> Generator[Progress, None, tuple[Edited, str]]:
    yield Progress(command.id, 0.0)
    result = _edited(command.clip, command.tool, command.arguments)
    yield Progress(command.id, 1.0)  # a last chance to cancel
    return result


def _edited(clip: Clip, tool: ClipTool, arguments: tuple[Any, ...]) -> tuple[Edited, str]:
    character = character_of(clip)
    match tool, arguments:
        case "cut", (start, stop):
            return _cut(clip, start, stop, character), f"Cut frames {start} to {stop - 1}."
        case "stitch", (place, search, whole):
            joined, sentence = _stitched(clip, clip_at(place), character, search, whole)
            return Edited(joined), sentence
        case "remove hesitation", ():
            brisk = Edited(*without_hesitation(clip, character))
            if lost := clip.duration - brisk.clip.duration:
                return brisk, f"Removed {lost:.2f} s of hesitation."
            return brisk, "It has no hesitation that can be removed cleanly."
        case "relabel", ():
            labelled = label_contacts(clip, character, CONTACT_SPEED)
            return Edited(labelled), "Labelled the feet and hands."
        case "fit terrain", (gaps,):
            fitted = fit_terrain(clip, character, gaps)
            return Edited(fitted), "Fitted terrain, and labelled contacts."
    raise ValueError(f"no clip tool {tool} of {len(arguments)} arguments")


def _cut(clip: Clip, start: int, stop: int, character: Character) -> Edited:
    from parc_lib.shots.cutting import cut  # slow to load, and few edits need it

    shorter = cut(clip, start, stop, character)
    kept = np.delete(np.arange(clip.num_frames), np.s_[start:stop])
    if shorter.num_frames == len(kept):
        return Edited(shorter, kept)
    # New steps close the gap, between a head and a tail that are as they were.
    old, new = clip.root_pos, shorter.root_pos
    head, tail = (
        max(int((a[: len(b)] == b).all(1).argmin()) - 1, 0)
        for a, b in ((old, new), (old[::-1], new[::-1]))
    )
    knots = [[0, head, len(one) - 1 - tail, len(one) - 1] for one in (new, old)]
    return Edited(shorter, np.interp(np.arange(len(new)), knots[0], knots[1]))


def blend_steps(command: BlendPhysics) -> Steps:
    from parc_lib.tracker.blending import blend_physics_steps

    yield Progress(command.id, 0.0)
    clip, start, stop = command.clip, command.start, command.stop
    steps = blend_physics_steps(
        clip, character_of(clip), start, stop, command.settings, command.seed
    )
    blended = yield from relay(steps, lambda advance: Progress(command.id, advance.fraction))
    return Edited(blended), f"Blended physics into frames {start} to {stop - 1}, as a new clip."


def released(clip: Clip, pins: Sequence[Pin]) -> Clip:
    """A stretch that was to be kept gives way to a pin that asks for something else there."""
    if not pins or not (kept := kept_of(clip)):
        return clip
    pos = clip.body_poses(character_of(clip))[0]

    def moves(pin: Pin, start: int, stop: int) -> bool:
        held = pos[max(pin.start, start) : min(pin.stop, stop), pin.body]
        return bool(
            len(held) and np.linalg.norm(held - (pin.point or held[0]), axis=1).max() > _HELD
        )

    still = [span for span in kept if not any(moves(pin, *span) for pin in pins)]
    return with_marks(clip, marks_of(clip), still)


def _stitched(
    first: Clip, second: Clip, character: Character, search: float, whole: Terrain | None
) -> tuple[Clip, str]:
    """`whole` is the terrain that the first clip's is a crop of. The second may use all of it."""
    if whole:
        first = replace(first, terrain=whole)
    seam = stitching.find_seam(first, second, character, search)
    joined = stitching.join(first, second, character, seam, _mend)
    if whole:
        joined = replace(joined, terrain=placing.crop_for(joined, whole))
    return joined, stitching.describe(seam, first, second)


def _mend(stretch: Clip, character: Character) -> Clip:
    from parc_lib.synthesis.seams import mend  # slow to load, and few edits need it

    return mend(stretch, character)


def flaw_steps(command: FindFlaws) -> Generator[Progress, None, Flaws]:
    yield Progress(command.id, 0.0)
    return find_flaws(command.clip, character_of(command.clip))


def export_steps(command: ExportClips) -> Generator[Progress, None, list[str]]:
    taken, problems = {path.name.casefold() for path in command.folder.glob("*")}, []
    for count, (stem, place) in enumerate(command.clips):
        yield Progress(command.id, count / len(command.clips))
        name, copy = stem + command.suffix, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem}_{copy}{command.suffix}"
        taken.add(name.casefold())
        try:
            export_clip(clip_at(place), command.folder / name, **command.options._asdict())
        except ParcError as error:
            problems.append(str(error))
    return problems
