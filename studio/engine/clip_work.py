"""The clip edits that need compiled code or take a while, and writing many clips out."""

from collections.abc import Generator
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
from parc_lib.render.export import export_clip
from parc_lib.terrain.heightfield import Terrain
from studio.document.clip_place import clip_at
from studio.document.versions import Edited
from studio.engine.protocol import ClipTool, EditClip, ExportClips, FindFlaws, Progress


def edit_steps(command: EditClip) -> Generator[Progress, None, tuple[Edited, str]]:
    yield Progress(command.id, 0.0)
    result = _edited(command.clip, command.tool, command.arguments)
    yield Progress(command.id, 1.0)  # a last chance to cancel
    return result


def _edited(clip: Clip, tool: ClipTool, arguments: tuple[Any, ...]) -> tuple[Edited, str]:
    character = character_of(clip)
    match tool, arguments:
        case "cut", (start, stop):
            kept = np.delete(np.arange(clip.num_frames), np.s_[start:stop])
            shorter = stitching.cut(clip, start, stop, character, _mend)
            return Edited(shorter, kept), f"Cut frames {start} to {stop - 1}."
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
