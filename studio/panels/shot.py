"""The shot in hand: its waypoints, what each asks for, and what cannot be met."""

from functools import partial

from parc_lib.shots.files import MAX_SECONDS
from parc_lib.shots.shot import Waypoint
from parc_lib.storage.limits import MAX_DISTANCE
from studio.engine.protocol import Obstacle
from studio.panels.move_menu import MoveMenu
from studio.panels.shot_bar import ShotBar
from studio.session.planning import in_words
from studio.session.session import Session
from studio.widgets import theme
from studio.widgets.controls import Label, as_title, button, column, row, tooltip
from studio.widgets.form import labelled
from studio.widgets.number_box import NumberBox, OptionalNumberBox
from studio.widgets.panel import Panel
from studio.widgets.table import Column, Table

_MOST_PROBLEMS = 4
_ASKED = {  # unit, lowest, highest, step and tooltip
    "speed": ("m/s", 0, 5, 0.1, "The pace from here on. 0 is a stop."),
    "facing": ("°", -360, 360, 15, "Which way it faces here, anticlockwise from +x."),
    "time": ("s", 0, MAX_SECONDS, 0.1, "When it gets here, from the first frame."),
    "height": ("m", -1000, 10_000, 0.5, "Of its storey, where the level has several."),
}


def asks(waypoint: Waypoint, with_move: bool = True) -> str:
    """What it asks for besides its place, in a few words."""
    speed, facing, time = waypoint.speed, waypoint.facing, waypoint.time
    parts = (
        as_title(waypoint.move) if waypoint.move and with_move else "",
        "" if speed is None else f"{speed:g} m/s" if speed else "Stop",
        "" if facing is None else f"{facing:g}°",
        "" if time is None else f"at {time:g} s",
    )
    return ", ".join(filter(None, parts))


class ProblemNote(Label):
    """What cannot be met, as soon as that is known."""

    def __init__(self, session: Session) -> None:
        super().__init__(tone="warning", wrap=True)
        self._session = session
        session.planning.changed.connect(self._refresh)
        session.document.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        lines = list(map(in_words, self._session.planning.problems))
        lost = self._session.project.named_shot.lost
        lines += [f"A pose or a clip is left out. {source.problem}" for _, source in lost]
        more = len(lines) - _MOST_PROBLEMS
        self.setText("\n".join(lines[:_MOST_PROBLEMS]) + f"\nAnd {more} more." * (more > 0))
        self.setHidden(not lines)


class ShotPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__("Shot", 33)
        self._session, self._shots = session, session.shots
        self.bar, self.problems = ShotBar(session), ProblemNote(session)
        self.table = Table(self._columns(), key=lambda line: line[0])
        self.table.empty.setText("No waypoints yet.\nClick the terrain to place the start.")
        self.table.chosen.connect(lambda line: self._shots.select(line[0]))
        self.place = [NumberBox(-MAX_DISTANCE, MAX_DISTANCE, False, "m") for _ in "xy"]
        for axis, box in zip("xy", self.place, strict=True):
            box.setPrefix(f"{axis} ")
            box.setAccessibleName(f"Waypoint {axis}")
            box.setToolTip(tooltip(f"Where the root passes, along {axis}."))
            box.valueChanged.connect(self._take_place)
        self.boxes: dict[str, OptionalNumberBox] = {}
        lines = [row(*self.place, spacing=4)]
        for name, (unit, low, high, step, tip) in _ASKED.items():
            self.boxes[name] = asked = OptionalNumberBox(low, high, False, unit)
            asked.setSingleStep(step)
            asked.setMinimum(low - step)
            asked.valueChanged.connect(partial(self._take, name))
            lines.append(labelled(name.capitalize(), f"{tip} Empty it to leave that open.", asked))
        self._storey = lines[-1]
        tip = "Choose among the moves that fit the obstacle there."
        self._move_button = button("Move…", tip, self._open_moves)
        remove = button("Remove", "Take this waypoint out of the shot.", self._remove)
        self._title = Label(tone="heading")
        self._editor = column(
            self._title, column(*lines, spacing=1), row(self._move_button, remove)
        )

        self.add_section("Shot", self.bar, self.table, self.problems, stretch=self.table)
        self.add_section("", self._editor)
        for signal in (session.document.changed, session.planning.changed, self._shots.changed):
            signal.connect(self._refresh)
        self.shown.connect(self._refresh)

    def _columns(self) -> list[Column]:
        def colour(line: tuple[int, Waypoint]) -> str | None:
            found = self._session.planning.problems
            is_unmet = any((one.part, one.number) == ("waypoints", line[0]) for one in found)
            return theme.WARNING if is_unmet else None if asks(line[1]) else theme.MUTED

        order = "The waypoints are passed in this order."
        return [
            Column(
                "#", order, 4, lambda line: str(line[0] + 1), lambda line: line[0], colour=colour
            ),
            Column(
                "Waypoint",
                "What is asked for there: a move, a speed, a facing and a time.",
                0,
                lambda line: asks(line[1]) or "Pass through",
                colour=colour,
            ),
        ]

    def _take_place(self) -> None:
        if (index := self._shots.selected) is not None:
            self._shots.edit_waypoint(index, xy=tuple(box.value() for box in self.place))

    def _take(self, name: str, _value: float) -> None:
        if (index := self._shots.selected) is not None:
            self._shots.edit_waypoint(index, **{name: self.boxes[name].number})

    def _remove(self) -> None:
        if (index := self._shots.selected) is not None:
            self._shots.remove_waypoint(index)

    def _obstacle(self) -> Obstacle | None:
        found, index = self._session.planning.obstacles, self._shots.selected
        return next((one for one in found if self._shots.waypoint_at(one) == index), None)

    def _open_moves(self) -> None:
        if obstacle := self._obstacle():
            MoveMenu.open_under(self._session, obstacle, self._move_button)
        elif (index := self._shots.selected) is not None:
            self._shots.edit_waypoint(index, move=None)

    def _refresh(self) -> None:
        if self.isHidden():
            return
        waypoints, index = self._shots.shot.waypoints, self._shots.selected
        self.table.show_rows(list(enumerate(waypoints)), index)
        self._editor.setVisible(index is not None)
        if index is None:
            return
        waypoint, role = waypoints[index], {len(waypoints) - 1: ": the goal", 0: ": the start"}
        self._title.setText(f"Waypoint {index + 1}{role.get(index, '')}")
        for box, metres in zip(self.place, waypoint.xy, strict=True):
            box.show_value(metres)
        for name, asked in self.boxes.items():
            asked.show_number(getattr(waypoint, name))
        self._storey.setVisible(bool(self._session.project.terrain.solids))
        self._move_button.setVisible(waypoint.move is not None)
        self._move_button.setText("Other move…" if self._obstacle() else "Clear move")
