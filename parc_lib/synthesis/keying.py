"""Tell the network of the keys that are coming, and judge windows by how near they get."""

from collections.abc import Sequence

import numpy as np

from parc_lib.character.kinematics import forward_kinematics, rotations_to_dofs
from parc_lib.character.skeleton import Character
from parc_lib.generator.direction import KEY_TIMES, Keys
from parc_lib.motion.marks import Mark
from parc_lib.synthesis.lineage import Lineage

_SHOWN = 2  # keys at once, as in training
_SOONEST = 0.05  # s
_COMMITTED = 1.1  # s before a key without a time, from which its moment no longer changes
_COST = 40.0  # of a metre's miss
_SLACK = 3  # frames to either side, which retiming makes up for


def coming_keys(
    keys: Sequence[Mark], lineage: Lineage, speed: float, fps: float
) -> list[tuple[float, Mark]]:
    """The next few, with the seconds to each. One without a time is due when it gets there."""
    now, due = (lineage.frames - 1) / fps, []
    for key in keys:
        if key.time is not None:
            due.append((key.time - now, key))
            continue
        left = (key.along - lineage.along) / max((speed + (key.speed or speed)) / 2, 0.3)
        if left > _COMMITTED or not 0 < lineage.key_due - now < _COMMITTED + 0.5:
            lineage.key_due = now + left
        due.append((lineage.key_due - now, key))
    due = [(left, key) for left, key in due if _SOONEST < left <= KEY_TIMES[-1]]
    return sorted(due, key=lambda one: one[0])[:_SHOWN]


def network_keys(due: Sequence[Sequence[tuple[float, Mark]]], character: Character) -> Keys | None:
    """A row for each list. The network knows the root, hands and feet; a head moves the root."""
    if not any(due):
        return None
    limbs, shape = [*character.feet, *character.own_hands], (len(due), _SHOWN)
    parts = (), (3,), (4,), (len(limbs), 3), (character.num_dofs,)
    keys = Keys(*(np.full(shape + part, np.nan) for part in parts))
    for row, own in enumerate(due):
        for slot, (seconds, key) in enumerate(own):
            keys.seconds[row, slot] = seconds
            if key.pose is None:
                assert key.at is not None
                if (body := character.body(key.body)) in limbs:
                    keys.limbs[row, slot, limbs.index(body)] = key.at
                else:
                    keys.root_pos[row, slot] = key.at - character.zero_pose[0][body] * [0, 0, 0.95]
                continue
            keys.dofs[row, slot] = rotations_to_dofs(character, key.pose[1:])
            if key.at is not None:
                pos = forward_kinematics(character, np.array(key.at), key.pose[0], key.pose[1:])[0]
                keys.root_pos[row, slot], keys.root_rot[row, slot] = key.at, key.pose[0]
                keys.limbs[row, slot] = pos[limbs]
    return keys


def key_costs(
    due: Sequence[Sequence[tuple[float, Mark]]],
    character: Character,
    body_pos: np.ndarray,
    root_rot: np.ndarray,
    fps: float,
) -> np.ndarray:
    """(windows,), for windows that begin with their history's last frame."""
    costs = np.zeros(len(due))
    for row, own in enumerate(due):
        for seconds, key in own:
            if (frame := round(seconds * fps)) < body_pos.shape[1]:
                near = np.s_[row, max(frame - _SLACK, 0) : frame + _SLACK + 1]
                costs[row] += _COST * key.distances(character, body_pos[near], root_rot[near]).min()
    return costs
