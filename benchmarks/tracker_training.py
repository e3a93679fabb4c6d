"""Samples a second of the tracker's laptop preset, with learning, trials and saving.

Usage: tracker_training.py [CLIPS, the starter library] [SAMPLES, 600000]
"""

import sys
import tempfile
from statistics import fmean

from parc_lib.storage.shipped import PRESETS
from parc_lib.tracker.training.run import Report, train_tracker
from parc_lib.tracker.training.settings import TrackerTrainingSettings


def main() -> None:
    data = sys.argv[1] if len(sys.argv) > 1 else PRESETS / "starter"
    samples = sys.argv[2] if len(sys.argv) > 2 else 600_000
    rows: list[Report] = []
    with tempfile.TemporaryDirectory() as folder:
        choices = {"dataset_file": data, "output_dir": folder, "max_samples": samples}
        train_tracker(TrackerTrainingSettings.from_config("laptop", choices), rows.append)
    if len(rows) < 2:
        sys.exit("The first iteration only warms up, so ask for more samples.")
    speed = (rows[-1]["samples"] - rows[0]["samples"]) / (rows[-1]["seconds"] - rows[0]["seconds"])
    collect, learn = (
        fmean(row[f"{part}_seconds"] for row in rows[1:]) for part in ("collect", "learn")
    )
    print(f"{speed:.0f} samples/s; {collect:.2f} s to collect and {learn:.2f} s to learn")


if __name__ == "__main__":
    main()
