"""The shot's keys and placed clips: a list, the numbers of the selected one, and their sources."""

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from parc_lib.errors import ParcError
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import at_frames, trim
from parc_lib.shots.files import MAX_SECONDS
from parc_lib.shots.shot import BodyKey, PlacedClip, PoseKey
from parc_lib.storage.limits import MAX_DISTANCE
from studio.document.entry import ClipSource
from studio.panels.shot import ProblemNote
from studio.session.keying import Part, heading_of
from studio.session.session import Session
from studio.viewport.key_tool import KeyTool, place_of
from studio.widgets.controls import ComboBox, as_title, button, column, row, tooltip
from studio.widgets.form import labelled
from studio.widgets.number_box import NumberBox, OptionalNumberBox
from studio.widgets.panel import Sections
from studio.widgets.pose_strip import pose_strip
from studio.widgets.table import Column, Table

_STRIP, _POSES = QSize(200, 64), 4


def _title(part: Part) -> str:
    if isinstance(part, PlacedClip):
        return f"Clip, {part.clip.duration:.1f} s"
    return as_title(part.body) if isinstance(part, BodyKey) else "Pose"


_COLUMNS = (
    Column("#", "As warnings name it.", 3, lambda line: str(line[2]), lambda line: line[0]),
    Column("Key", "A body, a whole pose, or a placed clip.", 0, lambda line: _title(line[1])),
    Column(
        "Time",
        "From the first frame.",
        7,
        lambda line: "any" if line[1].time is None else f"{line[1].time:.2f} s",
        order=lambda line: line[1].time or 0,
        is_number=True,
    ),
)


