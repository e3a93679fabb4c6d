"""The suite of levels, from a mesh file to a performance: `levels.py --help`.

Each level is written as a .glb and read back. Its best refined candidate must pass, and libigl must
find it no deeper in the file's own triangles than the verdict allows.
"""

import argparse
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import igl
import numpy as np
import trimesh

from parc_lib.character.points import body_points
from parc_lib.character.skeleton import Character
from parc_lib.formats.files import load_terrain, save_clip, save_terrain
from parc_lib.generator.model import load_generator
from parc_lib.motion.clip import Clip
from parc_lib.motion.verdict import MAX_DEPTH
from parc_lib.pipeline.level_suite import make_level_trial
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.planning.astar import plan_path
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.tracker.perform import perform_steps
from parc_lib.tracker.settings import SimulationSettings

generator_in = cache(load_generator)


def depth_in(file: Path, points: np.ndarray) -> float:
    """By other programs' reader and distances."""
    y_up, depth = points.reshape(-1, 3)[:, [0, 2, 1]] * [1.0, 1, -1], 0.0
    for mesh in trimesh.load_scene(file).dump():
        near = y_up[((y_up >= mesh.bounds[0]) & (y_up <= mesh.bounds[1])).all(1)]
        shape = np.array(mesh.vertices), np.array(mesh.faces)
        if len(near) and len(inside := near[igl.winding_number(*shape, near) > 0.5]):
            depth = max(depth, igl.point_mesh_squared_distance(inside, *shape)[0].max() ** 0.5)
    return depth


def performed(clip: Clip, character: Character, patience: float) -> dict:
    """From the first frame only, since a later start is no success."""
    began = time.process_time()
    steps = perform_steps(clip, character, SimulationSettings(retry=False), threads=1)
    try:
        while time.process_time() < began + patience:
            next(steps)
    except StopIteration as end:
        return end.value.summary()
    return {"cause": f"The search was given up after {patience:g} s."}


def attempt(given: argparse.Namespace, number: int) -> tuple[bool, bool, bool]:
    """Whether it passes, physics completes it, and the recording passes too."""
    trial, generator = make_level_trial(number, given.seed), generator_in()
    character, began = generator.character, time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        save_terrain(trial.terrain, file := Path(folder, "level.glb"))
        level = load_terrain(file)
        path = plan_path(level, trial.waypoints).nodes
        ranked = generate(generator, level, path, GenerationSettings(candidates=given.candidates))
        [(_, best)] = refine_best(ranked, 1, character)
        depth = depth_in(file, body_points(character).in_world(*best.clip.body_poses(character)))
    passes, outcome = best.scores.is_clean() and depth <= MAX_DEPTH, {}
    if passes and not given.no_physics:
        outcome = performed(best.clip, character, given.patience)
    if given.out:
        save_clip(best.clip, given.out / f"level{number}.npz")
    moves = " ".join(move.name for move in best.moves)
    said = [*best.scores.faults().values(), outcome.get("cause"), outcome.get("faults")]
    print(
        f"{number:3} {trial.kind:15} {100 * depth:4.1f} cm {time.process_time() - began:4.0f} s  "
        f"[{moves}] {'; '.join(filter(None, said))}",
        flush=True,
    )
    return passes, outcome.get("success", False), outcome.get("passes", False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", type=int, default=range(40))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--candidates", type=int, default=GenerationSettings().candidates)
    parser.add_argument("--workers", type=int, default=usable_cores())
    parser.add_argument("--no-physics", action="store_true")
    parser.add_argument("--patience", type=float, default=600, help="s of search for one level")
    parser.add_argument("--out", type=Path, help="a folder for the clips")
    given = parser.parse_args()
    results = list(map_in_processes(partial(attempt, given), list(given.numbers), given.workers))
    passed, completed, clean = np.sum(results, 0)
    print(f"{passed} of {len(results)} pass. Physics completes {completed}; {clean} of those pass.")


if __name__ == "__main__":
    main()
