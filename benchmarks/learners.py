"""PPO against SAC for the same wall time, on one clip and three seeds, with the laptop preset.

Usage: learners.py [SECONDS for each run, 120] [CLIP, a starter clip]
"""

import sys
import tempfile
from pathlib import Path
from statistics import fmean, stdev

from parc_lib.storage.run_folder import STOP
from parc_lib.storage.shipped import PRESETS
from parc_lib.tracker.training.run import Report, train_tracker
from parc_lib.tracker.training.settings import TrackerTrainingSettings

FIGURES = ("samples", "return", "episode_length", "trial_progress", "trial_error")


def train_for(seconds: float, clip: Path, agent: str, seed: int) -> Report:
    """The latest value of each figure."""
    latest: Report = {}
    with tempfile.TemporaryDirectory() as folder:

        def on_report(row: Report) -> None:
            if not latest or row["seconds"] <= seconds:  # a slow iteration earns no extra time
                latest.update(row)
            if row["seconds"] >= seconds:
                Path(folder, STOP).touch()

        choices = {"dataset_file": clip, "output_dir": folder, "seed": seed}
        choices |= {"agent.agent_name": agent, "samples_per_trial": 30_000}
        train_tracker(TrackerTrainingSettings.from_config("laptop", choices), on_report)
    return latest


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 120.0
    clip = Path(sys.argv[2]) if len(sys.argv) > 2 else PRESETS / "starter" / "slalom.npz"
    train_for(0, clip, "PPO", 0)  # so that no run pays for compiling
    print(f"{clip.name}, {seconds:g} s a run: mean ± deviation, then each seed")
    for agent in ("PPO", "SAC"):
        runs = [train_for(seconds, clip, agent, seed) for seed in range(3)]
        for figure in FIGURES:
            values = [run[figure] for run in runs]
            each = " ".join(f"{value:.3g}" for value in values)
            print(
                f"{agent} {figure:15}{fmean(values):.3g} ± {stdev(values):.2g}  ({each})",
                flush=True,
            )


if __name__ == "__main__":
    main()
