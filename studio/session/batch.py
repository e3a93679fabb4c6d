"""The candidates of one press of Generate, and what the user has made of them."""

from dataclasses import dataclass, field
from string import ascii_uppercase

from parc_lib.planning.route import Route
from parc_lib.synthesis.candidates import ranked
from parc_lib.synthesis.ranking import RankingWeights
from parc_lib.terrain.heightfield import Terrain
from studio.document.character import CharacterSource
from studio.document.entry import new_id
from studio.document.project import Project, Waypoints
from studio.engine.protocol import Generated
from studio.session.ending import Ending


@dataclass(frozen=True, eq=False)
class Order:
    """What a batch is made from."""

    project: Project  # as it was when the button was pressed
    terrain: Terrain  # the project's, or the crop of a clip from elsewhere
    route: Route
    ending: Ending | None = None

    @property
    def kept_frames(self) -> int:
        return self.ending.frame + 1 if self.ending else 0

    @property
    def character(self) -> CharacterSource:
        return self.ending.character if self.ending else self.project.character

    @property
    def waypoints(self) -> Waypoints:
        if self.ending is None:
            return self.project.waypoints
        return tuple((float(x), float(y)) for x, y, _ in self.route.nodes[[0, -1]])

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
    span: tuple[int, int] | None = None  # chosen on the timeline, in whichever candidate is shown
    rejected: set[int] = field(default_factory=set)
    _id: str = field(default_factory=new_id)

    def ranking(self, weights: RankingWeights) -> list[int]:
        """The candidates that are not rejected, best first."""
        order = ranked(self.generated.candidates, weights)
        return [index for index in order if index not in self.rejected]

    @property
    def letter(self) -> str:
        return ascii_uppercase[(self.number - 1) % len(ascii_uppercase)]

    def label(self, index: int) -> str:
        return f"{self.letter}{index + 1:02}"

    def entry_id(self, index: int) -> str:
        """The id that a candidate has in the library, once accepted."""
        return f"{self._id}{index:04x}"

    def accepted(self, project: Project) -> set[int]:
        ids = (entry.id for entry in project.library if entry.id.startswith(self._id))
        return {int(entry_id.removeprefix(self._id), 16) for entry_id in ids}
