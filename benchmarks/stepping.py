"""Our simulator against bare `Batch` on the same model: `python benchmarks/stepping.py [THREADS]`.

Both step the same states with the same controls and boxes, so MuJoCo does the very same work.
"""

import sys
import time

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.formats.files import load_clip
from parc_lib.physics.mujoco_batch import MujocoBatch
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.storage.machine import usable_cores
from parc_lib.storage.shipped import PRESETS
from parc_lib.tracker.reference import reference_of

STEPS, REPEATS = 10, 15


def rates(course: str, count: int, threads: int) -> tuple[float, float]:
    """Control steps a second, ours and bare, of characters that follow a clip from anywhere."""
    character, settings, rng = humanoid(), PhysicsSettings(), np.random.default_rng(0)
    clip = load_clip(PRESETS / "starter" / f"{course}.npz")
    assert clip.terrain is not None
    reference = reference_of(clip, character, settings)
    simulator = MujocoBatch(character, [clip.terrain], count, settings, threads, False)
    batch, frames = simulator.batch, rng.integers(clip.num_frames - STEPS, size=count)
    seconds = np.zeros((REPEATS, STEPS, 2))
    for repeat in seconds:
        simulator.reset(reference.start_at(frames))
        for step, taken in enumerate(repeat):
            targets, before = reference.targets[frames + step], batch.state.copy()
            began = time.perf_counter()
            simulator.step(targets)
            taken[0] = time.perf_counter() - began
            after, controls = batch.state.copy(), batch.ctrl.copy()
            batch.state[:], batch.ctrl[:] = before, controls
            began = time.perf_counter()
            batch.step(None, settings.substeps)
            taken[1] = time.perf_counter() - began
            assert np.array_equal(batch.state, after)
    ours, bare = count * STEPS / seconds.min(0).sum(0)  # the least disturbed repeat of each step
    return ours, bare


def main() -> None:
    threads = int(sys.argv[1]) if sys.argv[1:] else usable_cores()
    print(f"Control steps a second on {threads} threads\n    ours      bare  share")
    for course in ("platform", "wall"):
        for count in (32, 256):
            ours, bare = rates(course, count, threads)
            print(f"{ours:8.0f}  {bare:8.0f}  {ours / bare:5.0%}  {count} simulations, {course}")


if __name__ == "__main__":
    main()
