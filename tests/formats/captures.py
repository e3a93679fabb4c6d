"""Motions and BVH files for the tests, whose BVH text owes nothing to our writer."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from parc_lib.character.kinematics import dofs_to_rotations
from parc_lib.character.mjcf import humanoid
from parc_lib.motion.casting import with_character
from parc_lib.motion.clip import Clip
from parc_lib.terrain.heightfield import Terrain

# Hips, spine, chest, neck, head; then collar, upper arm, forearm, hand, thigh, shin, foot, toe.
RIGS = {
    "mixamo": "mixamorig:Hips mixamorig:Spine mixamorig:Spine2 mixamorig:Neck mixamorig:Head "
    "mixamorig:{S}Shoulder mixamorig:{S}Arm mixamorig:{S}ForeArm mixamorig:{S}Hand "
    "mixamorig:{S}UpLeg mixamorig:{S}Leg mixamorig:{S}Foot mixamorig:{S}ToeBase",
    "motionbuilder": "Character1_Hips Character1_Spine Character1_Spine1 Character1_Neck "
    "Character1_Head Character1_{S}Shoulder Character1_{S}Arm Character1_{S}ForeArm "
    "Character1_{S}Hand Character1_{S}UpLeg Character1_{S}Leg Character1_{S}Foot "
    "Character1_{S}ToeBase",
    "daz": "hip abdomen chest neck head {l}Collar {l}Shldr {l}ForeArm {l}Hand {l}Thigh {l}Shin "
    "{l}Foot {l}Toe",
    "daz genesis 8": "hip abdomenLower chestUpper neckLower head {l}Collar {l}ShldrBend "
    "{l}ForearmBend {l}Hand {l}ThighBend {l}Shin {l}Foot {l}Toe",
    "iclone": "CC_Base_Hip CC_Base_Waist CC_Base_Spine02 CC_Base_NeckTwist01 CC_Base_Head "
    "CC_Base_{L}_Clavicle CC_Base_{L}_Upperarm CC_Base_{L}_Forearm CC_Base_{L}_Hand "
    "CC_Base_{L}_Thigh CC_Base_{L}_Calf CC_Base_{L}_Foot CC_Base_{L}_ToeBase",
    "xsens": "Hips Chest Chest4 Neck Head {S}Collar {S}Shoulder {S}Elbow {S}Wrist {S}Hip {S}Knee "
    "{S}Ankle {S}Toe",
    "rokoko": "Hips Spine1 Spine4 Neck Head {S}Shoulder {S}Arm {S}ForeArm {S}Hand {S}Thigh "
    "{S}Shin {S}Foot {S}Toe",
    "blender": "spine spine.001 spine.003 spine.004 spine.006 shoulder.{L} upper_arm.{L} "
    "forearm.{L} hand.{L} thigh.{L} shin.{L} foot.{L} toe.{L}",
    "cmu": "root lowerback thorax lowerneck head {l}clavicle {l}humerus {l}radius {l}wrist "
    "{l}femur {l}tibia {l}foot {l}toes",
    "nameless": "b0 b1 b2 b3 b4 b5{n} b6{n} b7{n} b8{n} b9{n} b10{n} b11{n} b12{n}",
}
_TRUNK = [(0, 0, 0), (0, 0, 0.12), (0, 0, 0.22), (0, 0, 0.2), (0, 0, 0.1)]
_ARM = [(0, 0.03, 0.14), (0, 0.15, 0), (0, 0.3, 0), (0, 0.26, 0)]
_LEG = [(0, 0.1, -0.05), (0, 0, -0.45), (0, 0, -0.44), (0.14, 0, -0.06)]
_TIPS = {4: (0, 0, 0.18), 8: (0, 0.16, 0), 12: (0.06, 0, 0)}
_TIPS |= {16: (0, -0.16, 0), 20: (0.06, 0, 0)}
_OFFSETS = np.array([*_TRUNK, *_ARM, *_LEG, *np.multiply([*_ARM, *_LEG], [1, -1, 1])], float)
_PARENTS = [-1, 0, 1, 2, 3, 2, 5, 6, 7, 0, 9, 10, 11, 2, 13, 14, 15, 0, 17, 18, 19]
_KINDS = {"upper_arm": 6, "lower_arm": 7, "hand": 8, "thigh": 9, "shin": 10, "foot": 11}
JOINTS = {
    f"{side}_{kind}": joint + shift
    for side, shift in (("left", 0), ("right", 8))
    for kind, joint in _KINDS.items()
}
_FILE_AXES = {"z": np.eye(3), "y": np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])}
_FILE_AXES |= {"x": np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]])}


def names_of(rig):
    words = RIGS[rig].split()
    sides = ({"S": "Left", "L": "L", "l": "l", "n": 7}, {"S": "Right", "L": "R", "l": "r", "n": 3})
    return words[:5] + [word.format(**side) for side in sides for word in words[5:]]


@dataclass
class Take:
    """A person, in metres with z up. `turns` are each joint's, in the world, from a T-pose."""

    pos: np.ndarray
    turns: list
    fps: float

    @classmethod
    def of(cls, local, fps, ankle_track):
        turns, pos = [], np.zeros((len(ankle_track), len(_PARENTS), 3))
        for joint, parent in enumerate(_PARENTS):
            turn = Rotation.from_rotvec(local[joint])
            turns.append(turns[parent] * turn if joint else turn)
            if joint:
                pos[:, joint] = pos[:, parent] + turns[parent].apply(_OFFSETS[joint])
        return cls(pos - pos[:, 11:12] + ankle_track[:, None], turns, fps)

    def as_bvh(self, rig="mixamo", order="ZXY", scale=100, up="y", rest_seed=None, without=()):
        """With `rest_seed`, the zero pose is a random tangle, as in files of bone-aligned axes."""
        axes, names, columns = Rotation.from_matrix(_FILE_AXES[up]), names_of(rig), []
        tangle = Rotation.random(len(names), rng=rest_seed)
        rest = [axes if rest_seed is None else tangle[joint] for joint in range(len(names))]
        world = [axes * turn * own.inv() for turn, own in zip(self.turns, rest, strict=True)]

        def offset(parent, vector):
            return "OFFSET {:.6f} {:.6f} {:.6f}".format(*scale * rest[parent].apply(vector))

        def lines(joint):
            parent, channels = _PARENTS[joint], [f"{axis}rotation" for axis in order]
            if not joint:
                channels = ["Xposition", "Yposition", "Zposition", *channels]
                columns.append(scale * axes.apply(self.pos[:, 0]))
            local = world[parent].inv() * world[joint] if joint else world[0]
            columns.append(local.as_euler(order, degrees=True, suppress_warnings=True))
            yield from (f"{'JOINT' if joint else 'ROOT'} {names[joint]}", "{")
            yield offset(parent, _OFFSETS[joint])
            yield f"CHANNELS {len(channels)} {' '.join(channels)}"
            for child, its_parent in enumerate(_PARENTS):
                if its_parent == joint and child not in without:
                    yield from lines(child)
            if joint in _TIPS:
                yield from ("End Site", "{", offset(joint, _TIPS[joint]), "}")
            yield "}"

        head = ["HIERARCHY", *lines(0), "MOTION", f"Frames: {len(self.pos)}"]
        rows = (" ".join(f"{value:.5f}" for value in row) for row in np.hstack(columns))
        return "\n".join([*head, f"Frame Time: {1 / self.fps:.6f}", *rows, ""])

    def as_acclaim(self):
        """ASF and AMC text as CMU's: y up, in 0.45ths of an inch, about axes of each bone's own."""
        up, names, scale = Rotation.from_matrix(_FILE_AXES["y"]), names_of("cmu"), 0.45 / 0.0254
        world, own = [up * turn * up.inv() for turn in self.turns], Rotation.random(21, rng=0)
        root = [scale * up.apply(self.pos[:, 0]), world[0].as_euler("xyz", degrees=True)]
        bones, tree, tracks = [], [], {"root": np.hstack(root)}

        def add(name, parent, span, axes, dof=""):
            angles = "{} {} {}".format(*axes.as_euler("xyz", degrees=True))
            direction = "{} {} {}".format(*up.apply(span) / np.linalg.norm(span))
            bones.extend(["begin", f"name {name}", f"direction {direction}", dof])
            bones.extend([f"length {scale * np.linalg.norm(span)}", f"axis {angles} XYZ", "end"])
            tree.append(f"{parent} {name}")

        for joint, parent in list(enumerate(_PARENTS))[1:]:
            above = names[parent]
            if parent != joint - 1 or not parent:  # a bone has one end, so a branch needs a link
                start = _OFFSETS[parent + 1] * (parent > 0)
                add(above := f"link{joint}", names[parent], _OFFSETS[joint] - start, own[0])
            span = _TIPS[joint] if joint in _TIPS else _OFFSETS[joint + 1]
            add(names[joint], above, span, own[joint], "dof rx ry rz")
            local = own[joint].inv() * world[parent].inv() * world[joint] * own[joint]
            tracks[names[joint]] = local.as_euler("xyz", degrees=True)
        asf = [":units", "length 0.45", ":root", "order TX TY TZ RX RY RZ", ":bonedata", *bones]
        amc = [":FULLY-SPECIFIED", ":DEGREES"]
        for frame in range(len(self.pos)):
            amc.append(str(frame + 1))
            amc += [" ".join([n, *(f"{v:.5f}" for v in t[frame])]) for n, t in tracks.items()]
        return "\n".join([*asf, ":hierarchy", "begin", *tree, "end", ""]), "\n".join([*amc, ""])

    def save_acclaim(self, amc, asf_name="07.asf"):
        for file, text in zip((amc.with_name(asf_name), amc), self.as_acclaim(), strict=True):
            file.write_text(text)
        return amc


