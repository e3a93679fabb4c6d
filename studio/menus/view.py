"""The end of the View menu: the theme, the layout and the list of keys."""

from collections.abc import Collection

from PySide6.QtWidgets import QApplication, QWidget

from studio.arrangement import Arrangement
from studio.document.profile import Profile
from studio.panels.shortcut_sheet import ShortcutSheet, keys_in
from studio.widgets import theme
from studio.widgets.controls import action
from studio.workspaces.workspace import Workspace

_LIGHT = "light theme"


def use_saved_theme(profile: Profile) -> None:
    _use_theme(profile.recall(_LIGHT, False))


def _use_theme(light: bool) -> None:
    if light != theme.is_light() and isinstance(app := QApplication.instance(), QApplication):
        theme.apply_theme(app, light)


class ViewOptions:
    def __init__(
        self,
        window: QWidget,
        profile: Profile,
        arrangement: Arrangement,
        workspaces: Collection[Workspace],
    ) -> None:
        self._window, self._profile, self._workspaces = window, profile, workspaces
        self.sheet: ShortcutSheet | None = None
        self.light = action(window, "Light theme", "Use light panels.", self._switch_theme)
        self.light.setCheckable(True)
        self.light.setChecked(theme.is_light())
        tip = "Dock every panel where it began."
        self.actions = [
            self.light,
            action(window, "Reset layout", tip, lambda: arrangement.reset(workspaces)),
            action(window, "Shortcuts", "List every key.", self._show_shortcuts, "F1"),
        ]

    def _show_shortcuts(self) -> None:
        window = self._window
        panels = {panel for workspace in self._workspaces for panel in workspace.panels}
        keys = keys_in(window, "Everywhere", outside=panels)
        for workspace in self._workspaces:
            keys += [key for panel in workspace.panels for key in keys_in(panel, workspace.title)]
        self.sheet = self.sheet or ShortcutSheet(window)
        self.sheet.show_keys(keys)

    def _switch_theme(self) -> None:
        self._profile.remember(_LIGHT, self.light.isChecked())
        _use_theme(self.light.isChecked())
