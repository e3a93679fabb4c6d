"""The terrain as a whole: its map, overlays, grid and files."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from parc_lib.render import palette
from studio.files.terrains import TerrainFiles, describe
from studio.panels.terrain_operations import OperationControls
from studio.session.overlays import OverlayKind, Overlays
from studio.session.session import Session
from studio.viewport.terrain_map import TerrainMap
from studio.viewport.toolbox import Toolbox
from studio.widgets.controls import ComboBox, Label, action, button, row, swatch
from studio.widgets.form import labelled
from studio.widgets.number_box import OptionalNumberBox
from studio.widgets.panel import Panel

# Each one's title, and its key of colours.
_OVERLAYS: dict[OverlayKind, tuple[str, dict[str, str]]] = {
    "none": ("No overlay", {}),
    "reach": ("Where A* can reach", {"Reached": palette.REACHED, "Not": palette.OUT_OF_REACH}),
    "senses": ("The generator's heightmap", {"Read": palette.SENSED, "Clamped": palette.CAPPED}),
    "bounds": ("Augmentation bounds", {"Fixed": palette.HELD, "Rises to a limit": palette.CAPPED}),
}


class OverviewPanel(Panel):
    def __init__(
        self,
        session: Session,
        tools: Toolbox,
        overlays: Overlays,
        top_view: TerrainMap,
        files: TerrainFiles,
        hide_above: Callable[[float | None], None],
    ) -> None:
        super().__init__("Overview", 33)
        self._session, self._overlays = session, overlays
        self.summary, self.note = Label(wrap=True), Label(wrap=True)
        self._keys = {kind: _key(colours) for kind, (_, colours) in _OVERLAYS.items() if colours}
        tip = "What to show on the blocks and on the map.  [O]"
        self.overlay_box = box = ComboBox(tip, [title for title, _ in _OVERLAYS.values()])
        box.currentIndexChanged.connect(lambda index: overlays.choose(list(_OVERLAYS)[index]))
        action(self, "Next overlay", "Show the next overlay.", self._next_overlay, "O")
        self.operations = OperationControls(session, tools)
        self.top = OptionalNumberBox(-1000, 10_000, False, "m")
        self.top.setSpecialValueText("off")
        self.top.show_number(None)
        self.top.valueChanged.connect(lambda: hide_above(self.top.number))
        tip = "Hide solids above this height, to reach the storeys below. Empty it to show all."
        self._top_line = labelled("Hide above", tip, self.top)
        self.add_section(
            "", top_view, self.summary, self._top_line, box, *self._keys.values(), self.note
        )
        self.add_section("Reshape and filter", self.operations)
        kinds = "a heightmap image, .npy, CSV, a mesh, .npz or .pkl"
        bring_in = button("Import…", f"Replace the terrain with {kinds}.", files.bring_in)
        self.add_section("", row(bring_in, button("Export…", f"Write {kinds}.", files.export)))
        for signal in (session.document.changed, overlays.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _next_overlay(self) -> None:
        self.overlay_box.setCurrentIndex((self.overlay_box.currentIndex() + 1) % len(_OVERLAYS))

    def _refresh(self) -> None:
        overlays = self._overlays
        self.summary.say(describe(self._session.project.terrain), "muted")
        self._top_line.setVisible(bool(self._session.project.terrain.solids))
        self.note.say(overlays.note, "muted")
        self.note.setVisible(bool(overlays.note))
        is_shown = overlays.tint is not None or overlays.senses is not None
        for kind, key in self._keys.items():
            key.setVisible(is_shown and kind == overlays.kind)


def _key(colours: dict[str, str]) -> QWidget:
    pairs = ((swatch(colour), Label(f"{name}  ", "muted")) for name, colour in colours.items())
    return row(*(part for pair in pairs for part in pair), None)
