"""Try every clip now and then, and keep the best policy with a few of its recordings."""

import json
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from parc_lib.character.rotations import Array
from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import save_clip
from parc_lib.physics.stored import to_clip
from parc_lib.storage.whole import write_text_whole
from parc_lib.tracker.checkpoint import BEST, load_checkpoint, save_checkpoint
from parc_lib.tracker.perform import perform
from parc_lib.tracker.settings import SimulationSettings
from parc_lib.tracker.task.trial import Trial, run_trial
from parc_lib.tracker.training.trainee import Trainee

PARC_MODEL = "model.pt"  # where PARC's stage 4 looks
ROLLOUTS = "rollouts"
_ERROR_COST = 0.1  # for each metre: it only decides between policies that get equally far


class Trials:
    def __init__(self, trainee: Trainee, threads: int) -> None:
        self._trainee, self._threads = trainee, threads
        self._folder, self._character = trainee.settings.output_dir, trainee.task.motions.character
        clips = trainee.clips
        self._judged_on = sorted(clips.keys[k][:12] for k in np.flatnonzero(~clips.held_out))
        self._best = -np.inf
        with suppress(InputError):
            best = load_checkpoint(self._folder / BEST, self._character).run or {}
            if best.get("judged_on") == self._judged_on:  # a score on other clips says nothing
                self._best = best["score"]

    def hold(self, on_step: Callable[[], None]) -> dict[str, float]:
        """The figures for the metrics. Held-out clips have no say in which policy is best."""
        trainee, held_out = self._trainee, self._trainee.clips.held_out

        def act(observations: Array) -> Array:
            on_step()
            return trainee.learner.actor.act(observations)

        trial = run_trial(trainee.task.controller, act, self._threads, trainee.task.warp_device)
        self._write_clips(trial)
        score = (trial.success + trial.progress - _ERROR_COST * trial.error)[~held_out].mean()
        if score > self._best:
            self._keep_best(float(score))
        return {
            f"{group}_{name}": float(getattr(trial, name)[chosen].mean())
            for group, chosen in (("trial", ~held_out), ("held_out", held_out))
            for name in ("success", "progress", "error")
            if chosen.any()
        }

    def _write_clips(self, trial: Trial) -> None:
        trainee = self._trainee
        rows = [
            {
                "name": entry.file.stem,
                "class": entry.motion_class,
                "held_out": bool(trainee.clips.held_out[k]),
                "success": bool(trial.success[k]),
                "progress": float(trial.progress[k]),
                "error": float(trial.error[k]),
                "failure_rate": float(trainee.task.starts.failure_rates[k]),
                "file": str(entry.file.absolute()),
            }
            for k, entry in enumerate(trainee.clips.entries)
        ]
        text = json.dumps({"samples": trainee.samples, "clips": rows}, indent=1)
        write_text_whole(self._folder / "clips.json", text)

    def _keep_best(self, score: float) -> None:
        trainee, self._best = self._trainee, score
        weights = trainee.learner.weights()
        best = trainee.checkpoint(weights, score=score, judged_on=self._judged_on)
        for name in (PARC_MODEL, BEST):
            save_checkpoint(best, self._character, self._folder / name, half=True)
        self._record_samples()

    def _record_samples(self) -> None:
        """The likeliest clip, and the first that is held out."""
        clips, physics = self._trainee.clips, dict(self._trainee.settings.physics)
        how = SimulationSettings(
            tracker="policy", policy=self._folder / BEST, retry=False, **physics
        )
        for k in (clips.weights.argmax(), *np.flatnonzero(clips.held_out)[:1]):
            try:
                recording = perform(clips.clips[k], self._character, how, threads=1)
            except ParcError:  # it diverged at once, which the trial has counted as a failure
                continue
            name = f"{clips.entries[k].file.stem}.npz"
            save_clip(to_clip(recording), self._folder / ROLLOUTS / name)
