"""The form that starts a run."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from parc_lib.errors import InputError, ParcError
from studio.panels.draft_form import AllSettings, DraftForm
from studio.panels.run_inputs import AS_IN_CONFIG, Inputs, PlaceBox, inputs_for
from studio.runs.draft import Draft
from studio.runs.kinds import KINDS, LOOP, Kind
from studio.session.session import Session
from studio.session.training import Training
from studio.widgets import dialogs
from studio.widgets.controls import ComboBox, Label, button, count_of, row, stack
from studio.widgets.form import labelled

_LIBRARY, _GENERATED = "Library", "Generated"


class NewRun(QWidget):
    def __init__(self, session: Session, training: Training) -> None:
        super().__init__()
        self._session, self._training = session, training
        self.kind_box = ComboBox(items=[kind.title for kind in KINDS])
        self.name_box = QLineEdit(maxLength=50)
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
        self._inputs: dict[Kind, Inputs] = {}
        self.note = Label(wrap=True)
        tip = "Train in a process of its own, which goes on when the window closes."
        self.start_button = button("Start", tip, self._start, primary=True)
        tip = "Search and change every key of the stage."
        buttons = row(button("All settings…", tip, self._open_all), self.start_button)
        buttons.setContentsMargins(0, 6, 0, 0)
        self.note.setContentsMargins(0, 4, 0, 0)
        first = Draft(self.kind, self.kind.presets[0])
        self.form = DraftForm(first, {})  # for `_use` to replace
        self._layout = stack(self, *self._lines(), self.note, buttons, spacing=0)
        self._use(first)
        session.document.changed.connect(self._refresh_if_seen)
        training.changed.connect(lambda: self.start_button.setEnabled(not training.is_launching))

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_box.currentIndex()]

    @property
    def inputs(self) -> Inputs:
        if (kind := self.kind) not in self._inputs:
            self._inputs[kind] = made = inputs_for(self._session, self._training, kind)
            made.chosen.connect(self._refresh)
            self._layout.insertWidget(self._layout.indexOf(self.note), made)
        return self._inputs[kind]

    def _lines(self) -> list[QWidget]:
        lines = (
            (
                "Kind",
                "A generator proposes motions, and a tracker performs them. The loop trains both "
                "in turn on what they make. Isaac Gym runs PARC's own tracker.",
                self.kind_box,
            ),
            ("Name", "Of the run's folder in the project. A number keeps it apart.", self.name_box),
            (
                "Preset",
                "quick only tries things out, laptop is the shipped model's recipe, and paper is "
                "PARC's, for a GPU. Choosing one replaces the settings below.",
                self.preset_box,
            ),
            (
                "Dataset",
                "The run takes its own copy of the library, with its classes and weights. A loop "
                "can also generate the clips that it starts from.",
                self.dataset_box,
            ),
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
        kind = draft.kind
        self.form.hide()
        self.form.deleteLater()
        self.inputs.show_draft(draft)
        for one in self._inputs.values():
            one.setVisible(one is self.inputs)
        self.form = DraftForm(draft, kind.main_keys)
        self.form.edited.connect(self._refresh)
        self.form.refused.connect(partial(self.note.say, tone="warning"))
        self._layout.insertWidget(self._layout.indexOf(self.note), self.form)
        self._show_preset()
        self.name_box.setPlaceholderText(f"{kind.title} {Path(draft.config).stem}")
        dataset, words = self.dataset_box.choice, [_LIBRARY, *[_GENERATED] * (kind is LOOP)]
        if draft.value(kind.dataset_key) or getattr(draft.settings, "create_dataset_config", None):
            self.dataset_box.offer([*words, AS_IN_CONFIG], AS_IN_CONFIG)
        else:
            self.dataset_box.offer(words, dataset if isinstance(dataset, Path) else _LIBRARY)
        self._refresh()

    def _dataset(self) -> str | Path:
        """A loop needs no library."""
        is_empty = not any(entry.weight > 0 for entry in self._session.project.library)
        choice = self.dataset_box.choice
        return _GENERATED if self.kind is LOOP and choice == _LIBRARY and is_empty else choice

    def _refresh(self) -> None:
        self.inputs.follow_character(self.form.draft)
        words, library = [], self._session.project.library
        if (dataset := self._dataset()) == _LIBRARY:
            drawn = [entry for entry in library if entry.weight > 0]
            seconds = sum(entry.seconds for entry in drawn)
            words.append(f"{count_of(len(drawn), 'clip')}, {seconds:,.0f} s.")
        elif dataset == _GENERATED:
            words.append("It starts from generated clips.")
        words.append(self.inputs.remark)
        if changed := self.form.draft.changed_keys:
            words.append(f"{count_of(len(changed), 'setting')} changed.")
        self.note.say(" ".join(filter(None, words)), "muted")

    def _refresh_if_seen(self) -> None:
        """Not for each dab of a brush in another workspace."""
        if self.isVisible():
            self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _open_all(self) -> None:
        if self.form.settle():
            self.all_settings = AllSettings(self, self.form.draft)
            self.all_settings.form.edited.connect(self.form.refill)
            self.all_settings.form.edited.connect(self._refresh)
            self.all_settings.open()

    def _start(self) -> None:
        if not self.form.settle():
            return
        dataset = self._dataset()
        try:
            settings = self.form.draft.settings.changed(**self._places(dataset))
        except ParcError as error:
            self.note.say(str(error), "warning")
            return
        name = self.name_box.text().strip() or self.name_box.placeholderText()
        character = self.inputs.character if self.inputs.has_choice else None
        self._training.start(name, settings, dataset == _LIBRARY, character)

    def _places(self, dataset: str | Path) -> dict[str, Any]:
        """The keys that name files, which the draft leaves to this form."""
        changes = self.inputs.changes()
        if dataset != AS_IN_CONFIG:
            changes[self.kind.dataset_key] = [dataset] if isinstance(dataset, Path) else []
            if "create_dataset_config" in self.form.draft.fields:
                changes["create_dataset_config"] = None
        return changes
