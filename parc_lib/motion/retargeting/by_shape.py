"""Find arms, legs and head in a skeleton whose names say nothing.

Limbs come in pairs: two long branches of one joint that are alike in their bones. Along each, the
three joints are those that best give two rigid segments with a person's proportions.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations

import numpy as np

from parc_lib.motion.retargeting.capture import Capture
from parc_lib.motion.retargeting.parts import ARMS, LEGS, JointMap

_SHORTEST_LIMB = 0.25  # of the longest line of bones from the root; fingers are far less
_MOST_UNLIKE = 0.2  # of a limb's length
_MOST_BRANCHES, _MOST_JOINTS, _MOST_PAIRS = 8, 16, 8  # bounds on the search in a monstrous rig
_SKIPPED_JOINT = 0.5  # the cost of a twist bone within a segment
_WORST_FIT = 9.0
# Means and spreads: the log of upper ÷ lower, and as shares of both, the gap between the two
# limbs and what follows the last joint.
PROPORTIONS = {
    "arm": ((0.12, 0.2), (0.65, 0.2), (0.25, 0.15)),
    "leg": ((0.0, 0.12), (0.23, 0.08), (0.24, 0.1)),
}


@dataclass(frozen=True)
class _Pair:
    """Two branches read as one kind of limb. Which is the left one is not known yet."""

    fork: int
    limbs: tuple[tuple[int, ...], tuple[int, ...]]
    length: float
    cost: float


def map_limbs_by_shape(capture: Capture) -> JointMap:
    """Both arms and both legs, or else the one pair that there is. Sides are arbitrary."""
    readings = [
        {kind: _read_as(capture, kind, *branches) for kind in PROPORTIONS}
        for branches in _twin_branches(capture)
    ]
    arms, legs = ([one[kind] for one in readings] for kind in ("arm", "leg"))
    bodies = [
        (_body_cost(capture, arms[a], legs[b]), a, b)
        for a, b in permutations(range(len(readings)), 2)
    ]
    cost, a, b = min(bodies, default=(math.inf, 0, 0))
    if cost < math.inf:
        chosen = [(ARMS, arms[a]), (LEGS, legs[b])]
    else:
        alone = [(ARMS, pair) for pair in arms] + [(LEGS, pair) for pair in legs]
        chosen = sorted(alone, key=lambda one: one[1].cost)[:1]
    return {
        part: joint
        for limbs, pair in chosen
        if pair.cost < math.inf
        for limb, joints in zip(limbs, pair.limbs, strict=True)
        for part, joint in zip(limb, joints, strict=True)
    }


def find_head(capture: Capture, joints: JointMap) -> int | None:
    """On the branch that rises highest from the spine, the last joint that carries a skull."""
    arms, thighs = ([joints[limb[0]] for limb in pair] for pair in (ARMS, LEGS))
    trunk_and_limbs = {joint for start in arms + thighs for joint in capture.lineage(start)}
    trunk_and_limbs.update(*(capture.descendants(start) for start in arms + thighs))
    others = [joint for joint in range(len(capture.names)) if joint not in trunk_and_limbs]
    pos = capture.sampled
    shoulders = pos[:, arms].mean(1, keepdims=True)
    trunk = shoulders - pos[:, thighs].mean(1, keepdims=True)
    above = np.median(((pos - shoulders) * trunk).sum(-1) / ((trunk**2).sum(-1) + 1e-30), axis=0)
    top = max(others, key=lambda joint: above[joint], default=None)
    if top is None or above[top] < 0.05:
        return None
    neck = [j for j in capture.lineage(top) if j not in trunk_and_limbs and not capture.is_tip[j]]
    # Eyes, hair and a marker on the crown hang from the head.
    for joint in neck:
        if len(capture.children[joint]) > 1 and above[joint] > 0.15:
            return joint
    low_enough = [joint for joint in neck if above[joint] < 0.8 * above[top]]
    return (low_enough or neck)[-1] if neck else None


def _twin_branches(capture: Capture) -> list[tuple[list[int], list[int]]]:
    """The longest lines of joints from two children of one joint, where they are equally long."""
    reach, heir = np.zeros(len(capture.names)), {}
    for joint in range(len(reach) - 1, 0, -1):
        parent = capture.parents[joint]
        reach[joint] += capture.distance(joint, parent)
        if parent not in heir or reach[joint] > reach[parent]:
            reach[parent], heir[parent] = reach[joint], joint

    def line_from(joint: int) -> list[int]:
        line = [joint]
        while line[-1] in heir and len(line) < _MOST_JOINTS:
            line.append(heir[line[-1]])
        return line

    # A root on the floor, far from the hips, says nothing of the body's size.
    forks = [joint for joint, children in enumerate(capture.children) if len(children) > 1]
    lines = [line_from(child) for fork in forks for child in capture.children[fork]]
    size = max((reach[line[1]] for line in lines if len(line) > 2), default=math.inf)
    twins = []
    for fork in forks:
        long = [c for c in capture.children[fork] if reach[c] > _SHORTEST_LIMB * size]
        for a, b in combinations(sorted(long, key=lambda c: -reach[c])[:_MOST_BRANCHES], 2):
            unlike = abs(reach[a] - reach[b]) / reach[a]
            if unlike < _MOST_UNLIKE and min(len(line_from(a)), len(line_from(b))) > 2:
                twins.append((unlike, line_from(a), line_from(b)))
    return [(a, b) for _, a, b in sorted(twins)[:_MOST_PAIRS]]


def _read_as(capture: Capture, kind: str, one: list[int], other: list[int]) -> _Pair:
    (cost_a, a), (cost_b, b) = (
        min(_splits(capture, kind, line, twin), default=(math.inf, (0, 0, 0)))
        for line, twin in ((one, other), (other, one))
    )
    segments = np.array([[capture.distance(*limb[k : k + 2]) for k in (0, 1)] for limb in (a, b)])
    length = float(segments.sum() / 2)
    unlike = float(abs(segments[0] - segments[1]).sum()) / max(length, 1e-30)
    cost = (cost_a + cost_b) / 2 + 10 * unlike
    is_limb = unlike < _MOST_UNLIKE and cost < _WORST_FIT
    return _Pair(capture.parents[one[0]], (a, b), length, cost if is_limb else math.inf)


def _splits(
    capture: Capture, kind: str, line: list[int], twin: list[int]
) -> Iterator[tuple[float, tuple[int, ...]]]:
    """Each choice of three joints along `line`, with how badly it suits a limb of that kind."""
    pos = capture.sampled
    along, twin_along = (
        np.cumsum([capture.distance(j, capture.parents[j]) for j in one]) for one in (line, twin)
    )
    # Of joints in one place, the last has the turns of them all.
    places = [
        k
        for k in range(len(line))
        if k + 1 == len(line) or along[k + 1] > along[k] + 1e-4 * along[-1]
    ]
    gaps = [
        capture.distance(j, twin[abs(twin_along - at).argmin()])
        for j, at in zip(line, along, strict=True)
    ]

    @cache
    def bendiness(first: int, last: int) -> float:
        chords = np.linalg.norm(pos[:, line[first]] - pos[:, line[last]], axis=-1)
        slack = 1 - chords.mean() / (along[last] - along[first])
        return 40 * slack + _SKIPPED_JOINT * (places.index(last) - places.index(first) - 1)

    for a, b, c in combinations(places, 3):
        upper, lower = along[b] - along[a], along[c] - along[b]
        whole = upper + lower
        if whole > 0.4 * along[-1]:
            measures = math.log(upper / lower), gaps[a] / whole, (along[-1] - along[c]) / whole
            cost = bendiness(a, b) + bendiness(b, c)
            for value, (mean, spread) in zip(measures, PROPORTIONS[kind], strict=True):
                cost += math.log1p(((value - mean) / spread) ** 2)  # forgives one odd proportion
            yield cost, (line[a], line[b], line[c])


def _body_cost(capture: Capture, arms: _Pair, legs: _Pair) -> float:
    for pair, other in ((arms, legs), (legs, arms)):
        if any(limb[0] in capture.lineage(other.fork) for limb in pair.limbs):
            return math.inf
    if math.inf in (arms.cost, legs.cost):
        return math.inf
    proportion = math.log1p(((math.log(arms.length / legs.length) + 0.45) / 0.2) ** 2)
    hangs_from_chest = arms.fork in capture.lineage(legs.fork)[:-1]
    return arms.cost + legs.cost + proportion + hangs_from_chest
