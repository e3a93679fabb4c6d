"""The lines of the new run's form that name files, which differ from one kind to another."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from parc_lib.errors import InputError
from studio.document.character import BUILT_IN, CharacterSource
from studio.panels.model_box import model_name
from studio.runs.character import names_a_character
from studio.runs.draft import Draft
from studio.runs.kinds import ISAAC, LOOP, Kind
from studio.session.session import Session
from studio.session.training import Training
from studio.widgets import dialogs
from studio.widgets.controls import ComboBox, stack, tooltip
from studio.widgets.form import labelled

AS_IN_CONFIG, _NONE, _UNSET = "As in the config", "Nothing", "Not chosen"
_SHIPPED, _CURRENT = "Shipped model", "Current model"
_PROJECTS, _PROCEDURAL = "This project's", "Procedural"
_BUILT_IN = BUILT_IN.title
Ask = Callable[[], Path | None]


class PlaceBox(ComboBox):
    """Its `choice` is one of a few words, or a path that one of `asks` has given."""

    chosen = Signal()

    def __init__(self, asks: Mapping[str, Ask]) -> None:
        super().__init__()
        self.choice: str | Path = ""
        self._asks, self.words = asks, list[str]()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.activated.connect(self._choose)

    def offer(self, words: list[str], choice: str | Path) -> None:
        self.words, self.choice = words, choice
        self.clear()
        self.addItems([*words, *self._asks])
        if isinstance(choice, Path):
            self.insertItem(len(words), model_name(choice))
            self.setItemData(len(words), tooltip(str(choice)), Qt.ItemDataRole.ToolTipRole)
        self.setCurrentIndex(len(words) if isinstance(choice, Path) else words.index(choice))
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)

    def _choose(self, index: int) -> None:
        choice: str | Path | None = self.words[index] if index < len(self.words) else None
        if index >= self.count() - len(self._asks):
            path = self._asks[self.itemText(index)]()
            choice = path and path.absolute()
        self.offer(self.words, choice or self.choice)
        if choice:
            self.chosen.emit()


class Inputs(QWidget):
    chosen = Signal()

    def __init__(self, session: Session, training: Training, kind: Kind) -> None:
        super().__init__()
        self._session, self._training, self._kind = session, training, kind
        self._layout = stack(self, spacing=0)
        self._is_in_config = False  # whether that names a character, which then goes first
        tip = "Whom the models are for. The run's copy of the library is retargeted to it."
        self.character_box = PlaceBox({})
        self.character_box.offer([_PROJECTS, _BUILT_IN], _PROJECTS)
        self.character_box.chosen.connect(self.chosen)
        self._character_line = labelled("Character", tip, self.character_box)
        self._layout.addWidget(self._character_line)
        self._add_lines()

    @property
    def character(self) -> CharacterSource:
        is_chosen = self.has_choice and self.character_box.choice == _PROJECTS
        return self._session.project.character if is_chosen else BUILT_IN

    @property
    def has_choice(self) -> bool:
        is_own = self._session.project.character != BUILT_IN
        return is_own and not self._is_in_config and self._kind is not ISAAC

    @property
    def remark(self) -> str:
        if self.character.suits_shipped_models:
            return ""
        return f"The shipped model does not know {self.character.name}."

    def follow_character(self, draft: Draft) -> None:
        """The shipped weights are offered only for a character that they know."""
        self._is_in_config = names_a_character(dict(draft.settings))
        self._character_line.setVisible(self.has_choice)
        words, choice = self._models(), self.model_box.choice
        if words != self.model_box.words:
            is_offered = isinstance(choice, Path) or choice in words
            self.model_box.offer(words, choice if is_offered else words[0])

    def _models(self) -> list[str]:
        if self.character.suits_shipped_models:
            return [_NONE, _SHIPPED, _CURRENT]
        return [_NONE, *[_CURRENT] * bool(getattr(self._session.project, str(self._kind.makes)))]

    def show_draft(self, draft: Draft) -> None:
        own = getattr(draft.settings, self._kind.model_key)
        self.model_box.offer([_NONE, _SHIPPED, _CURRENT], own or self.model_box.choice or _NONE)

    def changes(self) -> dict[str, Any]:
        """To the draft's settings."""
        kind, model = self._kind, self.model_box.choice
        current = getattr(self._session.project, str(kind.makes)) or kind.shipped
        models: dict[Any, Any] = {_NONE: None, _SHIPPED: kind.shipped, _CURRENT: current}
        return {kind.model_key: models.get(model, model)}

    def _add_lines(self) -> None:
        asks = {
            "Checkpoint file…": lambda: dialogs.choose_checkpoint(self),
            "Training run's folder…": lambda: dialogs.choose_run(self),
        }
        tip = "A model to train on. It sets the network's shape."
        self.model_box = self._add("Start from", tip, asks)

    def _add(self, label: str, tip: str, asks: Mapping[str, Ask]) -> PlaceBox:
        box = PlaceBox(asks)
        box.chosen.connect(self.chosen)
        self._layout.addWidget(labelled(label, tip, box))
        return box


