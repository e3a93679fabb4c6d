"""The selected take, measured, and what can be done with it: trim, accept and export."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import load_clip
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.physics import stored
from parc_lib.physics.recording import Recording
from parc_lib.tracker.inspection import Inspection, inspect, write_csv
from studio.document.document import Document
from studio.document.entry import ClipSource, LibraryEntry, new_id, origin_of
from studio.document.take import Take
from studio.session.takes import Takes, entry_id_of


def is_recording(clip: Clip) -> bool:
    """Ours, or PARC's, whose recorder alone saves observations."""
    return clip.origin.kind == "recorded" or stored.KEY in clip.extras or "obs" in clip.extras


class Inspector(QObject):
    """Only the selected take is loaded, and only once something asks about it."""

    changed = Signal()
    opened = Signal()  # something was opened to be looked at
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, takes: Takes) -> None:
        super().__init__()
        self.take: Take | None = None
        self._document, self._takes = document, takes
        self._loaded: tuple[ClipSource, Inspection | str] | None = None
        takes.changed.connect(self._follow)
        takes.added.connect(self.select)

    @property
    def inspection(self) -> Inspection | None:
        """Of the recording, or of the clip to be performed while there is none."""
        return found if isinstance(found := self._load(), Inspection) else None

    @property
    def problem(self) -> str:
        if self.take and self.take.request and self.take.request.problem:
            return self.take.request.problem
        return found if isinstance(found := self._load(), str) else ""

    @property
    def recorded(self) -> Inspection | None:
        return self.inspection if self.take and self.take.request is None else None

    @property
    def kept(self) -> tuple[int, int]:
        """The first frame that the trim keeps, and the one after its last."""
        frames = len(self.recorded.centre) if self.recorded else 0
        trim = self.take.trim if self.take else None
        return trim if trim and trim[0] < trim[1] <= frames else (0, frames)

    @property
    def trimmed(self) -> Recording | None:
        whole = self.recorded
        return stored.trim(whole.recording, *self.kept) if whole else None

    @property
    def keeps_failure(self) -> bool:
        failure = self.recorded.failure if self.recorded else None
        return failure is not None and failure.frame < self.kept[1]

    def select(self, take_id: object) -> None:
        self.take = self._takes.find(take_id)
        self.changed.emit()

    def open_recording(self, recording: Recording, name: str) -> None:
        """Show any recording. It is not saved with the project unless it is accepted."""
        clip = stored.to_clip(recording)
        self.open_source(ClipSource.of(clip), name)

    def open_file(self, path: Path) -> None:
        try:
            clip = load_clip(path)
        except ParcError as error:
            self.failed.emit(str(error))
        else:
            self.open_source(ClipSource.of(clip), path.stem, str(path))

    def open_source(self, source: ClipSource, name: str, place: str = "") -> None:
        """`place` names it in an error."""
        listed = (t for t in self._takes.all if t.source is source and t.request is None)
        if take := next(listed, None):
            self.select(take.id)
        elif isinstance(found := self._measure(source), str):
            self.failed.emit(f"Cannot inspect {place or f'“{name}”'}. {found}")
            return
        else:
            self._loaded, outcome = (source, found), found.recording.outcome
            take = Take(new_id(), name, source, success=outcome.success if outcome else None)
            self._takes.add(take, is_opened=True)
        self.opened.emit()

    def trim(self, first: int, stop: int) -> None:
        """At least two frames are kept."""
        if self.take and self.recorded:
            frames = len(self.recorded.centre)
            first = max(min(first, frames - 2), 0)
            kept = first, min(max(stop, first + 2), frames)
            self._takes.trim(self.take, None if kept == (0, frames) else kept)
            self.changed.emit()

    def accept(self) -> None:
        """Add it to the library, as it is trimmed."""
        take, whole, trimmed = self.take, self.recorded, self.trimmed
        if take is None or whole is None or trimmed is None or self._takes.is_accepted(take):
            return
        notes = [] if self._takes.is_opened(take) else ["recorded"]
        if self.keeps_failure:
            notes.append("failed")
        elif trimmed.outcome and trimmed.outcome.partial:
            notes.append("partial")
        if take.trim:
            notes.append(f"frames {self.kept[0]} to {self.kept[1] - 1}")
        name, clip = ", ".join([take.name, *notes]), stored.to_clip(trimmed)
        if is_recording(whole.recording.clip):  # a trim leaves PARC's no other sign of it
            clip = replace(clip, origin=replace(clip.origin, kind="recorded"))
        source = ClipSource.of(clip) if take.trim else take.source
        entry = LibraryEntry(entry_id_of(take), name, clip.duration, origin_of(clip), source)
        self._document.edit("Accept recording", library=(*self._document.project.library, entry))
        self.told.emit(f"Added to the library: {name}")

    def export_csv(self, path: Path) -> None:
        if self.take and self.recorded:
            try:
                write_csv(self.recorded, path, self.take.name, *self.kept)
                self.told.emit(f"Exported {path}")
            except ParcError as error:
                self.failed.emit(str(error))

    def _load(self) -> Inspection | str | None:
        if self.take is None:
            return None
        if self._loaded is None or self._loaded[0] is not self.take.source:
            self._loaded = self.take.source, self._measure(self.take.source)
        return self._loaded[1]

    def _measure(self, source: ClipSource) -> Inspection | str:
        try:
            return inspect(stored.recording_of(clip := source.load()), character_of(clip))
        except InputError as error:
            return str(error)

    def _follow(self) -> None:
        """Keep the selection if it is still listed, or else select the last."""
        takes = self._takes.all
        still = self._takes.find(self.take.id) if self.take else None
        self.select(still.id if still else takes[-1].id if takes else None)
