"""Other skeletons: map a BVH or AMC file's joints, and give clips to another character."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction

from parc_lib.motion.clip import Clip
from studio.document.entry import LibraryEntry
from studio.engine.client import Job, job_title
from studio.engine.protocol import Failure, ReadSkeleton, Retarget, Skeleton
from studio.widgets import dialogs
from studio.widgets.controls import action, count_of

if TYPE_CHECKING:
    from studio.window import Window

MOST_RETARGETED = 2000  # clips at a time, all of which are in memory until the project is saved


class Skeletons:
    def __init__(self, window: "Window") -> None:
        self._window, self._session = window, window.session
        self._jobs: set[int] = set()  # for the project that is open
        tip = "Check or choose a BVH or AMC file's joints, unit, up axis and frame rate."
        self.import_action = action(window, "Import mocap with mapping…", tip, self._choose_mocap)
        other = "Copy the selected clips onto the humanoid of an MJCF file."
        back = "Copy the selected clips onto the character that the shipped models know."
        self.retarget_actions: list[QAction] = [
            action(window, "Retarget to a character…", other, self._choose_character),
            action(window, "Retarget to the built-in humanoid", back, partial(self.retarget, None)),
        ]
        self._session.importer.unmapped.connect(self.offer_mapping)
        self._session.document.replaced.connect(self._jobs.clear)

    def offer_mapping(self, paths: Sequence[Path]) -> None:
        command, title = ReadSkeleton(paths[0]), job_title("Reading", paths[0].name)
        self._jobs.add(command.id)
        show = partial(self._show_mapping, command.id, paths)
        self._session.engine.submit(Job(command, title, show, self._fail))

    def retarget(self, mjcf: Path | None) -> None:
        """One undo step, which adds a copy of each selected clip."""
        if not (entries := self._selection()):
            return
        command = Retarget(tuple(one.latest.place for one in entries), mjcf)
        self._jobs.add(command.id)
        add = partial(self._add, command.id, entries)
        self._session.engine.submit(Job(command, "Retargeting", add, self._fail))

    def _selection(self) -> list[LibraryEntry]:
        entries = self._session.shelf.selection
        if 0 < len(entries) <= MOST_RETARGETED:
            return entries
        self._session.warned.emit(f"Select 1 to {MOST_RETARGETED:,} clips in the Library first.")
        return []

    def _choose_mocap(self) -> None:
        if paths := dialogs.choose_files(self._window, "Import mocap", "BVH or AMC (*.bvh *.amc)"):
            self.offer_mapping(paths)

    def _choose_character(self) -> None:
        if self._selection() and (mjcf := dialogs.choose_character(self._window)):
            self.retarget(mjcf)

    def _show_mapping(self, job_id: int, paths: Sequence[Path], skeleton: Skeleton) -> None:
        from studio.panels.mapping_dialog import MappingDialog

        if job_id in self._jobs:
            dialog = MappingDialog(self._window, paths, skeleton)
            dialog.mapped.connect(partial(self._session.importer.start, paths))
            dialog.accepted.connect(self._window.notice.hide)
            dialog.accepted.connect(partial(self._window.switch_to, self._window.library))
            dialog.show()  # it may come up unasked, so it must not block the window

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

    def _fail(self, failure: Failure) -> None:
        (self._session.told if failure.cancelled else self._session.warned).emit(failure.message)
