"""Read an AMC file's motion on its ASF skeleton, in inches and the skeleton's own axes."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from parc_lib.character import rotations
from parc_lib.errors import InputError
from parc_lib.formats import asf_reader
from parc_lib.formats.asf_reader import DEGREE, ROOT, Row, Skeleton, rows_of, turned
from parc_lib.formats.capture_text import check_frame_count, number
from parc_lib.motion.retargeting.capture import Capture, tip_name
from parc_lib.storage.limits import FRAME_RATES, MAX_CAPTURE_BYTES, MAX_JOINTS
from parc_lib.storage.text import check_file_size, pieces_of, text_of

USUAL_FPS = 120.0  # of most of CMU's takes

_FRAME = re.compile(r"[0-9]{1,18}")
_FRAME_LINE = re.compile(r"\n[ \t]*[0-9]+[ \t]*(?=\n)")


@dataclass
class _Header:
    angle_unit: float  # in radians
    fps: float = USUAL_FPS
    is_full: bool = False  # no frame leaves out a bone that has not moved


def read(path: Path) -> Capture:
    check_file_size(path, MAX_CAPTURE_BYTES)
    file = asf_reader.skeleton_beside(path)
    skeleton = asf_reader.read(file)
    check_frame_count(_count_frames(path), len(skeleton.bones))  # before they are held
    return read_capture(text_of(path, MAX_CAPTURE_BYTES), skeleton, file.name)


def read_capture(text: str, skeleton: Skeleton, skeleton_name: str) -> Capture:
    header, rows = _header(rows_of(text), skeleton)
    table = _table(rows, skeleton, skeleton_name, header.is_full)
    return _posed(skeleton, table, header)


def _count_frames(path: Path) -> int:
    frames, unfinished = 0, "\n"
    for piece in pieces_of(path):
        text = unfinished + piece
        frames += len(_FRAME_LINE.findall(text))
        unfinished = text[text.rfind("\n") :][:100]
    return frames


def _header(rows: Iterator[Row], skeleton: Skeleton) -> tuple[_Header, Iterator[Row]]:
    """Also the rows from the first frame's number on."""
    header = _Header(skeleton.angle_unit)
    for line, words in rows:
        keyword = words[0].upper()
        if _is_frame(words):
            return header, chain([(line, words)], rows)
        if not keyword.startswith(":"):
            raise InputError(
                f"Line {line} has {words[0]!r:.30} before any frame's number, so it is not AMC."
            )
        if keyword == ":FULLY-SPECIFIED":
            header.is_full = True
        elif keyword in (":DEGREES", ":RADIANS"):
            header.angle_unit = DEGREE if keyword == ":DEGREES" else 1.0
        elif keyword == ":SAMPLES-PER-SECOND":
            header.fps = number(" ".join(words[1:]), line)
            if not FRAME_RATES[0] <= header.fps <= FRAME_RATES[1]:
                least, most = FRAME_RATES
                raise InputError(f"Line {line} should give a rate from {least:g} to {most:,g}.")
    raise InputError("It holds no frames.")


def _is_frame(words: list[str]) -> bool:
    return len(words) == 1 and bool(_FRAME.fullmatch(words[0]))


def _frames(rows: Iterator[Row]) -> Iterator[tuple[int, dict[str, Row]]]:
    """The line at which each starts, and each bone's row."""
    start, (word,) = next(rows)
    count, frame = int(word), dict[str, Row]()
    for line, words in rows:
        if _is_frame(words):
            yield start, frame
            if int(words[0]) != count + 1:
                raise InputError(f"Line {line} starts frame {words[0]}, after frame {count}.")
            start, count, frame = line, count + 1, {}
        elif frame.setdefault(words[0][:200].casefold(), (line, words))[0] != line:
            raise InputError(f"Line {line} gives {words[0]!r:.30} a second time in frame {count}.")
        elif len(frame) > MAX_JOINTS:  # so one of them is unknown, which the caller reports
            break
    yield start, frame


def _table(rows: Iterator[Row], skeleton: Skeleton, name: str, is_full: bool) -> np.ndarray:
    """(frames, every bone's dofs). A bone that a frame leaves out stays as it was."""
    columns, width = {}, 0
    for bone in skeleton.bones:
        columns[bone.name.casefold()] = range(width, width + len(bone.dofs))
        width += len(bone.dofs)
    values, pose = array("d"), [0.0] * width
    needed = {ROOT} if skeleton.bones[0].dofs else set()
    for count, (start, frame) in enumerate(_frames(rows), 1):
        for key, (line, (bone_name, *words)) in frame.items():
            if (own := columns.get(key)) is None:
                raise InputError(f"Line {line} has {bone_name!r:.30}, which is no bone of {name}.")
            if len(words) != len(own):
                raise InputError(
                    f"Line {line} has {len(words)} numbers for {bone_name:.30}, "
                    f"but {name} gives it {len(own)}."
                )
            pose[own.start : own.stop] = [number(word, line) for word in words]
        if lacking := needed - frame.keys():
            raise InputError(f"The frame at line {start} is cut short: it lacks {min(lacking)}.")
        if is_full and count > 1 and (late := frame.keys() - needed):
            raise InputError(f"The frame at line {start} has {min(late)}, which the first lacks.")
        needed = set(frame) if is_full else set()
        check_frame_count(count, len(skeleton.bones))
        values.extend(pose)
    return np.frombuffer(values).reshape(count, width)


def _posed(skeleton: Skeleton, table: np.ndarray, header: _Header) -> Capture:
    """A joint at the start of each bone, and a tip at the end of each that has no child."""
    bones = skeleton.bones
    ends = [index for index in range(len(bones)) if index not in skeleton.parents]
    parents = (*skeleton.parents, *ends)
    offsets = np.array([skeleton.position, *(bones[parent].span for parent in parents[1:])])
    pos, rot = np.empty((len(table), len(parents), 3)), np.empty((len(table), len(parents), 4))
    tables = np.split(table, np.cumsum([len(bone.dofs) for bone in bones]), axis=1)
    for index, (bone, values) in enumerate(zip(bones, tables, strict=False)):
        turns = [column for column, dof in enumerate(bone.dofs) if dof[0] == "r"]
        turn = turned(header.angle_unit * values[:, turns], [bone.dofs[one][1] for one in turns])
        turn = rotations.multiply(bone.axes, rotations.multiply(turn, rotations.inverse(bone.axes)))
        place = np.tile(np.zeros(3) if index else skeleton.position, (len(table), 1))
        for column, dof in enumerate(bone.dofs):
            if dof[0] == "t":  # "l", a stretch, is left out
                place[:, "xyz".index(dof[1])] = values[:, column]
        if index:
            above = rot[:, parents[index]]
            place = offsets[index] + rotations.rotate(bone.axes, place)
            place = pos[:, parents[index]] + rotations.rotate(above, place)
            turn = rotations.multiply(above, turn)
        pos[:, index], rot[:, index] = place, turn
    tips = slice(len(bones), None)
    rot[:, tips] = rot[:, ends]
    pos[:, tips] = pos[:, ends] + rotations.rotate(rot[:, ends], offsets[tips])
    names = (*(bone.name for bone in bones), *(tip_name(bones[end].name) for end in ends))
    is_tip = (False,) * len(bones) + (True,) * len(ends)
    inch = skeleton.per_inch
    return Capture(names, parents, is_tip, offsets / inch, pos / inch, rot, header.fps)
