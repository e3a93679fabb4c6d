"""The tools of the Terrain workspace, of which one is in hand."""

from typing import Literal, cast, get_args

from PySide6.QtCore import QObject, Signal

from parc_lib.terrain.brushes import BrushKind
from parc_lib.terrain.patch import Patch
from studio.document.document import Document
from studio.viewport.brush_tool import BrushTool, PickerTool
from studio.viewport.region_tool import RegionTool
from studio.viewport.ruler_tool import RulerTool
from studio.viewport.solid_tool import SolidTool
from studio.viewport.stamp_tool import StampTool
from studio.viewport.terrain_tool import TerrainTool

Mode = BrushKind | Literal["stamp", "select", "pick", "ruler", "solids"]


class Toolbox(QObject):
    switched = Signal()
    configured = Signal()  # any tool's settings, the selection or the ruler

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.mode: Mode = "raise"
        self.brush, self.picker = BrushTool(document), PickerTool(document)
        self.stamp, self.region = StampTool(document), RegionTool(document)
        self.ruler, self.solids = RulerTool(document), SolidTool(document)
        self.all = self.brush, self.picker, self.stamp, self.region, self.ruler, self.solids
        for tool in self.all:
            tool.configured.connect(self.configured)
            tool.picked.connect(self._use_height)

    @property
    def tool(self) -> TerrainTool:
        others = {
            "stamp": self.stamp,
            "select": self.region,
            "pick": self.picker,
            "ruler": self.ruler,
            "solids": self.solids,
        }
        return others.get(self.mode, self.brush)

    @property
    def selection(self) -> Patch | None:
        """It counts only while it is shown."""
        return self.region.region if self.mode == "select" else None

    def choose(self, mode: Mode) -> None:
        self.mode = mode
        if mode in get_args(BrushKind):
            self.brush.kind = cast(BrushKind, mode)
        self.switched.emit()
        self.tool.configured.emit()

    def set_snap(self, metres: float) -> None:
        for tool in self.all:
            tool.snap = metres
        self.tool.configured.emit()

    def _use_height(self, height: float) -> None:
        self.brush.brush = self.brush.brush.changed(height=round(height, 4))
        self.choose("set")
