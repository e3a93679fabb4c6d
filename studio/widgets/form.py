"""Forms made from `Settings` declarations."""

import random
import re
from collections.abc import Collection, Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QSizePolicy,
    QWidget,
)

from parc_lib.errors import InputError
from parc_lib.storage.settings import Settings
from studio.document.manifest import MAX_SEED
from studio.widgets.controls import (
    ComboBox,
    Label,
    action,
    as_title,
    fold,
    row,
    stack,
    tool_button,
    tooltip,
)
from studio.widgets.number_box import DECIMALS, NumberBox, OptionalNumberBox

_UNBOUNDED = 1e6
_FINE_DECIMALS = 12
_SYMBOL = re.compile(r"[-−+]?[xyz]|[dcm]?m|in|ft|[A-Z]+")  # axes and units: "mm" is no "Mm"
_INITIALS = "mjcf", "obj", "usd"


class _Grid(QWidget):
    """Labels on the left and fields on the right, aligned with every other grid in the panel."""

    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(0)
        self._grid.setHorizontalSpacing(0)
        for side in (0, 1):
            self._grid.setColumnStretch(side, 1)

    def add(self, label: str, tip: str, editor: QWidget) -> list[QWidget]:
        name, field = Label(label, "muted"), row(editor)
        field.setContentsMargins(0, 2, 0, 2)
        editor.setAccessibleName(label)
        line = self._grid.rowCount()
        for side, part in enumerate((name, field)):
            part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            self._grid.addWidget(part, line, side)
        for described in (name, editor):
            described.setToolTip(tooltip(tip))
        return [name, field]


def labelled(label: str, tip: str, editor: QWidget) -> QWidget:
    """A line that matches those of a form."""
    grid = _Grid()
    grid.add(label, tip, editor)
    return grid


class SeedField(_Grid):
    edited = Signal(int)

    def __init__(self, tip: str) -> None:
        super().__init__()
        self.box = NumberBox(0, MAX_SEED, is_whole=True)
        self.box.setToolTip(tooltip(tip))
        self.box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.box.valueChanged.connect(lambda seed: self.edited.emit(int(seed)))
        roll = action(self, "Roll", "Choose a seed at random.", self._roll, icon_name="dice")
        self.add("Seed", tip, row(self.box, tool_button(roll), spacing=2))

    @property
    def seed(self) -> int:
        return int(self.box.value())

    def show_seed(self, seed: int) -> None:
        self.box.show_value(seed)

    def _roll(self) -> None:
        self.box.setValue(random.randrange(100_000))


class SettingsForm(QWidget):
    """`labels` replaces keys that are too terse to show. Keys in `without` get no line."""

    edited = Signal(object)  # the new settings, checked

    def __init__(
        self, settings: Settings, labels: Mapping[str, str] = {}, without: Collection[str] = ()
    ) -> None:
        super().__init__()
        self.settings: Any = settings
        self.editors: dict[str, QWidget] = {}
        self._labels: dict[str, str] = {}
        self._lines: dict[str, list[QWidget]] = {}
        self._problem = Label(wrap=True)
        plain, advanced = _Grid(), None
        for key, field in type(settings).model_fields.items():
            if key in without:
                continue
            extra: Any = field.json_schema_extra
            grid = (advanced := advanced or _Grid()) if extra["advanced"] else plain
            self._labels[key] = labels.get(key, as_title(key))
            self.editors[key] = self._editor(key, field, extra["unit"])
            default = f"{field.default} {extra['unit']}"
            if field.default is None:
                default = "auto, which an empty box goes back to"
            tip = f"{field.description}\nKey: {key}. Default: {default}"
            self._lines[key] = grid.add(self._labels[key], tip.strip(), self.editors[key])
        layout = stack(self, plain, spacing=2)
        if advanced:
            layout.addWidget(fold("Advanced", "Settings that rarely need changing.", advanced))
        layout.addWidget(self._problem)
        self._refill()

    def show_settings(self, settings: Settings) -> None:
        if settings != self.settings:
            self.settings = settings
            self._refill()

    def show_only(self, keys: Collection[str]) -> None:
        for key, line in self._lines.items():
            for part in line:
                part.setVisible(key in keys)

    def _editor(self, key: str, field: FieldInfo, unit: str) -> QWidget:
        if field.annotation is bool:
            check = QCheckBox()
            check.toggled.connect(lambda checked: self._change(key, checked))
            return check
        if get_origin(field.annotation) is Literal:
            choices, combo = get_args(field.annotation), ComboBox()
            combo.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            for choice in choices:
                word = str(choice).upper() if choice in _INITIALS else str(choice)
                combo.addItem(word if _SYMBOL.fullmatch(word) else as_title(word), choice)
            combo.currentIndexChanged.connect(lambda index: self._change(key, choices[index]))
            return combo
        kinds = get_args(field.annotation) or (field.annotation,)
        is_whole, is_optional = int in kinds, type(None) in kinds
        limits = _limits(field, 1 if is_whole else 10**-DECIMALS)
        box = (OptionalNumberBox if is_optional else NumberBox)(*limits, is_whole, unit)

        def change(value: float) -> None:
            is_auto = is_optional and value == box.minimum()
            self._change(key, None if is_auto else int(value) if is_whole else value)

        box.valueChanged.connect(change)
        return box

    def _change(self, key: str, value: object) -> None:
        try:
            self.settings = self.settings.changed(**{key: value})
        except InputError as error:
            self._refill()
            cause = str(error).removeprefix("Settings: ")
            cause = re.sub(r"\w+", lambda word: self._labels.get(word[0], word[0]), cause)
            self._problem.say(cause, "warning")
            self._problem.show()
        else:
            self._problem.hide()
            self.edited.emit(self.settings)

    def _refill(self) -> None:
        self._problem.hide()
        for key, editor in self.editors.items():
            value = getattr(self.settings, key)
            with QSignalBlocker(editor):
                if isinstance(editor, QCheckBox):
                    editor.setChecked(value)
                elif isinstance(editor, ComboBox):
                    editor.setCurrentIndex(editor.findData(value))
                elif isinstance(editor, NumberBox):
                    if value and abs(value) < 0.1:  # or 5e-5 would show as 0
                        editor.setDecimals(_FINE_DECIMALS)
                    editor.setValue(editor.minimum() if value is None else value)


def _limits(field: FieldInfo, finest: float) -> tuple[float, float]:
    """The lowest and highest that it allows. A strict bound is kept clear of by `finest`."""
    names = "ge", "gt", "le", "lt"
    rules = {n: getattr(rule, n) for rule in field.metadata for n in names if hasattr(rule, n)}
    low = rules.get("ge", rules.get("gt", -_UNBOUNDED - finest) + finest)
    return low, rules.get("le", rules.get("lt", _UNBOUNDED + finest) - finest)
