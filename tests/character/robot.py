"""A small robot, written as such robots are: hinge chains, tilted links, mesh files and a URDF."""

import xml.etree.ElementTree as ET

import numpy as np
import trimesh

# Name, parent, place, axis, range, torque, and the middle and half extents of its box.
_LEFT = [
    ("l1", "base", (0, 0.07, -0.08), "y", (-2.4, 1.5), 90, None),
    ("l2", "l1", (0, 0.03, -0.02), "x", (-0.4, 1.2), 90, None),
    ("l3", "l2", (0, 0, -0.08), "z", (-1.2, 1.2), 60, ((0, 0, -0.1), (0.04, 0.04, 0.09))),
    ("l4", "l3", (0, 0, -0.22), "y", (0, 2.6), 130, ((0, 0, -0.14), (0.035, 0.035, 0.11))),
    ("l5", "l4", (0, 0, -0.31), "y", (-0.9, 0.7), 50, None),
    ("l6", "l5", (0, 0, -0.01), "x", (-0.4, 0.4), 50, ((0.04, 0, -0.03), (0.1, 0.04, 0.012))),
    ("a1", "top", (0, 0.14, 0.27), "y", (-3, 2), 30, None),
    ("a2", "a1", (0, 0.04, 0), "x", (-0.3, 2.4), 30, None),
    ("a3", "a2", (0, 0, -0.08), "z", (-2, 2), 30, ((0, 0, -0.04), (0.025, 0.025, 0.06))),
    ("a4", "a3", (0, 0, -0.13), "y", (-2.4, 0), 30, ((0, 0, -0.13), (0.025, 0.025, 0.11))),
]
_TRUNK = [
    ("base", None, (0, 0, 0), "", None, 0, ((0, 0, -0.02), (0.06, 0.06, 0.04))),
    ("top", "base", (0, 0, 0.05), "z", (-1.5, 1.5), 80, ((0, 0, 0.2), (0.07, 0.1, 0.16))),
]


def _mirrored(name, parent, place, axis, limits, torque, box):
    parent = parent if parent in ("base", "top") else parent + "b"
    limits = limits if axis == "y" else (-limits[1], -limits[0])
    return name + "b", parent, (place[0], -place[1], place[2]), axis, limits, torque, box


LINKS = [*_TRUNK, *_LEFT, *(_mirrored(*link) for link in _LEFT)]


def _words(numbers):
    return " ".join(map(str, numbers))


def write_robot(folder):
    """Its names say nothing, and its meshes lie in a ROS package, in millimetres."""
    (meshes := folder / "tin" / "meshes").mkdir(parents=True)
    (folder / "tin" / "urdf").mkdir()
    robot = ET.Element("robot", name="tin")
    for name, parent, place, axis, limits, torque, box in LINKS:
        link = ET.SubElement(robot, "link", name=name)
        middle, half = box or ((0, 0, 0), (0.03,) * 3)
        mass = max(7000 * np.prod(half), 0.4)
        inertial = ET.SubElement(link, "inertial")
        ET.SubElement(inertial, "origin", xyz=_words(middle))
        ET.SubElement(inertial, "mass", value=str(mass))
        xx, yy, zz = map(str, mass / 3 * (np.square(half).sum() - np.square(half)))
        ET.SubElement(inertial, "inertia", ixx=xx, iyy=yy, izz=zz, ixy="0", ixz="0", iyz="0")
        trimesh.creation.box(2000 * np.array(half)).export(meshes / f"{name}.stl")
        for kind in ("visual", "collision")[: 1 + bool(box)]:
            ET.SubElement(part := ET.SubElement(link, kind), "origin", xyz=_words(middle))
            file = f"package://tin/meshes/{name}.stl"
            ET.SubElement(ET.SubElement(part, "geometry"), "mesh", filename=file, scale="1e-3 " * 3)
        if parent:
            joint = ET.SubElement(robot, "joint", name=f"{name}_joint", type="revolute")
            ET.SubElement(joint, "parent", link=parent)
            ET.SubElement(joint, "child", link=name)
            ET.SubElement(joint, "origin", xyz=_words(place))
            ET.SubElement(joint, "axis", xyz=_words(int(axis == one) for one in "xyz"))
            lower, upper = map(str, limits)
            ET.SubElement(
                joint, "limit", lower=lower, upper=upper, effort=str(torque), velocity="25"
            )
    ET.ElementTree(robot).write(file := folder / "tin" / "urdf" / "tin.urdf")
    return file
