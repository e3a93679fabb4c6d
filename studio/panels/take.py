"""The selected clip as a take: its three views, its shot, and making some of its frames again."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from parc_lib.motion.asked import missed_moves
from parc_lib.motion.casting import character_of
from parc_lib.motion.marks import kept_of, unmet
from studio.document.entry import LibraryEntry
from studio.panels.judgement import misses_in_words
from studio.session.session import Session
from studio.widgets.controls import Label, button, row, stack
from studio.widgets.panel import Sections

_VIEWS = {
    "Raw": "The take as it was generated or imported.",
    "Refined": "The take as refining has bent it.",
    "Simulated": "The take's latest recording in physics.",
}


class TakeViews(QWidget):
    """In the Library it goes by the selected clip, and in Simulate by the selected recording."""

    def __init__(self, session: Session, is_in_simulate: bool = False) -> None:
        super().__init__()
        self._session, self._is_in_simulate = session, is_in_simulate
        self.buttons = {
            name: button(name, tip, partial(self._show, name)) for name, tip in _VIEWS.items()
        }
        for control in self.buttons.values():
            control.setCheckable(True)
            control.setStyleSheet("padding: 5px 2px")
        stack(self, row(*self.buttons.values(), spacing=2))
        for signal in (session.shelf.changed, session.inspector.changed, session.takes.changed):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    @property
    def _entry(self) -> LibraryEntry | None:
        session, take = self._session, self._session.inspector.take
        if not self._is_in_simulate:
            return session.shelf.entry
        return next((e for e in session.project.library if take and e.id == take.entry_id), None)

    def _show(self, name: str) -> None:
        session = self._session
        if name != "Simulated":
            if self._entry is not session.shelf.entry:
                session.shelf.select(self._entry)
            session.shelf.prefer_refined(name == "Refined")
            session.shelf_wanted.emit()
        elif not self._is_in_simulate and (take := session.selected_recording):
            session.inspector.select(take.id)
            session.inspector.opened.emit()
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        session, entry = self._session, self._entry
        shown = (
            "Simulated"
            if self._is_in_simulate
            else "Refined"
            if session.shelf.shows_refined
            else "Raw"
        )
        views = (
            entry,
            entry and entry.refined,
            entry and (self._is_in_simulate or session.selected_recording),
        )
        for (name, control), view in zip(self.buttons.items(), views, strict=True):
            control.setEnabled(bool(view))
            control.setChecked(bool(view) and name == shown)


class TakePage(Sections):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, editor = session, session.editor
        self.views = TakeViews(session)
        self.shot_note, self.frames_note, self.kept_note = (Label(wrap=True) for _ in range(3))
        tip = "Open it in Generate with its shot, to change its keys. This clip stays as it is."
        self._direct_button = button("Direct", tip, self._direct, "D")
        tip = "Propose other motion for the chosen frames, or else for all after the one shown."
        self._regenerate_button = button("Regenerate", tip, session.regenerate_selected, "R", True)
        tip = "Simulate just the chosen frames, and fade them in. The new clip is no recording."
        self._blend_button = button("Blend physics", tip, editor.blend_physics, "B")
        tip = "Refine the whole clip, the kept frames too."
        self._release_button = button("Release kept frames", tip, session.shelf.release)
        self.add_section("View", self.views)
        self.add_section("Shot", self.shot_note, self._direct_button)
        buttons = self._regenerate_button, self._blend_button
        self.add_section(
            "Chosen frames", self.frames_note, *buttons, self.kept_note, self._release_button
        )
        for signal in (
            editor.changed,
            session.document.changed,
            session.generation.changed,
            session.moves.changed,
        ):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _direct(self) -> None:
        if motion := self._session.selected_motion:
            self._session.keeping.show(self._session.shots.take_up(motion))

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        session, editor, shelf = self._session, self._session.editor, self._session.shelf
        motion, is_free = session.selected_motion, not session.generation.is_running
        is_here = motion is not None and motion.is_on(session.project.terrain)
        self.shot_note.say(*self._about_shot(is_here))
        self._direct_button.setEnabled(is_here and is_free and not shelf.is_deleted)
        start, stop = editor.span
        chosen = f"Frames {start} to {stop - 1}. The others stay bit for bit."
        advice = "Shift-drag in the timeline to choose some."
        self.frames_note.say(*((chosen, "") if editor.has_span else (advice, "muted")))
        self._regenerate_button.setText("Regenerate" if editor.has_span else "Regenerate from here")
        self._regenerate_button.setEnabled(motion is not None and is_free)
        self._blend_button.setEnabled(
            motion is not None and editor.clip is not None and not editor.job
        )
        kept = " and ".join(f"{a} to {b - 1}" for a, b in (kept_of(shelf.raw) if shelf.raw else ()))
        self.kept_note.say(f"Refining leaves frames {kept} as they are.", "muted")
        for part in (self.kept_note, self._release_button):
            part.setVisible(bool(kept))

    def _about_shot(self, is_here: bool) -> tuple[str, str]:
        entry, clip = self._session.shelf.entry, self._session.shelf.clip
        if entry is None or clip is None:
            return "Select a clip.", "muted"
        if not is_here:
            return "It was made on another terrain. Press Use terrain to direct it.", "muted"
        if (named := self._session.project.find_shot(entry.shot_id)) is None:
            return "It has no shot yet. Direct makes one from it.", "muted"
        moves = self._session.moves.of(clip)
        lacking = [] if moves is None else missed_moves(clip, moves)
        missed = misses_in_words(lacking, unmet(clip, character_of(clip)))
        return f"A take of “{named.name}”." + f" It {missed}." * bool(missed), "warning" * bool(
            missed
        )
