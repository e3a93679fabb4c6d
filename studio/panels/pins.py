"""The selected clip's pins: a list, and the numbers of the selected one."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from studio.panels.lanes import limb_names
from studio.session.session import Session
from studio.viewport.pin_tool import PinTool
from studio.widgets.controls import ComboBox, button, column, row, stack, tooltip
from studio.widgets.form import labelled
from studio.widgets.number_box import NumberBox
from studio.widgets.table import Column, Table

_FARTHEST = 1e5  # m from the origin


class PinEditor(QWidget):
    def __init__(self, session: Session, tool: PinTool) -> None:
        super().__init__()
        self._session, self._pinning, self._tool = session, session.pinning, tool
        self._names: dict[int, str] = {}
        self.limb_box = ComboBox("The hand or foot to pin.")
        tip = "Hold it where it is in this frame, for as long as its contact lasts."
        self._add_button = button("Pin here", tip, self._add, "P")
        columns = (
            Column("Pinned", "What is held.", 0, lambda line: self._names.get(line[1].body, "?")),
            Column(
                "Frames",
                "The first and the last frame in which it is held.",
                12,
                lambda line: f"{line[1].start} to {line[1].stop - 1}",
                order=lambda line: line[1].start,
                is_number=True,
            ),
        )
        self.table = Table(columns, key=lambda line: line[0])
        self.table.setFixedHeight(4 * self.table.view.verticalHeader().defaultSectionSize())
        self.table.empty.setText("Double-click a bar in the timeline, or Shift-drag along a lane.")
        self.table.chosen.connect(lambda line: self._visit(line[0]))
        self.first, self.last = (NumberBox(0, 0, is_whole=True) for _ in range(2))
        self.point = [NumberBox(-_FARTHEST, _FARTHEST, is_whole=False, unit="m") for _ in "xyz"]
        for end, box in (("first", self.first), ("last", self.last)):
            box.setPrefix(f"{end} ")
            box.setAccessibleName(f"{end.capitalize()} frame")
            box.setToolTip(tooltip(f"The {end} frame in which it is held."))
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        lines = [row(self.first, self.last, spacing=2)]
        for axis, box in zip(("x", "y", "z (up)"), self.point, strict=True):
            box.setSingleStep(0.02)
            lines.append(labelled(f"Point {axis}", "Where the wrist or ankle is held.", box))
        for box in (self.first, self.last, *self.point):
            box.valueChanged.connect(self._take_numbers)
        tip = "Then click the terrain where it should be held. You can also drag the pin."
        self._place_button = button("Place", tip, lambda: tool.set_placing(not tool.is_placing))
        self._place_button.setCheckable(True)
        remove = button("Remove", "Let it go, and refine again.", self._remove)
        self._details = column(column(*lines, spacing=0), row(self._place_button, remove))

        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        stack(self, row(self.limb_box, self._add_button), self.table, self._details)
        self._pinning.changed.connect(self._refresh)
        tool.configured.connect(self._refresh)
        self._refresh()

    def _add(self) -> None:
        self._session.playback.step(0)
        self._pinning.add_at(self.limb_box.currentData(), self._session.playback.frame)

    def _visit(self, index: int) -> None:
        self._pinning.select(index)
        playback = self._session.playback
        playback.seek(self._pinning.shown_pins[index].start / playback.fps)

    def _remove(self) -> None:
        if (index := self._pinning.selected) is not None:
            self._pinning.remove(index)

    def _take_numbers(self) -> None:
        if (index := self._pinning.selected) is not None:
            x, y, z = (box.value() for box in self.point)
            self._pinning.edit(index, int(self.first.value()), int(self.last.value()), (x, y, z))

    def _refresh(self) -> None:
        pins, index, shelf = self._pinning.shown_pins, self._pinning.selected, self._session.shelf
        clip = shelf.clip if shelf.raw else None
        if (names := limb_names(self._pinning.character)) != self._names:
            self._names = names
            self.limb_box.clear()
            for body, name in names.items():
                self.limb_box.addItem(name, body)
        for control in (self.limb_box, self._add_button):
            control.setEnabled(clip is not None)
        self.table.show_rows(list(enumerate(pins)), index)
        self._details.setVisible(index is not None)
        self._place_button.setChecked(self._tool.is_placing)
        if index is None or clip is None:
            self._tool.set_placing(False)
            return
        pin = pins[index]
        self.first.show_value(pin.start, highest=clip.num_frames - 1)
        self.last.show_value(pin.stop - 1, highest=clip.num_frames - 1)
        for box, metres in zip(self.point, pin.point or (), strict=False):
            box.show_value(metres)
