"""Add takes to a rig's own file. All that it held stays as it was."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from parc_lib.character.skinned import turn_of
from parc_lib.errors import InputError
from parc_lib.formats.glb_file import OURS, GlbFile
from parc_lib.formats.rigs import blender
from parc_lib.formats.rigs.files import RigFile
from parc_lib.formats.rigs.model import transform_of
from parc_lib.formats.rigs.suffixes import RIG_SUFFIXES
from parc_lib.formats.rigs.takes import notes_on
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import resample
from parc_lib.motion.rigs.poses import RigPoses
from parc_lib.motion.rigs.retarget import retarget_to_rig
from parc_lib.motion.rigs.rig import Rig
from parc_lib.motion.rigs.root_motion import events_of, in_place, root_track
from parc_lib.motion.rigs.settings import RigExportSettings
from parc_lib.storage.limits import MAX_JOINT_FRAMES
from parc_lib.storage.whole import write_text_whole, write_whole

_AT_ONCE = 500  # frames
_UNMOVED = 1e-5  # m


def export_on_rig(
    clips: Clip | Mapping[str, Clip],
    rig: Rig,
    path: str | Path,
    settings: RigExportSettings | None = None,
) -> list[dict[str, Any]]:
    """One take for each clip, by name. A lone clip is named after `path`.

    Returns each take's `name`, `frames`, `fps`, `root_motion`, `events` and `not_kept`.
    """
    path, settings = Path(path), settings or RigExportSettings()
    mode = settings.root_motion
    clips = {path.stem: clips} if isinstance(clips, Clip) else clips
    if not clips:
        raise InputError(f"There is no clip to write to {path}.")
    suffix = check_target(rig, path)
    if mode == "root" and rig.root is None:
        rig = _with_root(rig)
    elif mode == "auto":
        mode = "hips" if rig.root is None else "root"
    file, added, reports, takes = GlbFile(rig.glb), list[Any](), list[dict[str, Any]](), {}
    kept = [
        one
        for one in file.tree.get("animations", [])
        if not (one.get("name") in clips and notes_on(one))
    ]
    for name, clip in clips.items():
        while name in [one.get("name") for one in kept + added]:
            name += " (PARC)"
        if suffix == ".fbx":  # which has one rate for all
            clip = resample(clip, next(iter(clips.values())).fps)
        if clip.num_frames * len(rig.owners) > MAX_JOINT_FRAMES:
            raise InputError(
                f"{name} would have over {MAX_JOINT_FRAMES:,} nodes × frames, the limit."
            )
        motion = retarget_to_rig(clip, rig)
        poses = in_place(motion) if mode == "in-place" else motion.poses
        root = root_track(motion) @ np.linalg.inv(rig.home) if mode == "root" else None
        notes = {"fps": clip.fps, "metres_per_unit": rig.metres_per_unit, "root_motion": mode}
        extras = {OURS: notes, "events": (events := events_of(motion))}
        tracks = _tracks(file, poses, root)
        added.append({"name": name, **file.animation(clip.fps, tracks), "extras": extras})
        takes[name] = tracks
        report = {"name": name, "frames": len(poses), "fps": clip.fps, "root_motion": mode}
        reports.append(report | {"events": events, "not_kept": motion.lost})
    file.tree["animations"] = added + kept  # programs play the first
    if suffix == ".fbx":
        data = blender.fbx_of(rig, file, takes, reports[0]["fps"])
    else:
        data = file.embedded() if suffix == ".gltf" else file.packed()
    with write_whole(path) as stream:
        stream.write(data)
    return reports


def save_events(takes: list[dict[str, Any]], path: Path) -> None:
    """Of what `export_on_rig` returned, as JSON by take."""
    write_text_whole(path, json.dumps({one["name"]: one["events"] for one in takes}, indent=1))


def check_target(rig: Rig, path: Path) -> str:
    """Its suffix, unless it is sure to fail."""
    if (suffix := path.suffix.lower()) not in RIG_SUFFIXES:
        raise InputError(f"{path} should end in {' or '.join(RIG_SUFFIXES)}, to hold a rig.")
    if suffix == ".vrm" and not rig.model.declared_roles:
        raise InputError(f"{path} would be no VRM, since the rig {rig.name} is none. Write a .glb.")
    if suffix == ".fbx":
        blender.command()
        if path.is_file() and path.read_bytes() in rig.files.values():
            raise InputError(
                f"{path} is the rig itself, which Blender would rewrite. Name another."
            )
    return suffix


def _tracks(
    file: GlbFile, poses: RigPoses, root: np.ndarray | None
) -> list[tuple[int, str, np.ndarray]]:
    """Every bone's rotation, and the places of those that leave theirs."""
    rig, model = poses.rig, poses.rig.model
    nodes = np.union1d(model.bones, np.flatnonzero(rig.owners >= 0))
    places, turns, parents = [], [], np.array(model.parents)[nodes]
    for first in range(0, len(poses), _AT_ONCE):
        part = np.s_[first : first + _AT_ONCE]
        world = poses[part].nodes(None if root is None else root[part])
        top = np.broadcast_to(rig.from_file, (len(world), 1, 4, 4))
        local = np.linalg.solve(np.concatenate([world, top], axis=1)[:, parents], world[:, nodes])
        places.append(local[..., :3, 3])
        turns.append(turn_of(local[..., :3, :3] / model.scale[nodes, None]))
    tracks = []
    for node, place, turn in zip(
        nodes.tolist(),
        *(np.concatenate(one).swapaxes(0, 1) for one in (places, turns)),
        strict=True,
    ):
        own = file.tree["nodes"][node]
        if "matrix" in own:  # which glTF forbids on a node that is animated
            parts = (one.tolist() for one in transform_of(own))
            own |= zip(("translation", "rotation", "scale"), parts, strict=True)
            del own["matrix"]
        tracks.append((node, "rotation", turn))
        metres = rig.metres_per_unit * abs(model.world[node, :3, :3] / model.scale[node]).max()
        if metres * abs(place - model.translation[node]).max() > _UNMOVED or node == rig.root:
            tracks.append((node, "translation", place))
    return tracks


