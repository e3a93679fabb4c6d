"""A written rig played by a reader that shares no code with ours, and measured on its skin."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from parc_lib.character.mjcf import humanoid
from parc_lib.terrain.distance import signed_distance

REAL_RIGS = (
    "cesium/CesiumMan.glb",
    "mesh2motion/human-male.glb",
    "quaternius/AnimationLibrary_Godot_Standard.gltf",
)
ENDS = "left_foot", "right_foot", "left_hand", "right_hand"
Z_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_FAR = 0.08  # m, beyond which a gap is not measured
_TOUCHING = 0.01  # m above a hand's or foot's nearest vertex


class _Object(dict):
    def __getattr__(self, key):
        return self.get(key, {"children": [], "byteOffset": 0}.get(key))


def opened(file):
    """A .glb's JSON, with its keys as attributes, and its buffer."""
    data = Path(file).read_bytes()
    end = 20 + int.from_bytes(data[12:16], "little")
    return json.loads(data[20:end], object_hook=_Object), data[end + 8 :]


class Played:
    """Its first animation, or the one named. `world` is (frames, nodes, 4, 4), with z up."""

    def __init__(self, file, take=None, metres=1.0):
        self.gltf, self._buffer = opened(file)
        gltf = self.gltf
        self.take = next(one for one in gltf.animations if take in (None, one.name))
        self.names = [node.name for node in gltf.nodes]
        self.times = max((self.array(one.input)[:, 0] for one in self.take.samplers), key=len)
        self.keys = {
            (one.target.node, one.target.path): self.array(self.take.samplers[one.sampler].output)
            for one in self.take.channels
        }
        self.world = np.zeros((len(self.times), len(gltf.nodes), 4, 4))
        self.below = {}
        for top in gltf.scenes[gltf.scene].nodes:
            self._place(top, np.diag([metres] * 3 + [1]) @ Z_UP)

    def array(self, index):
        accessor = self.gltf.accessors[index]
        view, kind = (
            self.gltf.bufferViews[accessor.bufferView],
            np.dtype(_TYPES[accessor.componentType]),
        )
        shape, start = (
            (accessor.count, _WIDTHS[accessor.type]),
            view.byteOffset + accessor.byteOffset,
        )
        strides = view.byteStride or shape[1] * kind.itemsize, kind.itemsize
        return np.array(np.ndarray(shape, kind, self._buffer, start, strides))

    def _place(self, index, above):
        node, local = self.gltf.nodes[index], np.tile(np.eye(4), (len(self.times), 1, 1))

        def track(path, usual):
            rows = self.keys.get((index, path), np.array([getattr(node, path) or usual], float))
            return rows if len(rows) == len(self.times) else rows[:1]

        turn = Rotation.from_quat(track("rotation", [0, 0, 0, 1])).as_matrix()
        local[:, :3, :3] = turn * track("scale", [1, 1, 1])[:, None]
        local[:, :3, 3] = track("translation", [0, 0, 0])
        self.world[:, index] = above @ (np.reshape(node.matrix, (4, 4)).T if node.matrix else local)
        self.below[index] = [index]
        for child in node.children:
            self._place(child, self.world[:, index])
            self.below[index] += self.below[child]

    def places(self, *bones):
        return self.world[..., :3, 3][:, [self.names.index(bone) for bone in bones]]

    def skin(self, bone):
        """(frames, vertices, 3) of those that this bone, or one below it, has most say over."""
        clouds = []
        for node in (one for one in self.gltf.nodes if one.skin is not None):
            skin = self.gltf.skins[node.skin]
            binds = self.array(skin.inverseBindMatrices).reshape(-1, 4, 4).mT
            matrices = self.world[:, skin.joints] @ binds
            for part in self.gltf.meshes[node.mesh].primitives:
                points, joints, weights = (
                    self.array(getattr(part.attributes, name))
                    for name in ("POSITION", "JOINTS_0", "WEIGHTS_0")
                )
                strongest = joints[np.arange(len(joints)), weights.argmax(1)]
                own = np.isin(np.array(skin.joints)[strongest], self.below[self.names.index(bone)])
                points = np.pad(points[own], ((0, 0), (0, 1)), constant_values=1)
                spread = np.zeros((len(points), len(binds)))
                np.add.at(spread, (np.arange(len(points))[:, None], joints[own]), weights[own])
                posed = np.zeros((len(matrices), len(points), 3))
                for joint in np.flatnonzero(spread.any(0)):
                    posed += (spread[:, [joint]] * points) @ matrices[:, joint, :3].mT
                clouds.append(posed)
        return np.concatenate(clouds, axis=1)

    def largest_turn(self):
        """Degrees that any bone turns against its parent from one frame to the next."""
        turns = [rows for (_, path), rows in self.keys.items() if path == "rotation"]
        least = min(abs((rows[1:] * rows[:-1]).sum(1)).min(initial=1) for rows in turns)
        return float(np.degrees(2 * np.arccos(min(least, 1))))


@dataclass
class Flaws:
    gaps: (
        np.ndarray
    )  # m, negative inside: for each hand and foot, in each frame that it is labelled
    slides: np.ndarray  # m/s of its slowest touching vertex, in each step between such frames
    creeps: np.ndarray  # the same for the vertex that is nearest to the terrain
    turn: float  # degrees in a frame


def flaws_of(played, clip, roles):
    """Against the clip's own labels and terrain. `roles` gives each end's bone."""
    gaps, slides, creeps = [], [], []
    for end in ENDS:
        is_down = clip.contacts[:, humanoid().body(end)] > 0.5
        if not is_down.any():
            continue
        points = played.skin(roles[end])[is_down]
        distance = signed_distance(clip.terrain, points, _FAR)
        gaps.append(distance.min(1))
        stays = np.diff(np.flatnonzero(is_down)) == 1
        speeds = np.linalg.norm(np.diff(points, axis=0), axis=-1)[stays] * clip.fps
        between = (distance[1:] + distance[:-1])[stays] / 2
        touches = between < between.min(1, keepdims=True) + _TOUCHING
        slides.append(np.where(touches, speeds, np.inf).min(1))
        creeps.append(speeds[np.arange(len(speeds)), between.argmin(1)])
    return Flaws(*map(np.concatenate, (gaps, slides, creeps)), played.largest_turn())
