"""Turn a character's pelvis, spine and head as the source's are.

The trunk follows the places of hips, spine and shoulders, which mean the same in every rig. A
standing rest pose is used only to take out the curve that the source's spine has when upright.
"""

import numpy as np

from parc_lib.character import rotations
from parc_lib.motion.retargeting.figure import LEFT, UP, Figure, frame_of, swing, turn_between
from parc_lib.motion.retargeting.parts import ARMS, LEGS


def trunk_turns(source: Figure, target: Figure, first: int) -> dict[int, np.ndarray]:
    """World turns from the zero pose, (frames, 4), for each body from the pelvis, `first`, up."""
    assert target.stance is not None
    shares = target.trunk_shares[1:-1]
    waist = float(np.clip(shares.mean(), 0.2, 0.8)) if len(shares) else 0.5
    model = target if source.stance is None else source
    assert model.stance is not None
    to_model = turn_between(target.stance, model.stance)
    pelvis, chest, whole = (
        rotations.multiply(turn_between(rest, now), to_model)
        for rest, now in zip(
            _frames(model, model.capture.rest_pos, waist),
            _frames(source, source.capture.pos, waist),
            strict=True,
        )
    )
    if not target.spine:
        turns, chest = {first: whole}, whole
    else:
        turns = {first: pelvis} | _spread(pelvis, chest, target.spine)
        _lean_like(whole, turns, target)
    if "head" in source.joints and "head" in target.joints:
        top = (target.spine or [first])[-1]
        neck = [b for b in target.capture.lineage(target.joints["head"]) if b > top]
        turns |= _spread(turns[top], _head_turn(source, target, chest), neck)
    return turns


def _frames(figure: Figure, pos: np.ndarray, waist: float) -> list[np.ndarray]:
    """Of the pelvis, the chest and the whole trunk."""
    line, shares = figure.trunk_line(pos), figure.trunk_shares
    weights = np.array([np.interp(waist, shares, one) for one in np.eye(len(shares))])
    low, middle, high = line[..., 0, :], weights @ line, line[..., -1, :]
    hips, shoulders = figure.across(LEGS, pos), figure.across(ARMS, pos)
    return [
        frame_of(hips, middle - low),
        frame_of(high - middle, shoulders),
        frame_of(high - low, hips + shoulders),
    ]


def _spread(start: np.ndarray, end: np.ndarray, bodies: list[int]) -> dict[int, np.ndarray]:
    """Each body takes an equal share of the bend."""
    return {b: rotations.slerp(start, end, k / len(bodies)) for k, b in enumerate(bodies, 1)}


def _lean_like(whole: np.ndarray, turns: dict[int, np.ndarray], target: Figure) -> None:
    """Tilt the spine, so that the shoulders lie in the same direction from the hips."""
    bones = np.diff(target.trunk_line(target.capture.rest_pos), axis=0)
    posed = np.array([rotations.rotate(*pair) for pair in zip(turns.values(), bones, strict=True)])
    length = np.linalg.norm(posed.sum(0), axis=-1, keepdims=True)
    wanted = length * rotations.normalise(rotations.rotate(whole, bones.sum(0)))
    tilt = swing(posed[1:].sum(0), wanted - posed[0])
    turns |= {body: rotations.multiply(tilt, turns[body]) for body in target.spine}


def _head_turn(source: Figure, target: Figure, chest: np.ndarray) -> np.ndarray:
    assert target.stance is not None
    head, capture = source.joints["head"], source.capture
    stance = source.stance
    if stance is None:  # the head is taken to face, on the whole, where the chest does
        chest = rotations.multiply(chest, target.stance)
        up, left = (source.seen_from(head, rotations.rotate(chest, v)).mean(0) for v in (UP, LEFT))
        crowns = rotations.normalise(capture.offsets[capture.children[head]])
        up = max((one for one in crowns if one @ up > 0.5), key=up.dot, default=up)
        stance = turn_between(frame_of(UP, LEFT), frame_of(up, left))
    return rotations.multiply(capture.rot[:, head], turn_between(target.stance, stance))
