"""The selected run: its state and controls, its curves, its results and its checkpoints."""

from collections.abc import Callable, Collection
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStackedWidget, QWidget

from parc_lib.pipeline.isaac.layout import OUTPUT
from parc_lib.storage.metrics_log import read_end
from parc_lib.storage.run_status import CONSOLE, log_end
from studio.panels.curves import Curves
from studio.panels.loop_pages import ComparisonPage, NewClipsPage, StagesPage
from studio.panels.run_harvest import IsaacHarvest, LoopHarvest
from studio.panels.run_results import ClipsPage, LatePage, PreviewsPage, TextPage
from studio.panels.run_words import checkpoint_name, state_of, summary_of, tone_of
from studio.runs.kinds import CONFIG, GENERATOR, ISAAC, LOOP, PARCS_OWN, TRACKER, Kind
from studio.runs.run import Run
from studio.session.session import Session
from studio.session.training import Training
from studio.widgets.controls import (
    ComboBox,
    ElidedLabel,
    Label,
    button,
    column,
    empty_note,
    row,
)
from studio.widgets.pages import Pages
from studio.widgets.panel import Panel

_LONGEST_REASON, _LONGEST_CONFIG = 400, 64 << 10
_PAGES = {
    LOOP: ("Stages", "Table", "New clips", "Log", "Settings"),
    TRACKER: ("Curves", "Clips", "Log", "Settings"),
    GENERATOR: ("Curves", "Previews", "Log", "Settings"),
    PARCS_OWN: ("Curves",),
}
_OTHERS = "Curves", "Log", "Settings"


def _messages(run: Run) -> str:
    ends = {name: log_end(run.folder, name) for name in (CONSOLE, OUTPUT)}
    others = (f"{name}:\n{text}" for name, text in ends.items() if text)
    return "\n\n".join(filter(None, [log_end(run.folder), *others]))


def _config(run: Run) -> str:
    return read_end(run.folder / CONFIG, _LONGEST_CONFIG).decode(errors="replace")


