"""Choose among the project's shots, and add, rename, copy, delete, open and save them."""

from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from studio.session.bulk_export import file_stem
from studio.session.session import Session
from studio.widgets import dialogs
from studio.widgets.controls import ComboBox, action, row, stack, tooltip


class ShotBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, shots = session, session.shots
        self.box = ComboBox("The shot in hand. All of a project's shots share its terrain.")
        self.box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.box.activated.connect(lambda index: shots.switch(session.project.shots[index].id))
        self.menu = QMenu(self)
        self.menu.setToolTipsVisible(True)
        for title, tip, act in (
            ("New shot", "An empty one, on the same terrain.", shots.add),
            ("Duplicate", "A copy of this shot, to try something else in.", shots.duplicate),
            ("Rename…", "Give this shot another name.", self._rename),
            ("Delete", "Its takes stay in the library, and Undo brings it back.", shots.delete),
            ("Open YAML…", "Add a shot from a file, and bring its terrain.", self._open),
            ("Save as YAML…", "Write a file that `parc generate` takes.", self._save),
        ):
            action(self.menu, title, tip, act)
        self.menu.insertSeparator(self.menu.actions()[-2])
        more = QToolButton()
        more.setObjectName("more")
        more.setText("Shot ▾")
        more.setToolTip(tooltip("Add, duplicate, rename, delete, open or save a shot."))
        more.setMenu(self.menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        line = row(self.box, more)
        stack(self, line)
        policy = self.box.sizePolicy()
        policy.setHorizontalStretch(1)
        self.box.setSizePolicy(policy)
        session.document.changed.connect(self._refresh)
        self._refresh()

    def _rename(self) -> None:
        name = self._session.project.named_shot.name
        if wanted := dialogs.ask_for_name(self, "Rename the shot", name):
            self._session.shots.rename(wanted)

    def _open(self) -> None:
        if path := dialogs.choose_yaml(self, "Open a shot"):
            self._session.shots.open(path)

    def _save(self) -> None:
        stem = file_stem(self._session.project.named_shot.name)
        if path := dialogs.choose_export(self, "Save the shot", stem, {"Shot (*.yaml)": ".yaml"}):
            self._session.shots.save(path)

    def _refresh(self) -> None:
        project = self._session.project
        self.box.show_items([one.name for one in project.shots])
        self.box.setCurrentIndex([one.id for one in project.shots].index(project.named_shot.id))
