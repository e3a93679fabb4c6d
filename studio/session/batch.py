"""The candidates of one press of Generate, and what the user has made of them."""

from dataclasses import dataclass, field
from string import ascii_uppercase

from parc_lib.planning.route import Route
from parc_lib.shots.shot import Shot
from parc_lib.synthesis.candidates import ranked
from parc_lib.synthesis.ranking import RankingWeights
from parc_lib.synthesis.refinement.settings import Pin
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import CharacterSource, planner_for
from studio.document.entry import ClipSource, new_id
from studio.document.project import Project
from studio.document.shots import Waypoints
from studio.document.versions import Span
from studio.engine.protocol import Generated, Recipe
from studio.session.redo import Motion, Redo

_KEY_CANDIDATES = 8  # at most, so that a changed key is answered at once


@dataclass(frozen=True, eq=False)
class Order:
    """What a batch is made from."""

    project: Project  # as it was when the button was pressed
    terrain: Terrain  # the project's, or the crop of a clip from elsewhere
    route: Route
    shot_id: str = ""
    shot: Shot | None = None  # as the candidates follow it, if that is known
    redo: Redo | None = None
    note: str = ""
    pins: tuple[Pin, ...] = ()  # of a library clip that is shown as a batch of one

    @classmethod
    def again(cls, project: Project, redo: Redo, route: Route) -> "Order":
        motion = redo.motion
        shot = None if redo.is_ending else redo.shot or motion.shot
        return cls(project, motion.ground_in(project), route, motion.shot_id, shot, redo, redo.note)

    @property
    def character(self) -> CharacterSource:
        return self.redo.motion.character if self.redo else self.project.character

    @property
    def recipe(self) -> Recipe:
        project, settings = self.project, self.project.generation
        if self.redo and self.redo.shot:
            settings = settings.changed(candidates=min(settings.candidates, _KEY_CANDIDATES))
        planner = planner_for(self.character, project.character, project.planner)
        making = settings, project.generation_seed, project.weights, project.generator
        return Recipe(self.terrain, *making, self.character, planner, project.planner_seed)

    @property
    def waypoints(self) -> Waypoints:
        if self.shot:
            return tuple(waypoint.place for waypoint in self.shot.waypoints)
        return tuple(
            tuple(end[: 3 if self.terrain.solids else 2])
            for end in self.route.nodes[[0, -1]].tolist()
        )

    def is_stale(self, terrain: Terrain) -> bool:
        has_changed = (self.terrain.id, self.terrain.revision) != (terrain.id, terrain.revision)
        return has_changed and self.terrain is self.project.terrain


@dataclass(eq=False)
class Batch:
    """Candidates are named by their index in `generated`, which never changes."""

    number: int
    order: Order
    generated: Generated
    selected: int | None = None
    ghosts: list[int] = field(default_factory=list)
    span: Span | None = None  # chosen on the timeline, in whichever candidate is shown
    rejected: set[int] = field(default_factory=set)
    id: str = field(default_factory=new_id)
    numbers: list[int] = field(default_factory=list)  # as made, since a saved batch may lack some
    sources: dict[int, ClipSource] = field(default_factory=dict)  # of those that have been kept

    def __post_init__(self) -> None:
        self.numbers = self.numbers or list(range(len(self.generated.candidates)))

    def motion(self, index: int) -> Motion:
        order, clip = self.order, self.generated.candidates[index].clip
        pins = order.redo.pins_in(clip) if order.redo else order.pins
        name = self.label(index)
        return Motion(clip, order.terrain, name, order.shot_id, pins, "", order.shot, order.route)

    def ranking(self, weights: RankingWeights) -> list[int]:
        """The candidates that are not rejected, best first."""
        order = ranked(self.generated.candidates, weights)
        return [index for index in order if index not in self.rejected]

    @property
    def letter(self) -> str:
        return ascii_uppercase[(self.number - 1) % len(ascii_uppercase)]

    def label(self, index: int) -> str:
        return f"{self.letter}{self.numbers[index] + 1:02}"

    def entry_id(self, index: int) -> str:
        """The id that a candidate has in the library, once accepted."""
        return f"{self.id}{self.numbers[index]:04x}"

    def accepted(self, project: Project) -> set[int]:
        ids = {entry.id for entry in project.library if entry.id.startswith(self.id)}
        return {index for index in range(len(self.numbers)) if self.entry_id(index) in ids}