def squatting(fps=30, seconds=1.0):
    """Both feet stay flat in one place while the knees bend; the left arm is the busier one."""
    wave = np.sin(np.pi * np.arange(round(fps * seconds) + 1) / fps / seconds)[:, None] ** 2
    local = np.zeros((len(_PARENTS), len(wave), 3))
    local[0] = [0, 0, 0.6]
    local[1] = wave * [0, 0.3, 0.2]
    for thigh in (9, 17):
        local[thigh : thigh + 3] = np.multiply.outer([-1, 1.7, -0.7], (0.1 + wave) * [0, 1, 0])
    local[6], local[7] = [-1.1, 0, 0] + wave * [0.8, 0, -0.7], (0.4 + wave) * [0, 0, -1]
    local[14], local[15] = [1.2, 0, 0], [0, 0, 0.4]
    return Take.of(local, fps, np.tile([1.0, 2.0, 0.06], (len(wave), 1)))


def turning_and_rolling(character=None, frames=61):
    """Two somersaults and a turn and a half, through gimbal lock, with every joint moving."""
    character, share = character or humanoid(), np.linspace(0, 1, frames)[:, None]
    root_rot = Rotation.from_euler("ZYX", share * np.pi * [3, 4, 0.5]).as_quat()
    low, high = character.dof_limits.T
    swing = np.sin(7 * share + np.arange(character.num_dofs))
    joint_rot = dofs_to_rotations(character, (low + high) / 2 + 0.35 * (high - low) * swing)
    terrain = Terrain(np.arange(12.0).reshape(4, 3) / 10, 0.5, (1.0, -2.0))
    root_pos = [1, -2, 1.5] + share * [3, 1.5, 0.5]
    return with_character(Clip(root_pos, root_rot, joint_rot, 30, terrain=terrain), character)


def unrecognisable():
    """A nameless rig whose arms differ too much to be taken for a pair."""
    return re.sub(r"(JOINT b77\n{\nOFFSET).*", r"\1 0 0 -70", squatting().as_bvh("nameless"))
