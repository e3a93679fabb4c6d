"""What each command does. A handler is a generator: it yields progress and returns its result.

numba and torch are imported inside the functions, because the window imports this module too.
"""

from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.marks import kept_of, marks_of, with_marks
from parc_lib.motion.verdict import Scores
from parc_lib.physics.recording import Recording
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.progress import Advance
from studio.document.character import CharacterSource
from studio.document.clip_place import clip_at
from studio.engine import characters, driving, exchange, rigs, shot_work, terrains
from studio.engine.lane import relay
from studio.engine.models import for_its_character, generator_at
from studio.engine.move_finding import FindMoves, move_steps
from studio.engine.poses import SentPoses
from studio.engine.protocol import (
    BlendPhysics,
    Command,
    CorrectCharacter,
    DragBody,
    DriveOn,
    EditClip,
    EndRecording,
    ExportClips,
    Film,
    FindAffected,
    FindBounds,
    FindFlaws,
    FindReach,
    FindSenses,
    Generate,
    Generated,
    GenerateEnding,
    ImportClips,
    IndexLevel,
    LoadGenerator,
    LoadPolicy,
    LoadRig,
    PlanEnding,
    PlanPath,
    PoseRig,
    PreviewMove,
    Progress,
    ReadCandidates,
    ReadCharacter,
    ReadLevelAgain,
    ReadRig,
    ReadShot,
    ReadSkeleton,
    ReadTerrain,
    Refine,
    Regenerate,
    ResumeRun,
    Retarget,
    RollOut,
    Score,
    Simulate,
    StartDriving,
    StartRun,
    Steps,
    TryCheckpoint,
    WriteClip,
    WriteOnRig,
    WriteShot,
    WriteTerrain,
)

if TYPE_CHECKING:
    from parc_lib.planning.route import Route


def load_planner() -> None:
    from parc_lib.planning.astar import plan_path

    plan_path(Terrain.flat((8, 8)), [(0.4, 0.4), (2.4, 2.4)])


def load_refiner() -> None:
    from parc_lib.synthesis.refinement.refine import warm_up_refinement

    warm_up_refinement()


def plan_ending(command: PlanEnding) -> Generator[Progress, None, "Route"]:
    from studio.engine.ending import route_for_ending

    yield Progress(command.id, 0.0)
    return route_for_ending(command)


def try_generator(command: LoadGenerator) -> Generator[Progress, None, str]:
    yield Progress(command.id, 0.0)
    name = generator_at(command.generator, command.character).name
    yield Progress(command.id, 1.0)  # a last chance to cancel
    return name


def find_senses(command: FindSenses) -> Steps:
    yield Progress(command.id, 0.0)
    generator = generator_at(command.generator, command.character)
    if not generator.settings.use_heightmap_obs:
        return None
    size = command.character.size() / CharacterSource.of(generator.character).size()
    grid = generator.settings.heightmap
    return grid.changed(horizontal_scale=round(size * grid.horizontal_scale, 3))


def generate(command: Generate | GenerateEnding | Regenerate) -> Steps:
    from studio.engine import generating

    return generating.generate(command)


def refine(command: Refine) -> Generator[Progress | None, None, Clip]:
    from parc_lib.motion.fit_terrain import fit_terrain
    from parc_lib.synthesis.refinement.refine import refine_steps
    from studio.engine.clip_work import released

    yield Progress(command.id, 0.0)
    clip = clip_at(command.clip)
    character = character_of(clip)
    if clip.terrain is None:
        clip = fit_terrain(clip, character)
    clip, pins, frozen = released(clip, command.pins), command.pins, command.frozen_frames
    if len(kept := kept_of(clip)) == 1 and kept[0][0] == 0:  # what follows can still be retimed
        clip, frozen = with_marks(clip, marks_of(clip)), kept[0][1]
        pins = tuple(pin for pin in pins if pin.stop > frozen)  # the others hold already
    steps = refine_steps(clip, character, command.settings, pins, frozen)
    return (yield from relay(steps, lambda share: Progress(command.id, share)))


def score(command: Score) -> Generator[Progress, None, Scores]:
    from parc_lib.motion.scores import score_clip

    yield Progress(command.id, 0.0)
    clip = clip_at(command.clip)
    return score_clip(clip, character_of(clip))


def simulate(command: Simulate) -> Generator[Progress | None, None, Recording]:
    from parc_lib.tracker.perform import perform_steps

    yield Progress(command.id, 0.0)
    told = None

    def if_news(advance: Advance) -> Progress | None:
        """Most rounds of a search add no frame, and a preview is large."""
        nonlocal told
        before, told = told, (advance.start_fraction, advance.backups, advance.clip.num_frames)
        return None if told == before else Progress(command.id, advance.fraction, advance)

    clip = clip_at(command.clip)
    steps = perform_steps(clip, character_of(clip), command.settings, command.seed)
    return (yield from relay(steps, if_news))


