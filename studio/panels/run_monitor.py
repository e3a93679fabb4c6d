"""The selected run: its state and controls, its curves, its results and its checkpoints."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QProgressBar, QSizePolicy, QStackedWidget

from parc_lib.storage.metrics_log import read_end
from parc_lib.storage.run_status import CONSOLE, log_end
from studio.panels.curves import Curves
from studio.panels.run_results import ClipsPage, PreviewsPage, TextPage
from studio.panels.run_words import checkpoint_name, progress_of, state_of, tone_of
from studio.runs.kinds import CONFIG
from studio.runs.run import Run
from studio.session.session import Session
from studio.session.training import Training
from studio.widgets.controls import ElidedLabel, Label, button, column, empty_note, row, tooltip
from studio.widgets.pages import Pages
from studio.widgets.panel import Panel

_LONGEST_REASON, _LONGEST_CONFIG = 400, 64 << 10
_CLIPS, _PREVIEWS = 1, 2  # among the tabs


def _messages(run: Run) -> str:
    console = log_end(run.folder, CONSOLE)
    return "\n\n".join(filter(None, [log_end(run.folder), console and f"{CONSOLE}:\n{console}"]))


def _config(run: Run) -> str:
    return read_end(run.folder / CONFIG, _LONGEST_CONFIG).decode(errors="replace")


class RunMonitorPanel(Panel):
    def __init__(self, session: Session, training: Training) -> None:
        super().__init__("Run", 61)
        self._training, self._monitor = training, training.monitor
        self._files: list[Path] = []
        self.name, self.state, self.progress = ElidedLabel(), Label(), ElidedLabel()
        self.name.say("", "heading")
        self.reason, self._bar = Label(tone="bad", wrap=True), QProgressBar(textVisible=False)
        self.reason.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        tip = "Save, and rest the processor. The run keeps its memory, so it resumes at once."
        self.pause_button = button("Pause", tip, partial(self._act, training.pause))
        tip = "Go on from where it was paused or stopped, or from its last checkpoint."
        self.resume_button = button("Resume", tip, partial(self._act, training.resume))
        tip = "Save and end. It can be resumed at any time."
        self.stop_button = button("Stop", tip, partial(self._act, training.stop))
        self.checkpoint_box = QComboBox(placeholderText="None yet", minimumContentsLength=11)
        self.checkpoint_box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        tip = "Best and Latest go on changing while the run trains. An epoch's never does."
        self.checkpoint_box.setToolTip(tooltip(tip))
        self.checkpoint_box.activated.connect(self._choose_checkpoint)
        tip = "Make this checkpoint the project's model. Undo goes back to the one before."
        self.use_button = button("Use", tip, partial(self._act, self._use), primary=True)
        self._add_pages()
        self._lay_out()
        for signal in (training.changed, training.previews.changed, session.document.changed):
            signal.connect(self._refresh)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._monitor.set_in_view(True)
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._monitor.set_in_view(False)

    def _add_pages(self) -> None:
        self.pages, self.curves = Pages(), Curves(self._monitor)
        self.clips, self.previews = ClipsPage(self._training), PreviewsPage(self._training)
        self.pages.add("Curves", "Every figure that the run logs, live.", self.curves)
        self.pages.add("Clips", "How each clip went in the last trial.", self.clips)
        self.pages.add("Previews", "The same courses, at each checkpoint.", self.previews)
        tip = "The end of what the run has said."
        self.log = TextPage(self._monitor, _messages, tip, tail=True)
        self.pages.add("Log", tip, self.log)
        tip = f"The run's {CONFIG}, with every key."
        self.pages.add("Settings", tip, TextPage(self._monitor, _config, tip, tail=False))

    def _lay_out(self) -> None:
        controls = self.pause_button, self.resume_button, self.stop_button
        heading = column(row(self.name, *controls), row(self.state, self.progress), spacing=2)
        foot = row(Label("Checkpoint", "muted"), self.checkpoint_box, self.use_button, None)
        whole = column(heading, self._bar, self.reason, self.pages.tabs, self.pages, foot)
        self.pages.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        heading.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        empty, self._stack = empty_note(), QStackedWidget()
        empty.setText("No run yet. Choose a dataset and a preset on the left, and press Start.")
        self._stack.addWidget(empty)
        self._stack.addWidget(whole)
        self.add_section("", self._stack, stretch=self._stack)

    def _act(self, act: Callable[[Run], None]) -> None:
        if run := self._monitor.selected:
            act(run)

    def _use(self, run: Run) -> None:
        file = self._files[self.checkpoint_box.currentIndex()]
        self._training.model_choice(run).choose(str(file.absolute()))

    def _choose_checkpoint(self, index: int) -> None:
        run, previews = self._monitor.selected, self._training.previews
        if run and previews.checkpoint:
            previews.choose(run.checkpoints[index], previews.course)
        self._refresh()

    def _refresh(self) -> None:
        run = self._monitor.selected
        self._stack.setCurrentIndex(run is not None)
        if run is None or self.isHidden():
            return
        status, is_launching = run.status, self._training.is_launching
        self.name.show_text(run.name)
        self.state.say(state_of(status), tone_of(status))
        self.progress.show_text(progress_of(status))
        self._bar.setValue(round(100 * status.share_done))
        more = "… The Log page has the rest." * (len(status.note) > _LONGEST_REASON)
        self.reason.setText(status.note[:_LONGEST_REASON].strip() + more)
        self.reason.setVisible(status.state == "crashed")
        self.pause_button.setEnabled(status.state in ("starting", "running"))
        is_at_rest = status.state in ("paused", "stopped", "crashed")
        self.resume_button.setEnabled(is_at_rest and not is_launching)
        self.stop_button.setEnabled(status.is_alive and status.state != "stopping")
        for tab, makes in ((_CLIPS, "policy"), (_PREVIEWS, "generator")):
            if run.kind.makes != makes and self.pages.tabs.currentIndex() == tab:
                self.pages.tabs.setCurrentIndex(0)
            if self.pages.tabs.isTabVisible(tab) != (run.kind.makes == makes):
                self.pages.tabs.setTabVisible(tab, run.kind.makes == makes)
        self._show_checkpoints(run)

    def _show_checkpoints(self, run: Run) -> None:
        box, files = self.checkpoint_box, [one.file for one in run.checkpoints]
        if files != self._files:
            self._files = files
            box.clear()
            box.addItems([checkpoint_name(one) for one in run.checkpoints])
            box.setCurrentIndex(0)
        if previewed := self._training.previews.checkpoint:
            box.setCurrentIndex(files.index(previewed.file))
        place = self._training.model_choice(run).place
        is_used = bool(files) and place == str(files[box.currentIndex()].absolute())
        self.use_button.setText(f"{'In use' if is_used else 'Use'} as the {run.kind.makes}")
        self.use_button.setEnabled(bool(files) and not is_used)
