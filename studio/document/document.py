"""The open project: every change to it, its undo stack, and whether it is saved."""

import itertools
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from parc_lib.errors import ParcError
from studio.document.folder import ProjectFolder
from studio.document.history import History, Step
from studio.document.merging import Merge, merged
from studio.document.project import Project


class Document(QObject):
    """An edit is any number of `draft` calls, shown at once, and one `commit`: one undo step."""

    changed = Signal(object)  # the project as it was before
    replaced = Signal()  # by another project altogether
    saving = Signal()  # files are about to move
    saved = Signal()

    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = self._committed = project
        self._note_saved(project)
        self.folder: ProjectFolder | None = None
        self.undo_stack = History(self)
        self._revisions = itertools.count(project.terrain.revision + 1)

    @property
    def name(self) -> str:
        return self.folder.path.name if self.folder else "Untitled"

    @property
    def committed(self) -> Project:
        """Without any draft."""
        return self._committed

    @property
    def is_modified(self) -> bool:
        """A refinement that ends after a save is a change too, though no edit."""
        return self.project != self._saved or any(asked.result for asked in self._unanswered)

    @property
    def why_read_only(self) -> str:
        return self.folder.why_read_only if self.folder else ""

    def draft(self, **changes: Any) -> None:
        """As `Project.changed`, without yet making an undo step."""
        if "terrain" in changes:
            # Never reused, or an edit made after Undo could pass for the one that was undone.
            changes["terrain"] = replace(changes["terrain"], revision=next(self._revisions))
        self._show(self.project.changed(**changes))

    def commit(self, label: str, merge: bool = False) -> None:
        """With `merge`, join the step before if it has the same label."""
        if self.project != self._committed:
            self.undo_stack.add(_Edit(self, label, self._committed, self.project, merge))

    def discard_draft(self) -> None:
        self._show(self._committed)

    def edit(self, label: str, merge: bool = False, **changes: Any) -> None:
        self.draft(**changes)
        self.commit(label, merge)

    def edit_aside(self, label: str, **changes: Any) -> None:
        """An edit that the engine delivers, perhaps in mid-drag: any draft stays a draft."""
        drafted = self.project
        self.discard_draft()
        is_drafting = drafted != self.project
        self.edit(label, **changes)
        if is_drafting:
            self._show(drafted.changed(**changes))

    def keep(self, **changes: Any) -> None:
        """A change to the takes or the batches, which is saved but is no undo step."""
        self._committed = replace(self._committed, **changes)
        self._show(replace(self.project, **changes))

    def restore(self, project: Project) -> None:
        """Go to another point in the history, and bring the takes and the batches along."""
        takes, batches = self.project.takes, self.project.batches
        if project.takes is not takes or project.batches is not batches:
            project = replace(project, takes=takes, batches=batches)
        self._committed = project
        self._show(project)

    def _show(self, project: Project) -> None:
        before, self.project = self.project, project
        if project != before:
            self.changed.emit(before)

    def _note_saved(self, project: Project | None) -> None:
        self._saved = project
        entries = (*project.library, *project.deleted) if project else ()
        self._unanswered = [asked for e in entries if (asked := e.refinement) and not asked.result]

    def start(
        self, project: Project, folder: ProjectFolder | None = None, is_saved: bool = True
    ) -> None:
        """Drop the current project, with its history, for another."""
        self._move_to(folder)
        self.undo_stack.clear()
        self._revisions = itertools.count(project.terrain.revision + 1)
        self._note_saved(project if is_saved else None)
        self._committed = project
        self._show(project)
        self.replaced.emit()

    def open(self, path: str | Path) -> None:
        folder = ProjectFolder(path)
        if self.folder and self.folder.path == folder.path and not self.why_read_only:
            folder = self.folder  # whose lock this window already holds
        self.start(folder.open(), folder)

    def save(self, path: str | Path | None = None) -> None:
        """Save to the project's folder, or make `path` its folder from now on."""
        self.saving.emit()
        if self.folder and (path is None or Path(path).resolve() == self.folder.path):
            self.folder.save(self.project)
        elif path is None:
            raise ParcError("The project has no folder yet. Use Save As.")
        else:
            folder = ProjectFolder(path)
            folder.create(self.project)
            self._move_to(folder)
        self._note_saved(self.project)
        self.saved.emit()

    def keep_both(self) -> Merge:
        """Take in what has been saved to the folder from elsewhere, so that a save may follow.

        A side that has to give way in anything is first copied whole. The history starts again,
        or an Undo would drop the other side's work without a word.
        """
        assert self.folder is not None
        self.saving.emit()
        folder, mine, found = self.folder, self.project, self.folder.read()
        merge = merged(folder.last_known(), mine, found.project)
        if merge.overruled:
            merge.versions.append(folder.keep_version(found.project, "from disk"))
        if merge.replaces_mine:
            merge.versions.append(folder.keep_version(mine, "from the window"))
        project = merge.project
        if project.terrain is not mine.terrain:
            revision = max(next(self._revisions), project.terrain.revision + 1)
            self._revisions = itertools.count(revision + 1)
            project = replace(project, terrain=replace(project.terrain, revision=revision))
        folder.build_on(found)
        self.undo_stack.clear()
        self._note_saved(None)
        self._committed = project
        self._show(project)
        return merge

    def follow_move(self, path: Path) -> None:
        """The project's folder is now at `path`. Save there, and start a new history."""
        if self.folder:
            self.saving.emit()
            folder = ProjectFolder(path)
            project = folder.take_over(self.folder, self.project)
            self._move_to(folder)
            self.keep(takes=project.takes)
            self.restore(project)
            self.save()  # first, since starting anew drops imported clips that are not saved
            self.start(project, folder)

    def close(self) -> None:
        self._move_to(None)

    def _move_to(self, folder: ProjectFolder | None) -> None:
        if self.folder and self.folder is not folder:
            self.folder.close()
        self.folder = folder


class _Edit(Step):
    def __init__(
        self, document: Document, label: str, before: Project, after: Project, merge: bool
    ) -> None:
        self.label, self.heights = label, before.terrain.heights
        self._document, self._before, self._after, self._merge = document, before, after, merge

    def undo(self) -> None:
        self._document.restore(self._before)

    def redo(self) -> None:
        self._document.restore(self._after)

    def absorb(self, later: Step) -> bool:
        if isinstance(later, _Edit) and self._merge and later._merge and later.label == self.label:
            self._after = later._after
            return True
        return False
