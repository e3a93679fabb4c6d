"""Generate candidates for a task, and keep those that pass PARC's thresholds."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from parc_lib.errors import InputError
from parc_lib.generator.model import MotionGenerator
from parc_lib.motion.verdict import Scores
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.kin_gen.tasks import Task
from parc_lib.synthesis.candidates import Candidate
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.ranking import RankingWeights
from parc_lib.synthesis.settings import GenerationSettings

_UNFINISHED = 100.0  # added to the loss of a candidate that does not reach the goal
_LOOK_AHEAD_RANGE = 0.2, 10.0  # m


@dataclass(frozen=True)
class Losses:
    """PARC's weighted scores."""

    penetration: float
    contact: float
    total: float

    @classmethod
    def of(cls, scores: Scores, settings: KinGenSettings) -> "Losses":
        penetration = settings.mdm_path.w_pen * scores.penetration
        contact = settings.mdm_path.w_contact * scores.contact
        return cls(penetration, contact, penetration + contact + _UNFINISHED * (not scores.reached))


def reason_to_reject(scores: Scores, settings: KinGenSettings) -> str | None:
    losses = Losses.of(scores, settings)
    if losses.total >= settings.max_total_loss and not scores.reached:
        return "candidates did not reach the goal"
    for key, loss in (
        ("max_pen_loss", losses.penetration),
        ("max_contact_loss", losses.contact),
        ("max_total_loss", losses.total),
    ):
        if loss >= getattr(settings, key):
            return f"candidates were over {key} ({getattr(settings, key):g})"
    return None


def check_generator(generator: MotionGenerator, settings: KinGenSettings) -> None:
    model = generator.settings
    most = model.window_frames - model.num_prev_states - 2
    if settings.mdm_path.rewind_num_frames > most:
        raise InputError(f"mdm_path.rewind_num_frames: {generator.name} allows at most {most}.")


def generation_settings(
    settings: KinGenSettings, generator: MotionGenerator, cell_size: float
) -> GenerationSettings:
    following = settings.mdm_path
    values = {
        "candidates": following.mdm_batch_size,
        "effort": following.effort,
        "prune": following.prune,
        "plant_feet": following.plant_feet,
        "max_seconds": following.max_motion_length,
        "rewind_frames": following.rewind_num_frames,
        "random_heading": settings.first_heading_mode == "random",
    }
    if following.next_node_lookahead:
        metres = following.next_node_lookahead * cell_size
        values["look_ahead"] = float(np.clip(metres, *_LOOK_AHEAD_RANGE))
    if sampling := settings.mdm_gen:
        values["blend"] = sampling.cfg_scale * sampling.use_cfg
    return GenerationSettings.parse(values, "mdm_path")


def best_candidates(
    generator: MotionGenerator,
    task: Task,
    settings: KinGenSettings,
    seed: int,
    failures: Counter[str],
) -> list[Candidate]:
    """Up to `top_k` that pass, best first. `failures` counts the rejected ones, by the reason."""
    following = settings.mdm_path
    ranked = generate(
        generator,
        task.terrain,
        task.path,
        generation_settings(settings, generator, task.terrain.cell_size),
        seed,
        RankingWeights(penetration=following.w_pen, contact=following.w_contact),
        sampling=settings.mdm_gen,
    )
    reasons = [reason_to_reject(candidate.scores, settings) for candidate in ranked]
    failures.update(filter(None, reasons))
    passed = [candidate for candidate, reason in zip(ranked, reasons, strict=True) if not reason]
    return passed[: following.top_k]
