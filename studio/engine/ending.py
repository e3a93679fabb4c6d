"""The route for a motion that is kept up to some frame, and goes on from there."""

import numpy as np

from parc_lib.motion.contacts import runs_of
from parc_lib.planning.astar import plan_path
from parc_lib.planning.route import Route
from parc_lib.synthesis.track import Track
from studio.engine.protocol import PlanEnding

_SAME_HEIGHT = 0.01  # m
_BEYOND_A_STEP = 1.9  # cells, which is more than to any neighbour
_KNEE = 0.4  # m
_ON_PATH = 0.75  # cells from a node


def route_for_ending(command: PlanEnding) -> Route:
    """The motion's own path if it still suits the terrain and the waypoints, or else a new end."""
    terrain, path = command.terrain, np.asarray(command.path, np.float64)
    above = np.array([0, 0, _KNEE])  # since a node may lie a hair under its ground
    old_ground = command.made_on.height_at(path + above)
    is_aloft = abs(path[:, 2] - old_ground) > _SAME_HEIGHT
    is_aloft[[0, -1]] = False
    cut = _node_reached(path, command.trail)
    cut += int(is_aloft[cut:].argmin())  # a jump that has begun keeps its landing
    flights = ((int(start) - 1, int(stop)) for start, stop in runs_of(is_aloft))
    reach = _BEYOND_A_STEP * terrain.cell_size
    jumps = [(a, b) for a, b in flights if np.linalg.norm((path[b] - path[a])[:2]) > reach]
    passed, rest = path[: cut + 1], path[cut:]

    def is_on(nodes: np.ndarray, point: tuple[float, ...]) -> bool:
        distance = np.linalg.norm(nodes[:, : len(point)] - point, axis=1).min()
        return bool(distance < _ON_PATH * terrain.cell_size)

    *vias, goal = command.waypoints
    behind = [i for i, via in enumerate(vias) if is_on(passed, via)]
    ahead = vias[max(behind, default=-1) + 1 :]
    is_unchanged = abs(terrain.height_at(rest + above) - old_ground[cut:]).max() < _SAME_HEIGHT
    if is_unchanged and is_on(rest[-1:], goal) and all(is_on(rest, via) for via in ahead):
        return Route(path, tuple(jumps), cost=0.0)
    here = tuple(rest[0].tolist())
    onward = plan_path(terrain, [here, *ahead, goal], command.settings, command.seed)
    jumps = [(a, b) for a, b in jumps if b <= cut] + [(cut + a, cut + b) for a, b in onward.jumps]
    return Route(np.concatenate([passed[:-1], onward.nodes]), tuple(jumps), onward.cost)


def _node_reached(path: np.ndarray, trail: np.ndarray) -> int:
    """The first node that is not behind the trail's end."""
    along = Track(path).follow(trail[None, :, :2], np.zeros(1))[0][0, -1]
    strides = np.linalg.norm(np.diff(path[:, :2], axis=0), axis=1)
    return min(int(np.searchsorted(np.cumsum([0, *strides]), along)), len(path) - 1)
