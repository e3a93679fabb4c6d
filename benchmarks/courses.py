"""How physical the best refined candidate is, and whether it ends as a recording.

python benchmarks/courses.py [--skills 45] [--paths 20] [--boxes 0] [--trackers policy,auto]
    [--seed 0]

On each terrain, 32 candidates are refined as `parc generate --refine --keep 1` does, and the best
is performed by each tracker as `parc simulate --no-retry` does. Times are processor time.
"""

import argparse
import time

import numpy as np

from parc_lib.generator.model import load_generator
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.pipeline.suite import make_trial
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.tracker.inspection import inspect
from parc_lib.tracker.perform import perform
from parc_lib.tracker.settings import SimulationSettings
from parc_lib.tracker.warm_up import warm_up_tracker


def measure(job: tuple[str, int, int, list[str]]) -> list[dict[str, float]]:
    """A row for each tracker."""
    (suite, number, seed, trackers), generator = job, load_generator()
    trial, character = make_trial(suite, number, seed), generator.character
    ranked = generate(generator, trial.terrain, trial.path, seed=seed + number)
    [(raw, best)] = refine_best(ranked, 1, character)
    refined = best.scores.measures() | {
        "raw": raw.scores.unexplained,
        "longer": best.clip.duration / raw.clip.duration,
        "passes": best.scores.is_clean(),
    }
    name = f"{number:3} {trial.kind:12}{best.scores.unexplained:5.2f} m/s² "
    return [refined | performed(best.clip, one, name) for one in trackers]


def performed(clip: Clip, tracker: str, name: str) -> dict[str, float]:
    character, how = character_of(clip), SimulationSettings(tracker=tracker, retry=False)
    warm_up_tracker(character, how)
    began = time.process_time()
    recording = perform(clip, character, how, threads=1)
    outcome = recording.outcome
    rate = (time.process_time() - began) / clip.duration
    figures = f"{outcome.mean_error:7.3f} m{rate:6.1f} s/s"
    print(f"{name}{tracker:7}{figures}  {outcome.cause}", flush=True)
    return {
        "success": outcome.success,
        "error": outcome.mean_error,
        "rate": rate,
        "recording passes": recording.passes,
        "recorded depth": recording.clip.scores["max_depth"],
        "recorded slide": recording.clip.scores["foot_slide"],
        "saturated": inspect(recording, character).saturation().any_motor,
    }


def refinement_summary(rows: list[dict[str, float]]) -> str:
    of = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return (
        f"{of['passes'].sum()} pass, {of['longer'].mean():.2f} times as long.\n"
        f"  Unexplained: raw {of['raw'].mean():.2f}, refined {of['unexplained'].mean():.3f}, "
        f"at most {of['unexplained'].max():.3f} m/s².\n"
        f"  Depth: mean {of['max_depth'].mean():.3f}, at most {of['max_depth'].max():.3f} m. "
        f"Slide: mean {of['foot_slide'].mean():.3f}, at most {of['foot_slide'].max():.3f} m/s."
    )


def tracking_summary(rows: list[dict[str, float]]) -> str:
    if not (done := [row for row in rows if row["success"]]):
        return f"0 of {len(rows)} completed."
    of = {name: np.array([row[name] for row in done]) for name in done[0]}
    depth, slide = of["recorded depth"], of["recorded slide"]
    return (
        f"{len(done)} of {len(rows)} completed, with {of['error'].mean():.3f} m of error; median "
        f"{np.median([row['rate'] for row in rows]):.2f} s per second of motion.\n"
        f"  Of those, {of['recording passes'].sum()} pass. Depth: mean {depth.mean():.4f}, at "
        f"most {depth.max():.4f} m. Slide: mean {slide.mean():.3f}, at most {slide.max():.3f} m/s. "
        f"A motor saturates in {of['saturated'].mean():.0%} of frames."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    suites = {"skills": 45, "paths": 20, "boxes": 0}
    for name, default in (suites | {"trackers": "policy,auto", "seed": 0}).items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    given = parser.parse_args()
    trackers = given.trackers.split(",")
    jobs = [(one, n, given.seed, trackers) for one in suites for n in range(getattr(given, one))]
    results = list(map_in_processes(measure, jobs, usable_cores()))
    for k, tracker in enumerate(trackers):
        for suite in [*suites, "all"]:
            pairs = zip(jobs, results, strict=True)
            if rows := [rows[k] for job, rows in pairs if suite in (job[0], "all")]:
                print(f"{tracker}, {suite}: {refinement_summary(rows)}\n  {tracking_summary(rows)}")


if __name__ == "__main__":
    main()
