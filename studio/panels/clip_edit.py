"""The tools that change the selected clip: its frames, place, contacts and terrain."""

import sys
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from parc_lib.motion import editing, placing, stitching
from studio.document.entry import LibraryEntry
from studio.session.session import Session
from studio.viewport.clip_tool import ClipTool, Mode
from studio.widgets.controls import Label, button, check_box, fold, row, tooltip
from studio.widgets.form import SettingsForm, labelled
from studio.widgets.number_box import NumberBox
from studio.widgets.panel import Sections

_TOOLS: dict[Mode, tuple[str, str, str]] = {
    "move": ("Drag", "Drag the clip over its terrain, in the viewport.", "G"),
    "raise": ("Raise", "Paint this clip's own terrain higher.", "Q"),
    "lower": ("Lower", "Paint this clip's own terrain lower.", "W"),
    "flatten": ("Level", "Spread the height of the cell where the drag starts.", "R"),
}


def _number(low: float, high: float, value: float, unit: str, tip: str) -> NumberBox:
    box = NumberBox(low, high, is_whole=isinstance(value, int), unit=unit)
    box.setValue(value)
    box.setToolTip(tooltip(tip))
    return box


def _even(*parts: QWidget) -> QWidget:
    """A row of equal widths, however long the texts."""
    for part in parts:
        policy = part.sizePolicy()
        policy.setHorizontalPolicy(policy.Policy.Ignored)
        part.setSizePolicy(policy)
    return row(*parts, spacing=4)


