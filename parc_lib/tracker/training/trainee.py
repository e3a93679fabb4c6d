"""A learner with its task and clips: all that a checkpoint of a run holds."""

import copy
import logging
from dataclasses import dataclass
from typing import Any

import torch

from parc_lib.tracker.checkpoint import Checkpoint, save_checkpoint
from parc_lib.tracker.learning.learner import Learner, set_apart
from parc_lib.tracker.task.tracking import TrackingTask
from parc_lib.tracker.training.clips import TrainingClips
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from parc_lib.training.checkpoints import LATEST

_log = logging.getLogger(__name__)
_COUNTERS = ("step", "samples", "seconds", "next_trial")
_LEAST_PACE = 0.03


@dataclass(eq=False)
class Trainee:
    settings: TrackerTrainingSettings
    clips: TrainingClips
    task: TrackingTask
    learner: Learner
    # These count this run alone, over all its resumes.
    step: int = 0
    samples: int = 0
    seconds: float = 0.0
    next_trial: int = 0  # in samples

    @property
    def is_finished(self) -> bool:
        return self.samples >= self.settings.max_samples

    def iterate(self) -> dict[str, float]:
        """One iteration, or none: the learner is rolled back if anything is raised."""
        learner, settings = self.learner, self.settings
        left, share = 1 - self.samples / settings.max_samples, settings.lr_decay_share
        learner.pace = max(left / share, _LEAST_PACE) if left < share else 1.0
        before = copy.deepcopy(learner.state())
        try:
            figures = learner.iterate()
        except BaseException:
            learner.restore(before)
            raise
        self.step += 1
        self.samples += learner.samples - before["samples"]
        return figures

    def checkpoint(self, learner: dict[str, Any], **run: Any) -> Checkpoint:
        run["learning_rate"] = self.learner.learning_rate
        return Checkpoint(self.settings.env, self.settings.agent, learner, run)

    def save(self) -> None:
        starts = self.task.starts
        failures = {
            key: (float(starts.failure_rates[clip]), torch.tensor(starts.failures_of(clip)))
            for clip, key in enumerate(self.clips.keys)
        }
        checkpoint = self.checkpoint(
            self.learner.state(),
            counters={name: getattr(self, name) for name in _COUNTERS},
            failures=failures,
            random=self.task.rng.bit_generator.state,
            memory=self.learner.memory(),
        )
        save_checkpoint(checkpoint, self.task.motions.character, self.settings.output_dir / LATEST)

    def go_on_from(self, earlier: Checkpoint, is_resumed: bool) -> None:
        """Take over whatever still applies. Episodes start afresh."""
        run, starts = earlier.run or {}, self.task.starts
        self.learner.restore(self._usable(earlier))
        theirs, ours = earlier.agent, self.settings.agent
        if "learning_rate" in run and theirs.optimizer.type == ours.optimizer.type:
            # Starting again from the config's rate would jolt the policy, but an edit should count.
            edit = ours.optimizer.learning_rate / theirs.optimizer.learning_rate
            self.learner.learning_rate = run["learning_rate"] * edit
        for clip, key in enumerate(self.clips.keys):
            if key in run.get("failures", ()):
                rate, places = run["failures"][key]
                starts.recall(clip, rate, places.numpy())
        if is_resumed and "counters" in run:
            vars(self).update({name: run["counters"][name] for name in _COUNTERS})
            self.task.rng.bit_generator.state = run["random"]
            set_apart(self.task.rng, self.learner.ranks)
            self.learner.recall(run["memory"])
        self.learner.restart_episodes()

    def _usable(self, earlier: Checkpoint) -> dict[str, Any]:
        theirs, ours, state = earlier.agent, self.settings.agent, dict(earlier.learner)
        same_values = theirs.agent_name == ours.agent_name
        same_values &= (theirs.optimizer.type == "SGD") == (ours.optimizer.type == "SGD")
        if not same_values:
            state.pop("critic", None)
        if "critic" not in state:
            _log.warning("The checkpoint has no critic for this learner, so a new one starts.")
        same_steps = theirs.optimizer.type == ours.optimizer.type
        same_steps &= theirs.model.actor_std_type == ours.model.actor_std_type
        if not (same_values and same_steps):
            state.pop("optimisers", None)
        return state
