"""The terrain tools, the settings of the one in hand, and ways to start another terrain."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from parc_lib.terrain.stamps import StampKind, StampSettings
from studio.panels.terrain_region import RegionControls
from studio.panels.terrain_solids import SolidControls
from studio.panels.terrain_sources import TerrainSources
from studio.session.session import Session
from studio.viewport.gizmo import TURN_SNAP
from studio.viewport.toolbox import Mode, Toolbox
from studio.widgets.controls import (
    ComboBox,
    Label,
    action,
    column,
    make_exclusive,
    row,
    tool_palette,
    tooltip,
)
from studio.widgets.form import SettingsForm, labelled
from studio.widgets.number_box import NumberBox
from studio.widgets.panel import Panel

# Each one's key, tooltip and brush settings. The height keys change the last of these.
_TOOLS: dict[Mode, tuple[str, str, tuple[str, ...]]] = {
    "raise": ("Q", "Drag to raise cells by one step.", ("size", "tip", "step")),
    "lower": ("W", "Drag to lower cells by one step.", ("size", "tip", "step")),
    "set": ("E", "Drag to set cells to one height.", ("size", "tip", "height")),
    "box": ("R", "Drag from corner to corner to place a box.", ("box_height",)),
    "pick": ("I", "Click a cell to paint with its height. Or Ctrl-click with any brush.", ()),
    "ruler": ("M", "Measure the distance and the rise between two cells.", ()),
    "flatten": ("A", "Drag to level cells with the first one.", ("size", "tip")),
    "smooth": ("S", "Drag to average cells with their neighbours.", ("size", "tip", "smoothing")),
    "stamp": ("D", "Lay stairs, ramps, walls, gaps or stones. Again for the next kind.", ()),
    "select": ("V", "Select a region to move, copy, turn, mirror or crop to.", ()),
    "solids": ("C", "Add and arrange boxes, ramps, stairs, rails, cylinders and meshes.", ()),
}
_STAMPS: dict[StampKind, tuple[str, ...]] = {
    "stairs": ("width", "tread", "rise"),
    "ramp": ("width", "ramp_height"),
    "wall": ("thickness", "wall_height"),
    "gap": ("gap_width", "depth"),
    "stones": ("width", "stone", "spacing", "stagger", "depth"),
}
_STAMP_LABELS = {"straight": "Keep to 45°", "stone": "Stone size", "spacing": "Gap"}
_ROW = 6  # tools


class TerrainPanel(Panel):
    def __init__(self, session: Session, tools: Toolbox, add_mesh: Callable[[], object]) -> None:
        super().__init__("Terrain", 35)
        self._session, self._tools = session, tools
        self.brush_form = SettingsForm(tools.brush.brush)
        self.brush_form.edited.connect(lambda new: tools.brush.configure(tools.brush.kind, new))
        self.region = RegionControls(session, tools.region)
        self.solids = SolidControls(session, tools.solids, add_mesh)
        self.reading = Label(wrap=True)
        self._stamp, self._snap = self._stamp_controls(), self._snap_controls()
        options = self.brush_form, self._stamp, self.region, self.solids, self.reading, self._snap
        self.add_section("Tools", self._palette(), column(*options, spacing=0))
        self.sources = TerrainSources(session)
        self.add_section("New terrain", self.sources.course_box, *self.sources.procedural)
        self._add_keys()
        tools.switched.connect(self._show_tool)
        for signal in (tools.ruler.configured, session.document.changed):
            signal.connect(self._show_reading)
        session.document.changed.connect(self._offer_tools)
        self._show_tool()
        self._offer_tools()

    def _palette(self) -> QWidget:
        self.modes = {
            mode: action(self, mode.title(), tip, partial(self._choose, mode), key, mode)
            for mode, (key, tip, _) in _TOOLS.items()
        }
        choices = list(self.modes.values())
        palette = column(tool_palette(choices[:_ROW]), tool_palette(choices[_ROW:]), spacing=4)
        for choice in choices:
            choice.setChecked(False)
        make_exclusive(choices)  # across both rows
        return palette

    def _stamp_controls(self) -> QWidget:
        self.stamp_box = ComboBox(items=[kind.title() for kind in _STAMPS])
        self.stamp_form = SettingsForm(self._tools.stamp.settings, _STAMP_LABELS)
        self.stamp_box.currentIndexChanged.connect(self._show_stamp)
        self.stamp_form.edited.connect(self._set_stamp)
        self._stamp_settings = {"stones": StampSettings(length=5.6)}  # each kind keeps its own
        self._show_stamp(0)
        kind = labelled("Stamp", "What to lay.  [D]\nZ turns it.", self.stamp_box)
        return column(kind, self.stamp_form, spacing=0)

    def _snap_controls(self) -> QWidget:
        tip = (
            "Round heights, and a solid's place and size, to a multiple of this; turns to 15°.  [G]"
        )
        self.snap_switch, self.snap_box = QCheckBox(), NumberBox(0.01, 10, False, "m")
        self.snap_box.setValue(0.1)
        for part in (self.snap_switch, self.snap_box):
            part.setToolTip(tooltip(tip))
        for signal in (self.snap_switch.toggled, self.snap_box.valueChanged):
            signal.connect(self._set_snap)
        self._set_snap()
        self.snap_switch.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        return labelled("Snap", tip, row(self.snap_switch, self.snap_box, spacing=0))

    def _add_keys(self) -> None:
        for text, key, act in (
            ("Smaller brush or stamp", "[", partial(self._change_size, -1)),
            ("Larger brush or stamp", "]", partial(self._change_size, 1)),
            ("Less height", "-", partial(self._change_height, -1)),
            ("Square or round brush", "B", self._swap_tip),
            ("Snap heights", "G", self.snap_switch.toggle),
            ("Turn stamp or region left", "Z", partial(self._turn, 1)),
            ("Turn stamp or region right", "Shift+Z", partial(self._turn, -1)),
        ):
            action(self, text, f"{text}.", act, key)
        more = action(self, "More height", "More height.", partial(self._change_height, 1), "=")
        more.setShortcuts([QKeySequence("="), QKeySequence("+")])

    def _choose(self, mode: Mode) -> None:
        if mode == self._tools.mode == "stamp":
            self.stamp_box.setCurrentIndex((self.stamp_box.currentIndex() + 1) % len(_STAMPS))
        self._tools.choose(mode)

    def _offer_tools(self) -> None:
        """Without blocks there is nothing to paint."""
        has_blocks = self._session.project.terrain.has_blocks
        for mode, choice in self.modes.items():
            choice.setEnabled(has_blocks or mode in ("ruler", "solids"))
        if not self.modes[self._tools.mode].isEnabled():
            self._tools.choose("solids")

    def _show_tool(self) -> None:
        mode = self._tools.mode
        self.modes[mode].setChecked(True)
        self.brush_form.show_settings(self._tools.brush.brush)
        self.brush_form.show_only(_TOOLS[mode][2])
        self._stamp.setVisible(mode == "stamp")
        self.region.setVisible(mode == "select")
        self.solids.setVisible(mode == "solids")
        self._snap.setVisible(mode not in ("pick", "ruler"))
        self.reading.setVisible(mode in ("pick", "ruler"))
        self._show_reading()

    def _show_reading(self) -> None:
        if self._tools.mode == "pick":
            self.reading.say("Click a cell. The Set brush then paints its height.", "muted")
        elif found := self._tools.ruler.measured:
            self.reading.say(
                f"Across {found.run:.2f} m, rise {found.rise:+.2f} m\n"
                f"Straight line {found.length:.2f} m, slope {found.slope:.1f}°"
            )
        else:
            self.reading.say("Drag from one cell to another.", "muted")

    def _set_stamp(self, settings: StampSettings) -> None:
        self._stamp_settings[self._tools.stamp.kind] = settings
        self._tools.stamp.configure(self._tools.stamp.kind, settings)

    def _show_stamp(self, index: int) -> None:
        kind = list(_STAMPS)[index]
        self.stamp_form.show_settings(self._stamp_settings.get(kind, StampSettings()))
        self.stamp_form.show_only(("length", *_STAMPS[kind], "straight"))
        self._tools.stamp.configure(kind, self.stamp_form.settings)

    def _set_snap(self) -> None:
        self.snap_box.setEnabled(self.snap_switch.isChecked())
        self._tools.set_snap(self.snap_box.value() * self.snap_switch.isChecked())

    def _change_size(self, sign: int) -> None:
        if self._tools.mode == "stamp":
            box: Any = self.stamp_form.editors[_STAMPS[self._tools.stamp.kind][0]]
            box.setValue(box.value() + sign * self._session.project.terrain.cell_size)
        else:
            box = self.brush_form.editors["size"]
            box.setValue(box.value() + sign * max(box.value() // 8, 1))

    def _change_height(self, sign: int) -> None:
        tools, box = self._tools, None
        if tools.mode == "select":
            self.region.lift(sign)
        elif tools.mode == "stamp":
            box = self.stamp_form.editors[_STAMPS[tools.stamp.kind][-1]]
        elif keys := _TOOLS[tools.mode][2]:
            box = self.brush_form.editors[keys[-1]]
        if isinstance(box, NumberBox):
            step = tools.tool.snap if tools.tool.snap and box.decimals() else box.singleStep()
            box.setValue(box.value() + sign * step)

    def _swap_tip(self) -> None:
        tip: Any = self.brush_form.editors["tip"]
        tip.setCurrentIndex(1 - tip.currentIndex())

    def _turn(self, sign: int) -> None:
        if self._tools.mode == "stamp":
            self._tools.stamp.turn(45 * sign)
        elif self._tools.mode == "select":
            self.region.turn(sign)
        elif self._tools.mode == "solids":
            self._tools.solids.turn(TURN_SNAP * sign)
