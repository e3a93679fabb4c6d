"""The status bar, with the engine's state and jobs, and the notice above the viewport."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QSizePolicy, QStatusBar, QWidget

from studio.engine.client import Engine, Job
from studio.widgets.controls import Label, action, tool_button, tooltip

_STATES = {
    "starting": ("Engine starting", "warning", "Planning and generating begin when it is up."),
    "loading": ("Loading the generator", "warning", "Planning works already."),
    "ready": (
        "Engine ready",
        "good",
        "Planning, generating and refining run in a process of their own.",
    ),
    "stopped": ("Engine stopped", "bad", "Choose Engine ▸ Restart."),
}
_QUICK_JOB_PATIENCE_MS = 300


class Notice(QFrame):
    """Bad news, which stays until it is dismissed but does not block the window."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 5, 6, 5)
        layout.addWidget(self.label, 1)
        layout.addWidget(tool_button(action(self, "Dismiss", "Dismiss.", self.hide, "", "close")))
        self._topic = ""
        self.hide()

    def post(self, text: str, topic: str = "") -> None:
        self._topic = topic
        self.label.setText(text)
        self.show()

    def withdraw(self, topic: str) -> None:
        """What had failed has since worked, or is no longer in view."""
        if topic == self._topic:
            self.hide()


class _JobChip(QWidget):
    def __init__(self, job: Job, engine: Engine) -> None:
        super().__init__()
        self._title, self._bar = Label(), QProgressBar(textVisible=False)
        self._bar.setFixedWidth(110)
        cancel = action(
            self, "Cancel job", "Cancel this job.", partial(engine.cancel, job), "", "close"
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 0, 8, 0)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        for part in (self._title, self._bar, tool_button(cancel)):
            layout.addWidget(part)

    def show_job(self, job: Job) -> None:
        self._title.setText(job.title + (", waiting" if job.fraction is None else ""))
        if (percent := round(100 * (job.fraction or 0))) != self._bar.value():
            # Left to itself a progress bar repaints at once, and with it the whole window.
            self._bar.setUpdatesEnabled(False)
            self._bar.setValue(percent)
            self._bar.setUpdatesEnabled(True)


class StatusBar(QStatusBar):
    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.setFixedHeight(self.fontMetrics().height() + 14)
        self.setContentsMargins(6, 0, 10, 0)
        self.setMinimumWidth(1)  # many jobs at once must not widen the window
        self._engine = engine
        self.chips: dict[int, _JobChip] = {}
        self.position, self.state = Label(tone="muted"), Label()
        self.position.setContentsMargins(0, 0, 16, 0)
        self.addPermanentWidget(self.position)
        self.addPermanentWidget(self.state)
        # Quick jobs are listed only when they are late, or the bar would flicker in every drag.
        self._patience = QTimer(self, singleShot=True, interval=_QUICK_JOB_PATIENCE_MS)
        self._patience.timeout.connect(partial(self._list_jobs, True))
        engine.jobs_changed.connect(self._list_jobs)
        engine.state_changed.connect(self._show_state)
        self._show_state()

    def tell(self, text: str) -> None:
        self.showMessage(text, 8000)

    def _show_state(self) -> None:
        text, tone, tip = _STATES[self._engine.state]
        self.state.say(f"● {text}", tone)
        self.state.setToolTip(tooltip(tip))

    def _list_jobs(self, with_quick: bool = False) -> None:
        jobs = {key: job for key, job in self._engine.jobs.items() if job.command.is_listed}
        for job_id in self.chips.keys() - jobs.keys():
            chip = self.chips.pop(job_id)
            self.removeWidget(chip)
            chip.deleteLater()
        quick = [job_id for job_id, job in jobs.items() if job.command.queue == "quick"]
        for job_id, job in jobs.items():
            is_listed = job_id not in quick or (with_quick and job_id == quick[0])
            if is_listed and job_id not in self.chips:
                self.chips[job_id] = _JobChip(job, self._engine)
                self.insertPermanentWidget(1, self.chips[job_id])
            if job_id in self.chips:
                self.chips[job_id].show_job(job)
        if quick and not with_quick:
            self._patience.start()
