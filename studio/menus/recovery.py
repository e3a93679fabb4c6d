"""Offer the autosave of a window that crashed."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from parc_lib.errors import ParcError
from studio.document.scratch import Scratch
from studio.session.session import Session
from studio.widgets import dialogs
from studio.widgets.controls import action, count_of


class Recovery:
    def __init__(self, window: QWidget, session: Session, may_discard: Callable[[], bool]) -> None:
        self._window, self._session, self._may_discard = window, session, may_discard
        tip = "Bring back the autosave of a window that crashed."
        self.action = action(window, "Recover unsaved work…", tip, partial(self.offer, True))

    def offer(self, was_asked: bool = False) -> None:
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
                if answer == "recover" and self._may_discard():
                    self._recover(waiting.pop(0))
                break
        finally:
            for scratch in waiting:
                scratch.close()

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
