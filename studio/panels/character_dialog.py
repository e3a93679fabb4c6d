"""Show what was read from a model, and take corrections to its roles and motors."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QDialog, QGridLayout, QSizePolicy, QWidget

from parc_lib.character.description import ROLES, Description
from parc_lib.character.roles import check_roles
from parc_lib.errors import InputError
from studio.engine.protocol import CharacterSheet
from studio.panels.motor_sheet import MotorSheet
from studio.widgets.character_view import CharacterView
from studio.widgets.controls import (
    ComboBox,
    Label,
    as_title,
    button,
    column,
    count_of,
    row,
    status_label,
)
from studio.widgets.form import labelled
from studio.widgets.pages import Pages


class CharacterDialog(QDialog):
    """It stays open once `confirmed`, in case it has to `refuse`."""

    confirmed = Signal(object)  # a `Description` of what was corrected

    def __init__(self, parent: QWidget, sheet: CharacterSheet) -> None:
        super().__init__(parent)
        self._character = character = sheet.source.load()
        self.roles, self._marked = dict(character.roles), ""
        self.setWindowTitle(f"Character: {sheet.source.title}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.view, self.motors = CharacterView(character), MotorSheet(sheet.motors)
        self.view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.view.clicked.connect(self._take_clicked)
        self.motors.edited.connect(self._refresh)
        self.motors.refused.connect(self.refuse)
        self.boxes = {role: self._body_box(role) for role in ROLES}
        tip = "The body that plays this part. Of a chain of links, it is the last."
        lines = (labelled(as_title(role), tip, box) for role, box in self.boxes.items())
        self.pages = pages = Pages()
        pages.add("Roles", "Which body is which part.", column(*lines, None, spacing=0))
        pages.add("Motors", "What drives each joint.", self.motors)
        pages.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 72)
        self.verdict = status_label()
        tip = "Make new motion for it. The library's clips stay as they are."
        self.go = button("Use this character", tip, self._confirm, primary=True)
        cancel = button("Cancel", "Change nothing.", self.reject)
        build = f"{character.height:.2f} m, {character.mass:.1f} kg. Left is teal, right orange."
        layout = QGridLayout(self)
        layout.setHorizontalSpacing(14)
        layout.setColumnStretch(0, 1)
        layout.addWidget(column(self.view, Label(build, "muted")), 0, 0)
        layout.addWidget(column(pages.tabs, pages), 0, 1)
        layout.addWidget(self.verdict, 1, 0, 1, 2)
        layout.addWidget(row(None, cancel, self.go), 2, 0, 1, 2)
        self.resize(960, 600)
        self.go.setFocus()
        if self.motors.lacking:
            pages.show_page(self.motors)
            self.motors.torque_box.setFocus()
            self.motors.torque_box.selectAll()
        self._refresh()

    def refuse(self, cause: str) -> None:
        self._refresh()
        self.verdict.say(cause, "bad")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self._marked = watched.objectName()
            self.view.show_roles(self.roles, self._marked)
        return False

    def _body_box(self, role: str) -> ComboBox:
        """A role that was found can be moved but not taken away. Only a named body can get one."""
        box, found = ComboBox(maxVisibleItems=24), self.roles.get(role)
        if found is None:
            box.addItem("(none)", None)
        for body, name in enumerate(self._character.body_names):
            if name or body == found:
                box.addItem(name or "(unnamed)", body)
        box.setCurrentIndex(0 if found is None else box.findData(found))
        box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # the box with the focus marks its role
        box.setObjectName(role)
        box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        box.currentIndexChanged.connect(partial(self._assign, role))
        box.installEventFilter(self)
        return box

    def _assign(self, role: str, _index: int) -> None:
        self.roles.pop(role, None)
        if (body := self.boxes[role].currentData()) is not None:
            self.roles[role] = body
        self._refresh()

    def _take_clicked(self, body: int) -> None:
        box = self.boxes.get(self._marked)
        if box is not None and box.isVisible() and (index := box.findData(body)) >= 0:
            box.setCurrentIndex(index)

    def _problem(self) -> str:
        if not {"left_foot", "right_foot"} <= self.roles.keys():
            return "No pair of legs was found. Choose the pelvis, the chest, and each leg's bodies."
        try:
            check_roles(replace(self._character, given_roles=self.roles), self._character.name)
        except InputError as error:
            return str(error)
        return ""

    def _refresh(self) -> None:
        self.view.show_roles(self.roles, self._marked)
        problem, lacking = self._problem(), self.motors.lacking
        self.go.setEnabled(not problem)
        self.go.setText("Use without torque limits" if lacking else "Use this character")
        if problem:
            self.verdict.say(problem, "bad")
        elif lacking:
            text = f"There is no torque limit for {count_of(len(lacking), 'joint')}. "
            text += "Give one under Motors, or it can be neither simulated nor trained to move."
            self.verdict.say(text, "warning")
        else:
            self.verdict.say("Its roles fit together, and its joints have torque limits.", "good")

    def _confirm(self) -> None:
        found, names = self._character.roles, self._character.body_names
        roles = {role: names[body] for role, body in self.roles.items() if body != found.get(role)}
        self._refresh()
        self.go.setEnabled(False)
        self.verdict.say("Preparing it…", "muted")
        self.confirmed.emit(Description.parse({"roles": roles, "motors": self.motors.changes}))
