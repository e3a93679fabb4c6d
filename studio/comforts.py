"""Recent projects, recovery after a crash, dropped files, the theme and the shortcut sheet."""

import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu

from parc_lib.errors import ParcError
from parc_lib.formats.terrains.settings import family_of
from studio.document.clip_place import is_missing
from studio.document.manifest import FILE_NAME
from studio.document.profile import Profile
from studio.document.scratch import Scratch
from studio.panels.shortcut_sheet import ShortcutSheet, keys_in
from studio.widgets import dialogs, theme
from studio.widgets.controls import action, count_of

if TYPE_CHECKING:
    from studio.window import Window

_LIGHT = "light theme"
_RECENT, _MOST_RECENT = "recent projects", 10


def use_saved_theme(profile: Profile) -> None:
    _use_theme(profile.recall(_LIGHT, False))


def _use_theme(light: bool) -> None:
    if light != theme.is_light() and isinstance(app := QApplication.instance(), QApplication):
        theme.apply_theme(app, light)


def local_paths(dragged: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in dragged.urls() if url.isLocalFile()]


class Comforts:
    def __init__(self, window: "Window") -> None:
        self._window, self._session = window, window.session
        self._profile = window.session.profile
        self.sheet: ShortcutSheet | None = None
        self.recent_menu = QMenu("Open recent", window)
        self.recent_menu.aboutToShow.connect(self._list_recent)
        tip = "Bring back the autosave of a window that crashed."
        recover = action(window, "Recover unsaved work…", tip, partial(self.offer_recovery, True))
        self.file_actions = [self.recent_menu.menuAction(), recover]
        self.light = action(window, "Light theme", "Use light panels.", self._switch_theme)
        self.light.setCheckable(True)
        self.light.setChecked(theme.is_light())
        tip = "Dock every panel where it began."
        self.view_actions: list[QAction] = [
            self.light,
            action(window, "Reset layout", tip, lambda: window.arrangement.reset(window.tabs)),
            action(window, "Shortcuts", "List every key.", self.show_shortcuts, "F1"),
        ]
        for signal in (self._session.document.replaced, self._session.document.saved):
            signal.connect(self._note_recent)

    @property
    def recent(self) -> list[str]:
        saved = self._profile.recall(_RECENT, list[object]())
        return [path for path in saved if isinstance(path, str)]

    def take_dropped(self, paths: list[Path]) -> None:
        """A project is opened, a heightmap or mesh becomes the terrain, and the rest are clips."""
        window, first = self._window, paths[0]
        if len(paths) == 1 and (first.name == FILE_NAME or not is_missing(first / FILE_NAME)):
            self._open(first)
        elif len(paths) == 1 and family_of(first):
            window.switch_to(window.terrain)
            window.files.terrains.bring_in(first)
        else:
            window.switch_to(window.library)
            self._session.importer.start(paths)

    def offer_recovery(self, was_asked: bool = False) -> None:
        """Newest first. An autosave is removed only if the user says so."""
        waiting = self._session.autosave.abandoned()
        if was_asked and not waiting:
            self._session.told.emit("There is no unsaved work to recover.")
        try:
            while waiting:
                name = waiting[0].home.name if waiting[0].home else "Untitled"
                when = time.strftime("%d %b %Y, %H:%M", time.localtime(waiting[0].saved_at / 1e9))
                answer = dialogs.ask_about_recovery(self._window, name, when)
                if answer == "discard":
                    waiting.pop(0).remove()
                    continue
                if answer == "recover" and self._window.files.may_discard():
                    self._recover(waiting.pop(0))
                break
        finally:
            for scratch in waiting:
                scratch.close()

    def show_shortcuts(self) -> None:
        window = self._window
        panels = {panel for workspace in window.tabs for panel in workspace.panels}
        keys = keys_in(window, "Everywhere", outside=panels)
        for workspace in window.tabs:
            keys += [key for panel in workspace.panels for key in keys_in(panel, workspace.title)]
        self.sheet = self.sheet or ShortcutSheet(window)
        self.sheet.show_keys(keys)

    def _recover(self, scratch: Scratch) -> None:
        try:
            self._session.autosave.recover(scratch)
        except ParcError as error:
            scratch.close()
            self._session.warned.emit(f"Nothing was recovered, and the autosave is kept. {error}")
            return
        if scratch.home and self._session.document.folder is None:
            lost = sum(bool(entry.problem) for entry in self._session.project.library)
            text = f"Recovered as a new project, because {scratch.home} has been saved or moved."
            if lost:
                text += f" It lacks {count_of(lost, 'clip')} saved in that folder."
            self._session.warned.emit(text)
        else:
            self._session.told.emit("Recovered. Save the project to keep it.")

    def _switch_theme(self) -> None:
        self._profile.remember(_LIGHT, self.light.isChecked())
        _use_theme(self.light.isChecked())

    def _note_recent(self) -> None:
        if folder := self._session.document.folder:
            paths = dict.fromkeys([str(folder.path), *self.recent])
            self._profile.remember(_RECENT, list(paths)[:_MOST_RECENT])

    def _list_recent(self) -> None:
        """No folder is looked at, since one on a lost network drive would stall the menu."""
        menu = self.recent_menu
        menu.clear()
        for path in map(Path, self.recent):
            text = f"{path.name}   ({path.parent})".replace("&", "&&").replace("\t", " ")
            menu.addAction(text, partial(self._open, path))
        if menu.isEmpty():
            menu.addAction("Projects that you save or open appear here").setEnabled(False)
        else:
            menu.addSeparator()
            menu.addAction("Clear this list", partial(self._profile.remember, _RECENT, []))

    def _open(self, path: Path) -> None:
        # A missing one is only reported, so nothing can be lost.
        if is_missing(path) or self._window.files.may_discard():
            self._window.open_path(path)