class LoopInputs(Inputs):
    @property
    def remark(self) -> str:
        return self._lack or "The flat terrain is left out." * self._wants_flat_ground()

    @property
    def _lack(self) -> str:
        """Even new networks need a first generator for their data, and a policy to compare."""
        project, character = self._session.project, self.character
        has_models = self.model_box.choice == AS_IN_CONFIG or (project.generator and project.policy)
        if has_models or character.suits_shipped_models:
            return ""
        return f"First train a generator and a policy for {character.name}, and use them."

    def _models(self) -> list[str]:
        shipped = [_SHIPPED] * self.character.suits_shipped_models
        return [_CURRENT, *shipped, _NONE, *[AS_IN_CONFIG] * (AS_IN_CONFIG in self.model_box.words)]

    def show_draft(self, draft: Draft) -> None:
        """What a config names itself goes before the project's."""
        for box, words, keys in (
            (self.terrain_box, [_PROJECTS, _PROCEDURAL], ["terrains"]),
            (self.model_box, [_CURRENT, _SHIPPED, _NONE], ["generator", "policy", "from_scratch"]),
        ):
            if any(map(draft.value, keys)):
                box.offer([*words, AS_IN_CONFIG], AS_IN_CONFIG)
            else:
                box.offer(words, words[0] if box.choice in ("", AS_IN_CONFIG) else box.choice)

    def changes(self) -> dict[str, Any]:
        terrain, model = self.terrain_box.choice, self.model_box.choice
        changes: dict[str, Any] = {}
        if self._lack:
            raise InputError(self._lack)
        if terrain == _PROJECTS and not self._wants_flat_ground():
            terrain = self._training.terrain_file()
        if terrain != AS_IN_CONFIG:
            changes["terrains"] = [terrain] if isinstance(terrain, Path) else []
        if model != AS_IN_CONFIG:
            changes["from_scratch"] = model == _NONE
            uses_current = model == _CURRENT or not self.character.suits_shipped_models
            for key in ("generator", "policy"):
                changes[key] = (uses_current and getattr(self._session.project, key)) or None
        return changes

    def _wants_flat_ground(self) -> bool:
        terrain = self._session.project.terrain
        is_flat = not (np.ptp(terrain.heights) or terrain.solids)
        return self.terrain_box.choice == _PROJECTS and is_flat

    def _add_lines(self) -> None:
        asks = {
            "Terrain file…": lambda: dialogs.choose_file(self, "Terrain"),
            "Folder of terrains…": lambda: dialogs.choose_folder(self, "Folder of terrains"),
        }
        tip = "Hand-made terrain for half of the new motions to cross. The run takes a copy."
        self.terrain_box = self._add("Terrains", tip, asks)
        tip = "The generator and the policy that the first iteration trains on."
        self.model_box = self._add("Start from", tip, {})


class IsaacInputs(Inputs):
    """The interpreter and the checkout are the user's, so they are remembered between projects."""

    @property
    def remark(self) -> str:
        is_own = self._session.project.character != BUILT_IN
        return "PARC's tracker takes only the built-in humanoid's clips." * is_own

    def _models(self) -> list[str]:
        return [_NONE]

    def show_draft(self, draft: Draft) -> None:
        for key, box in self.boxes.items():
            place = draft.value(key) or self._session.profile.recall(f"isaac/{key}", "")
            box.offer([_UNSET], Path(place) if place else _UNSET)
        own = getattr(draft.settings, self._kind.model_key)
        self.model_box.offer([_NONE], own or self.model_box.choice or _NONE)

    def changes(self) -> dict[str, Any]:
        boxes = self.boxes | {self._kind.model_key: self.model_box}
        return {
            key: str(b.choice) if isinstance(b.choice, Path) else None for key, b in boxes.items()
        }

    def _add_lines(self) -> None:
        python = {"Interpreter…": lambda: dialogs.choose_any_file(self, "Python with Isaac Gym")}
        checkout = {"Folder…": lambda: dialogs.choose_folder(self, "PARC's checkout")}
        self.boxes = {
            "python": self._add("Python", "The interpreter that has Isaac Gym.", python),
            "checkout": self._add("Checkout", "The folder of PARC's code.", checkout),
        }
        model = {
            "PARC's model.pt…": lambda: dialogs.choose_any_file(self, "A model of PARC's tracker")
        }
        self.model_box = self._add("Start from", "A model of PARC's tracker to train on.", model)
        self.chosen.connect(self._remember)

    def _remember(self) -> None:
        for key in self.boxes:
            self._session.profile.remember(f"isaac/{key}", self.changes()[key] or "")


def inputs_for(session: Session, training: Training, kind: Kind) -> Inputs:
    return {LOOP: LoopInputs, ISAAC: IsaacInputs}.get(kind, Inputs)(session, training, kind)