class RunMonitorPanel(Panel):
    def __init__(self, session: Session, training: Training) -> None:
        super().__init__("Run", 61)
        self._session, self._training, self._monitor = session, training, training.monitor
        self._kind: Kind | None = None  # whose pages are shown
        self._awaited: Run | None = None  # the loop whose review the user has been led to
        self._files: list[Path] = []
        self.name, self.state, self.progress = ElidedLabel(), Label(), ElidedLabel()
        self.name.say("", "heading")
        self.reason, self._bar = Label(tone="bad", wrap=True), QProgressBar(textVisible=False)
        self.reason.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        tip = "Save, and rest the processor. The run keeps its memory, so it resumes at once."
        self.pause_button = button("Pause", tip, partial(self._control, training.pause))
        tip = "Go on from where it was paused or stopped, or from its last checkpoint."
        self.resume_button = button("Resume", tip, partial(self._control, training.resume))
        tip = "Go on with another iteration."
        self.more_button = button("One more", tip, partial(self._control, training.add_iteration))
        tip = "Save and end. It can be resumed at any time."
        self.stop_button = button("Stop", tip, partial(self._control, training.stop))
        tip = "Best and Latest go on changing while the run trains. An epoch's never does."
        self.checkpoint_box = ComboBox(tip, placeholderText="None yet", minimumContentsLength=11)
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

    @property
    def page(self) -> str:
        return self.pages.tabs.tabText(self.pages.tabs.currentIndex())

    def show_page(self, title: str) -> None:
        self.pages.show_page(self._pages[title])

    @cached_property
    def curves(self) -> Curves:
        return Curves(self._monitor)

    @cached_property
    def clips(self) -> ClipsPage:
        return ClipsPage(self._training)

    @cached_property
    def previews(self) -> PreviewsPage:
        return PreviewsPage(self._training)

    @cached_property
    def stages(self) -> StagesPage:
        return StagesPage(self._training, self.show_page)

    @cached_property
    def comparison(self) -> ComparisonPage:
        return ComparisonPage(self._training)

    @cached_property
    def new_clips(self) -> NewClipsPage:
        return NewClipsPage(self._session, self._training)

    def _add_pages(self) -> None:
        said, config = "The end of what the run has said.", f"The run's {CONFIG}, with every key."
        pages: dict[str, tuple[str, Callable[[], QWidget]]] = {
            "Curves": ("Every figure that the run logs, live.", lambda: self.curves),
            "Clips": ("How each clip went in the last trial.", lambda: self.clips),
            "Previews": ("The same courses, at each checkpoint.", lambda: self.previews),
            "Stages": ("Each stage's state and yield.", lambda: self.stages),
            "Table": ("Each iteration's figures, and the paper's.", lambda: self.comparison),
            "New clips": ("What an iteration adds, and its review.", lambda: self.new_clips),
            "Log": (said, partial(TextPage, self._monitor, _messages, said, tail=True)),
            "Settings": (config, partial(TextPage, self._monitor, _config, config, tail=False)),
        }
        self.pages = Pages()
        self._pages = {title: LatePage(build) for title, (_, build) in pages.items()}
        for title, (tip, _) in pages.items():
            self.pages.add(title, tip, self._pages[title])
        self._turn_tabs(False, pages.keys() - _OTHERS)

    def _lay_out(self) -> None:
        controls = self.pause_button, self.resume_button, self.more_button, self.stop_button
        news = row(self.state, self.progress, spacing=14)
        heading = column(row(self.name, *controls), news, spacing=2)
        self._foot = row(Label("Checkpoint", "muted"), self.checkpoint_box, self.use_button, None)
        both = self._session, self._training
        self.loop_harvest, self.isaac_harvest = LoopHarvest(*both), IsaacHarvest(*both)
        feet = self._foot, self.loop_harvest, self.isaac_harvest
        whole = column(heading, self._bar, self.reason, self.pages.tabs, self.pages, *feet)
        for part in (*feet, self.more_button):  # together they would be too wide
            part.hide()
        self.pages.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        heading.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        empty, self._stack = empty_note(), QStackedWidget()
        empty.setText("No run yet. Choose its kind on the left, and press Start.")
        self._stack.addWidget(empty)
        self._stack.addWidget(whole)
        self.add_section("", self._stack, stretch=self._stack)

    def _act(self, act: Callable[[Run], None]) -> None:
        if run := self._monitor.selected:
            act(run)

    def _control(self, act: Callable[[Run], None]) -> None:
        """A loop's trainings are paused, stopped and resumed through the loop."""
        self._act(lambda run: act(run.owner or run))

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
        if run is None or self.isHidden():
            self._stack.setCurrentIndex(run is not None)
            return
        status = run.status
        self.name.show_text(run.name)
        self.state.say(state_of(status), tone_of(status))
        self.progress.show_text(summary_of(run))
        self._bar.setValue(round(100 * status.share_done))
        more = "… The Log page has the rest." * (len(status.note) > _LONGEST_REASON)
        self.reason.setText(status.note[:_LONGEST_REASON].strip() + more)
        self.reason.setVisible(status.state == "crashed")
        self._show_controls(run.owner or run)
        self._show_pages(run)
        self._stack.setCurrentIndex(1)  # only now, or it would build a page of another kind
        if run.kind.makes:
            self._show_checkpoints(run)
        for harvest, kind in ((self.loop_harvest, LOOP), (self.isaac_harvest, ISAAC)):
            harvest.setVisible(run.kind is kind)
            if run.kind is kind:
                harvest.refresh()
        self._foot.setVisible(run.kind.makes is not None)

    def _show_controls(self, run: Run) -> None:
        state, is_free = run.status.state, not self._training.is_launching
        self.pause_button.setEnabled(state in ("starting", "running"))
        self.resume_button.setEnabled(state in ("paused", "stopped", "crashed") and is_free)
        self.stop_button.setEnabled(run.status.is_alive and state != "stopping")
        can_grow = run.loop is not None and state == "finished"
        self.resume_button.setVisible(not can_grow)
        self.more_button.setVisible(can_grow)
        self.more_button.setEnabled(is_free)

    def _show_pages(self, run: Run) -> None:
        if run.kind is not self._kind:
            self._kind, titles, before = run.kind, _PAGES.get(run.kind, _OTHERS), self.page
            self._turn_tabs(True, titles)
            self.show_page(before if before in titles else titles[0])
            self._turn_tabs(False, self._pages.keys() - titles)
        awaited = run if run.loop and run.loop.awaiting else None
        if awaited and awaited is not self._awaited:
            self.show_page("New clips")
        self._awaited = awaited

    def _turn_tabs(self, is_on: bool, titles: Collection[str]) -> None:
        """Qt forgets to lay the tabs out again after a call that changes nothing."""
        for index, title in enumerate(self._pages):
            if title in titles and self.pages.tabs.isTabVisible(index) != is_on:
                self.pages.tabs.setTabVisible(index, is_on)
        self.pages.tabs.updateGeometry()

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
