"""Pull the level stretches of a route straight."""

import numpy as np

from parc_lib.planning.search import LEVEL, Graph, heights_along

_ROOM = 3  # cells to either side of a straight line, within which the ground must be level too


def straightened(graph: Graph, cells: np.ndarray) -> np.ndarray:
    """Those of `cells` (count, 2) at which the route still has to turn, climb or jump."""
    heights = graph.heights[tuple(cells.T)]
    is_step = abs(np.diff(cells, axis=0)).max(-1, initial=0) <= 1
    breaks = np.append(np.flatnonzero(~is_step | (abs(np.diff(heights)) > LEVEL)), len(cells) - 1)
    kept = [0]
    while (first := kept[-1]) < len(cells) - 1:
        last = max(int(breaks[np.searchsorted(breaks, first)]), first + 1)
        while last > first + 1 and not _is_open(graph, cells[first : last + 1]):
            last = first + (last - first) * 4 // 5
        kept.append(last)
    return cells[kept]


def _is_open(graph: Graph, stretch: np.ndarray) -> bool:
    """Whether the line between its ends is level, and no nearer to an edge than the stretch is."""
    samples = 2 * abs(stretch[-1] - stretch[0]).max() + 1
    line = np.rint(np.linspace(stretch[0], stretch[-1], samples)).astype(int)
    is_level = np.ptp(heights_along(graph.heights, *line[0], *(line[-1] - line[0]))) <= LEVEL
    return bool(is_level) and _room(graph, line) >= max(_room(graph, stretch), 0)


def _room(graph: Graph, cells: np.ndarray) -> int:
    """The level margin around `cells`, up to `_ROOM`; -1 if they are uneven themselves."""
    offsets = np.indices((2 * _ROOM + 1,) * 2).reshape(2, -1).T - _ROOM
    i, j = np.clip(cells[:, None] + offsets, 0, np.array(graph.heights.shape) - 1).T
    is_uneven = (abs(graph.heights[i, j] - graph.heights[tuple(cells[0])]) > LEVEL).any(1)
    return int(abs(offsets[is_uneven]).max(1).min(initial=_ROOM + 1)) - 1
