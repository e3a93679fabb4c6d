"""The path that a clip took and the moves that it made, in the terms that a direction uses."""

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.generator.direction import PATH
from parc_lib.motion.clip import Clip
from parc_lib.motion.obstacles import FAR, Obstacle, find_obstacles, lengths, line_of, points_along
from parc_lib.motion.recognition import find_moves

_CHORD = 0.45  # m; a climber's shifting about is no part of the way
_STOPPED = 0.4  # m/s
_ONE_EDGE = {"step_up": 1, "mantle": 1, "wall_climb": 1, "drop": -1, "climb_down": -1}
_BEHIND = 0.25  # m before a move's first frame, and after its last, in which an edge is its own


def way_of(clip: Clip, character: Character) -> dict[str, np.ndarray]:
    """The arrays of a `Bank` that hold it."""
    assert clip.terrain is not None
    line = line_of(clip.root_pos, clip.fps)
    nodes, along = _simplified(line)
    if (
        np.hypot(*(clip.root_pos[-1] - clip.root_pos[-2])[:2]) * clip.fps > _STOPPED
        and len(nodes) > 1
    ):
        ahead = nodes[-1] - nodes[max(len(nodes) - 3, 0)]
        nodes = np.vstack([nodes, nodes[-1] + ahead * PATH[-1] / max(np.hypot(*ahead), 1e-6)])
    obstacles, moves = find_obstacles(clip.terrain, nodes), find_moves(clip, character)
    rows, taken = [], -np.inf
    for name, first, last in moves:
        start, end = max(along[first] - _BEHIND, taken), along[last] + _BEHIND
        own = [one for one in obstacles if start < one.along <= end]
        # A step up and the drop after it may share a footfall, but not an edge.
        if own and name in _ONE_EDGE:
            own = [max(own, key=lambda one: one.height * _ONE_EDGE[name])]
        edges = own or [Obstacle((along[first] + along[last]) / 2, 0.0, FAR, 0.0)]
        taken = edges[-1].along
        before, place, after = points_along(nodes, edges[0].along + np.array([-0.12, 0, 0.12]))
        top = clip.terrain.height_at(np.array([before, after])).max()
        pace = (along[last] - along[first]) * clip.fps / max(last - first, 1)
        rows.append([last, *place, top, *edges[0][1:], len(own) > 1, along[last] - taken, pace])
    return {
        "along": along,
        "nodes": nodes,
        "node_count": np.array([len(nodes)]),
        "moves": np.reshape(rows, (-1, 10)),
        "move_name": np.array([move.name for move in moves], str),
        "move_count": np.array([len(moves)]),
    }


def _simplified(line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nodes about a chord apart, and each frame's metres along them."""
    kept = [0]
    for frame in range(1, len(line)):
        if np.hypot(*(line[frame] - line[kept[-1]])) >= _CHORD or frame == len(line) - 1:
            kept.append(frame)
    nodes = line[kept]
    known = lengths(nodes)
    chord = np.searchsorted(kept, np.arange(len(line)), "right").clip(max=len(kept) - 1) - 1
    sizes = np.diff(known)[chord]
    past = ((line - nodes[chord]) * np.diff(nodes, axis=0)[chord]).sum(1) / np.maximum(sizes, 1e-6)
    return nodes, known[chord] + np.clip(past, 0, sizes)