def _with_root(rig: Rig) -> Rig:
    """A bone `root` above its topmost ones. It adds no turn, so its other takes play as before."""
    file, model = GlbFile(rig.glb), rig.model
    tree, above = file.tree, model.parents[model.names.index(rig.roles["pelvis"])]
    holders = [(scene, "nodes") for scene in tree.get("scenes", [])]
    holders = holders if above < 0 else [(tree["nodes"][above], "children")]
    lines = ([bone, *model.ancestors(bone)] for bone in model.bones)
    tops = sorted({node for line in lines for node in line if model.parents[node] == above})
    root = file.add(
        "nodes", name="root" if "root" not in model.names else "root_motion", children=tops
    )
    for holder, key in holders:
        if set(tops) & set(holder.get(key, [])):
            holder[key] = [node for node in holder[key] if node not in tops] + [root]
    for number in np.unique(model.slot_skins[model.slot_skins >= 0]).tolist():
        skin, slots = tree["skins"][number], np.flatnonzero(model.slot_skins == number)
        first = min(slots, key=lambda slot: len(model.ancestors(model.slot_nodes[slot])))
        placing = model.world[model.slot_nodes[first]] @ model.inverse_binds[first]
        unbind = placing if above < 0 else np.linalg.solve(model.world[above], placing)
        unbind[3] = [0, 0, 0, 1]
        matrices = np.vstack([model.inverse_binds[slots], unbind[None]]).mT.reshape(-1, 16)
        skin |= {"joints": [*skin["joints"], root], "inverseBindMatrices": file.accessor(matrices)}
        if skin.get("skeleton") != above:
            skin.pop("skeleton", None)
    return RigFile.of(file, rig.name, rig.settings.skin).rig(rig.settings)
