"""Seeded levels of solids to test on. Each is laid out so that its obstacles cannot be avoided."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from parc_lib.terrain.blocks import turned
from parc_lib.terrain.flatten import level_of
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.solids import Solid

_WIDTH, _APART = 5.0, 4.0  # m: of the floor, and between two obstacles


@dataclass(frozen=True, eq=False)
class LevelTrial:
    kind: str
    terrain: Terrain
    waypoints: np.ndarray  # (waypoints, 3)


@dataclass
class _Plan:
    """A level so far, which runs along x."""

    rng: np.random.Generator
    x: float = 4.5
    width: float = _WIDTH
    solids: list[Solid] = field(default_factory=list)
    waypoints: list[tuple[float, float, float]] = field(default_factory=lambda: [(1.0, 0, 0)])


def _ramps(plan: _Plan) -> None:
    height = plan.rng.uniform(0.8, 1.6)
    up, down = height / np.tan(np.radians([plan.rng.uniform(20, 30), plan.rng.uniform(10, 30)]))
    plan.solids += [
        Solid("ramp", (plan.x + up / 2, 0, 0), (up, _WIDTH, height)),
        Solid("box", (plan.x + up + 1, 0, 0), (2, _WIDTH, height)),
        Solid("ramp", (plan.x + up + 2 + down / 2, 0, 0), (down, _WIDTH, height), 180),
    ]
    plan.x += up + 2 + down


def _box(plan: _Plan) -> None:
    length, width, height = plan.rng.uniform([1.8, 1.8, 0.4], [2.8, 2.8, 1.2]).tolist()
    turn = plan.rng.uniform(0, 180)
    plan.solids.append(Solid("box", (plan.x + 1.5, 0, 0), (length, width, height), turn))
    plan.waypoints.append((plan.x + 1.5, 0, height))
    plan.x += 3


def _rail(plan: _Plan) -> None:
    turn, height, bar = plan.rng.uniform([-25, 0.6, 0.04], [25, 1.1, 0.08]).tolist()
    length = _WIDTH / np.cos(np.radians(turn))
    plan.solids.append(Solid("rail", (plan.x + 0.5, 0, 0), (length, bar, height), 90 + turn))
    plan.x += 1


def _beam(plan: _Plan) -> None:
    turn, underside, depth = plan.rng.uniform([-20, 1.3, 0.2], [20, 1.6, 0.6]).tolist()
    size = depth, _WIDTH / np.cos(np.radians(turn)) + 0.5, 1.2
    plan.solids.append(Solid("box", (plan.x + 0.5, 0, underside), size, turn))
    plan.x += 1


def _doorway(plan: _Plan) -> None:
    middle, width = plan.rng.uniform([-1.2, 0.9], [1.2, 1.3]).tolist()
    for side in (-1, 1):
        near, far = middle + side * width / 2, side * _WIDTH / 2
        plan.solids.append(Solid("box", (plan.x, (near + far) / 2, 0), (0.2, abs(far - near), 3)))
    plan.solids.append(Solid("box", (plan.x, middle, 2.05), (0.2, width, 0.95)))


def _storeys(plan: _Plan) -> None:
    """Under a bridge, round and up to it, and across it over the way that it came."""
    height, slope = plan.rng.uniform([2.3, 15], [2.9, 30]).tolist()
    run, y = height / np.tan(np.radians(slope)), 3.2
    if plan.rng.random() < 0.5:
        way_up = Solid("ramp", (plan.x + 1 + run / 2, y, 0), (run, 2, height), 180)
    else:
        steps = round(height / 0.18)
        run = 0.32 * steps
        way_up = Solid.stairs(
            (plan.x + 1 + run / 2, y, 0), steps, height / steps, 0.32, 2, turn=180
        )
    plan.solids += [way_up, Solid("box", (plan.x, 0.6, height - 0.2), (2, 7.2, 0.2))]
    plan.solids += [
        Solid("cylinder", (plan.x, end, 0), (0.3, 0.3, height - 0.2)) for end in (-2.7, 3.9)
    ]
    plan.waypoints += [(plan.x + 2, 0, 0), (plan.x + run + 2.5, y - 1, 0), (plan.x, -2, height)]
    plan.x, plan.width = plan.x + run + 1.5, 11


_OBSTACLES: dict[str, Callable[[_Plan], None]] = {
    "ramps": _ramps,
    "box": _box,
    "rail": _rail,
    "beam": _beam,
}


def make_level_trial(number: int, seed: int = 0) -> LevelTrial:
    """Every fifth has two storeys. The others have two obstacles, and all lie at any angle."""
    plan = _Plan(rng := np.random.default_rng([seed, number]))
    if number % 5 == len(_OBSTACLES):
        kind = "storeys"
        _storeys(plan)
    else:
        others = _OBSTACLES | {"doorway": _doorway}
        first = list(_OBSTACLES)[number % 5]
        second = str(rng.choice([name for name in others if name != first]))
        kind = f"{first}, {second}"
        others[first](plan)
        plan.x += _APART
        others[second](plan)
        plan.waypoints.append((plan.x + 3.5, rng.uniform(-1, 1), 0))
    length, angle = plan.x + 5, rng.uniform(0, 2 * np.pi)
    floor = Solid("box", (length / 2, 0, -0.3), (length, plan.width, 0.3), name="Floor")
    places = np.array(plan.waypoints)
    places[:, :2] = turned(places[:, :2], angle)
    solids = [solid.moved((0, 0, 0), angle) for solid in (floor, *plan.solids)]
    return LevelTrial(kind, level_of(solids), places)
