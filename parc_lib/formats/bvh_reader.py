"""Read a BVH file's own skeleton and motion, in its own unit and axes."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from parc_lib.character import rotations
from parc_lib.errors import InputError
from parc_lib.formats.capture_text import LARGEST, check_frame_count, check_joint_count, number
from parc_lib.motion.clip import UNTURNED
from parc_lib.motion.retargeting.capture import Capture, tip_name
from parc_lib.storage.limits import MAX_CAPTURE_BYTES
from parc_lib.storage.text import PIECE, check_file_size, pieces_of, text_of

_BLOCK = 1000  # lines that NumPy is given at once
_FRAME_TIMES = (1e-4, 10.0)  # s
_CHANNEL = re.compile(r"[xyz](position|rotation|scale)")
_MOTION = re.compile(
    r"(?<![^\s}])MOTION\s+Frames[ \t]*:?\s*(\S+)\s+Frame\s*Time[ \t]*:?\s*(\S+)", re.I
)
_COMMENT = re.compile(r"^[ \t]*(#|//).*", re.MULTILINE)


@dataclass
class _Joint:
    name: str
    parent: int
    is_tip: bool
    offset: list[float] | None = None
    channels: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Header:
    joints: list[_Joint]
    frames: int
    fps: float
    length: int  # characters


def read(path: Path) -> Capture:
    check_file_size(path, MAX_CAPTURE_BYTES)
    _header(next(pieces_of(path), ""))  # too many joints or frames are refused unread
    return read_capture(text_of(path, MAX_CAPTURE_BYTES))


def read_capture(text: str) -> Capture:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    header = _header(text[:PIECE])
    width = sum(len(joint.channels) for joint in header.joints)
    first_line = text.count("\n", 0, header.length) + 1
    table = _table(text[header.length :], first_line, header.frames, width)
    return _posed(header.joints, table, header.fps)


def _header(start: str) -> _Header:
    if not start:
        raise InputError("It is empty.")
    header = _COMMENT.sub(lambda comment: " " * len(comment[0]), start)
    if header.lstrip()[:9].upper() != "HIERARCHY":
        raise InputError("It does not begin with HIERARCHY, so it is not a BVH file.")
    motion = _MOTION.search(header)
    joints = _hierarchy(header[: motion.start()] if motion else header, is_whole=bool(motion))
    assert motion is not None
    frames = _frame_count(motion[1], len(joints))
    return _Header(joints, frames, _frame_rate(motion[2]), motion.end())


def _hierarchy(text: str, is_whole: bool) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints: list[int] = []
    # Each word after HIERARCHY, with its line. The next one is last, to be popped.
    tokens = [
        (word, line)
        for line, row in enumerate(text.split("\n"), 1)
        for word in row.replace("{", " { ").replace("}", " } ").split()
    ][:0:-1]

    def take(count: int) -> list[str]:
        if count > len(tokens):
            raise InputError("It is cut short within its hierarchy.")
        return [tokens.pop()[0] for _ in range(count)]

    while tokens and (is_whole or open_joints or not joints):
        word, line = tokens.pop()
        keyword = word.upper()
        if keyword == "ROOT" and joints:
            raise InputError(f"Line {line} starts a second skeleton; export one to each file.")
        if (keyword == "ROOT") or (keyword in ("JOINT", "END") and open_joints):
            words = []
            while tokens and tokens[-1][1] == line and tokens[-1][0] != "{":
                words += take(1)
            if take(1) != ["{"]:
                raise InputError(f"Line {line} should be followed by an opening brace.")
            parent, is_tip = open_joints[-1] if open_joints else -1, keyword == "END"
            name = tip_name(joints[parent].name) if is_tip else " ".join(words) or "unnamed"
            open_joints.append(len(joints))
            joints.append(_Joint(name[:200], parent, is_tip))
            check_joint_count(len(joints))
        elif keyword == "OFFSET" and open_joints:
            joints[open_joints[-1]].offset = [number(one, line) for one in take(3)]
        elif keyword == "CHANNELS" and open_joints:
            (count,) = take(1)
            channels = (
                [one.lower() for one in take(int(count))] if re.fullmatch("[0-9]", count) else ["?"]
            )
            if not all(map(_CHANNEL.fullmatch, channels)):
                raise InputError(
                    f"Line {line} should give a count, and that many channels such as Xrotation."
                )
            joints[open_joints[-1]].channels = channels
        elif word == "}" and open_joints:
            if (closed := joints[open_joints.pop()]).offset is None:
                raise InputError(f"The joint '{closed.name}' has no OFFSET.")
        elif tokens or is_whole:  # else the last word was cut in two
            raise InputError(f"Line {line} has {word!r:.30}, which does not belong there.")
    if open_joints or not joints:
        raise InputError("It is cut short within its hierarchy, or lacks a closing brace.")
    if not is_whole:
        raise InputError("It is cut short: MOTION, Frames and Frame Time should follow its joints.")
    if not any(joint.channels for joint in joints):
        raise InputError("None of its joints has CHANNELS, so it holds no motion.")
    return joints


def _frame_count(word: str, joints: int) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", word) or not int(word):
        raise InputError(f"Frames should be a whole number above 0, not {word!r:.30}.")
    check_frame_count(int(word), joints)
    return int(word)


def _frame_rate(word: str) -> float:
    """A frame time is rounded, so 0.008333 means 120 fps, and 0.033367 the NTSC rate."""
    try:
        seconds = float(word.replace(",", "."))
    except ValueError:
        seconds = np.nan
    if not _FRAME_TIMES[0] <= seconds <= _FRAME_TIMES[1]:
        raise InputError(
            f"Frame Time should be from {_FRAME_TIMES[0]} to {_FRAME_TIMES[1]:g} seconds, "
            f"not {word!r:.30}."
        )
    fps = 1 / seconds
    usual = min(round(fps), round(fps * 1.001) / 1.001, key=lambda rate: abs(rate - fps))
    return usual if abs(usual / fps - 1) < 5e-4 else fps


def _table(text: str, first_line: int, frames: int, width: int) -> np.ndarray:
    """(frames, width). NumPy reads a tidy table; anything else is gone through line by line."""
    lines = (text if "." in text else text.replace(",", ".")).rstrip("\x00\x1a").split("\n")
    rows = [(n, row) for n, row in enumerate(lines, first_line) if row.strip()[:1] not in ("", "#")]
    if len(rows) < frames:
        raise InputError(f"It is cut short: it has {len(rows):,} of its {frames:,} frames.")
    values = []
    pending = 0  # numbers of a frame that goes on in the next line
    for first in range(0, len(rows), _BLOCK):
        block = rows[first : first + _BLOCK]
        if not pending and (tidy := _tidy_block([row for _, row in block], width)) is not None:
            values.append(tidy.ravel())
            continue
        for line, row in block:
            words = row.split(maxsplit=width + 1)
            if pending + len(words) > width or (len(words) < width and len(rows) < 2 * frames):
                is_last = line == rows[-1][0] and len(words) < width
                count = len(words) if len(words) <= width else "more"
                raise InputError(
                    f"{'It is cut short: line' if is_last else 'Line'} {line} has {count} numbers, "
                    f"but its joints have {width} channels."
                )
            values.append(np.array([number(word, line) for word in words]))
            pending = (pending + len(words)) % width
    found = sum(map(len, values)) / width
    # Some exporters write the number of the last frame, counting from 0.
    if found not in (frames, frames + 1):
        raise InputError(f"It says that it has {frames:,} frames, but holds {found:,g}.")
    return np.concatenate(values).reshape(-1, width)


def _tidy_block(rows: list[str], width: int) -> np.ndarray | None:
    if max(map(len, rows)) > 100 * width:
        return None
    try:
        table = np.loadtxt(rows, ndmin=2, comments=None)
    except ValueError:
        return None
    return table if table.shape[1] == width and (abs(table) < LARGEST).all() else None


def _posed(joints: list[_Joint], table: np.ndarray, fps: float) -> Capture:
    offsets = np.array([joint.offset for joint in joints], float)
    pos, rot = np.empty((len(table), len(joints), 3)), np.empty((len(table), len(joints), 4))
    columns = iter(table.T)
    for index, joint in enumerate(joints):
        place, turn = np.tile(offsets[index], (len(table), 1)), np.tile(UNTURNED, (len(table), 1))
        moved = []
        for channel in joint.channels:
            axis, values = "xyz".index(channel[0]), next(columns)
            if channel.endswith("rotation"):
                step = np.radians(values)[:, None] * np.eye(3)[axis]
                turn = rotations.multiply(turn, rotations.from_exp_map(step))
            elif channel.endswith("position"):
                place[:, axis] = values
                moved.append(axis)
        if index:
            # Most exporters' positions stand in for the offset, but some are added to it.
            usual = np.median(np.linalg.norm(place[:, moved], axis=-1))
            if usual < np.linalg.norm(offsets[index, moved]) / 2:
                place[:, moved] += offsets[index, moved]
            place = pos[:, joint.parent] + rotations.rotate(rot[:, joint.parent], place)
            turn = rotations.multiply(rot[:, joint.parent], turn)
        pos[:, index], rot[:, index] = place, turn
    names, uses = [], Counter[str]()
    for joint in joints:
        uses[joint.name] += 1
        names.append(joint.name if uses[joint.name] == 1 else f"{joint.name} ({uses[joint.name]})")
    parents, is_tip = (tuple(getattr(j, key) for j in joints) for key in ("parent", "is_tip"))
    return Capture(tuple(names), parents, is_tip, offsets, pos, rot, fps)
