"""Sort mocap into what composing needs: travel, stances, get-ups, and passages over obstacles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from parc_lib.character.points import body_points
from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.compose import rows as r
from parc_lib.compose.passages import Passage, joined, passages_of
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip, Origin
from parc_lib.motion.contacts import label_contacts, runs_of
from parc_lib.motion.editing import mirror, resample, trim
from parc_lib.motion.fit_terrain import CONTACT_SPEED, fit_terrain
from parc_lib.motion.footfalls import Carriage
from parc_lib.motion.moves import Move, with_named
from parc_lib.motion.recognition import moves_of

_CELL = 0.05  # m
_SHORTEST = 28  # frames of travel
_STILL, _STILL_FRAMES, _STRAIGHT = 0.2, 20, 0.98  # m/s of any body; the cosine of the trunk's lean
_LYING = 0.3  # m from the ground to the root
_LEAP = 0.3  # s in the air
_RUNNING, _RUN_FRAMES = 2.4, 44  # m/s
_STOOP = 0.6  # s bent over, which beside a known move is no move of its own
_HOVERING = 0.2  # m under a rolling trunk
_BEARING = 0.02  # m from the terrain, within which a back or a shoulder is labelled as on it


@dataclass(eq=False)
class Takes:
    travel: list[Clip] = field(default_factory=list)  # level, on z = 0
    stances: list[Poses] = field(default_factory=list)  # still throughout
    get_ups: list[Clip] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)

    def add(self, other: "Takes") -> None:
        for name, items in vars(other).items():
            getattr(self, name).extend(items)


def sort_take(clip: Clip, character: Character, source: str, name: str | None = None) -> Takes:
    """With `name`, the move that the take shows goes by that name."""
    clip = _labelled(replace(resample(clip, r.FPS), origin=Origin(), path=None), character)
    body = Carriage(clip, character)
    height = clip.root_pos[:, 2] - body.terrain.height_at(clip.root_pos)
    if name is None and height[0] < _LYING and body.is_upright[-1]:
        level = _on_the_floor(clip, float(clip.root_pos[0, 2] - height[0]))
        return Takes(get_ups=[level, mirror(level, character)])
    if name is not None:
        body = Carriage(with_named(clip, _shown(body, name)), character)
    moves = moves_of(body)
    leaps = [
        Move("jump", *body.widened(step.first, step.last))
        for step in body.steps
        if step.is_level
        and step.flight > _LEAP * r.FPS
        and body.is_upright[step.first : step.last].all()
    ]
    moves += [leap for leap in leaps if not any(m.overlaps(leap.first, leap.last) for m in moves)]
    takes = Takes(passages=passages_of(body, sorted(moves, key=lambda m: m.first), source))
    for stretch in _level_stretches(body, moves):
        takes.travel += [stretch, mirror(stretch, character)]
        takes.stances += _stances(stretch, character)
        takes.passages += _runs(stretch, source)
    return takes


def _labelled(clip: Clip, character: Character) -> Clip:
    if clip.terrain is None:
        clip = fit_terrain(clip, character, cell_size=_CELL)
        if not moves_of(Carriage(clip, character)):  # then a leap is taken to cross a gap
            clip = fit_terrain(clip, character, True, _CELL)
    elif clip.contacts is None:
        clip = label_contacts(clip, character, CONTACT_SPEED)
    return _with_rolls_on_the_ground(clip, character)


def _with_rolls_on_the_ground(clip: Clip, character: Character) -> Clip:
    """Retargeting minds only hands and feet, so a rolling back hovers, and has no labels."""
    body, rolls = Carriage(clip, character), np.zeros(clip.num_frames, bool)
    for start, stop in runs_of(~body.is_upright):
        rolls[start:stop] = (body.spine[start:stop, 2] < 0).any() and stop - start < 2 * r.FPS
    cloud = body_points(character)
    points = cloud.in_world(body.pos, body.rot)
    above = points[..., 2] - body.terrain.height_at(points)
    rolls &= above[:, np.isin(cloud.body, body.trunk)].min(1) < _HOVERING
    if not rolls.any():
        return clip
    lowering = gaussian_filter1d(above.min(1).clip(0) * rolls, 1)
    clip = replace(clip, root_pos=clip.root_pos - np.outer(lowering, [0, 0, 1]))
    assert clip.contacts is not None
    is_down = (Carriage(clip, character).gap < _BEARING) & rolls[:, None]
    is_down[:, list(character.feet + character.hands)] = False
    return replace(clip, contacts=np.maximum(clip.contacts, is_down))


def _shown(body: Carriage, name: str) -> list[Move]:
    """The one thing in a take that is not plain travel, as often as it is done."""
    found = moves_of(body)
    bent = [body.widened(start, stop - 1) for start, stop in runs_of(~body.is_upright)]
    found += [
        Move("not upright", first, last)
        for first, last in bent
        if not found or last - first > _STOOP * r.FPS
        if not any(move.overlaps(first, last) for move in found)
    ]
    leaps = [step for step in body.steps if step.flight > _LEAP * r.FPS]
    found = found or [Move("jump", *body.widened(step.first, step.last)) for step in leaps]
    if not found:
        raise InputError(
            f"it shows no move to call {name}: it crosses nothing, stays upright and never leaps."
        )
    wholes = joined(sorted(found, key=lambda move: move.first))
    if len({move.name for move in wholes}) > 1:
        seen = (f"{kind} at {a / r.FPS:.1f} to {b / r.FPS:.1f} s" for kind, a, b in wholes)
        raise InputError(
            f"it shows several moves ({', '.join(seen)}). Trim it to the one to call {name}."
        )
    return [move._replace(name=name) for move in wholes]


def _on_the_floor(clip: Clip, ground: float) -> Clip:
    return replace(clip, root_pos=clip.root_pos - [0, 0, ground], terrain=r.FLOOR)


def _level_stretches(body: Carriage, moves: Sequence[Move]) -> Iterator[Clip]:
    is_plain = body.is_upright.copy()
    crossings = [(step.first, step.last) for step in body.steps if not step.is_level]
    for first, last in [*(move[1:] for move in moves), *crossings]:
        is_plain[max(first - 2, 0) : last + 3] = False
    for start, stop in runs_of(is_plain):
        grounds = [one.ground for one in body.footfalls if one.start < stop and start < one.stop]
        if stop - start >= _SHORTEST and grounds and np.ptp(grounds) < 0.03:
            yield _on_the_floor(trim(body.clip, start, stop), grounds[0])


def _stances(clip: Clip, character: Character) -> list[Poses]:
    body = Carriage(clip, character)
    speed = np.linalg.norm(np.gradient(body.pos, axis=0), axis=-1).max(1) * r.FPS
    hands_hang = body.pos[:, list(character.hands), 2].max(1, initial=0) < body.pos[:, 0, 2] + 0.05
    is_still = (speed < _STILL) & (body.spine[:, 2] > _STRAIGHT) & hands_hang
    is_still &= body.touches[:, list(character.feet)].all(1)
    runs = [run for run in runs_of(is_still) if run[1] - run[0] >= _STILL_FRAMES]
    return [r.poses_of(clip)[start:stop] for start, stop in runs]


def _runs(clip: Clip, source: str) -> list[Passage]:
    """Stretches of plain running, under which a variation can put kerbs and trenches."""
    starts = range(0, clip.num_frames - _RUN_FRAMES + 1, _RUN_FRAMES)
    parts = [trim(clip, start, start + _RUN_FRAMES) for start in starts]
    return [
        Passage("run", source, part, 12, _RUN_FRAMES - 12)
        for part in parts
        if np.hypot(*(part.root_pos[-1] - part.root_pos[0])[:2]) > _RUNNING * part.duration
    ]