class ClipEditPage(Sections):
    configured = Signal()

    def __init__(self, session: Session, tool: ClipTool) -> None:
        super().__init__(spacing=4)
        self._session, self._editor, self._tool = session, session.editor, tool
        self.modes: dict[Mode, QPushButton] = {}
        for mode, (title, tip, key) in _TOOLS.items():
            self.modes[mode] = button(title, tip, partial(self._toggle, mode), key)
            self.modes[mode].setCheckable(True)
        self._add_frames()
        self._add_place()
        self._add_contacts_and_terrain()
        self._add_stitch()
        self._editor.changed.connect(self._refresh)

    def put_tools_down(self) -> None:
        self.paint_button.setChecked(False)
        self._use("look")

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _add_frames(self) -> None:
        editor, playback = self._editor, self._session.playback
        sweep = "Shift-drag in the timeline also chooses frames."
        self.first_box = _number(0, 0, 0, "", f"The first frame that is chosen. {sweep}")
        self.last_box = _number(0, 0, 0, "", f"The last frame that is chosen. {sweep}")
        self.first_box.valueChanged.connect(lambda frame: editor.choose_from(int(frame)))
        self.last_box.valueChanged.connect(lambda frame: editor.choose_to(int(frame)))
        tip = "Start the chosen frames at the one shown."
        start = button("From", tip, lambda: editor.choose_from(playback.frame), "[")
        tip = "End the chosen frames at the one shown."
        end = button("To", tip, lambda: editor.choose_to(playback.frame), "]")
        self._with_span = [
            button("Trim", "Keep only the chosen frames.", editor.trim, "K"),
            button("Cut", "Remove the chosen frames. Nearby steps close the gap.", editor.cut, "X"),
            button("All", "Choose every frame again.", lambda: editor.choose(0, sys.maxsize)),
        ]
        tip = "How many times faster to play. Below 1 slows down."
        self.speed_box = _number(editing.MIN_SPEED, editing.MAX_SPEED, 1.25, "×", tip)
        tip = "Play the chosen frames at this speed."
        retime = button("Retime", tip, lambda: editor.retime(self.speed_box.value()))
        self.fps_box = _number(1, 1000, 60.0, "fps", "The frame rate to resample to.")
        self.fps_box.setSingleStep(10)
        tip = "Keep the same motion, at this frame rate."
        resample = button("Resample", tip, lambda: editor.resample(self.fps_box.value()))
        tip = "Cut out the stretches in which it dithers on the spot."
        self.add_section(
            "Frames",
            row(start, self.first_box, end, self.last_box, spacing=4),
            _even(*self._with_span),
            _even(self.speed_box, retime),
            _even(self.fps_box, resample),
            button("Remove hesitation", tip, editor.remove_hesitation),
        )
        for box in (self.first_box, self.last_box):
            policy = box.sizePolicy()
            policy.setHorizontalStretch(1)
            box.setSizePolicy(policy)

    def _add_place(self) -> None:
        far = placing.MAX_SHIFT
        self.shift_boxes = [_number(-far, far, 0.0, "m", f"Along {axis}.") for axis in "xyz"]
        for axis, box in zip("xyz", self.shift_boxes, strict=True):
            box.setPrefix(f"{axis} ")
        self.turn_box = _number(-360, 360, 0.0, "°", "Anticlockwise, about the first frame's root.")
        self.turn_box.setPrefix("turn ")
        self.turn_box.setSingleStep(15)
        tip = "Move and turn its terrain too. Otherwise the clip moves over it."
        self.with_terrain = check_box("With terrain", tip)
        move = button("Move", "Turn and shift the clip by the numbers above.", self._move)
        tip = "Swap left and right, terrain and path too."
        self.add_section(
            "Place",
            _even(*self.shift_boxes),
            _even(self.turn_box, self.with_terrain),
            _even(move, self.modes["move"], button("Mirror", tip, self._editor.mirror, "M")),
        )

    def _add_contacts_and_terrain(self) -> None:
        editor = self._editor
        tip = "Drag along a lane in the timeline to add a contact; right-drag to erase."
        self.paint_button = button("Paint", tip, self.configured.emit, "B")
        self.paint_button.setCheckable(True)
        tip = "Label the feet and hands anew, from the terrain."
        self._relabel = button("Relabel", tip, editor.relabel)
        self.add_section("Contacts", _even(self.paint_button, self._relabel))
        self.gaps = check_box("Gaps", "Open a trench under each long leap.")
        tip = "Replace its terrain with blocks that fit the motion, and label its contacts."
        fit = button("Fit terrain", tip, lambda: editor.fit_terrain(self.gaps.isChecked()))
        self.brush = SettingsForm(self._tool.brush)
        self.brush.show_only({"size", "tip", "step"})
        self.brush.edited.connect(lambda: self._use(self._tool.mode))
        brushes = _even(*(self.modes[mode] for mode in _TOOLS if mode != "move"))
        settings = fold("Brush", "Its size, outline and step.", self.brush)
        self.add_section("Its terrain", _even(fit, self.gaps), brushes, settings)

    def _add_stitch(self) -> None:
        self._order = Label(tone="muted", wrap=True)
        tip = "Add a new clip: the one shown, then the other, on the terrain of the first."
        self._stitch_button = button("Stitch", tip, self._stitch)
        tip = "Show the other clip, so that it comes first."
        self._swap_button = button("Swap", tip, self._swap)
        tip = "The seam may lie this far from the first clip's end and from the second's start."
        self.search_box = _number(0, stitching.MAX_SEARCH, stitching.SEARCH, "s", tip)
        buttons = _even(self._stitch_button, self._swap_button)
        self.add_section("Stitch", self._order, buttons, labelled("Search", tip, self.search_box))

    def _toggle(self, mode: Mode) -> None:
        self._use("look" if mode == self._tool.mode else mode)

    def _use(self, mode: Mode) -> None:
        for own, control in self.modes.items():
            control.setChecked(own == mode)
        self._tool.configure(mode, self.brush.settings)

    def _move(self) -> None:
        shift = [box.value() for box in self.shift_boxes]
        self._editor.move(shift, self.turn_box.value(), self.with_terrain.isChecked())

    def _second(self) -> LibraryEntry | None:
        shelf = self._session.shelf
        if len(shelf.selected_ids) != 2:
            return None
        return next((entry for entry in shelf.selection if entry is not shelf.entry), None)

    def _stitch(self) -> None:
        if second := self._second():
            self._editor.stitch(second, self.search_box.value())

    def _swap(self) -> None:
        self._session.shelf.select(self._second(), self._session.shelf.selected_ids)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        editor, entry, second = self._editor, self._session.shelf.entry, self._second()
        clip, (start, stop) = editor.clip, editor.span
        self.setEnabled(clip is not None and editor.job is None)
        for box, frame in ((self.first_box, start), (self.last_box, stop - 1)):
            box.show_value(frame, highest=clip.num_frames - 1 if clip else 0)
        for control in self._with_span:
            control.setEnabled(editor.has_span)
        self._relabel.setEnabled(clip is not None and clip.terrain is not None)
        for control in (self._stitch_button, self._swap_button):
            control.setEnabled(second is not None)
        pair = entry and second and f"“{entry.name}”, then “{second.name}”."
        self._order.setText(pair or "Ctrl-click a second clip in the list.")
