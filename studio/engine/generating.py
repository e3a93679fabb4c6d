"""Make candidates: for a shot, for a new ending, or for a range of frames."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.motion.marks import Mark, marks_of, with_marks
from parc_lib.motion.retargeting.posing import size_of
from parc_lib.render.animation import Animation
from parc_lib.shots.bridging import CONTEXT, Job
from parc_lib.shots.checking import problems
from parc_lib.shots.directing import ShotError, direct_steps
from parc_lib.shots.regenerating import regenerate_steps
from parc_lib.shots.routing import Routed, route_shot
from parc_lib.shots.shot import Shot
from parc_lib.storage.steps import relayed
from parc_lib.synthesis.candidates import Preview
from parc_lib.synthesis.generate import generate_steps
from studio.document.character import CharacterSource
from studio.document.versions import outside
from studio.engine.lane import relay
from studio.engine.models import generator_at
from studio.engine.poses import SentPoses
from studio.engine.protocol import (
    Generate,
    Generated,
    GenerateEnding,
    Progress,
    Recipe,
    Regenerate,
    Steps,
)


def job_for(recipe: Recipe) -> Job:
    generator, character = generator_at(recipe.generator, recipe.character), recipe.character.load()
    return Job(generator, character, recipe.terrain, recipe.settings, recipe.seed, recipe.weights)


def generate(command: Generate | GenerateEnding | Regenerate) -> Steps:
    yield Progress(command.id, 0.0)
    job = job_for(command.recipe)
    stand_in = CharacterSource.of(job.generator.character)

    def preview(seen: Preview) -> Progress:
        poses = SentPoses(Animation(seen.body_pos, seen.body_rot, seen.fps), stand_in, seen.size)
        return Progress(command.id, seen.progress, poses)

    match command:
        case Generate(recipe, shot):
            steps = direct_steps(job, _routed(job, recipe, shot))
        case GenerateEnding(_, prefix, path):
            inputs = job.terrain, path, job.settings, job.seed, job.weights
            steps = generate_steps(job.generator, *inputs, prefix=prefix, character=job.character)
        case Regenerate(_, clip, start, stop):
            steps = regenerate_steps(job, clip, start, stop, marks=_marks(job, command))
            steps = relayed(steps, _after_kept_frames(job, command))
    candidates = yield from relay(steps, preview)
    if not isinstance(command, Generate):
        candidates = [replace(one, clip=_keeping(command, one.clip)) for one in candidates]
    return Generated(candidates, SentPoses.of_clips([one.clip for one in candidates]))


def _keeping(command: GenerateEnding | Regenerate, made: Clip) -> Clip:
    kept = list(command.kept)
    if isinstance(command, Regenerate):
        redone, longer = (command.start, command.stop), made.num_frames - command.clip.num_frames
        kept = [part for span in kept for part in outside(span, redone, longer)]
    return with_marks(made, marks_of(made), kept)


def _routed(job: Job, recipe: Recipe, shot: Shot) -> Routed:
    return route_shot(job.terrain, shot, job.character, recipe.planner, recipe.planner_seed)


def _marks(job: Job, command: Regenerate) -> list[Mark]:
    clip, names = command.clip, job.character.body_names
    marks = marks_of(clip)
    if command.shot is not None:
        routed = _routed(job, command.recipe, command.shot)
        size = size_of(job.character, job.generator.character)
        if found := problems(job.terrain, routed, job.generator.repertoire, size):
            raise ShotError(found)
        keys = [replace(key, frame=round((key.time or 0) * clip.fps)) for key in routed.keys]
        marks = [*(mark for mark in marks if mark.is_waypoint), *keys]
    for pin in command.pins:
        frame = (max(pin.start, command.start) + min(pin.stop, command.stop) - 1) // 2
        if pin.point:
            marks.append(Mark(pin.point, names[pin.body], time=frame / clip.fps, frame=frame))
    return marks


def _after_kept_frames(job: Job, command: Regenerate) -> Callable[[Preview], Preview]:
    """A preview begins just before the range. The earlier frames put it on the clip's clock."""
    clip, own = command.clip, job.generator.character
    rate = job.generator.settings.sequence_fps
    count = max(round((command.start - 1) * rate / clip.fps) + 1 - CONTEXT, 0)
    frames = (np.arange(count) * clip.fps / rate).astype(int)
    kept = [part[frames] for part in clip.body_poses(job.character)]

    def lengthened(seen: Preview) -> Preview:
        parts = []
        for new, old in zip((seen.body_pos, seen.body_rot), kept, strict=True):
            earlier = old[None] if own.moves_like(job.character) else new[:, :1]  # a stand-in waits
            earlier = np.broadcast_to(earlier, (len(new), count, *new.shape[2:]))
            parts.append(np.concatenate([earlier, new], axis=1, dtype=new.dtype))
        return replace(seen, body_pos=parts[0], body_rot=parts[1])

    return lengthened
