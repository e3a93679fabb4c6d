"""The two workspaces in which the course is made: Terrain and Path."""

from studio.panels.path import PathPanel
from studio.panels.terrain import TerrainPanel
from studio.session.session import Session
from studio.viewport.brush_tool import BrushTool
from studio.viewport.path_tool import PathTool
from studio.workspaces.workspace import LEFT, Docks, View, Workspace

_CAMERA = "Right-drag to orbit, Shift-drag to pan, scroll to zoom."
_CAPTION = "Motions play here in Generate, Library and Simulate"


class TerrainWorkspace(Workspace):
    title = "Terrain"
    purpose = "Paint or generate the blocks."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tool: BrushTool = BrushTool(session.document)
        for signal in (session.document.changed, session.planning.changed, self.tool.configured):
            signal.connect(self.changed)

    def build_panels(self) -> Docks:
        self.panel = TerrainPanel(self.session, self.tool)
        return {self.panel: LEFT}

    def view(self) -> View:
        verb = "Drag from corner to corner." if self.tool.kind == "box" else "Drag to paint."
        blocked = self.session.planning.problem
        hint = f"No route. {blocked}" if blocked else f"{verb} {_CAMERA}"
        return View(self.course_stage(), hint, _CAPTION)


class PathWorkspace(Workspace):
    title = "Path"
    purpose = "Say where the character should go."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tool: PathTool = PathTool(session.document, session.planning)
        for signal in (session.document.changed, session.planning.changed):
            signal.connect(self.changed)
        for signal in (self.tool.changed, self.tool.configured):
            signal.connect(self.changed)

    def build_panels(self) -> Docks:
        self.panel = PathPanel(self.session, self.tool)
        return {self.panel: LEFT}

    def view(self) -> View:
        placed = len(self.session.project.waypoints)
        if self.tool.mode == "stroke":
            hint = f"Drag from the start to the goal. {_CAMERA}"
        elif placed < 2:
            hint = f"Click to place the {'goal' if placed else 'start'}. {_CAMERA}"
        else:
            hint = (
                "Drag a pin, or right-click to delete it. Click the path or the ground to add one."
            )
        return View(self.course_stage(self.tool.hovered), hint, _CAPTION)
