"""A passage is a move, or several that share their steps, with the plain frames on either side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import trim
from parc_lib.motion.footfalls import Carriage
from parc_lib.motion.moves import Move

LEAD = 16  # frames
_LONGEST = 170  # frames


@dataclass(frozen=True, eq=False)
class Passage:
    name: str  # of its longest move
    source: str
    clip: Clip
    first: int  # from here to `last`, the motion is not to be blended
    last: int


def joined(moves: Sequence[Move]) -> list[Move]:
    """Moves that share their steps become one, with the name of the longest."""
    groups: list[list[Move]] = []
    for move in moves:
        if groups and move.first <= groups[-1][-1].last:
            groups[-1].append(move)
        else:
            groups.append([move])
    return [
        Move(
            max(group, key=lambda move: move.last - move.first).name,
            group[0].first,
            max(move.last for move in group),
        )
        for group in groups
    ]


def passages_of(body: Carriage, moves: Sequence[Move], source: str) -> list[Passage]:
    wholes = joined(moves)
    ends = [-1, *(move.last for move in wholes)]
    starts = [*(move.first for move in wholes[1:]), body.clip.num_frames]
    passages = []
    for (name, first, last), earliest, latest in zip(wholes, ends, starts, strict=False):
        first = _facing_its_way(body, first, last, earliest + 1)
        start, stop = max(first - LEAD, earliest + 1), min(last + LEAD + 1, latest)
        is_on_foot = any(one.start - 4 <= first < one.stop + 4 for one in body.footfalls)
        if last - first <= _LONGEST and body.is_upright[last] and is_on_foot:
            clip = trim(body.clip, start, stop)
            passages.append(Passage(name, source, clip, first - start, last - start))
    return passages


def _facing_its_way(body: Carriage, first: int, last: int, earliest: int) -> int:
    """Whoever climbs down turns round first, and that turn belongs to the move."""
    way = body.line[last] - body.line[first]
    fits = np.flatnonzero((body.facing @ way > 0.3 * np.hypot(*way)) & body.is_upright)
    return int(fits[(earliest <= fits) & (fits <= first)].max(initial=earliest))
