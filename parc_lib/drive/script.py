"""A list of goals in YAML, played in order. Its angles are degrees."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from parc_lib.errors import ParcError
from parc_lib.physics.settings import CONTROL_RATE
from parc_lib.storage.settings import Settings, setting
from parc_lib.synthesis.trajectory import TOP_SPEED

if TYPE_CHECKING:
    from parc_lib.drive.driver import Driver

_KEYS = {  # for each task, those that it needs and those that it may have
    "idle": ((), ()),
    "location": (("xy",), ("facing",)),
    "steering": (("speed",), ("heading", "facing")),
    "reaching": (("xyz",), ("body",)),
}
_LONGEST = 3600.0  # s
_STOREY = " A third number is its storey's height."
_PLACE: dict[str, Any] = {"unit": "m", "min_length": 2, "max_length": 3}


class ScriptedGoal(Settings):
    task: Literal["idle", "location", "steering", "reaching"] = setting(..., "The kind of goal.")
    seconds: float = setting(
        ..., "How long it lasts, and its deadline.", unit="s", gt=0, le=_LONGEST
    )
    xy: tuple[float, ...] | None = setting(None, f"Where to go.{_STOREY}", **_PLACE)
    speed: float | None = setting(None, "How fast to go.", unit="m/s", ge=0, le=TOP_SPEED)
    heading: float = setting(0.0, "Which way to go, from +x toward +y.", unit="°")
    facing: float | None = setting(None, "Which way to face; by default the way it goes.", unit="°")
    xyz: tuple[float, float, float] | None = setting(
        None, "What to touch; z is above the ground.", unit="m"
    )
    body: str = setting("right_hand", "What to touch it with.")

    @model_validator(mode="after")
    def _has_the_keys_of_its_task(self) -> Self:
        needed, allowed = _KEYS[self.task]
        if missing := [key for key in needed if getattr(self, key) is None]:
            raise ValueError(f"the task {self.task} needs {missing[0]}")
        if odd := self.model_fields_set - {"task", "seconds", *needed, *allowed}:
            raise ValueError(f"the task {self.task} takes no {min(odd)}")
        return self

    def give_to(self, driver: "Driver") -> None:
        facing = None if self.facing is None else math.radians(self.facing)
        if self.xy is not None:
            driver.set_location(None, self.xy, self.seconds, facing)
        elif self.speed is not None:
            driver.set_steering(None, self.speed, math.radians(self.heading), facing)
        elif self.xyz is not None:
            driver.set_reaching(None, self.xyz, self.seconds, self.body)
        else:
            driver.hold()


class Script(Settings):
    goals: list[ScriptedGoal] = setting(..., "Played in order.", min_length=1)
    start: tuple[float, ...] | None = setting(
        None, f"Where to begin; by default the origin.{_STOREY}", **_PLACE
    )
    facing: float = setting(0.0, "Which way to face at first.", unit="°")

    @model_validator(mode="after")
    def _is_not_endless(self) -> Self:
        if sum(goal.seconds for goal in self.goals) > _LONGEST:
            raise ValueError(f"the goals may last {_LONGEST:.0f} s in all")
        return self


def play(
    script: Script, driver: "Driver", on_progress: Callable[[float, str], None] | None = None
) -> list[dict[str, Any]]:
    """Reset the driver, start recording, and play. Gives each goal's errors as its time ran out."""
    for number, goal in enumerate(script.goals, 1):
        if goal.task == "reaching":
            with _about_goal(number):
                driver.check_reaches_with(goal.body)
    start = driver.poses.root_pos[0, :2].round(3) if script.start is None else script.start
    driver.reset(None, start, math.radians(script.facing))
    driver.start_recording()
    results, total = [], sum(goal.seconds for goal in script.goals)
    for number, goal in enumerate(script.goals, 1):
        with _about_goal(number):
            goal.give_to(driver)
        status = driver.status()
        end = max(getattr(status.goal, "deadline", 0.0), status.time + goal.seconds)
        for frame in range(max(round((end - status.time) * CONTROL_RATE), 1)):
            driver.step()
            if on_progress:
                on_progress(min((status.time + frame / CONTROL_RATE) / total, 1), goal.task)
        status = driver.status()
        main = next(iter(status.errors.values()))
        result = {"task": goal.task, "time": status.time, "error": main}
        results.append(result | {"recovering": status.is_recovering} | status.errors)
    return results


@contextmanager
def _about_goal(number: int) -> Iterator[None]:
    try:
        yield
    except ParcError as error:
        raise type(error)(f"Goal {number}: {error}") from error
