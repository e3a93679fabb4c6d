"""Name what a body does at each obstacle, from its pose and its contacts alone."""

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.skeleton import Character, resized
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts, runs_of
from parc_lib.motion.editing import scaled
from parc_lib.motion.fit_terrain import CONTACT_SPEED
from parc_lib.motion.footfalls import Carriage, Step
from parc_lib.motion.moves import WALL, Move, named_moves, with_named
from parc_lib.motion.obstacles import LEVEL

_TREAD = 0.5  # m: the most that a foot climbs on stairs
_LEAP = 0.36, 0.42  # s in the air; the second is a draft's
_DOWN = 0.08, 0.04  # m under the trunk, likewise
_HOLD, _PAUSE = 0.15, 0.35  # s around a hand's contact, and between two that are one hold
_HANGING = 1.0  # s on the hands, which no roll takes
_STUMBLE = 2.5  # s for one step, from upright to upright: by then it has fallen
_HEIGHT = 1.6  # m: of the body that these measures are for
_VAULTING = 1.6  # m/s over the top
_DUCKED, _DUCKING = 0.68, 0.6  # of the head's usual height; m/s


def find_moves(clip: Clip, character: Character, is_draft: bool = False) -> list[Move]:
    """In order of time. A clip without terrain has none.

    A draft's jump and roll must be plainer, since refinement shortens flights and lifts the back.
    """
    if clip.terrain is None or not character.feet:
        return []
    if clip.contacts is None:
        clip = label_contacts(clip, character, CONTACT_SPEED)
    if abs((factor := _HEIGHT / character.height) - 1) > 0.1:
        named = named_moves(clip)
        clip, character = with_named(scaled(clip, factor), named), resized(character, factor)
    return moves_of(Carriage(clip, character), is_draft)


def moves_of(body: Carriage, is_draft: bool = False) -> list[Move]:
    moves = named_moves(body.clip)
    for found in (
        _rolls(body, _DOWN[is_draft]),
        _with_hands(body),
        _on_foot(body, _LEAP[is_draft]),
        _ducks(body),
    ):
        earlier = list(moves)
        for move in found:
            middle = (move.first + move.last) // 2
            if not any(one.overlaps(middle, middle) for one in earlier):
                moves.append(move)
    return sorted(moves, key=lambda move: move.first)


def _around(body: Carriage, first: int, last: int) -> list[Step]:
    """The steps that are under way in these frames."""
    return [
        step
        for step in body.steps
        if min(step.before.stop, step.after.start) <= last and first <= step.after.start
    ]


def _rolls(body: Carriage, down: float) -> list[Move]:
    is_over = body.spine[:, 2] < -0.2
    is_down = body.gap[:, body.trunk].min(1) < down
    moves: list[Move] = []
    for start, stop in runs_of(is_over):
        first, last = body.widened(start, stop - 1)
        is_held = body.hands_down[first:last].sum() > _HANGING * body.clip.fps
        is_new = not (moves and moves[-1].overlaps(first, last))
        ground = body.world.ground(body.pos[[stop - 1, last], 0])
        topples = ground[0] - ground[1] > LEVEL  # off an edge, before it is up again
        if is_down[start : last + 1].any() and is_new and not (is_held or topples):
            # It begins where the dive or the drop before it does.
            steps = _around(body, first - round(_PAUSE * body.clip.fps), start)
            leaps = [step.first for step in steps if not step.is_level or step.after.start > start]
            moves.append(Move("roll", min([first, *leaps]), last))
    return moves


def _with_hands(body: Carriage) -> list[Move]:
    fps, holds = body.clip.fps, list[list[int]]()
    for start, stop in runs_of(body.hands_down):
        if holds and start - holds[-1][1] < _PAUSE * fps:
            holds[-1][1] = stop
        else:
            holds.append([start, stop])
    moves: list[Move] = []
    for start, stop in holds:
        near = _around(body, start - round(_HOLD * fps), stop + round(_HOLD * fps))
        taps = [s for s in body.steps if start <= s.after.stop <= s.after.start + _PAUSE * fps]
        near = [step for step in taps if step.after.start < start and step not in near] + near
        if not (steps := [step for step in near if not step.is_level]):
            continue
        name = _handiwork(body, steps, start, stop)
        first, last = body.widened(min(steps[0].first, start), max(steps[-1].last, stop - 1))
        if moves and moves[-1].name == name and moves[-1].overlaps(start, stop):
            first = moves.pop().first
        if name:
            moves.append(Move(name, first, last))
    return moves


