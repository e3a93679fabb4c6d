"""A recording as a clip that any format can hold, and back. This needs neither MuJoCo nor numba."""

from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from parc_lib.errors import InputError
from parc_lib.motion import editing
from parc_lib.motion.clip import PUSHED, Clip
from parc_lib.physics.recording import Controls, Outcome, Recording, fingerprint, worst_error
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.state import Forces, State
from parc_lib.storage.limits import MAX_FRAMES
from parc_lib.storage.versions import check_version

KEY = "parc_studio_recording"
"""In a clip's `extras`."""

VERSION = 2
_UNSTATED = {"contacts": "soft"}  # the settings that version 1 had no key for
_FRAME_ARRAYS = ("root_pos", "root_rot", "joint_rot", "contacts")


def to_clip(recording: Recording) -> Clip:
    """The recording's clip, with all its other parts in `extras` as plain data."""
    clip, parts = recording.clip, dict[str, Any]()
    if recording.reference is not None:
        parts["reference"] = {name: getattr(recording.reference, name) for name in _FRAME_ARRAYS}
    if recording.forces is not None:
        parts["forces"] = recording.forces._asdict()
    if recording.torque_limits is not None:
        parts["torque_limits"] = recording.torque_limits
    if (controls := recording.controls) is not None:
        parts["controls"] = vars(controls) | {
            "initial": controls.initial._asdict(),
            "settings": PhysicsSettings.within(controls.settings).model_dump(),
        }
    if recording.outcome is not None:
        parts["outcome"] = asdict(recording.outcome)
    if not parts:
        return clip
    stored = {"version": VERSION, "fingerprint": fingerprint(clip), **parts}
    return replace(clip, extras=clip.extras | {KEY: stored})


def recording_of(clip: Clip) -> Recording:
    """Any clip will do. One that was not simulated here, or was edited since, has no other part."""
    if KEY not in clip.extras:
        return Recording(clip)
    stored = clip.extras[KEY]
    clip = replace(clip, extras={key: item for key, item in clip.extras.items() if key != KEY})
    version = stored.get("version") if isinstance(stored, dict) else None
    if isinstance(version, int):
        check_version(version, VERSION, "The clip's recording")
    try:
        _typed(stored, "version", int)
        if _typed(stored, "fingerprint", str) != fingerprint(clip):
            return Recording(clip)  # a program that keeps unknown data has changed the frames
        return _parts(clip, stored)
    except InputError as error:
        raise InputError(f"The clip's recording is damaged. {error}") from error


def why_not_replayable(recording: Recording) -> str:
    """In words; empty if it can be simulated again."""
    clip, controls = recording.clip, recording.controls
    if controls is not None and controls.fingerprint == fingerprint(clip):
        return ""
    if clip.origin.settings.get(PUSHED):
        return "The character was pushed in this recording, so its motors alone do not replay it."
    if controls is None and recording.forces is not None:
        return "This recording was trimmed, so it can no longer be replayed."
    # Refining changes an origin's kind, but keeps its settings.
    had_physics = PhysicsSettings.model_fields.keys() <= (_UNSTATED | clip.origin.settings).keys()
    if controls is not None or had_physics or clip.origin.kind == "recorded":
        return "This recording was edited, so it can no longer be replayed."
    if "obs" in clip.extras:
        return "PARC made this recording, and keeps no controls, so it cannot be replayed."
    return "This clip was never simulated here, so it has no controls to replay."


def trim(recording: Recording, first: int, stop: int) -> Recording:
    """Frames `first` to `stop` - 1.

    A failed attempt stays a failed attempt, but its cause goes with its last frame.
    """
    clip, reference, forces = recording.clip, recording.reference, recording.forces
    shorter = editing.trim(clip, first, stop)
    if shorter.num_frames == clip.num_frames:
        return recording
    trimmed = Recording(
        shorter,
        None if reference is None else editing.trim(reference, first, stop),
        None if forces is None else Forces(*(array[first:stop] for array in forces)),
        recording.torque_limits,
    )
    if (outcome := recording.outcome) is None:
        return trimmed
    if trimmed.reference is not None:
        errors = _errors(shorter, trimmed.reference)
        outcome = replace(outcome, mean_error=float(errors.mean()), worst_error=worst_error(errors))
    if outcome.whole_frames > 1:
        start = outcome.start_fraction + first / (outcome.whole_frames - 1)
        outcome = replace(outcome, start_fraction=min(start, 1.0))
    cause = outcome.cause if stop == clip.num_frames else ""
    return replace(trimmed, outcome=replace(outcome, cause=cause))


