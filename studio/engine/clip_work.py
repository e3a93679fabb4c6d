"""The clip edits that need compiled code or take a while, and writing many clips out."""

from collections.abc import Generator
from typing import Any

from parc_lib.errors import ParcError
from parc_lib.motion import stitching
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.fit_terrain import CONTACT_SPEED, fit_terrain
from parc_lib.motion.flaw_finding import find_flaws
from parc_lib.motion.flaws import Flaws
from parc_lib.motion.hesitation import remove_hesitation
from parc_lib.render.export import export_clip
from studio.document.clip_place import clip_at
from studio.engine.protocol import ClipTool, EditClip, ExportClips, FindFlaws, Progress


def edit_steps(command: EditClip) -> Generator[Progress, None, tuple[Clip, str]]:
    yield Progress(command.id, 0.0)
    result = _edited(command.clip, command.tool, command.arguments)
    yield Progress(command.id, 1.0)  # a last chance to cancel
    return result


def _edited(clip: Clip, tool: ClipTool, arguments: tuple[Any, ...]) -> tuple[Clip, str]:
    character = character_of(clip)
    match tool, arguments:
        case "cut", (start, stop):
            return stitching.cut(clip, start, stop, character), f"Cut frames {start} to {stop - 1}."
        case "stitch", (place, search):
            second = clip_at(place)
            seam = stitching.find_seam(clip, second, character, search)
            joined = stitching.join(clip, second, character, seam)
            return joined, stitching.describe(seam, clip, second)
        case "remove hesitation", ():
            brisk = remove_hesitation(clip, character)
            if lost := clip.duration - brisk.duration:
                return brisk, f"Removed {lost:.2f} s of hesitation."
            return clip, "It has no hesitation that can be removed cleanly."
        case "relabel", ():
            return label_contacts(clip, character, CONTACT_SPEED), "Labelled the feet and hands."
        case "fit terrain", (gaps,):
            return fit_terrain(clip, character, gaps), "Fitted terrain, and labelled contacts."
    raise ValueError(f"no clip tool {tool} of {len(arguments)} arguments")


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
            export_clip(clip_at(place), command.folder / name, command.bvh, command.mimickit)
        except ParcError as error:
            problems.append(str(error))
    return problems
