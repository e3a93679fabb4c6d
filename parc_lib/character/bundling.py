"""Make one self-contained MJCF text of a user's model: MJCF with its other files, or URDF.

That text is what clips and projects carry, so a character outlives the files that it came from.
"""

import copy
import html
import os
import re
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import Any

import numpy as np

from parc_lib.character import spec as specs
from parc_lib.character.description import Description, custom, describe, preset_for
from parc_lib.character.meshes import read_meshes
from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_MJCF_BYTES
from parc_lib.storage.text import read_text

_URDF = re.compile(r"\s*(<[?!][^>]*>\s*)*<robot\b")
_INCLUDE = re.compile(r"""<\s*(?:include|model)\b[^<>]*?\bfile\s*=\s*(["'])(.*?)\1""")
_LOCKED_PLAY = 1e-3  # rad either way: it stays a joint, and so keeps its column in a robot's tables
_URDF_COMPILER = {"discardvisual": "false", "fusestatic": "false", "strippath": "false"}
_URDF_COMPILER |= {"balanceinertia": "true", "boundmass": "0.001", "boundinertia": "1e-7"}
_LINK = {"pos": "0 0 0", "mass": "0.001", "diaginertia": "1e-7 1e-7 1e-7"}  # MuJoCo needs some
_PLACEMENT = ("pos", "quat", "childclass")


def bundle(path: Path, description: Description) -> str:
    """A file that needs nothing, and no change, is given back word for word."""
    import mujoco

    written = read_text(path, MAX_MJCF_BYTES)
    text = specs.checked(written, path)
    is_urdf, has_others = bool(_URDF.match(text)), bool(specs.other_file_in(text))
    if has_others and not is_urdf:
        _check_included(text, path)
    with specs.compiling(path):
        if is_urdf:
            spec = _urdf_spec(text, path)
        else:
            open_it = mujoco.MjSpec.from_file if has_others else mujoco.MjSpec.from_string
            spec = open_it(str(path) if has_others else text)
        specs.strip(spec)
        changes = [is_urdf, has_others, _keep_one_free_body(spec, path), read_meshes(spec, path)]
        specs.drop_unread_meshes(spec, path)
        changes.append(describe(spec, description, preset_for(spec.modelname), path))
        if not any(changes) and not any(map(_is_compound, spec.bodies)):
            return written
        spec.compiler.fusestatic |= is_urdf
        spec.meshdir = spec.texturedir = ""
        return _with_simple_joints(spec)


def _check_included(text: str, path: Path) -> None:
    """MuJoCo opens those files itself, and would spend minutes on one that is past a limit."""
    whole, waiting, seen = text, [(text, path)], {path.resolve()}
    while waiting:
        own, including = waiting.pop()
        names = (html.unescape(name).replace("\\", "/") for _, name in _INCLUDE.findall(own))
        for file in (at.parent / name for name in names for at in (path, including)):
            if os.path.isfile(file) and file.resolve() not in seen:  # noqa: PTH113, for any name
                seen.add(file.resolve())
                waiting.append((specs.checked(read_text(file, MAX_MJCF_BYTES), file), file))
                whole = specs.checked(whole + waiting[-1][0], path)


def _urdf_spec(text: str, path: Path) -> Any:
    """Left to itself, MuJoCo drops a URDF's looks and top speeds, and bolts it to the world."""
    import mujoco

    try:
        robot = ET.fromstring(text.strip())
    except ET.ParseError as error:
        raise InputError(f"{path} is not valid URDF: {error}.") from error
    own = robot.find("mujoco/compiler")
    for extension in robot.findall("mujoco"):
        robot.remove(extension)
    folder = {"meshdir": own.get("meshdir", "")} if own is not None else {}
    ET.SubElement(ET.SubElement(robot, "mujoco"), "compiler", _URDF_COMPILER | folder)
    _spell_out_ranges(robot, path)
    spec = mujoco.MjSpec.from_string(ET.tostring(robot, encoding="unicode"))
    for joint in robot.iterfind("joint"):
        limit = joint.find("limit[@velocity]")
        if limit is not None and (speed := float(limit.attrib["velocity"])) > 0:
            spec.add_numeric(name=custom("speed", joint.get("name", "")), data=[speed], size=1)
    return spec


def _spell_out_ranges(robot: ET.Element, path: Path) -> None:
    """MuJoCo frees a joint whose limits are equal, or of which one is left at its default of 0."""
    ranges = {
        limit: (joint.get("name"), float(limit.get("lower", 0)), float(limit.get("upper", 0)))
        for joint in robot.iterfind("joint[@type='revolute']")
        for limit in joint.iterfind("limit")
        if {"lower", "upper"} & set(limit.attrib)
    }
    if all(lower == upper for _, lower, upper in ranges.values()):
        return  # a CAD exporter's blanks
    for limit, (name, lower, upper) in ranges.items():
        if lower > upper:
            raise InputError(f"{path}: the joint '{name}' has its lower limit above its upper.")
        play = _LOCKED_PLAY * (lower == upper)
        limit.attrib |= {"lower": str(lower - play), "upper": str(upper + play)}


def _keep_one_free_body(spec: Any, path: Path) -> bool:
    """Of a scene, the body with the most joints. It is set free, and its sliders are locked."""
    if not (roots := list(spec.worldbody.bodies)):
        raise InputError(f"{path}: a character needs one root body, and there is none.")
    root = max(roots, key=lambda body: len(body.find_all("joint")))
    is_free = [int(joint.type) for joint in root.joints] == [specs.FREE]
    sliders = [joint for joint in root.find_all("joint") if int(joint.type) == specs.SLIDE]
    locked = sliders if is_free else [*root.joints, *(j for j in sliders if j.parent != root)]
    names = {joint.name for joint in locked}
    motors = [one for one in spec.actuators if one.target in names]
    for element in [*motors, *locked, *(body for body in roots if body != root)]:
        spec.delete(element)
    if not is_free:
        root.add_freejoint()
    return not is_free or bool(locked) or len(roots) > 1


def _is_compound(body: Any) -> bool:
    """Whether its joints are neither one joint, nor hinges at right angles through one point."""
    if len(joints := body.joints) < 2:
        return False
    axes = np.array([joint.axis / (np.linalg.norm(joint.axis) or 1) for joint in joints])
    return not (
        all(int(joint.type) == specs.HINGE for joint in joints)
        and np.allclose([joint.pos for joint in joints], joints[0].pos, atol=1e-6)
        and np.allclose(axes @ axes.T, np.eye(len(axes)), atol=1e-4)
    )


def _with_simple_joints(spec: Any) -> str:
    """The text, with each compound joint as a chain of next to weightless links."""
    compound = [body for body in spec.bodies if _is_compound(body)]
    for number, body in enumerate(compound):
        body.name = body.name or f"link{number}"
    names, text = {body.name for body in compound}, str(spec.to_xml())
    if not names:
        return text
    root = ET.fromstring(text)
    for body in [one for one in root.iter("body") if one.get("name") in names]:
        for number, joint in enumerate(body.findall("joint")[:-1], 1):
            inner = copy.copy(body)
            inner.attrib = {k: v for k, v in body.attrib.items() if k not in _PLACEMENT}
            inner.remove(joint)
            body.attrib = body.attrib | {"name": f"{inner.get('name')}_{number}"}
            body[:] = [ET.Element("inertial", _LINK), joint, inner]
            body = inner
    return ET.tostring(root, encoding="unicode")
