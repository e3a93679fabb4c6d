"""Waypoints, what the planner made of them, and its settings."""

from dataclasses import replace
from functools import partial

from parc_lib.shots.shot import Shot
from studio.session.session import Session
from studio.viewport.path_tool import PathTool
from studio.widgets.controls import Label, action, button, column, count_of, row, tool_palette
from studio.widgets.form import SeedField, SettingsForm
from studio.widgets.panel import Panel

_LABELS = {
    "max_z_diff": "Tallest step",
    "max_jump_xy_dist": "Longest jump",
    "max_jump_z_diff": "Highest landing",
    "min_jump_z_diff": "Lowest landing",
    "w_xy": "Distance cost",
    "w_z": "Height cost",
    "w_bumpy": "Bump cost",
    "max_bumpy": "Bump limit",
    "uniform_cost_min": "Least noise",
    "uniform_cost_max": "Most noise",
    "max_cost": "Cost limit",
}


class PathPanel(Panel):
    def __init__(self, session: Session, tool: PathTool) -> None:
        super().__init__("Path", 35)
        self._session = session
        document = session.document
        point_tip, stroke_tip = "Add and move waypoints one by one.", "Draw a new path in one drag."
        self.modes = [
            action(self, "Waypoints", point_tip, partial(tool.set_mode, "points"), "Q", "points"),
            action(self, "Stroke", stroke_tip, partial(tool.set_mode, "stroke"), "W", "stroke"),
        ]
        self.clear_button = button(
            "New path", "Remove this shot's waypoints and keys.", self._clear, "N"
        )
        self._reverse_button = button(
            "Reverse", "Swap the start and the goal. The waypoints lose their times.", self._reverse
        )
        self.status, self._detail = Label(wrap=True), Label(wrap=True)
        self.form = SettingsForm(session.project.planner, _LABELS, {"min_start_end_xy_dist"})
        self.form.edited.connect(
            lambda new: document.edit("Planner settings", merge=True, planner=new)
        )
        self._seed = SeedField("Seeds the noise in the costs. Another seed gives another path.")
        self._seed.edited.connect(
            lambda new: document.edit("Path seed", merge=True, planner_seed=new)
        )

        edits = row(self.clear_button, self._reverse_button)
        self.add_section("Draw", tool_palette(self.modes), edits)
        self.add_section("Planner", column(self._seed, self.form, spacing=0))
        self.add_section("Route", self.status, self._detail)
        for signal in (document.changed, session.planning.changed, session.engine.state_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _clear(self) -> None:
        self._session.document.edit("New path", shot=Shot())

    def _reverse(self) -> None:
        shot = self._session.project.shot
        timeless = (replace(waypoint, time=None) for waypoint in reversed(shot.waypoints))
        self._session.document.edit("Reverse path", shot=replace(shot, waypoints=tuple(timeless)))

    def _refresh(self) -> None:
        project, planning = self._session.project, self._session.planning
        self.form.show_settings(project.planner)
        self._seed.show_seed(project.planner_seed)
        self.clear_button.setEnabled(bool(project.waypoints))
        self._reverse_button.setEnabled(len(project.waypoints) > 1)
        detail = ""
        if planning.problem:
            self.status.say(planning.problem, "warning")
        elif route := planning.route:
            self.status.say(f"{route.length:.1f} m, {count_of(len(route.jumps), 'jump')}", "good")
            heights = route.nodes[:, 2]
            detail = (
                f"Heights {heights.min():.2f} m to {heights.max():.2f} m\n"
                f"{count_of(len(project.waypoints), 'waypoint')}, cost {route.cost:.1f}"
            )
        elif planning.is_pending:
            is_starting = self._session.engine.state == "starting"
            self.status.say("The planner is starting…" if is_starting else "Planning…", "muted")
        else:
            missing = "goal" if project.waypoints else "start"
            self.status.say(f"Click the terrain to place the {missing}.", "muted")
        self._detail.say(detail, "muted")
