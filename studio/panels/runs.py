"""The list of runs, and the form that starts another."""

from studio.panels.new_run import NewRun
from studio.panels.run_words import colour_of, state_of, summary_of, tone_of
from studio.runs.run import Run
from studio.session.session import Session
from studio.session.training import Training
from studio.widgets import dialogs, theme
from studio.widgets.controls import Label, button, row
from studio.widgets.panel import Panel
from studio.widgets.table import Column, Table


class RunsPanel(Panel):
    def __init__(self, session: Session, training: Training) -> None:
        super().__init__("Runs", 33)
        self._training, self._monitor = training, training.monitor
        self.table = Table(self._columns(), key=lambda run: run.folder, several=True)
        self.table.empty.setText("Start a run below, or open the folder of one.")
        self.table.chosen.connect(self._choose)
        self._hint = Label("Ctrl-click to overlay other runs.", "muted", wrap=True)
        tip = "List a run that was started or copied elsewhere. It stays where it is."
        opener = button("Open…", tip, self._open)
        tip = "Move the run to the project's trash. One from elsewhere only leaves the list."
        self._remove_button = button("Remove", tip, self._remove)
        buttons = row(opener, self._remove_button)
        self.add_section("Runs", self.table, self._hint, buttons, stretch=self.table)
        self.new_run = NewRun(session, training)
        self.add_section("New run", self.new_run)
        training.changed.connect(self._refresh)
        self._refresh()

    def _columns(self) -> list[Column]:
        return [
            Column(
                "Name",
                "The run's folder. The colour is that of its curves.",
                0,
                lambda run: f"  {run.label}" if run.owner else run.label,
                lambda run: run.name,
                detail=lambda run: f"{run.kind.title} run in {run.folder}",
                swatch=lambda run: colour_of(run, self._monitor) or theme.CONTROL,
            ),
            Column(
                "State",
                "What the run is doing, or how it ended.",
                9,
                lambda run: state_of(run.status),
                detail=lambda run: run.status.note or summary_of(run) or "No samples yet",
                colour=lambda run: getattr(theme, tone_of(run.status).upper()),
            ),
        ]

    def _choose(self, run: Run) -> None:
        """A run that is added to the selection is overlaid, and does not take the lead."""
        folders = self.table.selection
        runs = dict.fromkeys([*self._monitor.shown, run, *self._monitor.runs])
        lead, *others = (one for one in runs if one.folder in folders)
        self._monitor.select(lead, others)

    def _open(self) -> None:
        if folder := dialogs.choose_run(self):
            self._training.open(folder)

    def _remove(self) -> None:
        if run := self._monitor.selected:
            question = f"Move the run “{run.name}” to the project's trash folder?"
            if not self._training.is_own(run) or dialogs.confirm(self, question):
                self._training.remove(run)

    def _refresh(self) -> None:
        runs, lead = self._monitor.runs, self._monitor.selected
        others = [run.folder for run in self._monitor.compared]
        self.table.show_rows(runs, lead.folder if lead else None, others)
        self._hint.setVisible(len(runs) > 1)
        is_kept = lead and (lead.owner or (lead.status.is_alive and self._training.is_own(lead)))
        self._remove_button.setEnabled(lead is not None and not is_kept)
