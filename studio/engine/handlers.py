"""What each command does. A handler is a generator: it yields progress and returns its result.

numba and torch are imported inside the functions, because the window imports this module too.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING, Any

from parc_lib.character.mjcf import humanoid
from parc_lib.render.poses import Poses
from parc_lib.terrain.heightfield import Terrain
from studio.engine.protocol import Command, Generate, Generated, PlanPath, Progress

if TYPE_CHECKING:
    from parc_lib.generator.model import MotionGenerator
    from parc_lib.planning.route import Route

Steps = Generator[Progress, None, Any]


def load_planner() -> None:
    from parc_lib.planning.astar import plan_path

    plan_path(Terrain.flat((8, 8)), [(0.4, 0.4), (2.4, 2.4)])


@cache
def shipped_generator() -> "MotionGenerator":
    from parc_lib.generator.model import load_generator
    from parc_lib.synthesis.generate import warm_up

    generator = load_generator()
    warm_up(generator)
    return generator


def plan(command: PlanPath) -> Generator[Progress, None, "Route"]:
    from parc_lib.planning.astar import plan_path

    yield Progress(command.id, 0.0)
    return plan_path(command.terrain, command.waypoints, command.settings, command.seed)


def generate(command: Generate) -> Generator[Progress, None, Generated]:
    from parc_lib.synthesis.generate import generate_steps

    yield Progress(command.id, 0.0)
    inputs = command.terrain, command.path, command.settings, command.seed, command.weights
    with closing(generate_steps(shipped_generator(), *inputs)) as steps:
        while True:
            try:
                preview = next(steps)
            except StopIteration as end:
                poses = Poses.of_clips([candidate.clip for candidate in end.value], humanoid())
                return Generated(end.value, poses)
            poses = Poses(preview.body_pos, preview.body_rot, preview.fps)
            yield Progress(command.id, preview.progress, poses)


HANDLERS: dict[type[Command], Callable[[Any], Steps]] = {PlanPath: plan, Generate: generate}
