"""A project's contents at one moment. Edits make new projects that share what did not change."""

from dataclasses import dataclass, field, replace
from typing import Any

from parc_lib.drive.settings import DriveSettings
from parc_lib.planning.settings import PlannerSettings
from parc_lib.shots.shot import Shot
from parc_lib.synthesis.ranking import RankingWeights
from parc_lib.synthesis.refinement.settings import RefinementSettings
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.settings import SimulationSettings
from studio.document.character import BUILT_IN, CharacterSource
from studio.document.entry import ClipSource, LibraryEntry, new_id
from studio.document.manifest import FIRST_SHOT
from studio.document.rig import RigSource
from studio.document.shots import KeptBatch, NamedShot, Waypoints, through
from studio.document.take import Take

_DIRECT = PlannerSettings(uniform_cost_max=0.05)  # PARC's noise makes a path wander on open ground
_RETIMING = RefinementSettings(retime=True)


def as_new_terrain(terrain: Terrain) -> Terrain:
    """The same blocks under an id of their own, so that no result mistakes them for others."""
    return replace(terrain, id=new_id(), revision=0)


@dataclass(frozen=True)
class Project:
    terrain: Terrain = field(default_factory=lambda: as_new_terrain(Terrain.flat()))
    shots: tuple[NamedShot, ...] = (NamedShot(),)  # never none
    shot_id: str = FIRST_SHOT  # of the one in hand
    planner: PlannerSettings = _DIRECT
    planner_seed: int = 0
    generator: str = ""  # a checkpoint or a run's folder; empty for the shipped one
    generation: GenerationSettings = field(default_factory=GenerationSettings)
    generation_seed: int = 0
    weights: RankingWeights = field(default_factory=RankingWeights)
    refinement: RefinementSettings = _RETIMING
    policy: str = ""  # a learned tracker's file; empty for the shipped one
    simulation: SimulationSettings = field(default_factory=SimulationSettings)
    simulation_seed: int = 0
    drive: DriveSettings = field(default_factory=DriveSettings)
    character: CharacterSource = BUILT_IN  # that new motion is made for
    rig: RigSource | None = None  # that motion is shown on
    library: tuple[LibraryEntry, ...] = ()
    deleted: tuple[LibraryEntry, ...] = ()  # from the library, which they can rejoin
    takes: tuple[Take, ...] = ()  # which Undo leaves alone
    batches: tuple[KeptBatch, ...] = ()  # likewise

    @property
    def named_shot(self) -> NamedShot:
        return self.find_shot(self.shot_id) or self.shots[0]

    @property
    def shot(self) -> Shot:
        return self.named_shot.shot

    @property
    def waypoints(self) -> Waypoints:
        return tuple(waypoint.place for waypoint in self.shot.waypoints)

    def find_shot(self, shot_id: str) -> NamedShot | None:
        return next((one for one in self.shots if one.id == shot_id), None)

    def changed(self, **changes: Any) -> "Project":
        """Any field; or the `shot` in hand, or only the places of its `waypoints`."""
        shot, waypoints = changes.pop("shot", None), changes.pop("waypoints", None)
        project = replace(self, **changes)
        if waypoints is not None:
            shot = through(waypoints, shot or project.shot)
        if shot is None or shot == project.shot:
            return project
        held = project.named_shot
        shots = (one.holding(shot) if one is held else one for one in project.shots)
        return replace(project, shots=tuple(shots))

    @property
    def sources(self) -> list[ClipSource]:
        """Every clip that a save would write. A take may share one with the library."""
        deleted = (source for entry in self.deleted for source in entry.sources)
        takes = (take.source for take in self.takes)
        shots = (source for shot in self.shots for source in shot.sources)
        kept = (one.source for batch in self.batches for one in batch.candidates)
        return list(dict.fromkeys([*self.library_sources, *deleted, *takes, *shots, *kept]))

    @property
    def library_sources(self) -> list[ClipSource]:
        return [source for entry in self.library for source in entry.sources]

    def library_with(self, *changed: LibraryEntry) -> tuple[LibraryEntry, ...]:
        """Each in place of the entry that has its id."""
        by_id = {entry.id: entry for entry in changed}
        return tuple(by_id.get(entry.id, entry) for entry in self.library)
