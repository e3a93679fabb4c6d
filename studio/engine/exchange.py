"""Bring in other skeletons and characters, and send out clips and films."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from parc_lib.formats.files import load_capture
from parc_lib.formats.questions import ChoiceError, asking
from parc_lib.motion.clip import Clip
from parc_lib.motion.retargeting.parts import UnmappedSkeletonError
from studio.document.clip_place import clip_at
from studio.engine.characters import source_of
from studio.engine.protocol import Film, Progress, ReadSkeleton, Retarget, Skeleton, WriteClip

_PREVIEW_FRAMES = 300


def read_skeleton(command: ReadSkeleton) -> Generator[Progress, None, Skeleton]:
    from parc_lib.formats.bvh_settings import settings_beside
    from parc_lib.formats.captures import read_capture
    from parc_lib.motion.retargeting.mapping import guess_joints

    yield Progress(command.id, 0.0)
    settings = settings_beside(command.path)
    try:
        capture = load_capture(command.path)
    except ChoiceError as error:
        if error.key != "take":
            raise
        with asking(command.path):  # any take shows the skeleton
            capture = read_capture(command.path, settings.changed(take=error.choices[0]))
    try:
        joints = guess_joints(capture, settings.joints)
    except UnmappedSkeletonError:  # the mapping file is another rig's
        joints = guess_joints(capture)
    frames, step = len(capture.pos), len(capture.pos) // _PREVIEW_FRAMES + 1
    brief = replace(
        capture, pos=capture.pos[::step], rot=capture.rot[::step], fps=capture.fps / step
    )
    return Skeleton(brief, joints, settings, frames, capture.fps)


def retarget(command: Retarget) -> Generator[Progress, None, list[Clip]]:
    from parc_lib.motion.retargeting import retarget as retargeting
    from parc_lib.motion.scores import score_clip

    character, made = source_of(command.character).load(), list[Clip]()
    for place in command.clips:
        yield Progress(command.id, len(made) / len(command.clips))
        clip = retargeting.retarget(clip_at(place), character)
        scores = {} if clip.terrain is None else score_clip(clip, character).as_dict()
        made.append(replace(clip, scores=scores))
    return made


def write_clip(command: WriteClip) -> Generator[Progress, None, str]:
    from parc_lib.render.export import export_clip

    yield Progress(command.id, 0.0)
    return export_clip(command.clip, command.path, **command.options._asdict())


def film(command: Film) -> Generator[Progress, None, None]:
    from parc_lib.render.film_process import film_apart

    yield Progress(command.id, 0.0)
    with closing(film_apart(command.pickled_arguments)) as shares:
        for share in shares:
            yield Progress(command.id, share)
