"""A skeleton beside a list for each part, in which the user says which joint is which."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QSizePolicy, QSlider, QWidget

from parc_lib.errors import ParcError
from parc_lib.motion.retargeting.capture import Capture
from parc_lib.motion.retargeting.parts import NEEDED, PARTS, JointMap, other_side
from parc_lib.storage.settings import Settings
from parc_lib.storage.whole import write_text_whole
from studio.widgets import dialogs
from studio.widgets.controls import (
    ComboBox,
    Label,
    as_title,
    button,
    column,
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


class JointsDialog(QDialog):
    """A subclass makes its buttons, and then calls `lay_out`."""

    def __init__(
        self, parent: QWidget, title: str, capture: Capture, joints: JointMap, form: SettingsForm
    ) -> None:
        super().__init__(parent)
        self._capture, self.joints, self.form = capture, dict(joints), form
        self.part = next((part for part in NEEDED if part not in self.joints), "")
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.view = SkeletonView(capture, self.joints)
        self.view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.view.clicked.connect(self._take_clicked)
        self.boxes = {part: self._joint_box(part) for part in PARTS}
        self._lines = {
            part: labelled(as_title(part), f"The joint at the {_start_of(part)}.", box)
            for part, box in self.boxes.items()
        }
        form.edited.connect(self._refresh)
        self.verdict, self.summary = status_label(), Label("", "muted", wrap=True)
        self.swap = button("Swap sides", "Exchange left and right.", self._swap)

    def lay_out(self, others: Sequence[QWidget], go: QWidget) -> None:
        frames = QSlider(Qt.Orientation.Horizontal)
        frames.setRange(0, len(self._capture.pos) - 1)
        frames.setToolTip(tooltip("Move through the motion, to tell left from right."))
        frames.valueChanged.connect(self.view.show_frame)
        cancel = button("Cancel", "Change nothing.", self.reject)
        settings = column(*self._lines.values(), Label(), self.form, None, spacing=0)
        settings.setFixedWidth(self.fontMetrics().averageCharWidth() * 58)
        layout = QGridLayout(self)
        layout.setHorizontalSpacing(14)
        layout.addWidget(column(self.view, frames, self.summary), 0, 0)
        layout.addWidget(settings, 0, 1)
        layout.addWidget(self.verdict, 1, 0, 1, 2)
        layout.addWidget(row(self.swap, *others, None, cancel, go), 2, 0, 1, 2)
        frames.setVisible(frames.maximum() > 0)
        self.resize(900, 580)
        self.boxes.get(self.part, frames if frames.maximum() else go).setFocus()
        self._refresh()

    @property
    def names(self) -> dict[str, str]:
        return {p: self._capture.names[self.joints[p]] for p in PARTS if p in self.joints}

    @abstractmethod
    def judge(self, missing: list[str]) -> str:
        """Give the verdict on the joints as they are now. Returns the up axis, or "auto"."""

    def ask_for(self, missing: list[str]) -> None:
        start = _start_of(self.part or missing[0])
        hint = f"Click the {start} in the picture, or choose it from its list."
        self.verdict.say(f"Missing: {', '.join(map(_spelled, missing))}. {hint}", "warning")

    def save_as(self, file: Path, settings: Settings) -> None:
        if not file.exists() or dialogs.may_replace(self, file):
            try:
                write_text_whole(file, settings.as_yaml())
                self.verdict.say(f"Saved {file}", "good")
            except ParcError as error:
                self.verdict.say(str(error), "bad")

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
        if (up := self.judge(missing)) == "auto":
            up = "yz"[int(np.ptp(self._capture.pos[0, :, 1:], axis=0).argmax())]
        self.view.show_mapping(self.joints, self.part, up)
