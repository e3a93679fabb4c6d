"""The project's clips."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox

from parc_lib.errors import ParcError
from parc_lib.formats.files import save_clip
from parc_lib.motion.clip import Clip
from parc_lib.motion.verdict import REFINED_DEPTH_LIMIT, Scores
from studio.document.entry import LibraryEntry
from studio.document.starter import terrain_fields
from studio.panels.score_sheet import FAULT_WORDS, ScoreComparison
from studio.session.session import Session
from studio.widgets import dialogs, theme
from studio.widgets.controls import Label, action, button, count_of, row, tooltip
from studio.widgets.panel import Panel
from studio.widgets.table import Column, Table


def _describe(clip: Clip) -> str:
    origin = clip.origin
    seed = "" if origin.seed is None else f", seed {origin.seed}"
    ground = "\nIt has no terrain of its own, and is shown on a floor." * (clip.terrain is None)
    return f"{clip.num_frames:,} frames at {clip.fps:g} fps, {origin.kind}{seed}{ground}"


def _state(entry: LibraryEntry) -> str:
    if entry.refinement and entry.refinement.is_pending:
        return "refining…"
    return "refined" if entry.refined else entry.origin


class LibraryPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__("Library", 52)
        self._session = session
        shelf = session.shelf
        self._total, self.about = Label(tone="muted"), Label(wrap=True)
        self.table = Table(self._columns(), key=lambda entry: entry.id)
        self.table.empty.setText(
            "The library is empty.\nAccept a candidate in Generate, or import clips."
        )
        self.table.chosen.connect(shelf.select)
        self._versions = [
            button(title, f"{tip}  [V switches]", partial(shelf.prefer_refined, title == "Refined"))
            for title, tip in (
                ("Raw", "Show the clip as it was accepted or imported."),
                ("Refined", "Show the refined clip."),
            )
        ]
        for version in self._versions:
            version.setCheckable(True)
        action(self, "Switch", "Show the other version.", self._switch_version, "V")
        self.ghost_box = QCheckBox("Other as ghost")
        self.ghost_box.setToolTip(tooltip("Draw the version that is not shown as a ghost.  [C]"))
        action(self, "Ghost", "Show the other version as a ghost.", self.ghost_box.click, "C")
        self.sheet = ScoreComparison(self.ghost_box, *self._versions)
        self.import_button = button("Import…", "Add .npz or .pkl clips.", self.import_clips)
        tip = "Write the version shown as .npz or .pkl."
        self.export_button = button("Export…", tip, self.export_clip)
        self._rename_button = button("Rename", "Give it another name.", self._rename, "F2")
        self.delete_button = button("Delete", "Undo brings it back.", self._delete, "Del")
        tip = "Make this clip's terrain the one that you paint and plan on."
        self._adopt_button = button("Use terrain", tip, self._adopt_terrain)

        heading = row(
            Label("Library", "heading"), self._total, None, self.import_button, spacing=10
        )
        edits = row(self._rename_button, self.delete_button, self._adopt_button, self.export_button)
        self.add_section("", heading, self.table, self.about, self.sheet, edits, stretch=self.table)
        for signal in (shelf.changed, self.shown):
            signal.connect(self._refresh)

    def import_clips(self) -> None:
        self._session.shelf.import_files(dialogs.choose_files(self, "Import clips"))

    def export_clip(self) -> None:
        entry, clip = self._session.shelf.entry, self._session.shelf.clip
        if entry and clip and (path := dialogs.choose_export(self, "Export clip", entry.name)):
            try:
                save_clip(clip, path)
                self._session.told.emit(f"Exported {path}")
            except ParcError as error:
                self._session.warned.emit(str(error))

    def _columns(self) -> list[Column]:
        tones = {"Pass": theme.GOOD, "–": theme.MUTED}
        return [
            Column(
                "Name",
                "Double-click a name to change it.",
                0,
                lambda entry: entry.name,
                order=lambda entry: entry.name.casefold(),
                rename=self._session.shelf.rename,
            ),
            Column("State", "How the clip's latest version was made.", 10, _state),
            Column(
                "Verdict",
                "Of the latest version: pass, or the first reason for failing.",
                9,
                self._verdict,
                colour=lambda entry: tones.get(self._verdict(entry), theme.BAD),
            ),
            Column(
                "Length",
                "How long the clip lasts.",
                7,
                lambda entry: f"{entry.seconds:.1f} s",
                order=lambda entry: entry.seconds,
                is_number=True,
            ),
        ]

    def _verdict(self, entry: LibraryEntry) -> str:
        if entry.problem:
            return "Damaged"
        scores, limit = self._judged(entry, is_refined=entry.refined is not None)
        if scores is None:
            return "–"
        faults = scores.faults(limit)
        return FAULT_WORDS[next(iter(faults))] if faults else "Pass"

    def _judged(self, entry: LibraryEntry | None, is_refined: bool) -> tuple[Scores | None, float]:
        """One version's scores, and the depth that it may reach."""
        source = entry and (entry.refined if is_refined else entry.source)
        is_strict = is_refined or (entry is not None and entry.origin == "refined")
        limit = REFINED_DEPTH_LIMIT if is_strict else self._session.project.weights.depth_limit
        return Scores.from_dict(source.scores) if source else None, limit

    def _switch_version(self) -> None:
        self._session.shelf.prefer_refined(not self._session.shelf.shows_refined)

    def _rename(self) -> None:
        for index in self.table.view.selectionModel().selectedRows():
            self.table.view.edit(index)

    def _delete(self) -> None:
        self._session.shelf.delete(self.table.neighbour())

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

    def _refresh(self) -> None:
        if self.isHidden():
            return
        shelf, project = self._session.shelf, self._session.project
        entry, clip = shelf.entry, shelf.clip
        seconds = sum(listed.seconds for listed in project.library)
        length = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
        self._total.setText(f"{count_of(len(project.library), 'clip')}, {length}")
        self.table.show_rows(project.library, entry.id if entry else None)
        self.about.say(
            *((_describe(clip), "muted") if clip and not shelf.problem else (shelf.problem, "bad"))
        )
        for is_refined, version in enumerate(self._versions):
            version.setEnabled((shelf.refined if is_refined else shelf.raw) is not None)
            version.setChecked(clip is not None and is_refined == shelf.shows_refined)
            self.sheet.show_column(is_refined, *self._judged(entry, bool(is_refined)))
        self._versions[0].setText("Original" if entry and entry.origin == "refined" else "Raw")
        self.ghost_box.setEnabled(shelf.other is not None)
        unscored = "Not scored yet." if clip and clip.terrain else "No terrain to score it against."
        self.sheet.show_verdict(*self._judged(entry, shelf.shows_refined), unscored if clip else "")
        for control in (self._rename_button, self.delete_button):
            control.setEnabled(entry is not None)
        self.export_button.setEnabled(clip is not None)
        self._adopt_button.setEnabled(clip is not None and clip.terrain is not None)
