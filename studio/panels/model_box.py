"""Shows the project's generator or policy, and offers the ways to choose another."""

from pathlib import Path

from PySide6.QtWidgets import QSizePolicy

from studio.document.clip_place import is_missing
from studio.session.model_choice import ModelChoice
from studio.widgets import dialogs
from studio.widgets.controls import ComboBox, tooltip


def model_name(path: Path) -> str:
    """Every run calls its checkpoints the same, so a run's file goes by the run's name too."""
    folders = (one for one in path.parents[:2] if not is_missing(one / "metrics.jsonl"))
    run = next(folders, None) if path.suffix else None
    return f"{run.name}: {path.stem}" if run else path.name


class ModelBox(ComboBox):
    def __init__(self, choice: ModelChoice, tip: str) -> None:
        super().__init__()
        self._choice, self._tip = choice, tip
        self._place: str | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.activated.connect(self._choose)
        self.refresh()

    def refresh(self) -> None:
        if (place := self._choice.place) != self._place:
            self._place = place
            self.clear()
            self.addItem(f"Shipped {self._choice.field}", "shipped")
            if place:
                self.addItem(model_name(Path(place)), "chosen")
            self.addItem("Checkpoint file…", "file")
            self.addItem("Training run's folder…", "run")
            self.setToolTip(tooltip(f"{self._tip}\n{place}".strip()))
        self.setCurrentIndex(1 if place else 0)

    def _choose(self, index: int) -> None:
        wanted = self.itemData(index)
        self.refresh()  # until the other has loaded
        ask = {"file": dialogs.choose_checkpoint, "run": dialogs.choose_run}.get(wanted)
        if wanted == "shipped":
            self._choice.choose("")
        elif ask and (path := ask(self)):
            self._choice.choose(str(path.absolute()))
