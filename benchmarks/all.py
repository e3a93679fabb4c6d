"""Run the benchmarks, and print each figure beside PARC's.

python benchmarks/all.py [NAME...] [--data FOLDER] [--long]

FOLDER has the real clips, by default PARC_TEST_DATA. Without it, those that need them are skipped.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

PARC_MATMUL = 137  # GFLOP/s, of the two cores on which PARC's own code was timed
CLIPS = "{data}/parc/clips/dec2024_teaser_717_1_"


class Benchmark(NamedTuple):
    command: str
    parc: str = "has no counterpart"
    is_long: bool = False  # over five minutes
    has_window: bool = False


BENCHMARKS = {
    "generation": Benchmark("generation.py", "about 40 s for 32 candidates of 5 s, unscored"),
    "main-job": Benchmark("main_job.py"),
    "refinement": Benchmark(f"refinement.py {CLIPS}modified_opt.pkl", "about 44 min"),
    "planning": Benchmark("planning.py", "13.8 s on 102² cells, where it timed out"),
    "training": Benchmark("training.py", "56 samples/s"),
    "scaling": Benchmark("scaling.py", "A* takes 0.28, 3.3 and 13.8 s on 16², 50² and 102² cells"),
    "large-level": Benchmark("large_level.py"),
    "rigs": Benchmark("rigs.py {data}"),
    "refusals": Benchmark("refusals.py"),
    "stepping": Benchmark("stepping.py", "needs Isaac Gym and a GPU"),
    "tracker-training": Benchmark("tracker_training.py", "needs Isaac Gym and a GPU"),
    "workers": Benchmark("workers.py"),
    "driving": Benchmark("driving.py"),
    "window": Benchmark("window.py", has_window=True),
    "directing": Benchmark("directing.py", has_window=True),
    "first-launch": Benchmark("first_launch.py", has_window=True),
    "editing": Benchmark("editing.py", has_window=True),
    "library": Benchmark("library.py", has_window=True),
    "inspector": Benchmark("inspector.py", has_window=True),
    "monitor": Benchmark("monitor.py", has_window=True),
    "drive-window": Benchmark("drive_window.py", has_window=True),
    "rig-window": Benchmark(
        "rig_window.py {data}/rigs/quaternius/AnimationLibrary_Godot_Standard.gltf"
        " {data}/rigs/cesium/CesiumMan.glb",
        has_window=True,
    ),
    "designs": Benchmark("designs.py", "TPL 180 after four iterations, in the paper"),
    **{
        tracker: Benchmark(
            f"tracking.py {{data}}/parkour {CLIPS}opt_dm.pkl --tracker {tracker}",
            "68% of generated clips at 0.052 m, in the paper",
            is_long=True,
        )
        for tracker in ("search", "auto")
    },
    "courses": Benchmark("courses.py", "68% of generated clips, in the paper", is_long=True),
    "mocap-refinement": Benchmark("mocap_refinement.py {data}/parkour"),
    "levels": Benchmark("levels.py", is_long=True),
    "moves": Benchmark("moves.py", is_long=True),
    "teaching": Benchmark("teaching.py {data}/accad_female/Female1_D6_CartWheel.bvh", is_long=True),
    "shots": Benchmark("shots.py", is_long=True),
    "robots": Benchmark("robots.py {data}/g1/g1.xml {data}/parkour", is_long=True),
    "drafts": Benchmark("drafts.py", is_long=True),
    "backends": Benchmark("backends.py", is_long=True),
    "soak": Benchmark("soak.py", is_long=True, has_window=True),
    "driving-physics": Benchmark("driving.py --physics", is_long=True),
    "learners": Benchmark("learners.py {data}/parkour", "has PPO alone", is_long=True),
}


def matmul_rate() -> float:
    """GFLOP/s in float32, on all cores: the best of a few."""
    matrix, seconds = np.ones((2048, 2048), np.float32), []
    for _ in range(8):
        began = time.perf_counter()
        np.matmul(matrix, matrix)
        seconds.append(time.perf_counter() - began)
    return 2 * len(matrix) ** 3 / min(seconds) / 1e9


def run(name: str, data: str | None) -> bool:
    """Whether it went without failing."""
    benchmark = BENCHMARKS[name]
    print(f"\n== {name}. PARC: {benchmark.parc}", flush=True)
    if "{data}" in benchmark.command and not data:
        print("Skipped: it needs --data.")
        return True
    script, *arguments = (word.format(data=data) for word in benchmark.command.split())
    command = [sys.executable, str(Path(__file__).with_name(script)), *arguments]
    if benchmark.has_window and not os.environ.get("DISPLAY") and shutil.which("xvfb-run"):
        command = ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24", *command]
    return subprocess.run(command).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--data", default=os.environ.get("PARC_TEST_DATA"))
    parser.add_argument("--long", action="store_true", help="also those of over five minutes")
    given = parser.parse_args()
    if unknown := set(given.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)}")
    names = given.names or [n for n, one in BENCHMARKS.items() if given.long or not one.is_long]
    print(f"float32 matmul: {matmul_rate():.0f} GFLOP/s here, {PARC_MATMUL} where PARC was timed")
    if failed := [name for name in names if not run(name, given.data)]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
