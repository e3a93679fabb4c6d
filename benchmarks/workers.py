"""Throughput of generating and recording on one worker and on several, at one thread each.

Usage: workers.py [MOTIONS [WORKERS]]. The times include starting the workers.

"In jobs" sums the jobs' own times. It grows with the workers where cores slow each other. The
rest of the workers' time goes to starting, and to waiting for the last job.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"  # before NumPy loads: a lone generator runs in this process

import json
import sys
import tempfile
import time
from pathlib import Path

from parc_lib.pipeline.kin_gen.batch import generate_motions
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.record.batch import record_motions
from parc_lib.pipeline.record.settings import RecordSettings


def run(folder: Path, motions: int, workers: int) -> dict[str, float]:
    """Seconds for each stage."""
    given = {"output_dir": folder / "clips", "num_new_motions": motions, "mdm_path.top_k": 1}
    began = time.perf_counter()
    generate_motions(KinGenSettings.from_config("laptop", given), workers)
    generated = time.perf_counter()
    some = sorted((folder / "clips").glob("*.pkl"))[: max(motions // 2, 1)]
    given = {"output_dir": folder / "recorded", "dataset_file": some}
    record_motions(RecordSettings.from_config("quick", given), workers)
    return {"kin-gen": generated - began, "record": time.perf_counter() - generated}


def seconds_in_jobs(folder: Path, stage: str) -> float:
    (metrics,) = (folder / {"kin-gen": "clips", "record": "recorded"}[stage]).rglob("*.jsonl")
    return sum(json.loads(line).get("seconds", 0) for line in metrics.read_text().splitlines())


def clips_in(folder: Path) -> dict[Path, bytes]:
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.pkl")}


def main(motions: int = 48, workers: int = 2) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch, "warm"), 1, 1)  # compiles, and fills the caches
        folders = Path(scratch, "one"), Path(scratch, "several")
        one, several = run(folders[0], motions, 1), run(folders[1], motions, workers)
        titles = "1 worker s", "in jobs", f"{workers} workers s", "in jobs", "throughput"
        print(f"{'stage':10}" + "".join(f"{title:>14}" for title in titles))
        for stage in one:
            alone, shared = (seconds_in_jobs(folder, stage) for folder in folders)
            times = "".join(f"{each:14.1f}" for each in (one[stage], alone, several[stage], shared))
            print(f"{stage:10}{times}{one[stage] / several[stage]:13.2f}×")
        first, second = map(clips_in, folders)
        print(f"{len(first)} files, {'the same' if first == second else 'DIFFERENT'} in both runs")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
