"""How physical the best refined candidate is, and whether it ends as a recording.

python benchmarks/courses.py [--skills 45] [--boxes 20] [--tracker search] [--seed 0]

On each terrain, 32 candidates are refined as `parc generate --refine --keep 1` does, and the best
is performed as `parc simulate --no-retry` does. Times are processor time.
"""

import argparse
import time

import numpy as np

from parc_lib.generator.model import load_generator
from parc_lib.pipeline.suite import make_trial
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.tracker.inspection import inspect
from parc_lib.tracker.perform import perform
from parc_lib.tracker.settings import SimulationSettings


def measure(job: tuple[str, int, int, str]) -> dict[str, float]:
    (suite, number, seed, tracker), generator = job, load_generator()
    trial, character = make_trial(suite, number, seed), generator.character
    ranked = generate(generator, trial.terrain, trial.path, seed=seed + number)
    [(raw, best)] = refine_best(ranked, 1, character)
    began, how = time.process_time(), SimulationSettings(tracker=tracker, retry=False)
    recording = perform(best.clip, character, how, threads=1)
    outcome = recording.outcome
    rate = (time.process_time() - began) / best.clip.duration
    notes = "; ".join([*best.scores.faults().values(), outcome.cause])
    print(
        f"{number:3} {trial.kind:12}{best.scores.unexplained:5.2f} m/s²"
        f"{outcome.mean_error:7.3f} m{rate:6.1f} s/s  {notes}",
        flush=True,
    )
    return best.scores.measures() | {
        "raw": raw.scores.unexplained,
        "longer": best.clip.duration / raw.clip.duration,
        "passes": best.scores.is_clean(),
        "success": outcome.success,
        "error": outcome.mean_error,
        "rate": rate,
        "recording passes": recording.passes,
        "recorded depth": recording.clip.scores["max_depth"],
        "recorded slide": recording.clip.scores["foot_slide"],
        "saturated": inspect(recording, character).saturation().any_motor,
    }


def summary(rows: list[dict[str, float]]) -> str:
    of = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    depth, slide = of["recorded depth"], of["recorded slide"]
    return (
        f"{len(rows)} clips; {of['passes'].sum()} pass, {of['longer'].mean():.2f} times as long.\n"
        f"  Unexplained: raw {of['raw'].mean():.2f}, refined {of['unexplained'].mean():.3f}, "
        f"at most {of['unexplained'].max():.3f} m/s².\n"
        f"  Depth: mean {of['max_depth'].mean():.3f}, at most {of['max_depth'].max():.3f} m. "
        f"Slide: mean {of['foot_slide'].mean():.3f}, at most {of['foot_slide'].max():.3f} m/s.\n"
        f"  {of['success'].sum()} completed, with {of['error'][of['success']].mean():.3f} m of "
        f"error; median {np.median(of['rate']):.1f} s per second of motion.\n"
        f"  Recordings: {of['recording passes'].sum()} pass. Depth: mean {depth.mean():.4f}, at "
        f"most {depth.max():.4f} m. Slide: mean {slide.mean():.3f}, at most {slide.max():.3f} m/s. "
        f"A motor saturates in {of['saturated'].mean():.0%} of frames."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"skills": 45, "boxes": 20, "tracker": "search", "seed": 0}.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    given, everything = parser.parse_args(), []
    for suite, count in (("skills", given.skills), ("boxes", given.boxes)):
        jobs = [(suite, number, given.seed, given.tracker) for number in range(count)]
        if rows := list(map_in_processes(measure, jobs, usable_cores())):
            print(f"{suite}: {summary(rows)}")
        everything += rows
    print(f"both: {summary(everything)}")


if __name__ == "__main__":
    main()
