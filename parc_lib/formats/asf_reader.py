"""Find and read an ASF file: the Acclaim skeleton that AMC files move."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from parc_lib.character import rotations
from parc_lib.errors import InputError
from parc_lib.formats.capture_text import LARGEST, check_joint_count, number
from parc_lib.motion.clip import UNTURNED
from parc_lib.storage.limits import MAX_ASF_BYTES, MAX_JOINTS
from parc_lib.storage.text import reading, text_of

ROOT = "root"
DEGREE = math.pi / 180
Row = tuple[int, list[str]]  # a line's number and its words

_DOFS = ("tx", "ty", "tz", "rx", "ry", "rz", "l")
_ANGLE_UNITS = {"deg": DEGREE, "rad": 1.0}
_LINE = re.compile(r"([^#\r\n]*)[^\r\n]*(?:\r\n?|\n|\Z)")  # and what comes before its comment
_COMMAS = re.compile(r",(?!\d)")  # before a digit, one is a decimal mark


@dataclass(frozen=True, eq=False)
class Bone:
    name: str
    dofs: tuple[str, ...]
    axes: np.ndarray  # the turn from the world's axes to those of its dofs, at rest
    span: np.ndarray  # from its start to its end, in the world at rest


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Parents come before their children. Lengths are as the file has them."""

    bones: tuple[Bone, ...]
    parents: tuple[int, ...]  # -1 for the root
    position: np.ndarray  # of the root, along any axis for which it has no dof
    per_inch: float
    angle_unit: float  # in radians


@dataclass
class _Block:
    """A section or a bone, whose lines each begin with a keyword."""

    title: str
    rows: dict[str, Row] = field(default_factory=dict)

    def add(self, line: int, words: list[str]) -> None:
        key = words[0].lower()
        if key in self.rows and key.isalpha():
            raise InputError(f"Line {line} gives {key:.30} a second time.")
        self.rows[key] = line, words[1:]

    def row(self, key: str, count: int, default: str = "") -> Row:
        if key not in self.rows and not default:
            raise InputError(f"{self.title} has no {key}.")
        line, words = self.rows.get(key, (0, default.split()))
        if len(words) != count:
            raise InputError(f"Line {line} has {len(words)} values for {key}, which takes {count}.")
        return line, words

    def numbers(self, key: str, count: int, default: str = "") -> np.ndarray:
        line, words = self.row(key, count, default)
        return np.array([number(word, line) for word in words])


def skeleton_beside(amc: Path) -> Path:
    """For `127_23.amc`: `127_23.asf`, else `127.asf`, else the folder's only one."""
    files = sorted(one for one in amc.parent.glob("[!.]*.[aA][sS][fF]") if one.is_file())
    by_name = {file.stem.casefold(): file for file in files}
    names = [amc.stem[: end.start()] for end in re.finditer(r"(?<=.)[-_. ]|$", amc.stem)]
    for name in reversed(names):
        if name.casefold() in by_name:
            return by_name[name.casefold()]
    if len(files) == 1:
        return files[0]
    held = f"{len(files)} .asf files, but none is named like it" if files else "no .asf file"
    raise InputError(f"Its folder has {held}. Put its skeleton there as {names[0]}.asf.")


def read(path: Path) -> Skeleton:
    with reading(path):
        return read_skeleton(text_of(path, MAX_ASF_BYTES))


def read_skeleton(text: str) -> Skeleton:
    sections = _sections(text)
    units, root = (_block(f"Its :{name}", sections.get(name, [])) for name in ("units", "root"))
    line, (angle,) = units.row("angle", 1, "deg")
    if (angle_unit := _ANGLE_UNITS.get(angle.lower()[:3])) is None:
        raise InputError(f"Line {line} should give the angle as deg or rad, not {angle!r:.30}.")
    if (per_inch := units.numbers("length", 1, "1").item()) < 1 / LARGEST:
        raise InputError(f"Line {units.rows['length'][0]} should give a length above 0.")
    if "order" not in root.rows:
        raise InputError("Its :root has no order.")
    line, (order,) = root.row("axis", 1, "XYZ")
    axes = _axes(angle_unit * root.numbers("orientation", 3, "0 0 0"), order, line)
    bones = {ROOT: Bone(ROOT, _dofs(*root.rows["order"]), axes, np.zeros(3))}
    for block in _bone_blocks(sections["bonedata"]):
        bone = _bone(block, angle_unit)
        if bones.setdefault(bone.name.casefold(), bone) is not bone:
            line = block.rows["name"][0]
            raise InputError(f"Line {line} names a second bone {bone.name!r:.30}.")
        check_joint_count(len(bones))
    names, parents = _tree(sections["hierarchy"], bones)
    position = root.numbers("position", 3, "0 0 0")
    return Skeleton(tuple(bones[name] for name in names), parents, position, per_inch, angle_unit)