def _errors(clip: Clip, reference: Clip) -> np.ndarray:
    from parc_lib.motion.casting import character_of  # which imports MuJoCo

    character = character_of(clip)
    apart = clip.body_poses(character)[0] - reference.body_poses(character)[0]
    return np.linalg.norm(apart, axis=-1).mean(1)


def _parts(clip: Clip, stored: dict[str, Any]) -> Recording:
    frames, bodies = clip.num_frames, clip.joint_rot.shape[1] + 1
    parts: dict[str, Any] = {}
    dofs = None
    if "torque_limits" in stored:
        parts["torque_limits"] = limits = _array(stored, "torque_limits", None)
        if not (limits > 0).all():
            raise InputError("torque_limits should be above 0.")
        dofs = len(limits)
    if "reference" in stored:
        parts["reference"] = _reference(clip, _typed(stored, "reference", dict))
    if "forces" in stored:
        forces = _typed(stored, "forces", dict)
        parts["forces"] = Forces(
            _array(forces, "torque", frames, dofs),
            *(_array(forces, name, frames, bodies, 3) for name in Forces._fields[1:]),
        )
    if "controls" in stored:
        parts["controls"] = _controls(_typed(stored, "controls", dict), frames, dofs)
    if "outcome" in stored:
        parts["outcome"] = _outcome(_typed(stored, "outcome", dict), "controls" in stored)
    return Recording(clip, **parts)


def _outcome(stored: dict[str, Any], is_untrimmed: bool) -> Outcome:
    stored = dict[str, Any](skipped="", worst_error=0.0) | stored
    outcome = Outcome(*(_typed(stored, field.name, field.type) for field in fields(Outcome)))
    for key, most in (("start_fraction", 1), ("whole_frames", MAX_FRAMES)):
        if not 0 <= stored[key] <= most:
            raise InputError(f"{key} should be from 0 to {most:,}, not {stored[key]!r:.40}.")
    if outcome.success and outcome.start_fraction and is_untrimmed:  # as first released
        return replace(outcome, success=False, skipped="It failed from the first frame.")
    return outcome


def _reference(clip: Clip, stored: dict[str, Any]) -> Clip:
    root_pos, root_rot, joint_rot = (
        _array(stored, name, *getattr(clip, name).shape) for name in _FRAME_ARRAYS[:3]
    )
    contacts = None
    if stored.get("contacts") is not None:
        contacts = _array(stored, "contacts", clip.num_frames, None)
    reference = Clip(root_pos, root_rot, joint_rot, clip.fps, contacts, clip.terrain, clip.path)
    return replace(reference, character=clip.character, mjcf=clip.mjcf)


def _controls(stored: dict[str, Any], frames: int, dofs: int | None) -> Controls:
    targets, initial = _array(stored, "targets", frames - 1, dofs), _typed(stored, "initial", dict)
    widths = zip(State._fields, (3, 4, targets.shape[1], 3, 3, targets.shape[1]), strict=True)
    return Controls(
        State(*(_array(initial, name, 1, width) for name, width in widths)),
        targets,
        PhysicsSettings.parse(_UNSTATED | _typed(stored, "settings", dict), "settings"),
        _typed(stored, "mujoco_version", str),
        _typed(stored, "fingerprint", str),
    )


def _typed(stored: Any, key: str, kind: Any) -> Any:
    if not isinstance(stored, dict) or key not in stored:
        raise InputError(f"{key} is missing.")
    if not isinstance(stored[key], int | float if kind is float else kind):
        raise InputError(f"{key} should be {kind.__name__}, not {stored[key]!r:.40}.")
    return stored[key]


def _array(stored: dict[str, Any], key: str, *shape: int | None) -> np.ndarray:
    """None in `shape` allows any size."""
    array = _typed(stored, key, np.ndarray)
    sizes = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in sizes):
        raise InputError(f"{key} has shape {array.shape}, which does not fit the clip.")
    if array.dtype.kind != "f" or not np.isfinite(array).all():
        raise InputError(f"{key} should hold finite real numbers.")
    return array.astype(np.float64)
