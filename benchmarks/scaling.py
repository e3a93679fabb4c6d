"""Time and memory of a job at its usual size, and at ten times that: `scaling.py [JOB...]`.

Memory is the most that the job adds to a warmed-up process, read from Linux's /proc.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"  # before NumPy loads: idle threads spin, which counts as time

import ctypes
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from parc_lib.character.mjcf import humanoid
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.bank import load_bank
from parc_lib.generator.model import load_generator
from parc_lib.generator.settings import load_training_settings
from parc_lib.planning.astar import plan_path
from parc_lib.storage.shipped import PRESETS
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refinement.refine import refine
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.generators import BoxesSettings, make_boxes
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.perform import perform
from parc_lib.tracker.settings import SimulationSettings

Job = Callable[[], object]


def planning(scale: int, _: Path) -> Job:
    side = round(160 * scale**0.5)
    boxes = BoxesSettings(num_boxes=100 * scale)
    terrain = make_boxes((side, side), 0.4, boxes, np.random.default_rng(0))
    return lambda: plan_path(terrain, terrain.centre_of([(1, 1), (side - 2, side - 2)]))


def generating(candidates: int = 32, metres: int = 10, cells: int = 0) -> Job:
    """Over a kerb in every 5 m."""
    generator, heights = load_generator(), np.zeros((cells or 3 * metres + 8, cells or 16))
    heights[np.arange(len(heights)) % 12 >= 8] = 0.3
    terrain = Terrain(heights)
    path = plan_path(terrain, [(1, 3), (1 + metres, 3)]).nodes
    return lambda: generate(generator, terrain, path, GenerationSettings(candidates=candidates))


def refining(metres: int) -> Job:
    clip = generating(2, metres)()[0].clip
    return lambda: refine(clip, humanoid())


def simulating(scale: int, _: Path) -> Job:
    clip = refine(generating(2, 5 * scale)()[0].clip, humanoid())
    return lambda: perform(
        clip, humanoid(), SimulationSettings(effort="fast", retry=False), threads=1
    )


def loading(scale: int, folder: Path) -> Job:
    clips = [load_clip(file) for file in sorted((PRESETS / "starter").iterdir())]
    for number in range(50 * scale):
        save_clip(clips[number % len(clips)], folder / f"{number}.npz")
    settings = load_training_settings("laptop").changed(motion_lib_file=folder)
    return lambda: load_bank(settings, humanoid())


JOBS: dict[str, Callable[[int, Path], Job]] = {
    "A*, 160² cells": planning,
    "Generate, 100² cells": lambda scale, _: generating(cells=round(100 * scale**0.5)),
    "Generate, 10 m": lambda scale, _: generating(metres=10 * scale),
    "Generate, 32 candidates": lambda scale, _: generating(32 * scale),
    "Generate 4, 100 m": lambda scale, _: generating(4, 100 * scale),
    "Refine, 10 m": lambda scale, _: refining(10 * scale),
    "Refine, 100 m": lambda scale, _: refining(100 * scale),
    "Simulate, 5 m": simulating,
    "Dataset, 50 clips": loading,
}


def megabytes(name: str) -> float:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(job: Job) -> tuple[float, float]:
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
    before, began = megabytes("VmRSS"), time.process_time()
    job()
    return time.process_time() - began, megabytes("VmHWM") - before


def main() -> None:
    print(f"{'':26}{'CPU s':>8}{'at 10×':>8}{'ratio':>7}{'MB':>8}{'at 10×':>8}")
    for name, prepare in JOBS.items():
        if sys.argv[1:] and not name.startswith(tuple(sys.argv[1:])):
            continue
        with tempfile.TemporaryDirectory() as folder:
            (job := prepare(1, Path(folder)))()
            seconds, memory = measure(job)
            longer, more = measure(prepare(10, Path(folder)))
        times = f"{seconds:8.2f}{longer:8.2f}{longer / seconds:7.1f}"
        print(f"{name:26}{times}{memory:8.0f}{more:8.0f}", flush=True)


if __name__ == "__main__":
    main()
