"""The goal, how well it is followed, the physics switch, and recording."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from parc_lib.render import palette
from studio.panels.drive_readout import Readout, describe, state_of
from studio.panels.key_bar import KeyBar
from studio.panels.model_box import ModelBox
from studio.session.session import Session
from studio.widgets.controls import (
    ComboBox,
    Label,
    action,
    as_title,
    button,
    column,
    row,
    swatch,
    tool_palette,
)
from studio.widgets.form import SettingsForm, labelled
from studio.widgets.panel import Panel

_TASKS = {
    "idle": ("Idle", "Hold this place and facing."),
    "location": ("Location", "Go to a place. Click it, and drag on to give a facing."),
    "steering": ("Steering", "Move at a speed, with a heading and a facing."),
    "reaching": ("Reaching", "Stay, and put a body on a point."),
}
_COLOURS = {"Target": palette.TARGET, "Movement": palette.MOVEMENT, "Facing": palette.FACING}
_LABELS = {
    "enter_height_fraction": "Fallen below",
    "exit_height_fraction": "Up above",
    "max_push": "Strongest push",
}


class DrivePanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__("Drive", 36)
        self._session, self._driving = session, session.driving
        driving = session.driving
        self.keys = KeyBar(driving, self)
        self.add_section("Goal", *self._goal_controls())
        self.state, self.readout = Label(wrap=True), Readout(driving)
        self.add_section("Status", self.state, self.readout)
        self.add_section("Character", *self._character_controls())
        tip = "Record into the library, or stop."
        self.record_button = button("Record", tip, driving.toggle_recording, "R", primary=True)
        self.record_button.setMinimumHeight(32)
        self.recording = Label(wrap=True)
        self.add_section("Recording", self.record_button, self.recording)
        for signal in (driving.changed, driving.recorder.changed, session.document.changed):
            signal.connect(self._refresh)
        self.shown.connect(self._refresh)
        driving.moved.connect(self._show_state)
        self.readout.timer.timeout.connect(self._show_recording)

    def _goal_controls(self) -> list[QWidget]:
        self.tasks = {
            task: action(self, title, tip, partial(self._switch, task), icon_name=task)
            for task, (title, tip) in _TASKS.items()
        }
        self.goal = Label(wrap=True)
        self.body_box = ComboBox()
        self.body_box.activated.connect(self._choose_body)
        body = labelled("Reach with", "The bodies that this generator can aim.", self.body_box)
        legend = (row(swatch(colour), Label(name, "muted")) for name, colour in _COLOURS.items())
        choices = tool_palette(list(self.tasks.values()))
        return [choices, self.goal, body, row(*legend, None, spacing=10)]

    def _character_controls(self) -> list[QWidget]:
        session, driving = self._session, self._driving
        self.form = SettingsForm(driving.settings, _LABELS, without={"physics", "policy"})
        self.form.edited.connect(driving.set_settings)
        self.physics_box = QCheckBox()
        self.physics_box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.physics_box.clicked.connect(self._toggle_physics)
        tip = "Simulate the character, so that it can be pushed and can fall."
        action(self, "Physics", tip, self._toggle_physics, "P")
        settings = column(
            labelled("Physics", f"{tip}  [P]", self.physics_box), self.form, spacing=2
        )
        tip = "The model that plans the motion. It must have been trained with aims."
        self.generator_box = ModelBox(session.generation.model, tip)
        self.policy_box = ModelBox(session.policy, "The learned tracker, used with physics.")
        self.pause_button = button("Pause", "Stop time, or go on.  [Space]", driving.toggle_pause)
        tip = "Go back to the start of the path, or the terrain's middle, and stand."
        reset = button("Reset", tip, driving.reset, "B")
        models = column(self.generator_box, self.policy_box, spacing=4)
        self.other_character = Label(wrap=True)
        return [self.other_character, models, settings, row(self.pause_button, reset)]

    def _switch(self, task: str) -> None:
        self._driving.switch(task)
        self._refresh()

    def _choose_body(self) -> None:
        order = replace(self._driving.order, body=self.body_box.currentData())
        self._driving.switch("reaching", order)
        self.body_box.clearFocus()

    def _toggle_physics(self) -> None:
        settings = self._driving.settings
        self._driving.set_settings(settings.changed(physics=not settings.physics))

    def _refresh(self) -> None:
        if self.isHidden():
            return
        driving, order = self._driving, self._driving.order
        stance = driving.feed.newest.stance if driving.feed else None
        for task, choice in self.tasks.items():
            choice.setEnabled(stance is not None and task in stance.tasks)
        self.tasks[order.task].setChecked(True)
        self.goal.say(driving.refusal or describe(order), "warning" if driving.refusal else "")
        bodies, box = list(stance.limbs) if stance else [], self.body_box
        if bodies != [box.itemData(index) for index in range(box.count())]:
            box.clear()
            for body in bodies:
                box.addItem(as_title(body), body)
        box.setCurrentIndex(box.findData(order.body))
        box.setEnabled(bool(bodies))
        own = self._session.project.character
        note = f"Drive steers the built-in humanoid, not {own.name}. Retarget what you record."
        self.other_character.say(note, "warning")
        self.other_character.setVisible(own != driving.character)
        self.form.show_settings(driving.settings)
        self.physics_box.setChecked(driving.settings.physics)
        for models in (self.generator_box, self.policy_box):
            models.refresh()
        self.policy_box.setEnabled(driving.settings.physics)
        self.pause_button.setText("Resume" if driving.is_paused else "Pause")
        self.record_button.setEnabled(driving.is_ready)
        self._show_state()
        self._show_recording()

    def _show_state(self) -> None:
        self.state.say(*state_of(self._driving))

    def _show_recording(self) -> None:
        recorder = self._driving.recorder
        self.record_button.setText("Stop recording" if recorder.reel else "Record")
        if reel := recorder.reel:
            pushed = ", pushed: not for training" * reel.is_pushed
            self.recording.say(f"● {reel.seconds:.1f} s{pushed}", "bad")
        else:
            self.recording.say(recorder.outcome or "Recordings go to the library.", "muted")
