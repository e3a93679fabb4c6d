"""An iteration's row of the paper's table. Each terrain's figures are kept once measured."""

import hashlib
import json
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from parc_lib.character.mjcf import character_in
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.model import MotionGenerator, load_generator
from parc_lib.motion.clip import Clip
from parc_lib.motion.scores import score_clip
from parc_lib.pipeline.evaluation import summarise
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.loop.iteration import Iteration, Result
from parc_lib.pipeline.loop.settings import EvaluationSettings
from parc_lib.pipeline.loop.state import COLUMNS
from parc_lib.pipeline.suite import make_trial
from parc_lib.pipeline.workers import map_jobs
from parc_lib.storage.machine import usable_cores
from parc_lib.storage.plain_weights import name_of
from parc_lib.storage.whole import write_text_whole
from parc_lib.synthesis.candidates import Candidate
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.tracker.perform import perform, prepare
from parc_lib.tracker.policy import Policy
from parc_lib.tracker.settings import SimulationSettings
from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.task.trial import run_trial

_CROP_MARGIN = 2.0  # m, as in `perform`


@dataclass(frozen=True)
class _Job:
    settings: EvaluationSettings
    generator: Path
    policy: Path | None  # None measures the generator's motions instead
    character: Path | None
    device: str
    folder: Path
    number: int = 0  # of the terrain

    @property
    def file(self) -> Path:
        return self.folder / f"terrain_{self.number}.json"


def evaluate(iteration: Iteration) -> Result:
    loop, jobs = iteration.settings, _jobs(iteration)
    pending = [job for job in jobs if not job.file.exists()]
    workers = loop.workers or (usable_cores() if jobs[0].device == "cpu" else 1)
    shared, call = iteration.folder.loop, iteration.leave_if_called
    results = map_jobs(_measure, pending, workers, loop.scheduler, shared, call, in_order=False)
    with closing(results):
        for done, _ in enumerate(results, len(jobs) - len(pending) + 1):
            iteration.report(done / len(jobs), f"{done} of {len(jobs)} measurements")
    rows = [json.loads(job.file.read_bytes()) for job in jobs]
    keys = dict.fromkeys(key for row in rows for key in row if key != "clips")
    means = {key: fmean(row[key] for row in rows if key in row) for key in keys}
    counts = {
        "terrains": loop.evaluation.terrains,
        "clips": sum(row.get("clips", 0) for row in rows),
        "tracked": sum(job.policy is not None for job in jobs),
    }
    told = {"tpl", "success"} & set(means)
    note = ", ".join(f"{one.title} {one.text(means)}" for one in COLUMNS if one.key in told)
    return counts | means | {"note": note}


def _jobs(iteration: Iteration) -> list[_Job]:
    settings, folder = iteration.settings.evaluation, iteration.folder
    kin_gen = iteration.settings.stage_settings(KinGenSettings)
    character, device = kin_gen.opt.char_model, kin_gen.generator_device
    tracked = settings.terrains if settings.tracked is None else settings.tracked

    def on_terrains(count: int, name: str, policy: Path | None, *keys: str) -> list[_Job]:
        """In a folder that is named for all that decides the figures."""
        inputs = [name_of(model) for model in (folder.generator, policy) if model]
        inputs += [str(getattr(settings, key)) for key in ("suite", "candidates", "seed", *keys)]
        place = f"{name}_{hashlib.sha256(' '.join(inputs).encode()).hexdigest()[:8]}"
        absolute = character and character.absolute()
        job = _Job(
            settings, folder.generator, policy, absolute, device, folder.of("evaluate") / place
        )
        return [replace(job, number=number) for number in range(count)]

    return [
        *on_terrains(
            min(tracked, settings.terrains), "tracker", folder.policy, "error_starts", "search"
        ),
        *on_terrains(settings.terrains, "generator", None, "prune"),
    ]


def _measure(job: _Job) -> None:
    generator = load_generator(job.generator, job.device, character_in(job.character))
    if job.policy is None:
        scores = [one.scores for one in _candidates(job, generator, job.settings.prune)]
        row = summarise(scores)
    else:
        # The motion that `parc generate --refine` ranks first, as it reads back from its file.
        [(_, best)] = refine_best(_candidates(job, generator, prune=True), 1, generator.character)
        save_clip(best.clip, file := job.file.with_suffix(".npz"))
        row = _tracking(job, load_clip(file))
    write_text_whole(job.file, json.dumps(row))


def _candidates(job: _Job, generator: MotionGenerator, prune: bool) -> list[Candidate]:
    """Seeded as in `parc eval`."""
    settings = job.settings
    trial = make_trial(settings.suite, job.number, settings.seed)
    how = GenerationSettings(candidates=settings.candidates, prune=prune)
    return generate(generator, trial.terrain, trial.path, how, settings.seed + job.number)


def _tracking(job: _Job, clip: Clip) -> dict[str, Any]:
    character, how = character_in(job.character), SimulationSettings(policy=job.policy, retry=False)

    def succeeds(settings: SimulationSettings) -> bool:
        return bool(perform(clip, character, settings, threads=1).summary()["success"])

    row = {
        "refined_clean_share": bool(score_clip(clip, character).is_clean()),
        "success": succeeds(how.changed(tracker="policy")),
        "joint_error": _joint_error(job, prepare(clip, character), how),
    }
    return row | ({"search_success": succeeds(how)} if job.settings.search else {})


def _joint_error(job: _Job, clip: Clip, how: SimulationSettings) -> float:
    """The mean over episodes, each from a random frame until it fails or the clip ends."""
    assert clip.terrain is not None
    character = character_in(job.character)
    policy = Policy(character, job.policy)
    clip = replace(clip, terrain=clip.terrain.crop_around(clip.root_pos, _CROP_MARGIN))
    rng = np.random.default_rng([job.settings.seed, job.number])
    drawn = rng.integers(clip.num_frames - 1, size=job.settings.error_starts)
    firsts, repeats = np.unique(drawn, return_counts=True)  # the policy is deterministic
    controller = policy.controller(Motions([clip], character, how.physics))
    errors = run_trial(controller, policy.act, threads=1, starts=firsts).error
    return float(np.average(errors, weights=repeats))
