"""The row under a loop or a run of PARC's tracker, which takes what it made into the project."""

from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from parc_lib.pipeline.isaac.layout import IsaacFolder
from studio.panels.run_words import iteration_name
from studio.runs.kinds import ISAAC, files_in
from studio.runs.run import Run
from studio.session.session import Session
from studio.session.training import Training
from studio.widgets.controls import ComboBox, button, count_of


class _Harvest(QWidget):
    def __init__(self, session: Session, training: Training) -> None:
        super().__init__()
        self._session, self._training = session, training
        tip = "Copy the clips that the library lacks into it, as one step that Undo takes back."
        self.bring_button: QPushButton = button("Add clips to the library", tip, self._bring)
        self._classes: dict[Path, str] = {}

    def _lay_out(self, *parts: QWidget) -> None:
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in (*parts, self.bring_button):
            layout.addWidget(part)
        layout.addStretch()

    def _bring(self) -> None:
        self._training.importer.bring(self._classes)

    def _offer(self, classes: dict[Path, str]) -> None:
        self._classes, count = classes, len(self._training.importer.missing(classes))
        clips = count_of(count, "clip") if count else "clips"
        is_done = bool(classes) and not count
        self.bring_button.setText("In the library" if is_done else f"Add {clips} to the library")
        self.bring_button.setEnabled(bool(count))


class LoopHarvest(_Harvest):
    def __init__(self, session: Session, training: Training) -> None:
        super().__init__(session, training)
        self._iterations = training.iterations
        tip = "Whose clips to list, and whose models to use."
        self.iteration_box = ComboBox(tip, minimumContentsLength=9)
        self.iteration_box.activated.connect(self._choose)
        tip = "Make this iteration's generator and policy the project's. Undo goes back."
        self.use_button = button("Use its models", tip, self._iterations.use_models)
        self._lay_out(self.iteration_box, self.use_button)
        self._iterations.changed.connect(self.refresh)

    def refresh(self) -> None:
        box, begun, current = self.iteration_box, self._iterations.begun, self._iterations.current
        box.show_items([iteration_name(one.number) for one in begun])
        box.setCurrentIndex(begun.index(current) if current else -1)
        models, project = self._iterations.models, self._session.project
        is_new = any(getattr(project, field) != place for field, place in models.items())
        self.use_button.setText("Models in use" if models and not is_new else "Use its models")
        self.use_button.setEnabled(is_new)
        self._offer(self._iterations.accepted)

    def _choose(self, index: int) -> None:
        self._iterations.choose(self._iterations.begun[index].number)


class IsaacHarvest(_Harvest):
    def __init__(self, session: Session, training: Training) -> None:
        super().__init__(session, training)
        tip = "End the training, and have PARC's recorder perform the clips. Resume trains on."
        self.record_button = button("Record now", tip, self._record)
        self._lay_out(self.record_button)
        self._listed: tuple[Run, str] | None = None

    def refresh(self) -> None:
        if (run := self._training.monitor.selected) is None or run.kind is not ISAAC:
            return
        folder, state = IsaacFolder(run.folder), run.status.state
        is_steady = state not in ("starting", "stopping") and not self._training.is_launching
        self.record_button.setEnabled(is_steady and folder.model.exists())
        classes = self._classes
        if self._listed != (run, state):  # recordings come only as a run ends
            self._listed, files = (run, state), sorted(files_in(folder.recordings, "*/*.npz"))
            classes = {file: file.parent.name for file in files}
        self._offer(classes)

    def _record(self) -> None:
        if run := self._training.monitor.selected:
            self._training.record_now(run)
