"""Remake the starter library, `presets/starter`, with the shipped generator."""

from parc_lib.formats.files import save_clip
from parc_lib.generator.model import load_generator
from parc_lib.planning.astar import plan_path
from parc_lib.planning.courses import load_course
from parc_lib.planning.settings import PlannerSettings
from parc_lib.storage.shipped import PRESETS
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best

COURSES = ("showcase", "slalom", "platform", "stairs-up", "gaps", "hurdles", "ledge", "wall")


def main() -> None:
    generator = load_generator()
    for name in COURSES:
        course = load_course(name)
        route = plan_path(course.terrain, course.waypoints, PlannerSettings(uniform_cost_max=0.05))
        ranked = generate(generator, course.terrain, route.nodes)
        [(_, best)] = refine_best(ranked, 1, generator.character)
        save_clip(best.clip, PRESETS / "starter" / f"{name}.npz")
        print(f"{name}: {best.clip.duration:.1f} s, {best.scores.faults() or 'clean'}")


if __name__ == "__main__":
    main()
