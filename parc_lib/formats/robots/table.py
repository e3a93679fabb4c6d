"""Unitree's and Kimodo's CSV: `qpos` in a row for each frame, with w last and w first."""

import re
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError
from parc_lib.formats.contents import Contents
from parc_lib.formats.layouts import CSV_FPS, AmbiguousLayoutError
from parc_lib.formats.robots.qpos import ROOT, TO_XYZW, clip_of, model_of, order_by_name, qpos_of
from parc_lib.formats.terrains.settings import ImportSettings
from parc_lib.formats.terrains.spreadsheet import read_numbers
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames

_AS_XYZW = {"unitree": [0, 1, 2, 3], "kimodo": TO_XYZW}
_LOOKED_AT = 100  # frames
_GLANCE = 1 / 30  # s over which a speed is measured


class _Footing(NamedTuple):
    """Of the point that is lowest in each frame."""

    slip: float  # m/s that it stays under in a third of the frames; a run flies for most others
    is_standing: bool  # whether it is mostly on z = 0, under an upright root


def write(stream: BinaryIO, clip: Clip, layout: str) -> None:
    rows = qpos_of(clip)
    if layout == "unitree":
        rows[:, 3:ROOT] = rows[:, 3:ROOT][:, TO_XYZW]
    np.savetxt(stream, rows, "%.7f", ",")


def read(
    path: Path,
    character: Character,
    layout: str | None,
    fps: float | None,
    settings: ImportSettings,
) -> Contents:
    if settings.scale or settings.cell_size or settings.max_side:
        raise InputError("It holds a motion, so scale, cell_size and max_side have no use.")
    table = read_numbers(path, settings, lambda _: [])
    rows, width = table.values, model_of(character).nq
    if rows.shape[1] != width:
        raise InputError(
            f"It has {rows.shape[1]} columns, but a motion of {character.name} has {width}: "
            f"3 for the root's position, 4 for its quaternion and {width - ROOT} joint angles."
        )
    lengths = np.linalg.norm(rows[:, 3:ROOT].clip(-9, 9), axis=1)
    for frame in np.flatnonzero(abs(lengths - 1) > 0.1)[:1]:
        raise InputError(
            f"Columns 4 to 7 of frame {frame} are not a unit quaternion. A row should start with "
            "the root's position and then its quaternion."
        )
    angles = rows[:, order_by_name(table.labels, character) or slice(ROOT, None)]
    told, fps = layout or _labelled(table.labels), CSV_FPS if fps is None else fps
    with np.errstate(over="ignore"):  # the clip refuses what has overflowed
        clips = {
            name: clip_of(character, rows[:, :3], rows[:, 3:ROOT][:, order], angles, fps)
            for name, order in _AS_XYZW.items()
            if told in (None, name)
        }
    layout = told or _plain_layout(clips, character)
    return Contents(layout, clips[layout], None)


def _labelled(labels: list[str]) -> str | None:
    """By the place of a label such as qw, quat.w or rotW."""
    is_w = [bool(re.search(r"w\W*$", label.lower())) for label in labels[3:ROOT]]
    return {0: "kimodo", 3: "unitree"}.get(is_w.index(True)) if sum(is_w) == 1 else None


def _plain_layout(clips: dict[str, Clip], character: Character) -> str:
    """The one that keeps its footing, or stands on the floor, where the other plainly does not.

    Being upright is no sign by itself: read the wrong way, a walk may only face backwards.
    """
    footings = {name: _footing(clip, character) for name, clip in clips.items()}
    signs = set()
    for name, other in (list(footings), reversed(footings)):
        one, rival = footings[name], footings[other]
        if rival.slip > 3 * one.slip + 0.1 or (one.is_standing and not rival.is_standing):
            signs.add(name)
    if len(signs) != 1:
        raise AmbiguousLayoutError(
            "Its motion does not show whether a quaternion is x, y, z, w or w, x, y, z. "
            "Give `parc convert` --from unitree for the first, or --from kimodo for the second.",
            list(clips),
        )
    return signs.pop()


def _footing(clip: Clip, character: Character) -> _Footing:
    frames = np.linspace(0, max(clip.num_frames - 1 - _GLANCE * clip.fps, 0), _LOOKED_AT)
    now, later = (at_frames(clip, frames + step) for step in (0, _GLANCE * clip.fps))
    points, moved = (
        body_points(character).in_world(*c.body_poses(character)) for c in (now, later)
    )
    lowest = np.arange(_LOOKED_AT), points[..., 2].argmin(1)
    speeds = np.linalg.norm(moved[lowest] - points[lowest], axis=1) / _GLANCE
    is_upright = rotations.to_matrix(now.root_rot)[:, 2, 2] > 0.7
    is_on_floor = abs(points[lowest][:, 2]) < 0.05 * character.height
    return _Footing(
        float(np.quantile(speeds, 1 / 3)), bool((is_upright & is_on_floor).mean() > 0.5)
    )
