"""The dataset that teaches a generator a move: courses around it, and a rehearsal of the rest."""

from collections.abc import Callable
from pathlib import Path

from parc_lib.compose.settings import ComposeSettings
from parc_lib.compose.takes import sort_take
from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.checkpoint_folder import find_checkpoint
from parc_lib.generator.model import load_generator
from parc_lib.generator.settings import TrainingSettings
from parc_lib.pipeline.compose import compose_dataset
from parc_lib.pipeline.rehearsal import (
    REHEARSAL,
    TRAVELS,
    Rehearsal,
    rehearse_course,
    rehearse_travel,
)
from parc_lib.pipeline.workers import map_in_processes
from parc_lib.storage.machine import usable_cores
from parc_lib.storage.progress import Progress
from parc_lib.storage.whole import write_text_whole

_COURSES_A_MINUTE = 8  # rehearsed, for each minute that is composed


def make_lessons(settings: TrainingSettings, on_progress: Progress | None) -> Path:
    """In the run's folder. A run that is resumed finds them there."""
    assert settings.input_model_path is not None
    lessons, takes = settings.output_dir / "lessons", settings.output_dir / "takes"
    if (done := lessons / ".complete").exists():
        return lessons
    source, name, workers = (
        find_checkpoint(settings.input_model_path),
        settings.teach,
        usable_cores(),
    )
    model = load_generator(source)
    if not (model.settings.use_direction and model.settings.use_aims):
        raise InputError(
            f"The generator {model.name} knows no moves by name. Teach the shipped one."
        )
    for number, entry in enumerate(list_dataset(settings.motion_lib_file)):
        clip = load_clip(entry.file, model.character)
        try:
            passages = sort_take(clip, model.character, entry.file.name, name).passages
        except InputError as error:
            raise InputError(f"{entry.file}: {error}") from error
        if not any(passage.name == name for passage in passages):
            raise InputError(f"{entry.file} must begin and end upright, within 5 s of each other.")
        save_clip(clip, takes / name / f"{number}.npz")

    def during(start: float, end: float) -> Progress:
        report = on_progress or (lambda *_: None)
        return lambda share, note: report(start + share * (end - start), note)

    def rehearse(
        job: Callable[[Rehearsal], None], count: int, folder: Path, report: Progress
    ) -> None:
        jobs = [Rehearsal(source, number, settings.seed, folder) for number in range(count)]
        for finished, _ in enumerate(map_in_processes(job, jobs, workers), 1):
            report(finished / count, "rehearsing")

    rehearse(rehearse_travel, TRAVELS, takes / "_", during(0, 0.1))
    composing = ComposeSettings(
        minutes=settings.teach_minutes,
        seed=settings.seed,
        names=(name,),
        only_named=True,
        held_out_share=0,
    )
    if name not in compose_dataset([takes], lessons, composing, workers, during(0.1, 0.55)).moves:
        raise ParcError(
            f"No course with {name} obeyed physics. See what `parc refine` makes of the clips."
        )
    courses = round(_COURSES_A_MINUTE * settings.teach_minutes)
    rehearse(rehearse_course, courses, lessons / REHEARSAL, during(0.55, 1))
    write_text_whole(done, "")
    return lessons
