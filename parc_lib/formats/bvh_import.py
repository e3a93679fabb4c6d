"""Turn a mocap file's motion into a character's clip."""

from dataclasses import replace
from typing import Any

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.mjcf import humanoid
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.formats.bvh_settings import METRES, BvhSettings
from parc_lib.formats.export_axes import UP_TURNS, written_name
from parc_lib.motion.casting import with_character
from parc_lib.motion.clip import UNTURNED, Clip, Origin
from parc_lib.motion.retargeting.capture import Capture
from parc_lib.motion.retargeting.figure import AXES, UP, Figure, swing, turn_between
from parc_lib.motion.retargeting.mapping import map_joints
from parc_lib.motion.retargeting.parts import LEGS, PARTS
from parc_lib.motion.retargeting.posing import figure_of, hips_of, nearest_poses
from parc_lib.motion.retargeting.retarget import retarget, retarget_capture
from parc_lib.motion.retargeting.up_axis import find_up_axis, tilted_floor

_LIKELY_SIZES = (0.5, 2.0)  # of the source's legs against the character's
_SHORTEST_TAKE = 30  # frames; in fewer, a first pose that stands apart is content


def import_capture(
    capture: Capture, character: Character, settings: BvhSettings, is_ours: bool = False
) -> Clip:
    """One that `is_ours` is in metres, and stays where it was on its terrain."""
    capture = replace(capture, fps=settings.fps or capture.fps)
    source, target = Figure(capture, map_joints(capture, settings.joints)), figure_of(character)
    scale = target.leg_length / source.leg_length
    own = _own_bodies(source, target, 1.0 if is_ours else scale)
    scale = 1.0 if is_ours and own else scale
    if character.is_robot and not own:  # whose limits take a terrain to refine on
        human = import_capture(capture, humanoid(), settings, is_ours)
        clip = retarget(human, character)
        return replace(clip, origin=Origin(settings=human.origin.settings | clip.origin.settings))
    if is_ours and settings.unit == "auto" and _LIKELY_SIZES[0] < 1 / scale < _LIKELY_SIZES[1]:
        settings = settings.changed(unit="m")
    if settings.unit != "auto":
        size = METRES[settings.unit] / scale
        if not _LIKELY_SIZES[0] < size < _LIKELY_SIZES[1]:
            raise InputError(
                f"In the unit {settings.unit}, its legs are {size * target.leg_length:.3g} m long "
                f"and {character.name}'s {target.leg_length:.2f} m. Give another unit, or none."
            )
        scale, own = METRES[settings.unit], own if abs(size - 1) < 1e-3 else None
    up: str = settings.up
    if up == "auto" and own and source.stance is not None:
        rest_up = rotations.rotate(source.stance, UP)
        up = max(AXES, key=lambda name: AXES[name] @ rest_up)
    elif up == "auto":
        up = find_up_axis(source)
    notes: dict[str, Any] = {
        "up": up,
        "metres_per_unit": float(f"{scale:.5g}"),
        "joints": {p: capture.names[source.joints[p]] for p in PARTS if p in source.joints},
    }
    is_as_made = own or is_ours
    if not is_as_made and _starts_with_calibration(source):
        frames = np.maximum(np.arange(len(capture.pos)), 1)
        capture = replace(capture, pos=capture.pos[frames], rot=capture.rot[frames])
        notes["calibration_frame_replaced"] = True
    upright = rotations.inverse(UP_TURNS[up]) if up in UP_TURNS else swing(AXES[up], UP)
    source = Figure(capture.changed(upright, UNTURNED, scale), source.joints)
    if settings.level and not is_as_made and (normal := tilted_floor(source)) is not None:
        source = Figure(source.capture.changed(swing(normal, UP), UNTURNED), source.joints)
        notes["levelled_degrees"] = round(float(np.degrees(np.arccos(normal[2]))), 1)
    clip = _copied(source, character, own) if own else retarget_capture(source, character, is_ours)
    if own and is_ours:  # a robot's hips are between its joints, but its root is known
        clip = replace(clip, root_pos=source.capture.pos[:, own[0]])
    return replace(clip, origin=Origin(settings=notes))


def _own_bodies(source: Figure, target: Figure, scale: float) -> list[int] | None:
    """Each body's joint, if this is the character's own skeleton, as our export writes it."""
    if source.stance is None or target.stance is None:
        return None
    names = [
        written_name(name) for name in target.capture.names[: target.capture.is_tip.index(True)]
    ]
    found = [written_name(name) for name in source.capture.names]
    if not set(names) <= set(found):
        return None
    joints = [found.index(name) for name in names]
    rest = source.capture.rest_pos[joints] - source.capture.rest_pos[joints[0]]
    rest = scale * rotations.rotate(turn_between(source.stance, target.stance), rest)
    return joints if np.allclose(rest, target.capture.rest_pos[: len(names)], atol=1e-3) else None


def _copied(source: Figure, character: Character, joints: list[int]) -> Clip:
    """Nothing needs fitting, so the clip comes back as it was, at its own height."""
    capture, stance = source.capture, figure_of(character).stance
    assert source.stance is not None and stance is not None
    turns = rotations.multiply(capture.rot[:, joints], turn_between(stance, source.stance))
    poses = nearest_poses(character, dict(enumerate(turns.swapaxes(0, 1))))
    root_pos = source.middle(LEGS, capture.pos) - hips_of(character, *poses.bodies(character))
    return with_character(Clip(root_pos, poses.root_rot, poses.joint_rot, capture.fps), character)


def _starts_with_calibration(source: Figure) -> bool:
    """Many exporters put a T-pose before the take, from which no body could jump in one frame."""
    pos = source.capture.pos[:_SHORTEST_TAKE, list(source.joints.values())]
    if len(pos) < _SHORTEST_TAKE:
        return False
    steps = np.linalg.norm(np.diff(pos, axis=0), axis=-1).max(1) / source.leg_length
    return bool(steps[0] > max(0.25, 5 * steps[1:].max()))