class KeysPage(Sections):
    def __init__(self, session: Session, tool: KeyTool) -> None:
        super().__init__(spacing=5)
        self._session, self._keying, self._tool = session, session.keying, tool
        self._source: tuple[ClipSource | None, Clip | None] = None, None
        self.table = Table(_COLUMNS, key=lambda line: line[0])
        self.table.chosen.connect(lambda line: tool.visit(line[0]))
        tip = "Propose whole motions again, with these keys."
        self._start = button("Generate", tip, session.generation.start, "G")
        self._remove_button = button("Remove", "Take it out of the shot.", self._remove, "Del")
        self.problems, buttons = ProblemNote(session), row(self._start, self._remove_button)
        parts = self.table, self._number_boxes(), buttons, self.problems
        self.add_section("", *parts, stretch=self.table)
        self._add_source()
        for signal in (session.document.changed, session.generation.changed, self._keying.changed):
            signal.connect(self._refresh)
        tool.configured.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _number_boxes(self) -> QWidget:
        self.time = OptionalNumberBox(0, MAX_SECONDS, False, "s")
        self.time.valueChanged.connect(self._take_time)
        self.facing = OptionalNumberBox(-360, 360, False, "°")
        self.facing.setSingleStep(15)
        self.facing.setMinimum(-375)
        self.facing.valueChanged.connect(self._take_facing)
        self.point = [NumberBox(-MAX_DISTANCE, MAX_DISTANCE, False, "m") for _ in "xyz"]
        self._lines = []
        for axis, box in zip(("x", "y", "z (up)"), self.point, strict=True):
            box.setSingleStep(0.05)
            box.valueChanged.connect(self._take_point)
            self._lines.append(labelled(f"Point {axis}", "Of the body, or of the root.", box))
        self._facing_line = labelled("Facing", "Anticlockwise from +x.", self.facing)
        time = labelled("Time", "From the first frame. A clip may leave it open.", self.time)
        self._numbers = column(time, *self._lines, self._facing_line, spacing=0)
        return self._numbers

    def _add_source(self) -> None:
        self.clip_box = ComboBox("The clip to take from.", placeholderText="The library is empty")
        self.clip_box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.clip_box.activated.connect(self._refresh)
        self.first, self.last = (NumberBox(0, 0, is_whole=True) for _ in range(2))
        for end, box, use in (("first", self.first, "pose, or the"), ("last", self.last, "")):
            box.setPrefix(f"{end} ")
            box.setAccessibleName(f"{end.capitalize()} frame")
            box.setToolTip(tooltip(" ".join(f"The {use} {end} frame of the stretch.".split())))
            box.valueChanged.connect(self._show_strip)
        self._strip = QLabel()
        self._strip.setObjectName("plot")
        self._strip.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._strip.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        tip = "Strike the first of these poses at the frame shown, wherever the character then is."
        self._pose_button = button("Key pose", tip, self._key_pose, "P")
        tip = "Then click the terrain where the stretch begins. Its frames are used as they are."
        self._place_button = button("Place clip", tip, self._place)
        self._place_button.setCheckable(True)
        frames, buttons = (
            row(self.first, self.last, spacing=2),
            row(self._pose_button, self._place_button),
        )
        self.add_section("From a library clip", self.clip_box, self._strip, frames, buttons)

    @property
    def _part(self) -> Part | None:
        index = self._keying.selected
        return None if index is None else self._keying.parts[index]

    def _edit(self, **changes: object) -> None:
        if (index := self._keying.selected) is not None:
            self._keying.edit(index, merge=True, **changes)

    def _take_time(self) -> None:
        is_open = isinstance(self._part, PlacedClip)
        self._edit(time=self.time.number if is_open else self.time.number or 0.0)
        self._refresh()

    def _take_point(self) -> None:
        x, y, z = (box.value() for box in self.point)
        if isinstance(part := self._part, PlacedClip):
            self._edit(clip=self._keying.moved(part.clip, (x, y)))
        else:
            self._edit(at=(x, y, z))

    def _take_facing(self) -> None:
        if isinstance(part := self._part, PlacedClip):
            x, y, _ = part.clip.root_pos[0].tolist()
            self._edit(clip=self._keying.moved(part.clip, (x, y), self.facing.number))
        else:
            self._edit(facing=self.facing.number)

    def _remove(self) -> None:
        if (index := self._keying.selected) is not None:
            self._keying.remove(index)

    def _stretch(self) -> Clip | None:
        first, last = int(self.first.value()), int(self.last.value())
        clip = self._source[1]
        return clip and trim(clip, first, max(last, first) + 1)

    def _key_pose(self) -> None:
        if clip := self._source[1]:
            playback = self._session.playback
            seconds = playback.frame / playback.fps
            self._keying.key_pose(clip, int(self.first.value()), seconds, playback.fps)

    def _place(self) -> None:
        self._tool.hold(None if self._tool.in_hand else self._stretch())

    def _show_strip(self) -> None:
        stretch, source = self._stretch(), self._source[0]
        frames = (
            np.linspace(0, stretch.num_frames - 1, min(_POSES, stretch.num_frames))
            if stretch
            else ()
        )
        poses = at_frames(stretch, np.array(frames)) if stretch else None
        note = "This clip cannot be used" if source else "Import a clip, or accept one"
        self._strip.setPixmap(pose_strip(poses, _STRIP, note, spread=True))
        self._place_button.setEnabled(stretch is not None and stretch.num_frames > 1)

    def _read_source(self) -> None:
        library, box = self._session.project.library, self.clip_box
        box.show_items([entry.name for entry in library])
        box.setCurrentIndex(max(box.currentIndex(), 0) if library else -1)
        source = library[box.currentIndex()].latest if library else None
        if source is self._source[0] and not self._strip.pixmap().isNull():
            return
        try:
            clip = source.load() if source else None
            clip = clip if clip and character_of(clip).feet else None
        except ParcError:  # the Library says what is wrong with it
            clip = None
        self._source, last = (source, clip), clip.num_frames - 1 if clip else 0
        self.first.show_value(0, highest=last)
        self.last.show_value(min(last, 30), highest=last)
        self._show_strip()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        generation, keys, part = self._session.generation, len(self._keying.shot.keys), self._part
        parts = enumerate(self._keying.parts)
        lines = [(i, one, i + 1 - keys * (i >= keys)) for i, one in parts]
        has_motion = self._keying.motion is not None
        self.table.empty.setText(
            "Pause on a frame, and drag a hand, a foot, the head or the pelvis."
            if has_motion
            else "Press Generate. Then drag a body of a candidate to key it."
        )
        self.table.show_rows(lines, self._keying.selected)
        self._read_source()
        self._start.setEnabled(not generation.is_running and not generation.obstacle)
        self._remove_button.setEnabled(part is not None)
        self._pose_button.setEnabled(has_motion and self._source[1] is not None)
        self._place_button.setChecked(self._tool.in_hand is not None)
        self._numbers.setVisible(part is not None)
        if part is None:
            return
        self.time.show_number(part.time)
        for axis, (box, metres) in enumerate(zip(self.point, place_of(part).tolist(), strict=True)):
            has_axis = not np.isnan(metres) and (axis < 2 or not isinstance(part, PlacedClip))
            self._lines[axis].setVisible(has_axis)
            box.show_value(round(metres, 3) if has_axis else 0)
        self._facing_line.setHidden(isinstance(part, BodyKey))
        if not isinstance(part, BodyKey):
            self.facing.show_number(
                part.facing if isinstance(part, PoseKey) else round(heading_of(part.clip), 1)
            )
