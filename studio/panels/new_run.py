"""The form that starts a run."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QVBoxLayout, QWidget

from parc_lib.errors import InputError
from studio.panels.draft_form import AllSettings, DraftForm
from studio.panels.model_box import model_name
from studio.runs.draft import Draft
from studio.runs.kinds import KINDS, Kind
from studio.session.session import Session
from studio.session.training import Training
from studio.widgets import dialogs
from studio.widgets.controls import Label, button, count_of, row, tooltip
from studio.widgets.form import labelled

_LIBRARY, _CONFIGS, _NONE = "Library", "As in the config", "Nothing"
_SHIPPED, _CURRENT = "Shipped model", "Current model"
Ask = Callable[[], Path | None]


class PlaceBox(QComboBox):
    """Its `choice` is one of a few words, or a path that one of `asks` has given."""

    chosen = Signal()

    def __init__(self, asks: Mapping[str, Ask]) -> None:
        super().__init__()
        self.choice: str | Path = ""
        self._asks, self._words = asks, list[str]()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.activated.connect(self._choose)

    def offer(self, words: list[str], choice: str | Path) -> None:
        self._words, self.choice = words, choice
        self.clear()
        self.addItems([*words, *self._asks])
        if isinstance(choice, Path):
            self.insertItem(len(words), model_name(choice))
            self.setItemData(len(words), tooltip(str(choice)), Qt.ItemDataRole.ToolTipRole)
        self.setCurrentIndex(len(words) if isinstance(choice, Path) else words.index(choice))
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)

    def _choose(self, index: int) -> None:
        choice: str | Path | None = self._words[index] if index < len(self._words) else None
        if index >= self.count() - len(self._asks):
            path = self._asks[self.itemText(index)]()
            choice = path and path.absolute()
        self.offer(self._words, choice or self.choice)
        if choice:
            self.chosen.emit()


class NewRun(QWidget):
    def __init__(self, session: Session, training: Training) -> None:
        super().__init__()
        self._session, self._training = session, training
        self.kind_box, self.name_box = QComboBox(), QLineEdit(maxLength=50)
        self.kind_box.addItems([kind.name.capitalize() for kind in KINDS])
        self.kind_box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.kind_box.currentIndexChanged.connect(self._turn_to_kind)
        self.preset_box = PlaceBox({"Config file…": lambda: dialogs.choose_yaml(self, "Config")})
        self.preset_box.chosen.connect(self._read_preset)
        self.dataset_box = PlaceBox(
            {
                "Folder of clips…": lambda: dialogs.choose_folder(self, "Folder of clips"),
                "Dataset YAML…": lambda: dialogs.choose_yaml(self, "Dataset"),
            }
        )
        self.dataset_box.chosen.connect(self._refresh)
        self.model_box = PlaceBox(
            {
                "Checkpoint file…": lambda: dialogs.choose_checkpoint(self),
                "Training run's folder…": lambda: dialogs.choose_run(self),
            }
        )
        self.note = Label(wrap=True)
        tip = "Train in a process of its own, which goes on when the window closes."
        self.start_button = button("Start", tip, self._start, primary=True)
        tip = "Search and change every key of the stage."
        buttons = row(button("All settings…", tip, self._open_all), self.start_button)
        buttons.setContentsMargins(0, 6, 0, 0)
        self.note.setContentsMargins(0, 4, 0, 0)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)
        for part in (*self._lines(), self.note, buttons):
            self._layout.addWidget(part)
        self._use(Draft(self.kind, self.kind.presets[0]))
        session.document.changed.connect(self._refresh)
        training.changed.connect(lambda: self.start_button.setEnabled(not training.is_launching))

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_box.currentIndex()]

    def _lines(self) -> list[QWidget]:
        lines = (
            ("Train a", "A tracker performs motions; a generator proposes them.", self.kind_box),
            ("Name", "Of the run's folder in the project. A number keeps it apart.", self.name_box),
            (
                "Preset",
                "quick only tries things out, laptop is the shipped model's recipe, and paper is "
                "PARC's, for a GPU. Choosing one replaces the settings below.",
                self.preset_box,
            ),
            (
                "Dataset",
                "The run takes its own copy of the library, with its classes and weights.",
                self.dataset_box,
            ),
            ("Start from", "A model to train on. It sets the network's shape.", self.model_box),
        )
        return [labelled(*line) for line in lines]

    def _turn_to_kind(self) -> None:
        self._use(Draft(self.kind, self.kind.presets[0]))

    def _read_preset(self) -> None:
        try:
            self._use(Draft(self.kind, str(self.preset_box.choice)))
        except InputError as error:
            self._show_preset()
            self.note.say(str(error), "warning")

    def _show_preset(self) -> None:
        config, presets = self.form.draft.config, self.kind.presets
        self.preset_box.offer(presets, config if config in presets else Path(config))

    def _use(self, draft: Draft) -> None:
        kind, before = draft.kind, self.findChild(DraftForm, "main")
        if before:
            before.setObjectName("")
            before.hide()
            before.deleteLater()
        self.form = DraftForm(draft, kind.main_keys)
        self.form.setObjectName("main")
        self.form.edited.connect(self._refresh)
        self.form.refused.connect(partial(self.note.say, tone="warning"))
        self._layout.insertWidget(self._layout.indexOf(self.note), self.form)
        self._show_preset()
        self.name_box.setPlaceholderText(f"{kind.name.capitalize()} {Path(draft.config).stem}")
        dataset, model = self.dataset_box.choice, self.model_box.choice
        builder = getattr(draft.settings, "create_dataset_config", None)
        if draft.value(kind.dataset_key) or builder:
            self.dataset_box.offer([_LIBRARY, _CONFIGS], _CONFIGS)
        else:
            self.dataset_box.offer([_LIBRARY], dataset if isinstance(dataset, Path) else _LIBRARY)
        model = model if before and before.draft.kind is kind else _NONE
        own = getattr(draft.settings, kind.model_key)
        self.model_box.offer([_NONE, _SHIPPED, _CURRENT], own or model)
        self._refresh()

    def _refresh(self) -> None:
        words, library = [], self._session.project.library
        if self.dataset_box.choice == _LIBRARY:
            drawn = [entry for entry in library if entry.weight > 0]
            seconds = sum(entry.seconds for entry in drawn)
            words.append(f"{count_of(len(drawn), 'clip')}, {seconds:,.0f} s.")
        if changed := self.form.draft.changed_keys:
            words.append(f"{count_of(len(changed), 'setting')} changed.")
        self.note.say(" ".join(words), "muted")

    def _open_all(self) -> None:
        if self.form.settle():
            self.all_settings = AllSettings(self, self.form.draft)
            self.all_settings.form.edited.connect(self.form.refill)
            self.all_settings.form.edited.connect(self._refresh)
            self.all_settings.open()

    def _start(self) -> None:
        if not self.form.settle():
            return
        kind, dataset, model = self.kind, self.dataset_box.choice, self.model_box.choice
        current = getattr(self._session.project, kind.makes) or kind.shipped
        models: dict[Any, Any] = {_NONE: None, _SHIPPED: kind.shipped, _CURRENT: current}
        changes = {kind.model_key: models.get(model, model)}
        if dataset != _CONFIGS:
            changes[kind.dataset_key] = [dataset] if isinstance(dataset, Path) else []
            if "create_dataset_config" in self.form.draft.fields:
                changes["create_dataset_config"] = None
        name = self.name_box.text().strip() or self.name_box.placeholderText()
        self._training.start(name, self.form.draft.settings.changed(**changes), dataset == _LIBRARY)
