"""The project's clips: find, sort into classes, import, export and delete."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QMenu, QToolButton, QWidget

from parc_lib.formats.files import CLIP_SUFFIXES
from studio.document.entry import LibraryEntry
from studio.document.starter import terrain_fields
from studio.panels.clip_details import ClipDetails, class_table, class_totals
from studio.panels.clip_selection import AffectedRow, SamplingRow
from studio.panels.clip_table import ClipTable
from studio.session.session import Session
from studio.widgets import dialogs, theme
from studio.widgets.controls import (
    ComboBox,
    ElidedLabel,
    Label,
    action,
    button,
    count_of,
    row,
    tool_button,
    tooltip,
)
from studio.widgets.pages import Pages
from studio.widgets.panel import Panel
from studio.widgets.table import Column, Table

_ALL, _DELETED = 0, 1  # in the filter, where a class is its name
_TYPING_MS = 120
_FOLDED = "layout/library folded"


def _length(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def _cause(refusal: tuple[Path, str]) -> str:
    """Without the file's path, which would fill the column."""
    path, message = refusal
    return message.partition(str(path))[2].lstrip(".: ") or message


class LibraryPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__("Library", 58)
        self._session, self._shelf = session, session.shelf
        self._totalled: tuple[object, object] = None, None  # the library and its deleted clips
        self._followed: str | None = None  # the id of the clip that was last brought into view
        self._total = ElidedLabel()
        self.table = ClipTable(session)
        self.table.chosen.connect(lambda entry: self._shelf.select(entry, self._chosen_ids()))
        self.table.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.view.customContextMenuRequested.connect(self._open_menu)
        tip = f"Add {', '.join(CLIP_SUFFIXES)} or a robot's .csv. You can also drop them here."
        self.import_button = button("Import…", tip, self.import_clips)
        tip = "Add every clip in a folder. Its subfolders become classes."
        folder_button = button("Folder…", tip, self.import_folder)
        heading = row(Label("Library", "heading"), self._total, self.import_button, folder_button)
        self.sampling, self.affected = SamplingRow(self._shelf), AffectedRow(session)
        self.sampling.classified.connect(self.table.view.setFocus)
        parts = self._finders(), self.affected, self.table, self.sampling, *self._details()
        self.add_section("", heading, *parts, self._buttons(), stretch=self.table)
        session.affected.changed.connect(self._filter)
        for signal in (self._shelf.changed, self.shown):
            signal.connect(self._refresh)
        session.importer.finished.connect(self._show_refusals)
        session.document.replaced.connect(self._clear_filters)
        self._show_refusals()

    def _finders(self) -> QWidget:
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        tip = "Words from a clip's name, class or origin, or a verdict such as “sinks”.  [Ctrl+F]"
        self.search.setToolTip(tooltip(tip))
        for clear in self.search.findChildren(QToolButton):
            # The button takes its action's tip again whenever the theme changes.
            clear.defaultAction().setToolTip(tooltip("Clear the search."))
            clear.setIcon(theme.icon("close"))
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._filter)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self.table.view.setFocus)
        action(self, "Search", "Search the library.", self.search.setFocus, "Ctrl+F")
        self.filter_box = ComboBox("List one class, or the deleted clips.")
        self.filter_box.setFixedWidth(self.preferred_width * 2 // 5)
        self.filter_box.currentIndexChanged.connect(self._filter)
        return row(self.search, self.filter_box)

    def _details(self) -> tuple[QWidget, QWidget]:
        self.details, self.classes, self.pages = ClipDetails(self._session), class_table(), Pages()
        self.ghost_box, self.sheet = self.details.ghost_box, self.details.sheet
        self.details.add_keys_to(self)
        self.classes.chosen.connect(
            lambda total: self.filter_box.setCurrentIndex(self.filter_box.findData(total.name))
        )
        columns = (
            Column("File", "Left out of the last import.", 18, lambda line: line[0].name),
            Column("Why", "Point at a line to read all of it.", 0, _cause, detail=lambda x: x[1]),
        )
        self.refusals = Table(columns, key=lambda line: line[0])
        for table in (self.classes, self.refusals):
            table.setFixedHeight(8 * table.view.verticalHeader().defaultSectionSize())
        self.pages.add("Scores", "How the clip shown was made, and how it scores.", self.details)
        self.pages.add("Classes", "Clips, minutes and share of training by class.", self.classes)
        self.pages.add("Not imported", "The files that the last import left out.", self.refusals)
        self.pages.tabs.tabBarClicked.connect(lambda: self._fold(False))
        tip = "Fold the details away for a longer list, or bring them back."
        self.fold = action(self, "Details", tip, lambda: self._fold(self.pages.isVisible()), "D")
        self._fold(self._session.profile.recall(_FOLDED, False))
        return row(self.pages.tabs, tool_button(self.fold)), self.pages

    def _buttons(self) -> QWidget:
        shelf = self._shelf
        self._rename_button = button("Rename", "Give it another name.", self._rename, "F2")
        self._copy_button = button(
            "Duplicate", "Copy the selected clips.", shelf.duplicate, "Ctrl+D"
        )
        tip = "Move the selected clips to Deleted, in the list beside Search, or out of there."
        self.delete_button = button("Delete", tip, self._delete, "Del")
        self._restore_button = button("Restore", "Put them back in the library.", shelf.restore)
        tip = "Make this clip's terrain the one that you paint and plan on."
        self._adopt_button = button("Use terrain", tip, self._adopt_terrain)
        tip = "Write the selected clips, in any format.  [Ctrl+E]"
        self.export_button = button("Export…", tip, self._session.export_requested.emit)
        self._bulk = [
            self._rename_button,
            self._copy_button,
            self._restore_button,
            self.delete_button,
            self._adopt_button,
            self.export_button,
        ]
        return row(*self._bulk, spacing=4)

    def import_clips(self) -> None:
        self._session.importer.start(dialogs.choose_files(self, "Import clips"))

    def import_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Import a folder of clips"):
            self._session.importer.start([folder])

    def _chosen_ids(self) -> list[str]:
        return list(map(str, self.table.selection))

    def _open_menu(self, place: QPoint) -> None:
        """The buttons again, where the mouse is."""
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for control in self._bulk:
            if control.isVisible():
                menu.addAction(control.text(), control.click).setEnabled(control.isEnabled())
        menu.addSeparator()
        menu.addAction("Select all", self.table.view.selectAll)
        menu.popup(self.table.view.viewport().mapToGlobal(place))

    def _fold(self, is_folded: bool) -> None:
        self.pages.setHidden(is_folded)
        self.fold.setIcon(theme.icon("up" if is_folded else "down"))
        self._session.profile.remember(_FOLDED, is_folded)

    def _rename(self) -> None:
        self.table.view.edit(self.table.view.currentIndex().siblingAtColumn(0))

    def _delete(self) -> None:
        self._shelf.delete(self.table.neighbour())

    def _adopt_terrain(self) -> None:
        entry, clip = self._session.shelf.entry, self._session.shelf.clip
        if entry and clip and clip.terrain:
            ends = clip.root_pos if clip.path is None or len(clip.path) < 2 else clip.path
            waypoints = tuple((float(x), float(y)) for x, y, _ in ends[[0, -1]])
            fields = terrain_fields(clip.terrain, waypoints)
            # By this id Regenerate knows that the clip belongs here.
            fields["terrain"] = replace(fields["terrain"], id=entry.id)
            self._session.document.edit("Use clip's terrain", **fields)
            self._session.told.emit("The clip's terrain and ends are now the project's.")

    def _show_refusals(self) -> None:
        refusals = self._session.importer.refusals
        self.refusals.show_rows(list(refusals.items()), None)
        self.pages.tabs.setTabVisible(2, bool(refusals))
        self.pages.show_page(self.refusals if refusals else self.details)

    def _clear_filters(self) -> None:
        with QSignalBlocker(self.search), QSignalBlocker(self.filter_box):
            self.search.clear()
            self.filter_box.setCurrentIndex(0)
        self._list()

    def _list(self) -> None:
        project, shown, shelf = self._session.project, self.filter_box.currentData(), self._shelf
        entries = list(project.deleted if shown == _DELETED else project.library)
        if isinstance(shown, str):
            entries = [entry for entry in entries if entry.motion_class == shown]
        found = self.table.matching(entries, self.search.text())
        self.table.show_rows(found, shelf.entry and shelf.entry.id, shelf.selected_ids)
        count = count_of(len(found), "clip")
        if shown != _DELETED and len(found) < len(project.library):
            count = f"{len(found):,} of {count_of(len(project.library), 'clip')}"
        self._total.show_text(f"{count}, {_length(sum(entry.seconds for entry in found))}")
        note = (
            "The library is empty.\nAccept a candidate in Generate, or drop clips or a folder here."
        )
        if entries:
            note = "No clip matches.\nTry fewer words, or clear the search."
        elif shown == _DELETED:
            note = "Nothing has been deleted.\nDeleted clips wait here, and can be restored."
        self.table.empty.setText(note)

    def _filter(self) -> None:
        self._list()
        self._narrow_selection()
        self._show_selection(self._shelf.selection)

    def _narrow_selection(self) -> None:
        """So that no bulk action reaches a clip that is not listed."""
        shelf, listed = self._shelf, self._chosen_ids()
        shows_deleted = self.filter_box.currentData() == _DELETED
        if set(listed) != shelf.selected_ids or (listed and shows_deleted != shelf.is_deleted):
            leading, rows = self.table.selected, self.table.rows
            entry = next((e for e in rows if e.id == leading), next(iter(rows), None))
            shelf.select(entry, listed)

    def _show_classes(self) -> None:
        project, box = self._session.project, self.filter_box
        totals, shown = class_totals(project.library), box.currentData()
        self.classes.show_rows(totals, shown)
        with QSignalBlocker(box):
            box.clear()
            box.addItem("All classes", _ALL)
            for total in totals:
                box.addItem(f"{total.name} ({total.clips:,})", total.name)
            box.insertSeparator(box.count())
            box.addItem(f"Deleted ({len(project.deleted):,})", _DELETED)
            box.setCurrentIndex(0 if shown is None else max(box.findData(shown), 0))
        self.sampling.offer_classes([total.name for total in totals])

    def _refresh(self) -> None:
        if self.isHidden():
            return
        shelf, project = self._shelf, self._session.project
        entry_id, (library, deleted) = shelf.entry.id if shelf.entry else None, self._totalled
        if project.library is not library or project.deleted is not deleted:
            self._totalled = project.library, project.deleted
            self._show_classes()
            self._list()
        self.table.select(entry_id, shelf.selected_ids)
        is_new = entry_id is not None and entry_id != self._followed
        self._followed = entry_id
        if is_new and not self.table.lists(entry_id) and not shelf.is_deleted:
            self._clear_filters()  # it was just added, or chosen elsewhere
        self._narrow_selection()
        self.details.refresh()
        self._show_selection(shelf.selection)

    def _show_selection(self, selection: list[LibraryEntry]) -> None:
        shelf, shows_deleted = self._shelf, self.filter_box.currentData() == _DELETED
        can_change = bool(selection) and not shelf.is_deleted
        self.affected.refresh()
        self.sampling.show_selection(selection)
        self._copy_button.setEnabled(can_change)
        self._rename_button.setEnabled(can_change and len(selection) == 1)
        for control in (self._rename_button, self._copy_button):
            control.setHidden(shows_deleted)
        self._restore_button.setVisible(shows_deleted)
        self.delete_button.setText("Delete for good" if shows_deleted else "Delete")
        for control in (self.delete_button, self._restore_button):
            control.setEnabled(bool(selection))
        self.export_button.setEnabled(shelf.clip is not None)
        self._adopt_button.setEnabled(shelf.clip is not None and shelf.clip.terrain is not None)
