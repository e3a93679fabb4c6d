"""Copy the selected clips onto another character."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from parc_lib.motion.clip import Clip
from studio.document.entry import LibraryEntry
from studio.engine.client import Job
from studio.engine.protocol import Retarget
from studio.session.session import Session
from studio.widgets import dialogs
from studio.widgets.controls import action, count_of

MOST_RETARGETED = 2000  # clips at a time, all of which are in memory until the project is saved


class Retargeting:
    def __init__(self, window: QWidget, session: Session) -> None:
        self._window, self._session = window, session
        self._jobs: set[int] = set()  # for the project that is open
        other = "Copy the selected clips onto the humanoid of an MJCF file."
        back = "Copy the selected clips onto the character that the shipped models know."
        self.actions = [
            action(window, "Retarget to a character…", other, self._choose_character),
            action(window, "Retarget to the built-in humanoid", back, partial(self.retarget, None)),
        ]
        self._session.document.replaced.connect(self._jobs.clear)

    def retarget(self, mjcf: Path | None) -> None:
        """One undo step, which adds a copy of each selected clip."""
        if not (entries := self._selection()):
            return
        command = Retarget(tuple(one.latest.place for one in entries), mjcf)
        self._jobs.add(command.id)
        add = partial(self._add, command.id, entries)
        self._session.engine.submit(Job(command, "Retargeting", add, self._session.report))

    def _selection(self) -> list[LibraryEntry]:
        entries = self._session.shelf.selection
        if 0 < len(entries) <= MOST_RETARGETED:
            return entries
        self._session.warned.emit(f"Select 1 to {MOST_RETARGETED:,} clips in the Library first.")
        return []

    def _choose_character(self) -> None:
        if self._selection() and (mjcf := dialogs.choose_character(self._window)):
            self.retarget(mjcf)

    def _add(self, job_id: int, entries: Sequence[LibraryEntry], clips: list[Clip]) -> None:
        if job_id not in self._jobs:
            return
        copies = (
            replace(
                LibraryEntry.of(clip, f"{entry.name}, {clip.character}"),
                motion_class=entry.motion_class,
                weight=entry.weight,
            )
            for entry, clip in zip(entries, clips, strict=True)
        )
        session = self._session
        session.document.edit_aside("Retarget", library=(*session.project.library, *copies))
        session.told.emit(f"Added {count_of(len(clips), 'clip')} for {clips[0].character}.")
