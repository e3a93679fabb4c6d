"""The project's clips."""

from parc_lib.errors import ParcError
from parc_lib.formats.files import save_clip
from parc_lib.motion.clip import Clip
from parc_lib.motion.verdict import Scores
from studio.document.project import LibraryEntry
from studio.document.starter import terrain_fields
from studio.panels.score_sheet import FAULT_WORDS, ScoreSheet
from studio.session.session import Session
from studio.widgets import dialogs, theme
from studio.widgets.controls import Label, button, count_of, row
from studio.widgets.panel import Panel
from studio.widgets.table import Column, Table


def _describe(clip: Clip) -> str:
    origin = clip.origin
    seed = "" if origin.seed is None else f", seed {origin.seed}"
    ground = "\nIt has no terrain of its own, and is shown on a floor." * (clip.terrain is None)
    return f"{clip.num_frames:,} frames at {clip.fps:g} fps, {origin.kind}{seed}{ground}"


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
        self._sheet = ScoreSheet()
        self.import_button = button("Import…", "Add .npz or .pkl clips.", self.import_clips)
        self.export_button = button("Export…", "Write it as .npz or .pkl.", self.export_clip)
        self._rename_button = button("Rename", "Give it another name.", self._rename, "F2")
        self.delete_button = button("Delete", "Undo brings it back.", self._delete, "Del")
        tip = "Make this clip's terrain the one that you paint and plan on."
        self._adopt_button = button("Use terrain", tip, self._adopt_terrain)

        heading = row(
            Label("Library", "heading"), self._total, None, self.import_button, spacing=10
        )
        edits = row(self._rename_button, self.delete_button, self._adopt_button, self.export_button)
        self.add_section(
            "", heading, self.table, self.about, self._sheet, edits, stretch=self.table
        )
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
            Column("Origin", "How the clip was made.", 10, lambda entry: entry.origin),
            Column(
                "Verdict",
                "Pass, or the first reason for failing.",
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
        if (scores := Scores.from_dict(entry.scores)) is None:
            return "–"
        faults = scores.faults(self._session.project.weights.depth_limit)
        return FAULT_WORDS[next(iter(faults))] if faults else "Pass"

    def _rename(self) -> None:
        for index in self.table.view.selectionModel().selectedRows():
            self.table.view.edit(index)

    def _delete(self) -> None:
        self._session.shelf.delete(self.table.neighbour())

    def _adopt_terrain(self) -> None:
        if (clip := self._session.shelf.clip) and clip.terrain:
            ends = clip.root_pos if clip.path is None or len(clip.path) < 2 else clip.path
            waypoints = tuple((float(x), float(y)) for x, y, _ in ends[[0, -1]])
            fields = terrain_fields(clip.terrain, waypoints)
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
        self.about.say(*((_describe(clip), "muted") if clip else (shelf.problem, "bad")))
        scores = Scores.from_dict(entry.scores) if entry else None
        unscored = "This clip came without scores." if clip else ""
        self._sheet.show_scores(scores, project.weights.depth_limit, unscored)
        for control in (self._rename_button, self.delete_button):
            control.setEnabled(entry is not None)
        self.export_button.setEnabled(clip is not None)
        self._adopt_button.setEnabled(clip is not None and clip.terrain is not None)
