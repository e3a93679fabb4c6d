"""The selected recording: how it went, its plots, and trimming, accepting and exporting it."""

import sys

from PySide6.QtWidgets import QSizePolicy

from parc_lib.motion.casting import character_of
from parc_lib.physics.recording import Recording
from parc_lib.physics.stored import why_not_replayable
from parc_lib.tracker.inspection import Inspection, Moment
from studio.panels.plots import Plots
from studio.panels.take_words import describe_waiting
from studio.session.bulk_export import file_stem
from studio.session.session import Session
from studio.widgets import dialogs
from studio.widgets.controls import (
    ComboBox,
    ElidedLabel,
    Label,
    as_title,
    button,
    column,
    row,
    status_label,
    tooltip,
)
from studio.widgets.number_box import NumberBox
from studio.widgets.panel import Panel

_NOTHING_YET = "Nothing to inspect yet.\nSimulate a clip of the library, or open a recording."


def _verdict(found: Inspection) -> tuple[str, str]:
    clip, outcome = found.recording.clip, found.recording.outcome
    if outcome is None:
        text = "This file holds the motion alone, as PARC's recordings do: no reference or forces."
        return text, "muted"
    error = f"{100 * outcome.mean_error:.1f} cm from the reference on average"
    late = f", starting at {outcome.start_fraction:.0%} of the clip" * (outcome.start_fraction > 0)
    if failure := found.failure:
        return f"Failed after {clip.duration:.2f} s{late}. {failure.cause}", "bad"
    if outcome.partial:
        return f"Only a part was performed{late}. {outcome.skipped}", "bad"
    if not outcome.success:
        return f"The part of an attempt before it failed{late}: {error}.", "warning"
    if faults := found.recording.faults():
        return f"Completed{late}, but does not pass: {'; '.join(faults.values())}.", "warning"
    return f"Performed{late}: {error}.", "warning" if late else "good"


def _made_with(found: Inspection) -> str:
    origin, outcome = found.recording.clip.origin, found.recording.outcome
    if outcome is None:
        return ""
    effort, strength = origin.settings.get("effort"), origin.settings.get("strength")
    parts = [outcome.tracker, effort, strength and f"strength {strength}×"]
    return ", ".join(map(str, filter(None, [*parts, f"seed {origin.seed}"])))


def _replay_note(whole: Recording, recording: Recording) -> str:
    reason = why_not_replayable(whole) or why_not_replayable(recording)
    if reason or recording.controls is None:
        return reason
    version = recording.controls.mujoco_version
    return f"It can be replayed from its controls, exactly on MuJoCo {version}."


class InspectorPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__("Inspector", 62)
        self._session, self._inspector = session, session.inspector
        self._made_with, self.replay, self.saturation = (ElidedLabel() for _ in range(3))
        self._explained: int | None = None  # the frame that `verdict` is about, after a jump
        self.verdict = status_label()
        self.plots = Plots(session.playback)
        tip = "Plot every body, teal on the left side, or only one."
        self.body_box = ComboBox(tip, maxVisibleItems=30)
        self._list_bodies(session.character.body_names)
        self.body_box.currentIndexChanged.connect(self._refresh)
        tip = "Go to the frame where it lost the reference."
        self._failure_button = button("Failure", tip, self._go_to_failure, "X")
        tip = "Go to the kept frame that is furthest from the reference, or else jerks most."
        self._worst_button = button("Worst frame", tip, self._go_to_worst, "W")
        self._jumps = row(self._failure_button, self._worst_button, None, self.body_box)

        self.first_box, self.last_box = (NumberBox(0, 0, is_whole=True) for _ in range(2))
        for box, which in ((self.first_box, "first"), (self.last_box, "last")):
            box.setToolTip(tooltip(f"The {which} frame to keep."))
            box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            box.valueChanged.connect(self._trim_as_typed)
        self._trim_buttons = [
            button("From here", "Cut all before the frame shown.", self._trim_start, "["),
            button("To here", "Cut all after the frame shown.", self._trim_end, "]"),
            button("All", "Keep every frame.", lambda: self._inspector.trim(0, sys.maxsize)),
        ]
        words = Label("Frames", "muted"), Label("to", "muted")
        self._trim = row(words[0], self.first_box, words[1], self.last_box, *self._trim_buttons)
        tip = "Add the kept frames to the library, as a recorded clip."
        self.accept_button = button("Accept", tip, self._accept, "A", primary=True)
        tip = "Write every curve and contact of the kept frames, a row for each frame."
        self._export_button = button("Export CSV…", tip, self._export)

        heading = row(Label("Inspector", "heading"), self._made_with, spacing=10)
        buttons = row(self.accept_button, self._export_button)
        ends = column(self.saturation, self._trim, self.replay, buttons)
        parts = heading, self.verdict, self._jumps, self.plots, ends
        self.add_section("", *parts, stretch=self.plots)
        for signal in (self._inspector.changed, self.shown):
            signal.connect(self._refresh)
        for signal in (session.simulation.advanced, session.engine.jobs_changed):
            signal.connect(self._show_waiting)
        session.playback.moved.connect(self._leave_moment)

    def _list_bodies(self, names: tuple[str, ...]) -> None:
        self.body_box.show_items(["All bodies", *map(as_title, names)])

    def _go_to_failure(self) -> None:
        if found := self._inspector.recorded:
            self._go_to("Failure", found.failure, "bad")

    def _go_to_worst(self) -> None:
        if found := self._inspector.recorded:
            self._go_to("Worst", found.worst(*self._inspector.kept), "")

    def _go_to(self, title: str, moment: Moment | None, tone: str) -> None:
        if moment:
            seconds = moment.frame / self._session.playback.fps
            self._session.playback.seek(seconds)
            self.verdict.say(f"{title} at {seconds:.2f} s. {moment.cause}", tone)
            self._explained = moment.frame

    def _leave_moment(self) -> None:
        if self._explained not in (None, self._session.playback.frame):
            self._show_verdict()

    def _show_verdict(self) -> None:
        found, self._explained = self._inspector.recorded, None
        self.verdict.say(*(_verdict(found) if found else (self._inspector.problem, "bad")))
        self._show_waiting()

    def _trim_as_typed(self) -> None:
        first, last = int(self.first_box.value()), int(self.last_box.value())
        has_moved_start = first != self._inspector.kept[0]
        self._inspector.trim(first if has_moved_start else min(first, last - 1), last + 1)
        kept = self._inspector.kept
        shown = kept[0] if has_moved_start else kept[1] - 1
        self._session.playback.seek(shown / self._session.playback.fps)

    def _trim_start(self) -> None:
        self._inspector.trim(self._session.playback.frame, self._inspector.kept[1])

    def _trim_end(self) -> None:
        frame = self._session.playback.frame
        self._inspector.trim(min(self._inspector.kept[0], frame - 1), frame + 1)

    def _accept(self) -> None:
        take = self._inspector.take
        question = (
            "This recording ends in a failure, which a generator trained on it would learn. "
            "“To here” cuts that off.\n\nAccept it with the failure?"
        )
        is_wanted = not self._inspector.keeps_failure or dialogs.confirm(self, question)
        if is_wanted and take is self._inspector.take:
            self._inspector.accept()

    def _export(self) -> None:
        take, formats = self._inspector.take, {"Comma-separated values (*.csv)": ".csv"}
        if take is None:
            return
        if path := dialogs.choose_export(self, "Export plots", file_stem(take.name), formats):
            self._inspector.export_csv(path)

    def _show_waiting(self) -> None:
        if self.isVisible() and (take := self._inspector.take) and take.is_pending:
            self.verdict.say(*describe_waiting(take, self._session))

    def _refresh(self) -> None:
        if self.isHidden():
            return
        if recorded := self._inspector.recorded:
            self._list_bodies(character_of(recorded.recording.clip).body_names)
        inspector, body = self._inspector, self.body_box.currentIndex() - 1
        take, found = inspector.take, inspector.recorded
        self.plots.show_inspection(found, None if body < 0 else body)
        is_pending = take is not None and take.is_pending
        coming = "The plots appear when the simulation ends.\nYou can work elsewhere meanwhile."
        self.plots.empty.setText(coming if is_pending else "No plots." if take else _NOTHING_YET)
        self._show_verdict()
        self._made_with.show_text(_made_with(found) if found else "")
        for control in (self._jumps, self._trim, self._export_button):
            control.setEnabled(found is not None)
        self._failure_button.setEnabled(found is not None and found.failure is not None)
        self._worst_button.setEnabled(found is not None and found.worst() is not None)
        is_accepted = take is not None and self._session.takes.is_accepted(take)
        self.accept_button.setEnabled(found is not None and not is_accepted)
        self.accept_button.setText("In the library" if is_accepted else "Accept")
        self._show_trim(found)

    def _show_trim(self, found: Inspection | None) -> None:
        frames = len(found.centre) if found else 0
        (first, stop), trimmed = self._inspector.kept, self._inspector.trimmed
        self.plots.dim_outside(first, stop)
        for box, frame in ((self.first_box, first), (self.last_box, stop - 1)):
            box.show_value(frame, highest=max(frames - 1, 0))
        self._trim_buttons[-1].setEnabled(stop - first < frames)
        self.saturation.show_text(str((found and found.saturation(first, stop)) or ""))
        self.replay.show_text(_replay_note(found.recording, trimmed) if found and trimmed else "")
