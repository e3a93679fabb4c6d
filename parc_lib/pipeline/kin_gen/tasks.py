"""Terrains with a path across them, for a motion to be generated along."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.kin_gen.terrains import draw_terrains
from parc_lib.pipeline.suite import draw_trial
from parc_lib.planning.astar import plan_path, random_endpoints
from parc_lib.planning.route import TooCostlyError, UnreachableError
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.simplify import simplify

_PAIRS_PER_TERRAIN = 10
_MOST_PATHLESS = 1000  # terrains for one motion id


@dataclass(frozen=True, eq=False)
class Task:
    terrain: Terrain
    path: np.ndarray  # (nodes, 3)
    offset: np.ndarray | None = None  # xy of the terrain's origin in the file that it was cut from


@dataclass(frozen=True)
class Sources:
    """Functions to use in place of the config's. Workers import them, so they are top-level.

    `terrain(rng)` makes a terrain. `planner(terrain, ends, rng)` gives the (nodes, 3) path between
    two points, or raises `UnreachableError`. Each should draw only from `rng`.
    """

    terrain: Callable[[np.random.Generator], Terrain] | None = None
    planner: Callable[[Terrain, np.ndarray, np.random.Generator], np.ndarray] | None = None


def draw_tasks(
    settings: KinGenSettings,
    motion_id: int,
    rng: np.random.Generator,
    failures: Counter[str],
    sources: Sources | None = None,
) -> Iterator[Task]:
    """Ends once too many terrains have had no path. `failures` counts those, by the reason."""
    terrains, pathless, own = draw_terrains(settings, motion_id, rng), 0, sources or Sources()
    while pathless < _MOST_PATHLESS:
        try:
            if settings.procgen_mode == "SUITES" and not own.terrain:
                yield _course(settings, motion_id, rng, own)
            else:
                terrain, offset = (own.terrain(rng), None) if own.terrain else next(terrains)
                yield Task(*_planned(terrain, settings, rng, own), offset)
        except UnreachableError as error:
            too_dear = isinstance(error, TooCostlyError)
            limit = "astar.max_cost" if too_dear else "astar's limits on steps and jumps"
            why = "from the given planner" if own.planner else f"within {limit}"
            failures[f"terrains had no path {why}"] += 1
            pathless += 1


def _course(
    settings: KinGenSettings, motion_id: int, rng: np.random.Generator, own: Sources
) -> Task:
    rounds, turn = divmod(motion_id, len(settings.suites))
    suite = settings.suites[turn]
    number = rounds * settings.suites.count(suite) + settings.suites[:turn].count(suite)
    trial = draw_trial(suite, number, rng)
    if own.planner is None:
        return Task(trial.terrain, trial.path)
    return Task(trial.terrain, np.asarray(own.planner(trial.terrain, trial.path[[0, -1], :2], rng)))


def _planned(
    terrain: Terrain, settings: KinGenSettings, rng: np.random.Generator, own: Sources
) -> tuple[Terrain, np.ndarray]:
    pairs_left = _PAIRS_PER_TERRAIN
    while True:
        ends = random_endpoints(terrain, settings.astar, rng)
        is_simplified = settings.simplify_terrain and not terrain.solids
        ground = simplify(terrain, ends) if is_simplified else terrain
        try:
            if own.planner:
                return ground, np.asarray(own.planner(ground, ends, rng))
            return ground, plan_path(ground, ends, settings.astar, int(rng.integers(2**31))).nodes
        except UnreachableError:
            if not (pairs_left := pairs_left - 1):
                raise