def import_clips(command: ImportClips) -> Steps:
    from studio.engine.importing import import_steps

    return import_steps(command)


def try_policy(command: LoadPolicy) -> Generator[Progress, None, str]:
    from parc_lib.tracker.policy import Policy

    yield Progress(command.id, 0.0)
    place = command.policy or None
    return for_its_character(lambda one: Policy(one, place), command.character.load).name


def start_run(command: StartRun) -> Steps:
    from studio.runs import launch

    inputs = command.home, command.name, command.settings, command.clips, command.niceness
    steps = launch.start_run(*inputs, command.character)
    return relay(steps, lambda share: Progress(command.id, share))


def resume_run(command: ResumeRun) -> Generator[Progress, None, Path]:
    from studio.runs import launch

    yield Progress(command.id, 0.0)
    launch.resume_run(command.folder, command.niceness)
    return command.folder


def roll_out(command: RollOut) -> Steps:
    from parc_lib.tracker.perform import perform_steps
    from studio.runs.performing import as_in_run

    yield Progress(command.id, 0.0)
    clip, settings = as_in_run(command.folder, command.clip, command.motion_class)
    steps = perform_steps(clip, character_of(clip), settings, 0)
    return (yield from relay(steps, lambda advance: Progress(command.id, advance.fraction)))


def try_checkpoint(command: TryCheckpoint) -> Steps:
    from parc_lib.generator.model import load_generator
    from parc_lib.planning.astar import plan_path
    from parc_lib.synthesis.generate import generate_steps
    from studio.runs.character import character_of_run

    yield Progress(command.id, 0.0)
    generator = for_its_character(
        lambda one: load_generator(command.checkpoint, character=one),
        partial(character_of_run, command.run),
    )
    planner = command.planner.for_size(CharacterSource.of(generator.character).size())
    terrain = command.course.terrain
    route = plan_path(terrain, command.course.waypoints, planner, 0)
    steps = generate_steps(generator, terrain, route.nodes, command.settings)
    made = yield from relay(steps, lambda seen: Progress(command.id, seen.progress))
    return route, Generated(made, SentPoses.of_clips([one.clip for one in made]))


def start_driving(command: StartDriving) -> Steps:
    yield Progress(command.id, 0.0)
    generator = generator_at(command.generator)
    yield Progress(command.id, 0.5)
    return driving.start(command, generator)


def work_on_clips(command: EditClip | BlendPhysics | FindFlaws | ExportClips) -> Steps:
    from studio.engine import clip_work

    if isinstance(command, BlendPhysics):
        return clip_work.blend_steps(command)
    if isinstance(command, EditClip):
        return clip_work.edit_steps(command)
    if isinstance(command, FindFlaws):
        return clip_work.flaw_steps(command)
    return clip_work.export_steps(command)


HANDLERS: dict[type[Command], Callable[[Any], Steps]] = {
    FindSenses: find_senses,
    PlanPath: shot_work.plan,
    PreviewMove: shot_work.preview_move,
    DragBody: shot_work.drag_body,
    FindAffected: shot_work.find_affected,
    ReadCandidates: shot_work.read_candidates,
    ReadShot: shot_work.read_shot,
    WriteShot: shot_work.write_shot,
    PlanEnding: plan_ending,
    LoadGenerator: try_generator,
    Generate: generate,
    GenerateEnding: generate,
    Regenerate: generate,
    BlendPhysics: work_on_clips,
    Refine: refine,
    Score: score,
    Simulate: simulate,
    LoadPolicy: try_policy,
    StartRun: start_run,
    ResumeRun: resume_run,
    RollOut: roll_out,
    TryCheckpoint: try_checkpoint,
    StartDriving: start_driving,
    DriveOn: driving.carry_on,
    EndRecording: driving.carry_on,
    ImportClips: import_clips,
    EditClip: work_on_clips,
    FindFlaws: work_on_clips,
    ExportClips: work_on_clips,
    IndexLevel: terrains.index_level,
    FindReach: terrains.find_reach,
    FindBounds: terrains.find_bounds,
    ReadLevelAgain: terrains.read_level_again,
    ReadTerrain: terrains.read_terrain,
    WriteTerrain: terrains.write_terrain,
    ReadSkeleton: exchange.read_skeleton,
    ReadCharacter: characters.read,
    CorrectCharacter: characters.correct,
    Retarget: exchange.retarget,
    WriteClip: exchange.write_clip,
    ReadRig: rigs.read,
    LoadRig: rigs.load,
    PoseRig: rigs.pose,
    WriteOnRig: rigs.write,
    Film: exchange.film,
    FindMoves: move_steps,
}
