"""The View menu's ways of looking, which are also the buttons above the viewport."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QToolButton, QWidget

from studio.viewport.angles import Angle
from studio.viewport.canvas import Viewport
from studio.widgets.controls import action, tool_button
from studio.workspaces.workspace import View, Workspace

_ANGLES: dict[Angle, tuple[str, str]] = {
    "top": ("Look straight down, or back.", "T"),
    "front": ("Face the character, without perspective, or look back.", "Ctrl+1"),
    "side": ("Look from its side, without perspective and through what is in the way.", "Ctrl+3"),
}


class Viewing:
    def __init__(self, window: QWidget, viewport: Viewport, refresh: Callable[[], None]) -> None:
        self._viewport = viewport
        tip = "Show the whole terrain."
        frame_all = action(window, "Frame all", tip, viewport.frame_all, ".", "frame")
        self.angles: dict[Angle, QAction] = {
            angle: action(window, angle.title(), tip, partial(viewport.toggle_angle, angle), key)
            for angle, (tip, key) in _ANGLES.items()
        }
        tip = "Follow: keep the camera on the character while a motion plays."
        self.follow = action(window, "Follow", tip, self._toggle_following, "F", "follow")
        tip = "Onion skin: show the poses of the last half second in red, and the next in green."
        self.onion = action(window, "Onion skin", tip, refresh, "Alt+O", "onion")
        tip = "Side by side: a candidate and its ghost or best rival, or a clip raw and refined."
        self.split = action(window, "Side by side", tip, refresh, "Alt+S", "split")
        self.actions = [frame_all, *self.angles.values(), self.follow, self.onion, self.split]
        for switch in self.actions[1:]:
            switch.setCheckable(True)
        self.follow.setChecked(viewport.follows)
        viewport.follow_changed.connect(self.follow.setChecked)
        viewport.turned.connect(self._tick_angle)

    def buttons(self) -> list[QToolButton]:
        return [tool_button(one) for one in self.actions]

    def show(self, view: View, workspace: Workspace) -> None:
        stage = replace(view.stage, has_onion_skin=True) if self.onion.isChecked() else view.stage
        pair = workspace.pair() if view.clip and self.split.isChecked() else None
        if pair:
            stage = replace(stage, ghosts=(), crowd=(), beside=pair.beside)
        self.split.setEnabled(workspace.can_pair)
        self._viewport.pane_names.show(pair.names if pair else ())
        finished = None if view.is_growing else view.clip
        self._viewport.show_stage(workspace.session.look.dress(stage, finished))

    def _toggle_following(self) -> None:
        self._viewport.set_following(not self._viewport.follows)

    def _tick_angle(self) -> None:
        for angle, switch in self.angles.items():
            switch.setChecked(angle == self._viewport.angles.current)
