"""What the loop's first generator can do, as clips that each of its trainings keeps up.

New courses call for few of its moves. Without these, one training loses the others.
"""

import math
import shutil
from contextlib import closing
from pathlib import Path

from parc_lib.character.mjcf import character_in
from parc_lib.dataset.listing import list_dataset
from parc_lib.generator.model import load_generator
from parc_lib.generator.settings import TrainingSettings
from parc_lib.pipeline.loop.iteration import Iteration
from parc_lib.pipeline.loop.layout import IterationFolder
from parc_lib.pipeline.rehearsal import (
    GETTING_UP,
    REHEARSAL,
    TRAVELS,
    Rehearsal,
    rehearse_course,
    rehearse_travel,
)
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.training.checkpoints import LATEST

_MOVES, _TRAVEL, _RISING = "rehearsed_moves", "rehearsed_travel", "rehearsed_rising"
_SHARES = {_MOVES: 0.8, _TRAVEL: 0.15, _RISING: 0.05}
_AIMS = {_TRAVEL: ("velocity", "facing"), _RISING: ()}


def with_rehearsal(settings: TrainingSettings, iteration: Iteration) -> TrainingSettings:
    """The rehearsed classes together weigh as much as all the others."""
    loop, start = iteration.settings, IterationFolder(iteration.folder.loop, 0)
    folder = start.path / REHEARSAL
    if not loop.rehearsal or loop.from_scratch:
        return settings
    has_begun = (settings.output_dir / LATEST).exists()  # and cannot go on with other clips
    if not folder.exists() and not has_begun:
        _rehearse(iteration, start.generator, settings.char_file, folder)
    if not any(folder.glob("*/*.npz")):
        return settings
    entries = list_dataset(settings.motion_lib_file)
    own = [(one.motion_class, one.weight) for one in entries if one.weight is not None]
    own += [(name, 1.0) for name in {one.motion_class for one in entries if one.weight is None}]
    total = math.fsum(weight * settings.class_weights.get(name, 1) for name, weight in own)
    return settings.changed(
        motion_lib_file=[*settings.motion_lib_file, folder],
        class_weights={name: total * share for name, share in _SHARES.items()}
        | settings.class_weights,
        aims_by_class=_AIMS | settings.aims_by_class,
    )


def _rehearse(iteration: Iteration, model: Path, character: Path | None, folder: Path) -> None:
    loop, known = iteration.settings, load_generator(model, character=character_in(character))
    if not known.repertoire.fits:
        return
    draft = folder.with_name(f".{folder.name}")
    shutil.rmtree(draft, ignore_errors=True)
    courses = [(number, _MOVES) for number in range(loop.rehearsal)]
    travels = [(n, _RISING if n in GETTING_UP else _TRAVEL) for n in range(TRAVELS)]
    workers = loop.workers or usable_cores()
    for rehearse, wanted in (
        (rehearse_course, courses),
        (rehearse_travel, travels * known.settings.use_aims),
    ):
        jobs = [
            Rehearsal(model, number, loop.seed, draft / name, character) for number, name in wanted
        ]
        with closing(map_in_processes(rehearse, jobs, workers, iteration.leave_if_called)) as done:
            for count, _ in enumerate(done, 1):
                iteration.report(0, f"rehearsing, {count} of {len(jobs)}")
    draft.mkdir(exist_ok=True)
    draft.rename(folder)
