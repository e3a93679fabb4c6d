"""Edit the library's selected clip. Each edit is one undo step."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal

from parc_lib.errors import ParcError
from parc_lib.motion import editing, placing
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.terrain.heightfield import Terrain
from studio.document.document import Document
from studio.document.entry import LibraryEntry
from studio.engine.client import Engine, Job, job_title
from studio.engine.protocol import ClipTool, EditClip, Failure
from studio.session.shelf import Shelf
from studio.session.timing import Timing

_IN_PLACE = {"paint contacts", "relabel", "paint terrain", "fit terrain"}  # no pose changes


class ClipEditor(QObject):
    """An edit starts from the version shown, and its result becomes the entry's raw clip."""

    changed = Signal()
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, engine: Engine, shelf: Shelf) -> None:
        super().__init__()
        self.job: Job | None = None
        self._span: tuple[tuple[str, int], int, int] | None = None  # a `_subject`, start and stop
        self._document, self._engine, self._shelf = document, engine, shelf
        shelf.version_changed.connect(self._carry_span)
        shelf.changed.connect(self.changed)

    @property
    def clip(self) -> Clip | None:
        return None if self._shelf.is_deleted else self._shelf.clip

    @property
    def span(self) -> tuple[int, int]:
        """The first frame that is chosen, and the one after the last. At first, all are."""
        if self._span and self._span[0] == self._subject:
            return self._span[1:]
        return 0, self._subject[1]

    @property
    def has_span(self) -> bool:
        return self.span != (0, self._subject[1])

    @property
    def _subject(self) -> tuple[str, int]:
        """The entry's id and its number of frames. A span holds only while these do."""
        entry, clip = self._shelf.entry, self.clip
        return (entry.id, clip.num_frames) if entry and clip else ("", 1)

    def choose(self, start: int, stop: int) -> None:
        frames = self._subject[1]
        start = min(max(start, 0), frames - 1)
        self._span = self._subject, start, min(max(stop, start + 1), frames)
        self.changed.emit()

    def choose_from(self, frame: int) -> None:
        self.choose(frame, self.span[1] if frame < self.span[1] else self._subject[1])

    def choose_to(self, frame: int) -> None:
        self.choose(self.span[0] if frame >= self.span[0] else 0, frame + 1)

    def trim(self) -> None:
        self._apply("trim", lambda clip: editing.trim(clip, *self.span))

    def cut(self) -> None:
        self._ask("cut", *self.span)

    def retime(self, speed: float) -> None:
        self._apply("retime", lambda clip: editing.retime(clip, speed, *self.span))

    def resample(self, fps: float) -> None:
        self._apply("resample", lambda clip: editing.resample(clip, fps))

    def mirror(self) -> None:
        self._apply("mirror", lambda clip: editing.mirror(clip, character_of(clip)))

    def move(self, shift: ArrayLike, degrees: float = 0.0, with_terrain: bool = False) -> None:
        if degrees or np.any(shift):
            angle = math.radians(degrees)
            self._apply("move", lambda clip: placing.move(clip, shift, angle, with_terrain))

    def paint(self, bodies: list[int], start: int, stop: int, touching: bool) -> None:
        """Of several bodies, only the lowest is made to touch."""

        def painted(clip: Clip) -> Clip:
            chosen = bodies
            if touching and len(bodies) > 1:
                body_pos = editing.trim(clip, start, stop).body_poses(character_of(clip))[0]
                chosen = [bodies[body_pos[:, bodies, 2].mean(0).argmin()]]
            return editing.paint_contacts(clip, chosen, start, stop, touching)

        self._apply("paint contacts", painted)

    def set_terrain(self, terrain: Terrain) -> None:
        self._apply("paint terrain", lambda clip: placing.with_own_terrain(clip, terrain))

    def remove_hesitation(self) -> None:
        self._ask("remove hesitation")

    def relabel(self) -> None:
        self._ask("relabel")

    def fit_terrain(self, gaps: bool) -> None:
        self._ask("fit terrain", gaps)

    def stitch(self, second: LibraryEntry, search: float) -> None:
        """The result is a new entry, and both clips stay as they are."""
        self._ask("stitch", second.latest.place, search, added=second.name)

    def _carry_span(self, before: Timing) -> None:
        """The same part of the motion stays chosen in another version."""
        if self._span and self._span[0] == (self._subject[0], len(before.raw_frames)):
            _, start, stop = self._span
            first, last = self._shelf.timing.from_raw(before.to_raw([start, stop - 1])).round()
            self._span = self._subject, int(first), int(last) + 1

    def _apply(self, tool: str, edit: Callable[[Clip], Clip]) -> None:
        if (entry := self._shelf.entry) and (clip := self.clip):
            try:
                self._keep(entry, self._shelf.timing, clip, edit(clip), tool)
            except ParcError as error:
                self.failed.emit(str(error))

    def _ask(self, tool: ClipTool, *arguments: Any, added: str = "") -> None:
        if self.job is None and (entry := self._shelf.entry) and (clip := self.clip):
            command = EditClip(clip, tool, arguments)
            answer = partial(self._receive, entry, self._shelf.timing, command, added)
            self.job = Job(command, job_title("Editing", entry.name), answer, answer)
            self._engine.submit(self.job)
            self.changed.emit()

    def _receive(
        self,
        asked: LibraryEntry,
        timing: Timing,
        command: EditClip,
        added: str,
        answer: tuple[Clip, str] | Failure,
    ) -> None:
        self.job, library = None, self._document.project.library
        entry = next((e for e in library if e.id == asked.id and e.source is asked.source), None)
        if isinstance(answer, Failure):
            signal = self.told if answer.cancelled else self.failed
            signal.emit(f"“{asked.name}” was not edited. {answer.message}")
        elif entry is None:
            self.told.emit(f"“{asked.name}” changed in the meantime, so it was not edited.")
        else:
            edited, sentence = answer
            self.told.emit(sentence)
            if command.tool != "remove hesitation" or edited.duration < command.clip.duration:
                self._keep(entry, timing, command.clip, edited, command.tool, added)
        self.changed.emit()

    def _keep(
        self,
        entry: LibraryEntry,
        timing: Timing,
        before: Clip,
        after: Clip,
        tool: str,
        added: str = "",
    ) -> None:
        """`timing` is that of `before`."""
        if after is before:
            return
        clip, project = editing.noted(before, after, tool), self._document.project
        if added:
            library = (*project.library, entry.sibling(clip, f"{entry.name} + {added}"))
        else:
            pins = tuple(map(timing.pin_from_raw, entry.pins)) if tool in _IN_PLACE else None
            library = project.library_with(entry.edited(clip, pins))
        self._document.edit_aside(tool.capitalize(), library=library)
        if "recorded" in (entry.origin, clip.origin.kind) and not editing.edits_of(before):
            self.told.emit("The edited recording can no longer be replayed. Undo brings it back.")
