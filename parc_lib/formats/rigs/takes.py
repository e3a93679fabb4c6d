"""A glTF's animations, as captures."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skinned import SkinnedModel, matrices_of
from parc_lib.errors import InputError
from parc_lib.formats.glb_file import OURS, GlbFile
from parc_lib.formats.questions import chosen
from parc_lib.formats.rigs.model import distinct
from parc_lib.motion.clip import check_frames
from parc_lib.motion.retargeting.capture import Capture
from parc_lib.motion.retargeting.parts import UnmappedSkeletonError
from parc_lib.motion.rigs.skeleton import bind_pose, capture_of, find_skeleton, tree_of
from parc_lib.storage.limits import FRAME_RATES, MAX_DISTANCE, MAX_JOINT_FRAMES

_PATHS = "translation", "rotation", "scale"
_USUAL_RATES = 30, 24, 25, 60, 50, 120
_SLOWEST_SAMPLED, _FASTEST = 15, 240  # fps; sparser keys were set by hand
_ON_FRAME = 0.02  # of a frame


@dataclass(frozen=True, eq=False)
class Take:
    capture: Capture
    name: str
    roles: dict[str, str]  # those that the skin or a VRM's own list has shown
    metres_per_unit: float | None  # known only of our own, which are in world coordinates


def takes_in(file: GlbFile, model: SkinnedModel) -> dict[str, Any]:
    """By name, the animations that move its bones."""
    takes = file.tree.get("animations", [])
    names, bones = distinct([str(one.get("name", "")) for one in takes], "take"), set(model.bones)
    return {
        name: take
        for name, take in zip(names, takes, strict=True)
        if any(channel["target"].get("node") in bones for channel in take["channels"])
    }


def notes_on(take: Any) -> dict[str, Any]:
    """Ours; empty for an animation that another program made."""
    extras = take.get("extras")
    return dict(extras.get(OURS, {})) if isinstance(extras, dict) else {}


def usual_take(takes: dict[str, Any]) -> str:
    """The only one, or the only one that we added. Empty where someone has to choose."""
    names = [name for name, take in takes.items() if notes_on(take)] or list(takes)
    return names[0] if len(names) == 1 else ""


def read_take(file: GlbFile, model: SkinnedModel, wanted: str, given: dict[str, str]) -> Take:
    """`given` names the bones of any parts."""
    if not (takes := takes_in(file, model)):
        raise InputError(
            "It holds no animation of a skeleton. To put motion on it, give it as --rig."
        )
    name = list(takes)[chosen("take", "takes", list(takes), wanted or usual_take(takes))]
    take, tree, roles = takes[name], tree_of(model, set(model.bones)), dict(model.declared_roles)
    if model.parts:
        try:
            skeleton = find_skeleton(model, given)
            roles = {part: model.names[node] for part, node in skeleton.roles.items()}
            tree = skeleton.tree if skeleton.is_mended else tree
        except UnmappedSkeletonError:  # its motion may yet show them
            pass
    world, fps = _sampled(file, model, take)
    if not abs(world).max() < MAX_DISTANCE:
        raise InputError(f"Its take {name} has a place that is too large, or not a number.")
    capture, _ = capture_of(model, tree, bind_pose(model), world, fps)
    metres = float(notes.get("metres_per_unit", 1)) if (notes := notes_on(take)) else None
    if metres is not None and not 0 < metres < MAX_DISTANCE:
        raise InputError(f"Its take {name} has no usable unit.")
    return Take(capture, name, roles, metres)


def _sampled(file: GlbFile, model: SkinnedModel, take: Any) -> tuple[np.ndarray, float]:
    """World matrices (frames, nodes, 4, 4), and their rate."""
    tracks = [
        (target["node"], target["path"], take["samplers"][channel["sampler"]])
        for channel in take["channels"]
        if "node" in (target := channel["target"]) and target["path"] in _PATHS
    ]
    keys = {one["input"]: file.array(one["input"])[:, 0].astype(float) for *_, one in tracks}
    moments = np.unique(np.concatenate(list(keys.values())))
    stated = notes_on(take).get("fps") or file.tree["asset"].get("extras", {}).get(OURS, {}).get(
        "fps"
    )
    if not FRAME_RATES[0] <= (fps := float(stated or _rate(moments))) <= FRAME_RATES[1]:
        raise InputError(f"Its frame rate, {fps:g}, is out of range.")
    check_frames(frames := int((moments[-1] - moments[0]) * fps + 0.5) + 1)
    if frames * len(model.names) > MAX_JOINT_FRAMES:
        raise InputError(f"It has more than the limit of {MAX_JOINT_FRAMES:,} nodes × frames.")
    times = moments[0] + np.arange(frames) / fps
    values = {path: np.tile(getattr(model, path), (frames, 1, 1)) for path in _PATHS}
    for node, path, sampler in tracks:
        rows, kind = file.array(sampler["output"]).astype(float), sampler.get("interpolation")
        values[path][:, node] = _at(times, keys[sampler["input"]], rows, kind, _ON_FRAME / fps)
    values["rotation"] = rotations.normalise(values["rotation"])
    return model.posed(matrices_of(*values.values())), fps


def _rate(moments: np.ndarray) -> float:
    """The one that its keys were made at. glTF gives only their times."""
    since = moments - moments[0]
    own = (len(since) - 1) / since[-1] if since[-1] else 0
    own = round(own) if abs(own - round(own)) < 0.005 else round(own, 3)
    for rate in [own] * bool(_SLOWEST_SAMPLED <= own <= _FASTEST) + list(_USUAL_RATES):
        if abs(since * rate - np.rint(since * rate)).max() < _ON_FRAME:
            return rate
    return _USUAL_RATES[0]


def _at(
    times: np.ndarray, keys: np.ndarray, rows: np.ndarray, kind: str, early: float
) -> np.ndarray:
    """A step that is only rounded to just after a frame counts for that frame."""
    rows = rows.reshape(len(keys), 3 if kind == "CUBICSPLINE" else 1, -1)
    first = (np.searchsorted(keys, times + early * (kind == "STEP"), "right") - 1).clip(0)
    second = np.minimum(first + 1, len(keys) - 1)
    span = (keys[second] - keys[first])[:, None]
    t = ((times - keys[first])[:, None] / np.maximum(span, 1e-12)).clip(0, 1) * (kind != "STEP")
    a, b = rows[first], rows[second]
    if kind == "CUBICSPLINE":  # each key is a tangent in, a value and a tangent out
        bow = span * t * (1 - t) * ((1 - t) * a[:, 2] - t * b[:, 0])
        return a[:, 1] + t * t * (3 - 2 * t) * (b[:, 1] - a[:, 1]) + bow
    if rows.shape[2] == 4:
        return rotations.slerp(rotations.normalise(a[:, 0]), rotations.normalise(b[:, 0]), t)
    return a[:, 0] + t * (b[:, 0] - a[:, 0])
