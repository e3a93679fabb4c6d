"""What can be done to the selected library clip: refine, pin, end differently, simulate."""

from parc_lib.synthesis.refinement.settings import RefinementSettings
from studio.document.entry import LibraryEntry
from studio.panels.physics_dial import PhysicsDial
from studio.panels.pins import PinEditor
from studio.session.redo import Redo
from studio.session.session import Session
from studio.viewport.pin_tool import PinTool
from studio.widgets.controls import Label, as_title, button, count_of, fold, row
from studio.widgets.form import SettingsForm
from studio.widgets.panel import Panel

_LABELS = {key: as_title(key.removeprefix("w_")) for key in RefinementSettings.model_fields} | {
    "num_iters": "Most steps",
    "w_root_pos": "Root position",
    "w_root_rot": "Root rotation",
    "w_joint_rot": "Joint rotation",
    "w_body_constraints": "Anchors",
    "auto_compute_body_constraints": "Find anchors",
    "max_jerk": "Free jerk",
    "joint_limit_slack": "Limit slack",
    "swing_clearance": "Swing gap",
}
_NOT_IN_FORM = {"char_point_samples", "physics", "retime"}


def _status(entry: LibraryEntry | None, settings: RefinementSettings) -> tuple[str, str]:
    if entry is None:
        return "Select a clip to refine it.", "muted"
    if (asked := entry.refinement) is None:
        if entry.origin == "refined" and not entry.is_edited:
            return "It came already refined.", "muted"
        return "Refining plants the feet, clears the terrain and applies physics.", "muted"
    if asked.is_pending:
        return "Refining in the background…", "muted"
    if asked.problem:
        earlier = " The earlier refined version is kept." if entry.refined else ""
        return asked.problem + earlier, "warning"
    if entry.physics is None and settings.physics and not asked.settings.physics:
        return "Refined without physics. Refine it again, or move the slider.", "warning"
    if asked.settings != entry.own_settings(settings):
        return "Refined with other settings than those below.", "warning"
    pins = f" with {count_of(len(asked.pins), 'pin')}" if asked.pins else ""
    kept = f" Frames 0 to {entry.frozen_frames - 1} are kept exactly." * (entry.frozen_frames > 0)
    before, after = f"{entry.raw_seconds:.2f}", f"{entry.seconds:.2f}"
    retimed = f"\nRetimed from {before} to {after} s." * (before != after)
    return f"Refined{pins}.{kept}{retimed}", "good"


class RefinePanel(Panel):
    def __init__(self, session: Session, tool: PinTool) -> None:
        super().__init__("Refine", 33)
        self._session = session
        document = session.document
        self.status = Label(wrap=True)
        self.status.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        tip = "Bend the raw clip onto its terrain. One without terrain has some fitted first."
        self.refine_button = button("Refine", tip, self._refine, primary=True)
        self._cancel_button = button("Cancel", "Stop refining this clip.", self._cancel)
        self.dial = PhysicsDial(session)
        self.form = SettingsForm(session.project.refinement, _LABELS, _NOT_IN_FORM)
        self.form.edited.connect(
            lambda new: document.edit("Refinement settings", merge=True, refinement=new)
        )
        self.pins = PinEditor(session, tool)
        tip = "Keep the version shown up to this frame, and propose other endings from there."
        self._regenerate_button = button("Regenerate from here", tip, self._regenerate, "R")

        tip = "Have a physical character perform the version shown."
        self._simulate_button = button("Simulate", tip, session.simulate_selected, "S")
        tip = "Open it in Simulate: a recording with all that was measured, or any clip's motion."
        self._inspect_button = button("Inspect", tip, session.inspect_selected, "I")

        settings = fold("Settings", "For every refinement from now on.", self.form)
        buttons = row(self.refine_button, self._cancel_button, self.dial.retime_box)
        self.add_section("Refinement", self.dial, buttons, self.status, settings)
        self.add_section("Pins", self.pins)
        self.add_section(
            "", self._regenerate_button, row(self._simulate_button, self._inspect_button)
        )
        for signal in (session.shelf.changed, document.changed, session.generation.changed):
            signal.connect(self._refresh)
        self.shown.connect(self._refresh)

    def _refine(self) -> None:
        if len(self._session.shelf.selected_ids) > 1:
            self._session.shelf.refine_selection()
        else:
            self._session.shelf.refine("Refine clip", self._session.pinning.pins)

    def _cancel(self) -> None:
        if (entry := self._session.shelf.entry) and entry.refinement:
            self._session.refinery.cancel(entry.refinement)

    def _regenerate(self) -> None:
        if motion := self._session.selected_motion:
            self._session.generation.regenerate(Redo.after(motion, self._session.playback.frame))

    def _refresh(self) -> None:
        if self.isHidden():
            return
        shelf, settings = self._session.shelf, self._session.project.refinement
        self.form.show_settings(settings)
        self.dial.refresh()
        self.status.say(*_status(shelf.entry, settings))
        asked = shelf.entry.refinement if shelf.entry else None
        is_pending = asked is not None and asked.is_pending
        count = len(shelf.selected_ids)
        self.refine_button.setText(f"Refine {count:,}" if count > 1 else "Refine")
        can_refine = count > 1 or (shelf.raw is not None and not is_pending)
        self.refine_button.setEnabled(can_refine and not shelf.is_deleted)
        self._cancel_button.setEnabled(is_pending)
        for control in (self._simulate_button, self._inspect_button):
            control.setEnabled(shelf.clip is not None)
        has_terrain = shelf.clip is not None and shelf.clip.terrain is not None
        self._regenerate_button.setEnabled(has_terrain and not self._session.generation.is_running)
