"""Work with the project's library: select, rename, sort into classes, refine and delete."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from parc_lib.errors import ParcError
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.marks import marks_of, with_marks
from parc_lib.synthesis.refinement.settings import Pin
from studio.document.document import Document
from studio.document.entry import MAX_WEIGHT, UNSORTED, ClipSource, LibraryEntry, new_id
from studio.document.project import Project
from studio.session.timing import Timing

Entries = tuple[LibraryEntry, ...]


def _joined(entries: Entries, more: Iterable[LibraryEntry]) -> Entries:
    """A candidate that is deleted and accepted again has the same id twice."""
    taken = {entry.id for entry in entries}
    return (*entries, *(replace(e, id=new_id()) if e.id in taken else e for e in more))


def _playable(clip: Clip) -> Clip:
    character_of(clip)  # which refuses a clip of an unknown character
    return clip


class Shelf(QObject):
    """`entry` is the clip that is shown, and the only one read from its file.

    It is one of `selection`, which bulk actions work on. They are all in the library, or all
    among its deleted clips.
    """

    changed = Signal()
    version_changed = Signal(object)  # of the same raw clip; with the `Timing` of the one before

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.entry: LibraryEntry | None = None
        self.selected_ids: frozenset[str] = frozenset()
        self.is_deleted = False
        self.raw: Clip | None = None
        self.refined: Clip | None = None
        self.prefers_refined = True
        self.problem = ""
        self.timing = Timing()  # of the version that is shown
        self._timed: tuple[Clip | None, Clip | None] = None, None  # that version, and its raw clip
        self._loaded: dict[ClipSource, Clip] = {}
        self._document = document
        document.changed.connect(self._follow)
        self.select(next(iter(document.project.library), None))

    @property
    def shows_refined(self) -> bool:
        return self.refined is not None and (self.prefers_refined or self.raw is None)

    @property
    def clip(self) -> Clip | None:
        """The version that is shown."""
        return self.refined if self.shows_refined else self.raw

    @property
    def source(self) -> ClipSource | None:
        """Of the version that is shown."""
        if self.entry is None or self.clip is None:
            return None
        return self.entry.refined if self.shows_refined else self.entry.source

    @property
    def other(self) -> Clip | None:
        return self.raw if self.shows_refined else self.refined

    @property
    def selection(self) -> list[LibraryEntry]:
        if len(self.selected_ids) <= 1:
            return [self.entry] if self.entry else []
        project = self._document.project
        listed = project.deleted if self.is_deleted else project.library
        return [entry for entry in listed if entry.id in self.selected_ids]

    def select(self, entry: LibraryEntry | None, others: Iterable[str] = ()) -> None:
        """Show `entry`, and select it together with the entries whose ids are `others`."""
        self.selected_ids = frozenset((entry.id, *others) if entry else ())
        self.is_deleted = self._is_among_deleted(entry)
        known, self._loaded, self.problem = self._loaded, {}, ""
        for source in entry.sources if entry else ():
            try:
                self._loaded[source] = known.get(source) or _playable(source.load())
            except ParcError as error:
                self.problem = str(error)
        self.entry = entry
        self.raw = self._loaded.get(entry.source) if entry else None
        self.refined = self._loaded.get(entry.refined) if entry and entry.refined else None
        self._announce()

    def reload(self) -> None:
        self.select(self.entry, self.selected_ids)

    def prefer_refined(self, prefers: bool) -> None:
        self.prefers_refined = prefers
        self._announce()

    def refine(self, label: str, pins: tuple[Pin, ...], merge: bool = False) -> None:
        """Ask for the selected clip to be refined, always from its raw version."""
        if self.entry:
            self.prefers_refined = True
            asking = self.entry.to_refine(self._document.project.refinement, pins)
            self._swap(label, [asking], merge)

    def release(self) -> None:
        """Refine all of the selected clip, the frames that were to be kept included."""
        if (entry := self.entry) and (raw := self.raw):
            freed = replace(entry, source=ClipSource.of(with_marks(raw, marks_of(raw))))
            self._refine_each("Release kept frames", [freed])

    def rename(self, entry: LibraryEntry, name: str) -> None:
        if (name := " ".join(name.split())) and not self._is_among_deleted(entry):
            library = self._document.project.library_with(replace(entry, name=name))
            self._document.edit("Rename clip", library=library)

    def refine_selection(self) -> None:
        self._refine_each("Refine clips", self.selection)

    def set_physics(self, physics: float) -> None:
        """Refine the selection again with this much physics, which each clip then keeps."""
        self._refine_each("Set physics", (replace(e, physics=physics) for e in self.selection))

    def set_retime(self, retime: bool) -> None:
        """For the project. Selected clips that were refined the other way are refined again."""
        self._document.draft(refinement=self._document.project.refinement.changed(retime=retime))
        asked = (
            e for e in self.selection if e.refinement and e.refinement.settings.retime != retime
        )
        if entries := list(asked):
            self._refine_each("Set retiming", entries)
        self._document.commit("Set retiming")

    def classify(self, motion_class: str) -> None:
        self._set("Set class", motion_class=" ".join(motion_class.split()) or UNSORTED)

    def weigh(self, weight: float) -> None:
        self._set("Set weight", weight=min(max(float(weight), 0.0), MAX_WEIGHT))

    def duplicate(self) -> None:
        """A copy shares its files with the original, until one of them is edited."""
        if not self.is_deleted:
            copies = (
                replace(
                    entry,
                    id=new_id(),
                    name=f"{entry.name} copy",
                    refinement=entry.refinement and replace(entry.refinement),
                )
                for entry in self.selection
            )
            self._document.edit("Duplicate", library=(*self._document.project.library, *copies))

    def delete(self, successor_id: object) -> None:
        """Move the selection to the deleted clips, or from there out of the project."""
        project, was_deleted = self._document.project, self.is_deleted
        doomed, rest = self._take_out(successor_id)
        if was_deleted:
            self._document.edit("Delete for good", deleted=rest)
        else:
            label = "Delete clips" if len(doomed) > 1 else "Delete clip"
            self._document.edit(label, library=rest, deleted=_joined(project.deleted, doomed))

    def restore(self) -> None:
        if self.is_deleted:
            back, rest = self._take_out(None)
            library = _joined(self._document.project.library, back)
            self._document.edit("Restore clips", library=library, deleted=rest)

    def _announce(self) -> None:
        (clip, raw), before = self._timed, self.timing
        if self.clip is not clip or self.raw is not raw:
            self._timed, self.timing = (self.clip, self.raw), Timing.of(self.clip, self.raw)
            if raw is not None and self.raw is raw:
                self.version_changed.emit(before)
        self.changed.emit()

    def _refine_each(self, label: str, entries: Iterable[LibraryEntry]) -> None:
        settings, self.prefers_refined = self._document.project.refinement, True
        self._swap(label, (e.to_refine(settings, e.pins) for e in entries if not e.problem))

    def _is_among_deleted(self, entry: LibraryEntry | None) -> bool:
        return any(gone is entry for gone in self._document.project.deleted)

    def _take_out(self, successor_id: object) -> tuple[list[LibraryEntry], Entries]:
        """The selection and the rest of its list, in which the successor is now selected."""
        project, taken = self._document.project, self.selection
        listed = project.deleted if self.is_deleted else project.library
        rest = tuple(entry for entry in listed if entry.id not in self.selected_ids)
        self.select(next((entry for entry in rest if entry.id == successor_id), None))
        return taken, rest

    def _set(self, label: str, **fields: Any) -> None:
        self._swap(label, (replace(entry, **fields) for entry in self.selection))

    def _swap(self, label: str, entries: Iterable[LibraryEntry], merge: bool = False) -> None:
        """A deleted clip cannot be changed: one in the library may have its id."""
        if not self.is_deleted:
            library = self._document.project.library_with(*entries)
            self._document.edit(label, merge, library=library)

    def _follow(self, before: Project) -> None:
        """Select what was just added, or else keep the selection if it is still there."""
        project = self._document.project
        if project.library is before.library and project.deleted is before.deleted:
            return
        known = {entry.id for entry in before.library}
        if added := [entry for entry in project.library if entry.id not in known]:
            is_all = len(added) == len(project.library)  # as when a project opens
            self.select(added[0], () if is_all else (entry.id for entry in added))
        elif not self._keep_selection(project.deleted if self.is_deleted else project.library):
            self.select(next(iter(project.library), None))

    def _keep_selection(self, listed: Sequence[LibraryEntry]) -> bool:
        kept = {entry.id: entry for entry in listed if entry.id in self.selected_ids}
        if kept and self.entry:
            self.select(kept.get(self.entry.id) or next(iter(kept.values())), kept)
        return bool(kept)