def rows_of(text: str) -> Iterator[Row]:
    """The lines that hold more than a comment."""
    for line, row in enumerate(_LINE.finditer(_COMMAS.sub(" ", text.rstrip("\x00\x1a"))), 1):
        if words := row[1].split(maxsplit=MAX_JOINTS):
            yield line, words


def turned(angles: np.ndarray, about: Sequence[str]) -> np.ndarray:
    """Radians (..., turns) about fixed axes, the first first: x, y, z make Rz Ry Rx."""
    turn = np.broadcast_to(UNTURNED, (*angles.shape[:-1], 4))
    for column, axis in enumerate(about):
        step = angles[..., column, None] * np.eye(3)["xyz".index(axis)]
        turn = rotations.multiply(rotations.from_exp_map(step), turn)
    return turn


def _sections(text: str) -> dict[str, list[Row]]:
    sections: dict[str, list[Row]] = {}
    rows: list[Row] | None = None
    for line, words in rows_of(text):
        if words[0].startswith(":"):
            rows = sections.setdefault(words[0][1:].lower(), [])
        elif rows is None:
            raise InputError(f"Line {line} is in no section such as :units, so it is not ASF.")
        else:
            rows.append((line, words))
    if not sections:
        raise InputError("It is empty.")
    for name in ("root", "bonedata", "hierarchy"):
        if name not in sections:
            raise InputError(f"It has no :{name}, so it is cut short or is not ASF.")
    return sections


def _block(title: str, rows: list[Row]) -> _Block:
    block = _Block(title)
    for row in rows:
        block.add(*row)
    return block


def _bone_blocks(rows: list[Row]) -> Iterator[_Block]:
    block = None
    for line, words in rows:
        keyword = words[0].lower()
        if block is None:
            if keyword != "begin":
                raise InputError(f"Line {line} has {words[0]!r:.30}, where a bone should begin.")
            block = _Block(f"The bone that begins in line {line}")
        elif keyword == "begin":
            break
        elif keyword == "end":
            yield block
            block = None
        else:
            block.add(line, words)
    if block is not None:
        raise InputError(f"{block.title} has no end.")


def _bone(block: _Block, angle_unit: float) -> Bone:
    _, (name,) = block.row("name", 1)
    span = rotations.normalise(block.numbers("direction", 3)) * block.numbers("length", 1)
    line, (*angles, order) = block.row("axis", 4)
    axes = _axes(angle_unit * np.array([number(word, line) for word in angles]), order, line)
    return Bone(name[:200], _dofs(*block.rows.get("dof", (0, []))), axes, span)


def _axes(angles: np.ndarray, order: str, line: int) -> np.ndarray:
    """`angles` are about x, y and z, whatever the order in which they are applied."""
    if sorted(order := order.lower()) != list("xyz"):
        raise InputError(f"Line {line} should end in an order such as XYZ, not {order!r:.30}.")
    return turned(angles[["xyz".index(axis) for axis in order]], order)


def _dofs(line: int, words: list[str]) -> tuple[str, ...]:
    dofs = tuple(word.lower() for word in words)
    if len(set(dofs) & set(_DOFS)) < len(dofs):
        raise InputError(f"Line {line} should list only {', '.join(_DOFS)}, and none twice.")
    return dofs


def _tree(rows: list[Row], bones: dict[str, Bone]) -> tuple[list[str], tuple[int, ...]]:
    """The keys of `bones` from the root outward, and the place of each one's parent among them."""
    children: dict[str, list[str]] = {name: [] for name in bones}
    placed = {ROOT}
    for line, words in rows:
        parent, *below = names = [word[:200].casefold() for word in words]
        if names in (["begin"], ["end"]):
            continue
        for word, name in zip(words, names, strict=True):
            if name not in bones:
                raise InputError(f"Line {line} has {word!r:.30}, which is not one of its bones.")
        for name in below:
            if name in placed:
                raise InputError(f"Line {line} gives {bones[name].name!r:.30} a second place.")
            placed.add(name)
        children[parent] += below
    names, parents = [ROOT], [-1]
    for index, name in enumerate(names):
        names += children[name]
        parents += [index] * len(children[name])
    if loose := [bone.name for name, bone in bones.items() if name not in names]:
        raise InputError(f"Its :hierarchy does not join {loose[0]!r:.30} to the root.")
    return names, tuple(parents)
