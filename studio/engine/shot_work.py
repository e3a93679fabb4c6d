"""The work around a shot that comes before or after generating it.

numba and torch are imported inside the functions, because the window imports this module too.
"""

from contextlib import suppress

import numpy as np

from parc_lib.errors import ParcError
from parc_lib.formats.files import save_terrain
from parc_lib.motion.asked import AskedMove
from parc_lib.motion.casting import character_of
from parc_lib.motion.editing import at_frames
from parc_lib.motion.verdict import Scores
from parc_lib.shots.files import load_shot, save_shot
from parc_lib.storage.whole import write_text_whole
from parc_lib.synthesis.candidates import Candidate
from studio.document.character import CharacterSource
from studio.engine.lane import relay
from studio.engine.models import generator_at, loaded_moves
from studio.engine.poses import SentPoses
from studio.engine.protocol import (
    DragBody,
    FindAffected,
    Generated,
    Obstacle,
    Planned,
    PlanPath,
    PreviewMove,
    Progress,
    ReadCandidates,
    ReadShot,
    Steps,
    WriteShot,
)

_RUN_UP, _RUN_OUT = 4.0, 4.5  # m of path around a move that is previewed
_TRIES, _POSES = 3, 5


def plan(command: PlanPath) -> Steps:
    from parc_lib.shots.checking import crossings, problems
    from parc_lib.shots.routing import route_shot

    yield Progress(command.id, 0.0)
    terrain, character = command.terrain, command.character.load()
    routed = route_shot(terrain, command.shot, character, command.settings, command.seed)
    if (known := loaded_moves.get(command.generator)) is None:
        return Planned(routed.route, tuple(problems(terrain, routed)), None)
    repertoire, size = known[0], command.character.size() / known[1].size()
    found = crossings(terrain, routed.route.nodes, repertoire, size) if routed.route.length else []
    obstacles = tuple(Obstacle(one.place, one.words, one.moves) for one in found)
    return Planned(routed.route, tuple(problems(terrain, routed, repertoire, size)), obstacles)


def preview_move(command: PreviewMove) -> Steps:
    from parc_lib.shots.routing import along_of, part_of
    from parc_lib.synthesis.generate import generate_steps

    yield Progress(command.id, 0.0)
    recipe, along = command.recipe, along_of(command.path, command.place)
    steps = generate_steps(
        generator_at(recipe.generator, recipe.character),
        recipe.terrain,
        part_of(command.path, max(along - _RUN_UP, 0), along + _RUN_OUT),
        type(recipe.settings)(candidates=_TRIES),
        moves=[AskedMove(command.move, command.place[:2])],
        character=recipe.character.load(),
    )
    for one in (yield from relay(steps, lambda _: None)):
        for name, first, last in one.moves:
            if name == command.move:
                frames = np.linspace(first - 4, last + 4, _POSES)
                return at_frames(one.clip, frames.clip(0, one.clip.num_frames - 1))
    return None


def drag_body(command: DragBody) -> Steps:
    from parc_lib.shots.fitting import dragged

    yield Progress(command.id, 0.0)
    return dragged(command.pose, character_of(command.pose), command.body, command.at)


def find_affected(command: FindAffected) -> Steps:
    from parc_lib.shots.regenerating import affected_frames

    yield Progress(command.id, 0.0)
    return affected_frames(command.clip, command.terrain)


def read_candidates(command: ReadCandidates) -> Steps:
    from parc_lib.motion.recognition import find_moves
    from parc_lib.motion.scores import score_clip

    found = {}
    for kept in command.candidates:
        yield None
        with suppress(ParcError):  # the rest of the batch is still of use
            clip = kept.source.load()
            character = character_of(clip)
            scores = Scores.from_dict(clip.scores) or score_clip(clip, character)
            moves = kept.moves or tuple(find_moves(clip, character))
            found[kept.number] = Candidate(clip, scores, moves, kept.unmet, kept.strain)
    made = list(found.values())
    return (
        (list(found), Generated(made, SentPoses.of_clips([c.clip for c in made]))) if made else None
    )


def read_shot(command: ReadShot) -> Steps:
    yield Progress(command.id, 0.0)
    opened = load_shot(command.path)
    character = opened.character and CharacterSource.of(opened.character)
    if character:
        character.size()  # which refuses what is no humanoid
    return opened.shot, opened.terrain, character


def write_shot(command: WriteShot) -> Steps:
    yield Progress(command.id, 0.0)
    home, folder = command.path.parent, f"{command.path.stem}.clips"
    save_terrain(command.terrain, home / (terrain := f"{folder}/terrain.npz"))
    character = f"{folder}/character.xml" if command.character.mjcf else None
    if character:
        write_text_whole(home / character, command.character.mjcf)
    save_shot(command.shot, command.path, terrain, character)
