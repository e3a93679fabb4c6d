"""Make one motion id's files. They depend only on the settings and the id."""

import time
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np

from parc_lib.character.mjcf import character_in
from parc_lib.character.skeleton import Character
from parc_lib.dataset.coverage import with_masks_and_bounds
from parc_lib.formats.files import save_clip
from parc_lib.generator.model import MotionGenerator, load_generator
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import mirror
from parc_lib.motion.hesitation import remove_hesitation
from parc_lib.motion.scores import score_clip
from parc_lib.motion.verdict import Scores
from parc_lib.pipeline.kin_gen.layout import ClipFiles, clip_files, terrain_file
from parc_lib.pipeline.kin_gen.reuse import batch_inputs
from parc_lib.pipeline.kin_gen.selection import Losses, best_candidates, check_generator
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.kin_gen.tasks import Sources, Task, draw_tasks
from parc_lib.pipeline.stamps import stamped
from parc_lib.storage.fingerprints import fingerprint_of
from parc_lib.storage.whole import write_text_whole
from parc_lib.synthesis.refinement.refine import refine

_CROP_MARGIN = 1.2  # m


@dataclass
class Outcome:
    motion_id: int
    made: bool = False
    attempts: int = 0
    seconds: float = 0.0
    failures: Counter[str] = field(default_factory=Counter)  # counts, by what went wrong
    scores: list[Scores] = field(default_factory=list)  # of the finished clips, by rank


def load_models(settings: KinGenSettings) -> tuple[Character, MotionGenerator | None]:
    """There is no generator with `only_gen`."""
    character = character_in(settings.opt.char_model)
    if settings.only_gen:
        return character, None
    file, device = settings.mdm_model_path, settings.generator_device
    generator = load_generator(file, device, character, settings.use_ema)
    check_generator(generator, settings)
    return character, generator


def make_motion(
    settings: KinGenSettings,
    motion_id: int,
    character: Character,
    generator: MotionGenerator | None,
    sources: Sources | None = None,
    stamp: str | None = None,
) -> Outcome:
    """Try terrains until `top_k` candidates pass on one, and write those.

    `stamp` is the fingerprint of the inputs, where a batch has worked it out already.
    """
    stamp = stamp or fingerprint_of(batch_inputs(settings, sources))
    outcome, started = Outcome(motion_id), time.perf_counter()
    terrain_rng, motion_rng = np.random.default_rng([settings.seed, motion_id]).spawn(2)
    tasks = draw_tasks(settings, motion_id, terrain_rng, outcome.failures, sources)
    for task in islice(tasks, settings.max_attempts):
        outcome.attempts += 1
        if generator is None:
            standing = stamped(_standing_at_start(task, character), stamp)
            save_clip(standing, terrain_file(settings, motion_id))
            outcome.made = True
            break
        seed = int(motion_rng.integers(2**31))
        best = best_candidates(generator, task, settings, seed, outcome.failures)
        if len(best) == settings.mdm_path.top_k:
            outcome.made = True
            for candidate, files in zip(best, clip_files(settings, motion_id), strict=True):
                clip = stamped(candidate.clip, stamp)
                outcome.scores.append(finish_clip(clip, task, character, settings, files))
            break
    outcome.seconds = time.perf_counter() - started
    return outcome


def finish_clip(
    generated: Clip, task: Task, character: Character, settings: KinGenSettings, files: ClipFiles
) -> Scores:
    """Remove hesitation, refine and mirror, and write every version with its log."""
    terrain = task.terrain
    if task.offset is None:
        terrain = terrain.crop_around(np.concatenate([generated.root_pos, task.path]), _CROP_MARGIN)
    clip, log = replace(generated, terrain=terrain), []

    def write(version: Clip, file: Path, offset: np.ndarray | None) -> Scores:
        scores = score_clip(version, character)
        losses = Losses.of(scores, settings)
        extras = {"loss": losses.total} | ({} if offset is None else {"min_point_offset": offset})
        version = replace(version, scores=scores.as_dict(), extras=extras)
        save_clip(with_masks_and_bounds(version, character), file)
        return scores

    if files.raw:
        log += _log_lines("raw", clip, write(clip, files.raw, task.offset), settings)
        if settings.remove_hesitation:  # first, since a cut would undo refinement's physics
            clip = remove_hesitation(clip, character)
        clip = refine(clip, character, settings.opt.refinement())
    scores = write(clip, files.clip, task.offset)
    log += _log_lines("final", clip, scores, settings)
    write_text_whole(files.log, "\n".join(log))
    if settings.mirror:  # last, since its presence says that the rest is there
        offset = None if task.offset is None else task.offset * np.array([1, -1], np.float32)
        write(mirror(clip, character), files.flipped, offset)
    return scores


def _log_lines(title: str, clip: Clip, scores: Scores, settings: KinGenSettings) -> list[str]:
    losses = {f"{name}_loss": loss for name, loss in asdict(Losses.of(scores, settings)).items()}
    numbers = {"frames": clip.num_frames, "seed": clip.origin.seed}
    lines = [f"  {name}: {value}" for name, value in numbers.items()]
    lines += [f"  {name}: {value:.4f}" for name, value in (losses | scores.measures()).items()]
    return [f"{title}:", *lines, f"  faults: {'; '.join(scores.faults().values()) or 'none'}", ""]


def _standing_at_start(task: Task, character: Character) -> Clip:
    """One frame, since only a clip's file has room for a path."""
    clip = Clip.unposed(
        character,
        task.path[:1] + np.array([0, 0, character.standing_height]),
        terrain=task.terrain,
        path=task.path,
        extras={} if task.offset is None else {"min_point_offset": task.offset},
    )
    return replace(clip, character=character.name)
