"""A character's motors, each of whose numbers can be replaced."""

from functools import partial
from glob import escape

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from parc_lib.character.description import MotorSettings
from parc_lib.character.motors import Motor
from parc_lib.errors import InputError
from studio.widgets import theme
from studio.widgets.controls import Label, as_title, count_of, stack
from studio.widgets.form import labelled
from studio.widgets.number_box import OptionalNumberBox
from studio.widgets.table import Column, Table

_OWN = {"torque": "torque_limit", "speed": "top_speed"}  # keys that a `Motor` spells otherwise


class MotorSheet(QWidget):
    edited = Signal()
    refused = Signal(str)

    def __init__(self, motors: dict[str, Motor]) -> None:
        super().__init__()
        self._motors, self._given = motors, dict[str, MotorSettings]()
        self._unlimited = [joint for joint, motor in motors.items() if not motor.torque_limit]
        joints = Column("Joint", "As the model names it.", 0, str)
        self.table = Table([joints, *map(self._column, MotorSettings.model_fields)], key=str)
        self.table.empty.setText("None of its joints has a name.")
        self.table.show_rows(list(motors), None)
        self.torque_box = OptionalNumberBox(0.1, 1e6, is_whole=False, unit="N·m")
        self.torque_box.setSpecialValueText("none")
        self.torque_box.setValue(self.torque_box.minimum())
        self.torque_box.valueChanged.connect(self._announce)
        label = f"Torque for {count_of(len(self._unlimited), 'joint')} without a limit"
        asking = labelled(label, "For each that is not given its own below.", self.torque_box)
        hint = "In N·m, rad/s, N·m/rad, N·m·s/rad and kg·m². Double-click a number to change it."
        stack(self, asking, self.table, Label(hint, "muted", wrap=True)).setStretch(1, 1)
        asking.setVisible(bool(self._unlimited))

    @property
    def lacking(self) -> list[str]:
        """The joints that still have no torque limit."""
        return [joint for joint in self._unlimited if not self._value("torque", joint)]

    @property
    def changes(self) -> dict[str, MotorSettings]:
        """As a `Description` has them."""
        given = {escape(joint): self._given_to(joint) for joint in self._motors}
        return {pattern: one for pattern, one in given.items() if one != MotorSettings()}

    def _given_to(self, joint: str) -> MotorSettings:
        given, shared = self._given.get(joint, MotorSettings()), self.torque_box.value()
        takes_it = joint in self._unlimited and shared > self.torque_box.minimum()
        return given.changed(torque=given.torque or shared) if takes_it else given

    def _value(self, key: str, joint: str) -> float:
        own = getattr(self._motors[joint], _OWN.get(key, key))
        return getattr(self._given_to(joint), key) or own

    def _column(self, key: str) -> Column:
        value = partial(self._value, key)

        def colour(joint: str) -> str | None:
            if getattr(self._given_to(joint), key):
                return theme.GOOD
            return None if value(joint) else theme.WARNING if key == "torque" else theme.MUTED

        return Column(
            as_title(key),
            str(MotorSettings.model_fields[key].description),
            9,
            lambda joint: f"{value(joint):.5g}" if value(joint) else "none",
            value,
            is_number=True,
            colour=colour,
            rename=partial(self._change, key),
        )

    def _change(self, key: str, joint: str, text: str) -> None:
        """An empty cell goes back to the model's own number."""
        if text == f"{self._value(key, joint):.5g}":  # only opened, and closed again
            return
        try:
            given = self._given.get(joint, MotorSettings())
            self._given[joint] = given.changed(**{key: text.replace(",", ".")})
        except InputError as error:
            self.refused.emit(str(error).replace("Settings", joint, 1))
        else:
            self._announce()

    def _announce(self) -> None:
        self.table.view.viewport().update()
        self.edited.emit()
