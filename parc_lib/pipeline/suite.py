"""Seeded courses. Those that `make_trial` gives for small seeds are in no training set."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from parc_lib.errors import InputError
from parc_lib.generator.repertoire import Fit
from parc_lib.motion.obstacles import find_obstacles, points_along
from parc_lib.pipeline.suite_names import SUITES
from parc_lib.planning.astar import plan_path, random_endpoints
from parc_lib.planning.route import UnreachableError
from parc_lib.planning.settings import PlannerSettings
from parc_lib.terrain.blocks import turned
from parc_lib.terrain.generators import BoxesSettings, PathsSettings, make_boxes, make_paths
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.simplify import simplify

_CELL = 0.4  # m
_MOVES = 4  # seeds the trials of moves, as its index does a suite's
_MOVE_STOPS = -3.0, 4.5  # m past the edge, with room for a run-up and a roll
_USUAL, _ANY_HEIGHT = PlannerSettings(), PlannerSettings(max_z_diff=3.2)
_Profile = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""Heights at distances past an obstacle's near edge."""


@dataclass(frozen=True, eq=False)
class Trial:
    kind: str
    terrain: Terrain
    path: np.ndarray


def _within(past: np.ndarray, length: float) -> np.ndarray:
    return (past >= 0) & (past < length)


def _treads(past: np.ndarray) -> np.ndarray:
    return np.clip(np.floor(past / _CELL) + 1, 0, 6)


_STRAIGHT: dict[str, _Profile] = {
    "flat": lambda past, rng: 0 * past,
    "kerb": lambda past, rng: 0.3 * (past >= 0),
    "platform": lambda past, rng: 0.6 * _within(past, 2.4),
    "drop": lambda past, rng: -1.0 * (past >= 0),
    "stairs up": lambda past, rng: 0.2 * _treads(past),
    "stairs down": lambda past, rng: -0.2 * _treads(past),
}
_SKILLS: dict[str, _Profile] = {
    "step": lambda past, rng: rng.uniform(0.2, 0.4) * (past >= 0),
    "platform": lambda past, rng: rng.uniform(0.5, 0.8) * _within(past, rng.uniform(1.6, 2.8)),
    "drop": lambda past, rng: -rng.uniform(0.6, 1.6) * (past >= 0),
    "stairs up": lambda past, rng: rng.uniform(0.15, 0.25) * _treads(past),
    "stairs down": lambda past, rng: -rng.uniform(0.15, 0.25) * _treads(past),
    "gap": lambda past, rng: -3.0 * _within(past, rng.choice([0.8, 1.2, 1.6])),
    "hurdle": lambda past, rng: 0.8 * _within(past, rng.choice([0.4, 0.8])),
    "ledge": lambda past, rng: rng.uniform(1.0, 1.4) * (past >= 0),
    "wall": lambda past, rng: 2.0 * (past >= 0),
}
_IN_A_ROW = (  # the ranges of each one's rise and depth; without a depth it does not end
    ((-3, -3), (0.8, 1.6)),
    ((0.7, 0.9), (0.5, 0.8)),
    ((0.5, 0.8), (1.2, 1.6)),
    ((1.0, 1.4), (0, 0)),
    ((-1.6, -0.8), (0, 0)),
)


