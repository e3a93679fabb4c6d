"""The moves that fit an obstacle, each with a picture."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QMenu, QToolButton, QWidget, QWidgetAction

from studio.engine.protocol import Obstacle
from studio.session.session import Session
from studio.widgets.controls import Label, as_title, tooltip
from studio.widgets.pose_strip import pose_strip

_STRIP = QSize(190, 72)


class MoveMenu(QMenu):
    def __init__(self, session: Session, obstacle: Obstacle, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._obstacle = session, obstacle
        self.buttons: dict[str | None, QToolButton] = {}
        title = Label(obstacle.words[:1].upper() + obstacle.words[1:], "heading")
        title.setContentsMargins(5, 3, 5, 5)
        self._add(title)
        for move in (*obstacle.moves, None):
            self.buttons[move] = made = QToolButton()
            made.setObjectName("move")
            made.setText(f" {as_title(move)}" if move else "Any move")
            made.setToolTip(
                tooltip("Make this move here." if move else "Leave it to the generator.")
            )
            made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            made.setIconSize(_STRIP if move else QSize(0, 20))
            made.setCheckable(True)
            made.setChecked(move == session.shots.move_at(obstacle))
            made.clicked.connect(partial(self._choose, move))
            self._add(made)
        session.move_previews.changed.connect(self._show_previews)
        self.aboutToHide.connect(session.move_previews.stop)
        session.move_previews.ask(obstacle)
        self._show_previews()

    @classmethod
    def open_under(cls, session: Session, obstacle: Obstacle, opener: QWidget) -> None:
        cls(session, obstacle, opener.window()).popup(
            opener.mapToGlobal(opener.rect().bottomLeft())
        )

    def _add(self, widget: QWidget) -> None:
        holder = QWidgetAction(self)
        holder.setDefaultWidget(widget)
        self.addAction(holder)

    def _choose(self, move: str | None, _checked: bool = False) -> None:
        self.close()
        self._session.shots.choose_move(self._obstacle, move)

    def _show_previews(self) -> None:
        made = self._session.move_previews.made
        for move in self._obstacle.moves:
            note = "No preview" if (self._obstacle, move) in made else "Generating…"
            self.buttons[move].setIcon(pose_strip(made.get((self._obstacle, move)), _STRIP, note))
