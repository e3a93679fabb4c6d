"""A small robot with all that a layout could get wrong, and what MuJoCo says about it."""

import tempfile
from functools import cache
from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from parc_lib.character.mjcf import load_character
from parc_lib.motion.casting import with_character
from parc_lib.motion.clip import Clip

# Its right leg comes first, and each knee has a `ref`, is off its body's origin and passes 180°.
_LEG = """
<body name="{0}_thigh" pos="0 {1} -.1" quat=".99 0 .1 0">
  <joint name="{0}_hip_y" axis="0 1 0" range="-2.6 2.6"/>
  <joint name="{0}_hip_x" axis="1 0 0" range="-2.6 2.6" ref=".2"/>
  <joint name="{0}_hip_z" axis="0 0 1" range="-1.2 1.2"/>
  <geom type="capsule" fromto="0 0 0 0 0 -.3" size=".04"/>
  <body name="{0}_shin" pos="0 0 -.35">
    <joint name="{0}_knee" axis="0 1 0" pos=".02 0 .03" range="0 4" ref=".3"/>
    <geom type="capsule" fromto="0 0 0 0 0 -.3" size=".04"/>
    <body name="{0}_foot" pos="0 0 -.35">
      <joint name="{0}_ankle_y" axis="0 1 0" range="-1 1"/>
      <joint name="{0}_ankle_x" axis="1 0 0" range="-2 2"/>
      <geom type="box" pos=".04 0 -.02" size=".1 .04 .02"/>
</body></body></body>"""
MJCF = f"""<mujoco model="strider"><compiler angle="radian"/><worldbody>
<body name="pelvis" pos="0 0 .85"><freejoint/><geom size=".1"/>
{_LEG.format("right", -0.1)}{_LEG.format("left", 0.1)}
<body name="torso" pos="0 0 .1"><joint name="waist" axis="0 0 1" range="-2 2"/>
  <geom type="capsule" fromto="0 0 0 0 0 .3" size=".08"/>
  <body name="head" pos="0 0 .45"><geom size=".08"/></body>
</body></body></worldbody></mujoco>"""
MODEL = mujoco.MjModel.from_xml_string(MJCF)
JOINTS = [MODEL.joint(joint).name for joint in range(1, MODEL.njnt)]


@cache
def character(text=MJCF):
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "robot.xml")).write_text(text)
        return load_character(file)


def qpos(frames=60, fps=30, model=MODEL):
    """Each hinge swings through most of its range, while the root turns right round."""
    time = np.arange(frames)[:, None] / fps
    low, high = model.jnt_range[1:].T
    swing = np.sin(3 * time + np.arange(len(low)))
    turn = Rotation.from_euler("xyz", [0.2, -0.1, 0.5] + time * [0, 0.1, 4])
    root = [1, 2, 0.9] + time * [1.5, -0.5, 0.1]
    return np.hstack(
        [root, turn.as_quat(scalar_first=True), (low + high + 0.9 * (high - low) * swing) / 2]
    )


def states(rows, model=MODEL):
    data = mujoco.MjData(model)
    for row in rows:
        data.qpos = row
        mujoco.mj_kinematics(model, data)
        yield data


def bodies(rows, field="xpos", model=MODEL):
    return np.array([getattr(data, field)[1:].copy() for data in states(rows, model)])


def joint_places(rows, model=MODEL):
    """Where a `Character` has its bodies: at their joints, if they have any."""
    first, has_joint = model.body_jntadr[1:], model.body_jntnum[1:, None] > 0
    return np.array(
        [np.where(has_joint, d.xanchor[first], d.xpos[1:]) for d in states(rows, model)]
    )


def clip(frames=60, fps=30):
    """Of `qpos`, made from MuJoCo's world rotations and so with no help from a layout's reader."""
    rows = qpos(frames, fps)
    world = [Rotation.from_quat(q, scalar_first=True) for q in bodies(rows, "xquat").swapaxes(0, 1)]
    rests = Rotation.from_quat(MODEL.body_quat[1:], scalar_first=True)
    local = [
        ((world[parent - 1] * rests[body]).inv() * world[body]).as_quat()
        for body, parent in enumerate(MODEL.body_parentid[2:], 1)
    ]
    made = Clip(rows[:, :3], world[0].as_quat(canonical=True), np.stack(local, 1), fps)
    return with_character(made, character())


def as_holosoma(rows):
    """With its joints in reverse."""
    joints = np.hstack([rows[:, :7], rows[:, :6:-1]])
    return {"fps": np.array([50]), "joint_pos": joints, "joint_names": np.array(JOINTS[::-1])}
