"""How a tracker performs the held-out clips of the shipped policy's set, from their first frames.

python benchmarks/held_out.py SET TRACKER [CLASS...]

`scripts/make_tracker_data.py` makes the set. Times are processor time.
"""

import sys
from pathlib import Path

from courses import performed, tracking_summary

from parc_lib.dataset.listing import list_dataset
from parc_lib.formats.files import load_clip
from parc_lib.motion.clip import HELD_OUT
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores


def measure(job: tuple[Path, str]) -> dict[str, float]:
    file, tracker = job
    return performed(load_clip(file), tracker, f"{file.stem:28}")


def main() -> None:
    folder, tracker, *classes = sys.argv[1:]
    entries = [
        entry
        for entry in list_dataset([Path(folder, "dataset.yaml")])
        if not classes or entry.motion_class in classes
        if load_clip(entry.file).origin.settings.get(HELD_OUT)
    ]
    jobs, by_class = [(entry.file, tracker) for entry in entries], dict[str, list]()
    everything = list(map_in_processes(measure, jobs, usable_cores()))
    for entry, row in zip(entries, everything, strict=True):
        by_class.setdefault(entry.motion_class, []).append(row)
    for name, rows in (by_class | {"all": everything}).items():
        print(f"{name}: {tracking_summary(rows)}")


if __name__ == "__main__":
    main()
