"""Copy the selected clips onto another character."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from parc_lib.motion.clip import Clip
from studio.document.character import BUILT_IN, CharacterSource
from studio.document.entry import LibraryEntry
from studio.engine.client import Job
from studio.engine.protocol import Retarget
from studio.panels.clip_details import lost_in
from studio.session.session import Session
from studio.widgets import dialogs
from studio.widgets.controls import action, count_of

MOST_RETARGETED = 2000  # clips at a time, all of which are in memory until the project is saved
_NAMED = 3  # losses in one notice


class Retargeting:
    def __init__(self, window: QWidget, session: Session) -> None:
        self._window, self._session = window, session
        self._jobs: set[int] = set()  # for the project that is open
        own = "Copy the selected clips onto the character that new motion is made for."
        other = "Copy the selected clips onto the humanoid of an MJCF, URDF or character file."
        back = "Copy the selected clips onto the character that the shipped models know."
        self.actions = [
            action(window, "Retarget to a character…", other, self._choose_character),
            action(
                window,
                "Retarget to the project's character",
                own,
                lambda: self.retarget(session.project.character),
            ),
            action(
                window, "Retarget to the built-in humanoid", back, partial(self.retarget, BUILT_IN)
            ),
        ]
        self._session.document.replaced.connect(self._jobs.clear)

    def retarget(self, character: CharacterSource | Path) -> None:
        """One undo step, which adds a copy of each selected clip."""
        if not (entries := self._selection()):
            return
        command = Retarget(tuple(one.latest.place for one in entries), character)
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
        if self._selection() and (file := dialogs.choose_character(self._window)):
            self.retarget(file)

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
        added = f"Added {count_of(len(clips), 'clip')} for {clips[0].character}."
        named = zip(entries, clips, strict=True)
        lost = [f"“{entry.name}”: {one}." for entry, clip in named for one in lost_in(clip)]
        if lost:
            more = f" Each clip's details list its own, {len(lost):,} in all." * (
                len(lost) > _NAMED
            )
            session.warned.emit(
                "\n".join([f"{added} Not all could be kept.{more}", *lost[:_NAMED]])
            )
        else:
            session.told.emit(added)
