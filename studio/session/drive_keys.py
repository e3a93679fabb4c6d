"""What each key and click makes of the driver's order. This needs no window and no engine."""

import math
from dataclasses import replace

from parc_lib.drive.goals import TASKS, Point
from parc_lib.synthesis.trajectory import TOP_SPEED
from studio.engine.protocol import Order, Stance

KEYS = "XWSADCZUI"

_TURN = math.radians(10)
_STRIDE, _RISE, _QUICKER = 0.2, 0.1, 0.1  # m, m and m/s
_SLOWEST_PACE, _HIGHEST_REACH = 0.1, 3.0  # m/s and m
_MOVES = {"WS": "Along x", "AD": "Along y"}

MEANINGS: dict[str, dict[str, str]] = {  # of each pair, whose first key adds and second takes away
    "idle": {},
    "location": _MOVES | {"CZ": "Speed"},
    "steering": {"WS": "Heading", "AD": "Facing", "CZ": "Speed"},
    "reaching": _MOVES | {"UI": "Height"},
}


def after_key(order: Order, key: str, stance: Stance) -> Order:
    """`order` itself, if the key means nothing in its task."""
    if key == "X":
        following = (TASKS * 2)[TASKS.index(order.task) + 1 :]
        return switched(order, next(task for task in following if task in stance.tasks), stance)
    pair = next((pair for pair in MEANINGS[order.task] if key in pair), None)
    if pair is None:
        return order
    sign, (x, y) = 1 if key == pair[0] else -1, order.xy
    match order.task, pair:
        case "steering", "WS":
            return replace(order, heading=_turned(order.heading, sign * _TURN))
        case "steering", "AD":
            return replace(order, facing=_turned(order.facing or 0.0, sign * _TURN))
        case "steering", _:
            return replace(order, speed=_within(order.speed + sign * _QUICKER, 0, TOP_SPEED))
        case _, "WS":
            return replace(order, xy=(x + sign * _STRIDE, y))
        case _, "AD":
            return replace(order, xy=(x, y + sign * _STRIDE))
        case _, "CZ":
            pace = _within(order.pace + sign * _QUICKER, _SLOWEST_PACE, TOP_SPEED)
            return replace(order, pace=pace)
    return replace(order, height=_within(order.height + sign * _RISE, 0, _HIGHEST_REACH))


def switched(order: Order, task: str, stance: Stance) -> Order:
    """A task that starts by asking for the present pose. Only the pace and the body carry over."""
    if task not in stance.tasks:
        return order
    body = order.body if order.body in stance.limbs else next(iter(stance.limbs), order.body)
    still = Order(task, stance.xy, pace=order.pace, body=body)
    if task == "steering":
        return replace(still, heading=stance.facing, facing=stance.facing)
    if task == "reaching":
        x, y, height = stance.limbs[body]
        return replace(still, xy=(x, y), height=height)
    return still


def after_click(
    order: Order, place: tuple[float, ...], here: Point, facing: float | None = None
) -> Order:
    """Steering turns toward `place`, a reach moves there, and any other task goes there.

    A third number is its storey's height.
    """
    xy, storey = (place[0], place[1]), place[2] if len(place) > 2 else None
    if order.task == "reaching":
        return replace(order, xy=xy)
    if order.task == "steering":
        heading = math.atan2(xy[1] - here[1], xy[0] - here[0])
        aside = (order.facing or 0.0) - order.heading
        return replace(order, heading=heading, facing=_turned(heading, aside))
    return replace(order, task="location", xy=xy, facing=facing, storey=storey)


def _turned(angle: float, turn: float) -> float:
    return math.remainder(angle + turn, math.tau)


def _within(value: float, low: float, high: float) -> float:
    return min(max(round(value, 6), low), high)
