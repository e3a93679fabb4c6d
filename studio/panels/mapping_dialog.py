"""Say which joint of a BVH or AMC file is which, where that cannot be told automatically."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDialog, QGridLayout, QSizePolicy, QSlider, QWidget

from parc_lib.errors import ParcError
from parc_lib.formats.bvh_settings import FOLDER_MAPPING, BvhSettings, own_mapping_file
from parc_lib.motion.retargeting.figure import Figure
from parc_lib.motion.retargeting.mapping import doubt_about_sides, mapping_problem
from parc_lib.motion.retargeting.parts import NEEDED, PARTS, JointMap, other_side
from parc_lib.motion.retargeting.up_axis import find_up_axis
from parc_lib.storage.whole import write_text_whole
from studio.engine.protocol import Skeleton
from studio.widgets import dialogs
from studio.widgets.controls import (
    ComboBox,
    Label,
    as_title,
    button,
    column,
    count_of,
    row,
    status_label,
    tooltip,
)
from studio.widgets.form import SettingsForm, labelled
from studio.widgets.skeleton_view import SkeletonView

_STARTS = {"head": "base of the skull", "upper_arm": "shoulder", "lower_arm": "elbow"}
_STARTS |= {"hand": "wrist", "thigh": "hip", "shin": "knee", "foot": "ankle"}


def _spelled(part: str) -> str:
    return part.replace("_", " ")


def _start_of(part: str) -> str:
    side, _, kind = part.partition("_")
    return f"{side} {_STARTS[kind]}" if kind else _STARTS[part]


class MappingDialog(QDialog):
    """It shows the first of `paths`, and its mapping is for them all."""

    mapped = Signal(object)  # `BvhSettings`

    def __init__(self, parent: QWidget, paths: Sequence[Path], skeleton: Skeleton) -> None:
        super().__init__(parent)
        self._paths, self._skeleton, self._capture = paths, skeleton, skeleton.capture
        self.joints: JointMap = dict(skeleton.joints)
        self.part = next((part for part in NEEDED if part not in self.joints), "")
        self.setWindowTitle(f"Map the skeleton of {paths[0].name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.view = SkeletonView(self._capture, self.joints)
        frames = QSlider(Qt.Orientation.Horizontal)
        self.view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.view.clicked.connect(self._take_clicked)
        frames.setRange(0, len(self._capture.pos) - 1)
        frames.setToolTip(tooltip("Move through the motion, to tell left from right."))
        frames.valueChanged.connect(self.view.show_frame)
        self.boxes = {part: self._joint_box(part) for part in PARTS}
        self._lines = {
            part: labelled(as_title(part), f"The joint at the {_start_of(part)}.", box)
            for part, box in self.boxes.items()
        }
        labels = {"up": "Up axis", "level": "Level floor", "fps": "Frame rate"}
        self.form = SettingsForm(skeleton.settings, labels, ["joints"])
        self.form.edited.connect(self._refresh)
        self.verdict = status_label()

        tip = "Import with this mapping."
        self.go = button(f"Import {count_of(len(paths), 'file')}", tip, self._import, primary=True)
        tip = f"Write {FOLDER_MAPPING}, which every later import from this folder will use."
        self.save = button("Save for this folder", tip, self._save)
        self.swap = button("Swap sides", "Exchange left and right.", self._swap)
        cancel = button("Cancel", "Import nothing.", self.reject)
        self.summary = Label("", "muted")
        settings = column(*self._lines.values(), Label(), self.form, None, spacing=0)
        settings.setFixedWidth(self.fontMetrics().averageCharWidth() * 58)
        layout = QGridLayout(self)
        layout.setHorizontalSpacing(14)
        layout.addWidget(column(self.view, frames, self.summary), 0, 0)
        layout.addWidget(settings, 0, 1)
        layout.addWidget(self.verdict, 1, 0, 1, 2)
        layout.addWidget(row(self.swap, self.save, None, cancel, self.go), 2, 0, 1, 2)
        self.resize(900, 580)
        self.boxes.get(self.part, frames).setFocus()
        self._refresh()

    @property
    def settings(self) -> BvhSettings:
        names = {p: self._capture.names[self.joints[p]] for p in PARTS if p in self.joints}
        return self.form.settings.changed(joints=names)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self.part = watched.objectName()
            self._refresh()
        return False

    def _joint_box(self, part: str) -> ComboBox:
        box = ComboBox(maxVisibleItems=24)
        box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # the box with the focus marks its part
        box.setObjectName(part)
        box.addItems(["(automatic)" if part == "head" else "(none)", *self._capture.names])
        box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        box.currentIndexChanged.connect(partial(self._assign, part))
        box.installEventFilter(self)
        return box

    def _assign(self, part: str, index: int) -> None:
        """A joint is taken from any part that had it."""
        self.joints = {p: j for p, j in self.joints.items() if p != part and j != index - 1}
        self.joints |= {part: index - 1} if index else {}
        self._refresh()

    def _take_clicked(self, joint: int) -> None:
        if self.part:
            self._assign(self.part, joint + 1)
            self.part = next((part for part in NEEDED if part not in self.joints), self.part)
            self.boxes[self.part].setFocus()
            self._refresh()

    def _swap(self) -> None:
        self.joints = {other_side(part): joint for part, joint in self.joints.items()}
        self._refresh()

    def _refresh(self) -> None:
        missing = [part for part in NEEDED if part not in self.joints]
        for part, box in self.boxes.items():
            with QSignalBlocker(box):
                box.setCurrentIndex(self.joints.get(part, -1) + 1)
            tone = "" if part == self.part else "muted"
            if name := self._lines[part].findChild(Label):
                name.say(name.text(), "warning" if part in missing else tone)
        joints = count_of(self._capture.is_tip.count(False), "joint")
        seconds = (self._skeleton.frames - 1) / (self.form.settings.fps or self._skeleton.fps)
        self.summary.setText(f"{joints}, {seconds:.2f} s. Left is teal, right orange.")
        problem = "" if missing else mapping_problem(self._capture, self.joints)
        up, is_whole = self.form.settings.up, not (missing or problem)
        if up == "auto" and is_whole:
            up = find_up_axis(Figure(self._capture, self.joints))
        elif up == "auto":
            up = "yz"[int(np.ptp(self._capture.pos[0, :, 1:], axis=0).argmax())]
        self.view.show_mapping(self.joints, self.part, up)
        if missing:
            start = _start_of(self.part or missing[0])
            hint = f"Click the {start} in the picture, or choose it from its list."
            self.verdict.say(f"Missing: {', '.join(map(_spelled, missing))}. {hint}", "warning")
        elif problem:
            self.verdict.say(problem, "bad")
        elif doubt := doubt_about_sides(self._capture, self.joints):
            self.verdict.say(doubt, "warning")
        else:
            self.verdict.say(f"Every part has its joint, and {up} is up.", "good")
        for made in (self.go, self.save):
            made.setEnabled(is_whole)

    def _import(self) -> None:
        self.mapped.emit(self.settings)
        self.accept()

    def _save(self) -> None:
        """A file's own mapping would win over its folder's, so that is the one to replace."""
        own = own_mapping_file(self._paths[0])
        file = own if own.exists() else own.with_name(FOLDER_MAPPING)
        if not file.exists() or dialogs.may_replace(self, file):
            try:
                write_text_whole(file, self.settings.as_yaml())
                self.verdict.say(f"Saved {file}", "good")
            except ParcError as error:
                self.verdict.say(str(error), "bad")
