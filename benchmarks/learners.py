"""PPO against SAC: `learners.py CLIPS [SECONDS for each, 1800] [LEARNER, both] [FOLDER for runs]`.

Each starts afresh from the `laptop` preset, on one thread. A row is a trial of every clip from
its first frame, and every fifth clip is held out.
"""

import sys
import tempfile
from pathlib import Path

from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.storage.run_folder import STOP
from parc_lib.tracker.training.run import Report, train_tracker
from parc_lib.tracker.training.settings import TrackerTrainingSettings

TRIAL_EVERY = {"PPO": 500_000, "SAC": 250_000}  # samples, which SAC takes longer over
FIGURES = ("seconds", "samples", "trial_success", "held_out_success", "held_out_progress")


def train(job: tuple[str, str, float, Path]) -> None:
    learner, clips, seconds, folder = job

    def on_report(row: Report) -> None:
        if "trial_success" in row:
            print(f"{learner:8}" + "".join(f"{row[name]:19.7g}" for name in FIGURES), flush=True)
        if row["seconds"] >= seconds:
            (folder / STOP).touch()

    choices = {"dataset_file": clips, "output_dir": folder, "agent.agent_name": learner}
    choices |= {"samples_per_trial": TRIAL_EVERY[learner], "threads": 1}
    train_tracker(TrackerTrainingSettings.from_config("laptop", choices), on_report)


def main(clips: str, seconds: str = "1800", learner: str = "", folder: str = "") -> None:
    print(f"{'learner':8}" + "".join(f"{name:>19}" for name in FIGURES), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        names = [learner] if learner else list(TRIAL_EVERY)
        jobs = [(name, clips, float(seconds), Path(folder or scratch, name)) for name in names]
        list(map_in_processes(train, jobs, usable_cores()))


if __name__ == "__main__":
    main(*sys.argv[1:])
