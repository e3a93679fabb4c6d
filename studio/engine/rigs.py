"""Read a skinned rig, pose it on a clip's terrain, and write clips onto it.

The library's rig modules bring SciPy and numba, so each function imports its own.
"""

import os
import tempfile
from collections.abc import Generator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from parc_lib.errors import InputError
from parc_lib.formats.questions import ChoiceError
from parc_lib.motion.clip import Clip
from parc_lib.motion.retargeting.parts import PARTS, UnmappedSkeletonError
from parc_lib.motion.rigs.settings import RigSettings
from studio.document.clip_place import clip_at
from studio.document.rig import RigSource
from studio.engine.protocol import (
    LoadRig,
    PoseRig,
    Progress,
    Question,
    ReadRig,
    RigSheet,
    WriteOnRig,
)

if TYPE_CHECKING:
    from parc_lib.formats.rigs.files import RigFile
    from parc_lib.motion.rigs.rig import Rig


@lru_cache(maxsize=1)
def _unpacked(source: RigSource) -> "RigFile":
    from parc_lib.formats.rigs.files import read_rig_file

    if source.problem:
        raise InputError(source.problem)
    with tempfile.TemporaryDirectory() as folder:
        source.write(Path(folder))
        try:
            return read_rig_file(Path(folder, source.names[0]), source.settings.skin)
        except InputError as error:
            raise InputError(str(error).replace(folder + os.sep, "")) from error


def _file_of(source: RigSource) -> "RigFile":
    """Other roles or another height need no second reading."""
    return _unpacked(replace(source, settings=RigSettings(skin=source.settings.skin)))


@lru_cache(maxsize=1)
def _rig_of(source: RigSource) -> "Rig":
    return _file_of(source).rig(source.settings)


def read(command: ReadRig) -> Generator[Progress, None, RigSheet | Question]:
    from parc_lib.formats.rigs.files import read_rig_file, rig_settings_beside

    yield Progress(command.id, 0.0)
    if isinstance(source := command.rig, RigSource):
        return _sheet(_file_of(source), source, command)
    settings = rig_settings_beside(source)
    settings = settings.changed(skin=command.skin or settings.skin)
    try:
        file = read_rig_file(source, settings.skin)
    except ChoiceError as error:
        return Question(error.key, error.choices)
    yield Progress(command.id, 0.5)
    return _sheet(file, RigSource.of(file.files, settings), command)


def _sheet(file: "RigFile", source: RigSource, command: ReadRig) -> RigSheet:
    from parc_lib.motion.retargeting.mapping import guess_joints
    from parc_lib.motion.rigs.building import height_like
    from parc_lib.motion.rigs.skeleton import bind_pose, capture_of, find_skeleton, tree_of

    model, pose = file.model, bind_pose(file.model)
    summary = f"{len(model.bones)} bones, {len(model.triangles):,} triangles"
    try:
        rig = file.rig(source.settings)
    except UnmappedSkeletonError as error:
        capture, _ = capture_of(model, tree_of(model, set(model.bones)), pose, pose[None], 1)
        return RigSheet(source, capture, guess_joints(capture), summary, None, str(error))
    except InputError as error:
        raise InputError(f"Cannot use {command.rig.name}. {error}") from error
    skeleton = find_skeleton(model, source.settings.roles)
    capture, nodes = capture_of(model, skeleton.tree, pose, pose[None], 1)
    places = {node: place for place, node in enumerate(nodes)}
    joints = {part: places[node] for part, node in skeleton.roles.items() if part in PARTS}
    summary += f", {rig.height:.2f} m tall"
    if rig.missing_images:
        summary += f". Not found beside it: {', '.join(rig.missing_images):.200}"
    return RigSheet(source, capture, joints, summary, height_like(rig, command.character.load()))


def load(command: LoadRig) -> Generator[Progress, None, "Rig"]:
    yield Progress(command.id, 0.0)
    return replace(_rig_of(command.rig), glb=b"", files={})


def pose(command: PoseRig) -> Generator[Progress, None, tuple[Any, ...]]:
    from parc_lib.motion.rigs.retarget import retarget_to_rig

    yield Progress(command.id, 0.0)
    poses = retarget_to_rig(command.clip, _rig_of(command.rig)).poses
    return poses.root_pos, poses.local_rot, poses.flatness, poses.fps


def write(command: WriteOnRig) -> Generator[Progress, None, tuple[str, list[str]]]:
    from parc_lib.formats.rigs.writer import check_target, export_on_rig, save_events
    from parc_lib.motion.editing import resample

    yield Progress(command.id, 0.0)
    rig, clips = _rig_of(command.rig), dict[str, Clip]()
    check_target(rig, command.path)
    for stem, place in command.takes:
        yield Progress(command.id, 0.2 * len(clips) / len(command.takes))
        name, copy, clip = stem, 1, clip_at(place)
        while name in clips:
            name = f"{stem} {(copy := copy + 1)}"
        clips[name] = clip if command.fps is None else resample(clip, command.fps)
    takes = export_on_rig(clips, rig, command.path, command.settings)
    if command.events:
        save_events(takes, command.events)
    note = f"root motion: {takes[0]['root_motion']}"
    note += f"; 1 unit is {rig.metres_per_unit:.3g} m" * (rig.metres_per_unit != 1)
    return note, [f"{one['name']}: {phrase}" for one in takes for phrase in one["not_kept"]]