def _handiwork(body: Carriage, steps: list[Step], start: int, stop: int) -> str | None:
    """What a hold from `start` to `stop` is part of; None for a hand that merely touches down."""
    before, after = steps[0].before, steps[-1].after
    top = max(max(step.before.ground, step.after.ground) + step.hump for step in steps)
    hands = list(body.character.hands)
    held_at = body.pos[start:stop, hands, 2][body.touches[start:stop, hands]].max()
    if held_at < top - 0.25 or top - min(before.ground, after.ground) < 2 * LEVEL:
        return None
    if top - before.ground <= LEVEL:
        return "climb_down" if stop - start > _PAUSE * body.clip.fps else None
    if top - after.ground > LEVEL and (vault := _vault(body, start, stop, after.xy - before.xy)):
        return vault
    return "wall_climb" if top - before.ground > WALL else "mantle"


def _vault(body: Carriage, start: int, stop: int, travel: np.ndarray) -> str | None:
    ahead = np.append(rotations.normalise(travel), 0)
    held, margin = np.s_[start:stop], round(_HOLD * body.clip.fps)
    over = np.s_[max(start - margin, 0) : stop + margin]
    if (np.gradient(body.pos[:, 0], axis=0)[held] @ ahead).mean() * body.clip.fps < _VAULTING:
        return None
    lean, sideways = (body.spine[held] @ ahead).mean(), np.cross([0, 0, 1], ahead)
    feet = (body.pos[held][:, list(body.character.feet)].mean(1) - body.pos[held, 0]) @ ahead
    pelvis = rotations.to_matrix(body.rot[over, 0])
    if (pelvis[..., 0] @ ahead).min() < -0.5 and (pelvis[..., 1] @ sideways).min() < 0.3:
        return "reverse_vault"  # the back leads
    if feet.mean() < -0.35 and body.spine[over, 2].min() < 0.1:
        return "kong_vault"  # a dive: the hips as high as the head, the feet behind
    if feet.mean() > 0.3 and lean < 0.1:
        return "dash_vault"  # feet first, leaning back
    if abs(body.spine[held] @ sideways).mean() > 0.3:
        return "speed_vault"  # leaning on one arm, the legs to the side
    return None


def _on_foot(body: Carriage, leap: float) -> list[Move]:
    runs: list[tuple[str, list[Step]]] = []
    for step in (step for step in body.steps if not step.is_level):
        if max(step.hump, step.dip) > LEVEL:
            kind = "over" if step.hump > step.dip else "across"
        else:
            kind = "up" if step.rise > 0 else "down"
        last = runs[-1][1][-1] if runs and runs[-1][0] == kind else None
        is_tread = kind in ("up", "down") and abs(step.rise) < _TREAD + LEVEL
        goes_on = last is not None and np.hypot(*(step.before.xy - last.after.xy)) < _TREAD
        if goes_on and (is_tread or kind == "across"):
            runs[-1][1].append(step)
        else:
            runs.append((kind, [step]))
    moves = []
    for kind, steps in runs:
        if kind in ("up", "down") and len(steps) > 1:
            is_stairs = np.median([abs(step.rise) for step in steps]) < _TREAD
            name = "stairs" if is_stairs else "step_up" if kind == "up" else "drop"
        elif kind == "across":
            is_leap = len(steps) == 1 and steps[0].flight > leap * body.clip.fps
            name = "jump" if is_leap else "stride"
        else:
            name = {"up": "step_up", "down": "drop", "over": "jump"}[kind]
        first, last_frame = body.widened(steps[0].first, steps[-1].last)
        if last_frame - first < _STUMBLE * body.clip.fps * len(steps):
            moves.append(Move(name, first, last_frame))
    return moves


def _ducks(body: Carriage) -> list[Move]:
    head, zero_pose = body.head, body.character.zero_pose[0]
    usual = zero_pose[body.neck, 2].mean() - zero_pose[list(body.character.feet), 2].min()
    moves: list[Move] = []
    for start, stop in runs_of(head[:, 2] - body.world.ground(head) < _DUCKED * usual):
        first, last = body.widened(max(start - 1, 0), min(stop, len(head) - 1))
        speed = np.hypot(*np.gradient(body.line, axis=0)[start:stop].T).min() * body.clip.fps
        near = _around(
            body, first - round(_PAUSE * body.clip.fps), last + round(_PAUSE * body.clip.fps)
        )
        is_whole = first > 0 and last < len(head) - 1 and all(step.is_level for step in near)
        if is_whole and speed > _DUCKING and not (moves and moves[-1].overlaps(first, last)):
            moves.append(Move("duck", first, last))
    return moves