def _close_together(past: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Three obstacles, a stride or two apart. A take of mocap has one, after a run-up."""
    heights, edge = 0 * past, 0.0
    for index in rng.permutation(len(_IN_A_ROW))[:3]:
        rise, depth = (rng.uniform(*bounds) for bounds in _IN_A_ROW[index])
        heights += rise * _within(past - edge, depth or np.inf)
        edge += depth + rng.uniform(1.2, 2.0)
    return heights


# The data's gaps end at 2.7 m, and its walls at 2.25 m. Each comes with its stops and planner.
_BEYOND: dict[str, tuple[_Profile, tuple[float, float], PlannerSettings]] = {
    "wide gap": (
        lambda past, rng: -3.0 * _within(past, rng.uniform(3.1, 3.5)),  # less on blocks
        (-3.5, 5.0),
        PlannerSettings(max_jump_xy_dist=4.4),
    ),
    "close together": (_close_together, (-2.0, 8.8), PlannerSettings(max_jump_xy_dist=2.6)),
    "high wall": (lambda past, rng: rng.uniform(2.2, 2.6) * (past >= 0), (-2.0, 1.6), _ANY_HEIGHT),
}


def make_trial(suite: str, number: int, seed: int = 0, leave_room: bool = True) -> Trial:
    """Trial `number` of a suite; it does not depend on how many others are made.

    paths: the paper's 32×32 terrains of 10 random walks. boxes: PARC's stage 2 default, 16×16.
    skills: one obstacle at any angle, with a turn before and after it. straight: no turns.
    beyond: wider gaps and higher walls than the data has, and obstacles close together.
    Without `leave_room`, the first two have PARC's routes, which may graze walls.
    """
    if suite not in SUITES:
        raise InputError(f"There is no suite '{suite}', only {', '.join(SUITES)}.")
    rng = np.random.default_rng([seed, SUITES.index(suite), number])
    return draw_trial(suite, number, rng, leave_room)


def draw_trial(suite: str, number: int, rng: np.random.Generator, leave_room: bool = True) -> Trial:
    """`number` chooses among the suite's kinds of obstacle, and `rng` all else."""
    if suite in ("paths", "boxes"):
        return _procedural(suite, rng, leave_room)
    if suite == "beyond":
        kind = list(_BEYOND)[number % len(_BEYOND)]
        profile, stops_at, planner = _BEYOND[kind]
        return _obstacle(kind, profile, np.radians(30), rng, stops_at, planner)
    profiles = _SKILLS if suite == "skills" else _STRAIGHT
    kind = list(profiles)[number % len(profiles)]
    return _obstacle(kind, profiles[kind], np.radians(70 if suite == "skills" else 0), rng)


def make_move_trial(fit: Fit, number: int, seed: int = 0) -> tuple[Trial, tuple[float, float]]:
    """As in `skills`, with an obstacle drawn from what a move takes, and a point on its edge."""
    rng = np.random.default_rng([seed, _MOVES, zlib.crc32(fit.name.encode()), number])
    height, depth = rng.uniform(*fit.height), max(rng.uniform(*fit.depth), _CELL)

    def profile(past: np.ndarray, _: np.random.Generator) -> np.ndarray:
        if fit.name == "stairs":
            return np.copysign(min(abs(height), 0.25), height) * _treads(past)
        top = _within(past, np.inf if fit.beyond is None else depth)
        return (-3.0 if fit.is_gap else height) * top

    trial = _obstacle(fit.name, profile, np.radians(40), rng, _MOVE_STOPS, _ANY_HEIGHT)
    edges = find_obstacles(trial.terrain, trial.path)
    x, y = points_along(trial.path, np.array(edges[0].along if edges else 5.0)).tolist()
    return trial, (x, y)


def _obstacle(
    kind: str,
    profile: _Profile,
    most_turn: float,
    rng: np.random.Generator,
    stops_at: tuple[float, float] = (-2.0, 3.2),
    planner: PlannerSettings = _USUAL,
) -> Trial:
    side = max(48, 2 * math.ceil((stops_at[1] + 3) / _CELL))
    ground, angle = Terrain.flat((side, side), _CELL), rng.uniform(0, 2 * np.pi)
    edge = np.mean(ground.extent, axis=0) + rng.uniform(-0.2, 0.2, 2)
    terrain = Terrain(profile(turned(ground.centres() - edge, -angle)[..., 0], rng), _CELL)
    before, after = (turned(np.array([2.0, 0]), t) for t in rng.uniform(-most_turn, most_turn, 2))
    near, far = (np.array([x, 0]) for x in stops_at)
    stops = [near - before, near, far, far + after] if most_turn else [near - before, far + after]
    route = plan_path(
        terrain, turned(np.array(stops), angle) + edge, planner, int(rng.integers(2**31))
    )
    return Trial(kind, terrain, route.nodes)


def _procedural(suite: str, rng: np.random.Generator, leave_room: bool) -> Trial:
    planner = PlannerSettings()
    while True:
        if suite == "paths":
            terrain = make_paths((32, 32), _CELL, PathsSettings(num_terrain_paths=10), rng)
        else:
            terrain = make_boxes((16, 16), _CELL, BoxesSettings(), rng)
        ends = random_endpoints(terrain, planner, rng)
        terrain = simplify(terrain, ends)
        try:
            seed = int(rng.integers(2**31))
            route = plan_path(terrain, ends, planner, seed, leave_room=leave_room)
        except UnreachableError:
            continue
        return Trial(suite, terrain, route.nodes)
